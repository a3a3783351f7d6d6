#include "dialect.h"

#include <deque>
#include <new>

#include "module.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

/// A deque, because tensors point at its entries. Their classes are kept for good.
std::deque<Dialect>& dialects() {
  static auto* const all = new std::deque<Dialect>;
  return *all;
}

thread_local bool scoped_recording = false;

void register_dialect(const nb::type_object& type, const nb::dict& errors, bool fixed_dtype,
                      bool no_rank_zero, bool copies_strided_slices, bool records_in_scope) {
  static constexpr std::array<const char*, kErrorKindCount> kKinds{
      "shape",         "axis",   "index",         "dtype",    "value", "overflow",
      "zero_division", "device", "out_of_memory", "autograd", "linalg"};
  Dialect dialect{reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr()),
                  {},
                  fixed_dtype,
                  no_rank_zero,
                  copies_strided_slices,
                  records_in_scope};
  for (std::size_t kind = 0; kind < kKinds.size(); ++kind) {
    dialect.errors[kind] = nb::object(errors[kKinds[kind]]).release().ptr();
  }
  dialects().push_back(dialect);
}

void raise(const Dialect& dialect, const Error& error) {
  PyErr_SetString(dialect.errors[static_cast<std::size_t>(error.kind())], error.what());
}

}  // namespace

const Dialect& native_dialect() { return dialects().at(0); }

const Dialect* find_dialect(PyTypeObject* type) {
  for (const Dialect& dialect : dialects()) {
    if (type == dialect.type || PyType_IsSubtype(type, dialect.type) != 0) return &dialect;
  }
  return nullptr;
}

bool is_scoped_recording() { return scoped_recording; }

void set_python_error(const Dialect& dialect) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    raise(dialect, error);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void bind_dialects(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raise(native_dialect(), error);
    }
  });
  module.def("register_dialect", register_dialect, "cls"_a, "errors"_a, nb::kw_only(),
             "fixed_dtype"_a = false, "no_rank_zero"_a = false, "copies_strided_slices"_a = false,
             "records_in_scope"_a = false);
  module.def("is_scoped_recording", is_scoped_recording);
  module.def("set_scoped_recording", [](bool enabled) { scoped_recording = enabled; });
}

}  // namespace ndloom::python
