#include "ndloom/type_info.h"

#include <nanobind/stl/string_view.h>

#include <vector>

#include "arguments.h"
#include "module.h"

namespace ndloom::python {
namespace {

DType given_dtype(nb::handle object) { return to_dtype(object).value_or(DType::Float32); }

Promotable promotable(nb::handle operand) {
  if (const std::optional<Scalar> number = as_number(operand.ptr(), true)) {
    // An integer that is too large for a Scalar is still an integer.
    return PyLong_CheckExact(operand.ptr()) ? Scalar() : *number;
  }
  return given_dtype(operand);
}

}  // namespace

void bind_type_info(nb::module_& module) {
  module.def("finfo", [](nb::handle dtype) {
    const FloatInfo info = finfo(given_dtype(dtype));
    return nb::make_tuple(info.bits, info.eps, info.max, info.min, info.smallest_normal,
                          nb::steal(from_dtype(info.dtype)));
  });
  module.def("iinfo", [](nb::handle dtype) {
    const IntegerInfo info = iinfo(given_dtype(dtype));
    return nb::make_tuple(info.bits, info.max, info.min, dtype);
  });
  module.def("isdtype", [](nb::handle dtype, std::string_view kind) {
    return isdtype(given_dtype(dtype), kind);
  });
  module.def("can_cast", [](nb::handle from, nb::handle to) {
    return can_cast(given_dtype(from), given_dtype(to));
  });
  module.def("result_type", [](const nb::list& given) {
    std::vector<Promotable> operands;
    for (const nb::handle operand : given) operands.push_back(promotable(operand));
    return nb::steal(from_dtype(result_type(operands)));
  });
}

}  // namespace ndloom::python
