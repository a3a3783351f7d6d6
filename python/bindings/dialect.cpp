#include "dialect.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <new>
#include <string>

#include "arguments.h"
#include "instances.h"
#include "interpreter.h"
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

Promotion tabulate(nb::handle promote) {
  const std::array kinds{&PyBool_Type, &PyLong_Type, &PyFloat_Type, &PyComplex_Type};
  const auto object = [](std::size_t i) { return nb::steal(from_dtype(static_cast<DType>(i))); };
  Promotion table;
  for (std::size_t a = 0; a < kDTypeCount; ++a) {
    for (std::size_t b = 0; b < kDTypeCount; ++b) {
      table.of_tensors[a][b] = to_dtype(promote(object(a), object(b)));
    }
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
      table.with_number[a][kind] = to_dtype(promote(object(a), nb::handle(kinds[kind])));
    }
  }
  return table;
}

void set_operations(Dialect& dialect, const nb::dict& replaced) {
  for (std::size_t row = 0; row < kernel::kOps.size(); ++row) {
    const std::string own(kernel::kOps[row].name);
    const auto wanted = nb::cast<std::string>(replaced.attr("get")(own, own));
    const auto* found = std::ranges::find(kernel::kOps, wanted, &kernel::OpInfo::name);
    if (found == kernel::kOps.end()) throw nb::key_error(wanted.c_str());
    dialect.operations[row] = static_cast<kernel::Op>(found - kernel::kOps.begin());
  }
}

void set_flags(Dialect& dialect, const nb::kwargs& flags) {
  const std::map<std::string, bool*> known{
      {"fixed_dtype", &dialect.fixed_dtype},
      {"no_rank_zero", &dialect.no_rank_zero},
      {"copies_strided_slices", &dialect.copies_strided_slices},
      {"records_in_scope", &dialect.records_in_scope},
      {"weak_rank_zero", &dialect.weak_rank_zero},
      {"wraps_integers", &dialect.wraps_integers},
      {"forward_steps_only", &dialect.forward_steps_only},
      {"selects_before_gathering", &dialect.selects_before_gathering},
      {"assigns_across_devices", &dialect.assigns_across_devices},
      {"byte_masks", &dialect.byte_masks},
      {"lists_as_tuples", &dialect.lists_as_tuples},
      {"rebinds_in_place", &dialect.rebinds_in_place},
      {"scales_halves_in_float", &dialect.scales_halves_in_float},
      {"integer_keys", &dialect.integer_keys}};
  for (const auto [name, value] : flags) {
    const auto found = known.find(nb::cast<std::string>(name));
    if (found == known.end()) throw nb::key_error(nb::str(name).c_str());
    *found->second = nb::cast<bool>(value);
  }
}

/// Registering a class again changes the rules of its existing tensors too.
void register_dialect(const nb::type_object& type, const nb::dict& errors, nb::handle dtypes,
                      nb::handle shape_type, nb::handle promote, const nb::dict& replaced,
                      const nb::kwargs& flags) {
  static constexpr std::array<const char*, kErrorKindCount> kKinds{
      "shape",         "axis",   "index",         "dtype",    "value", "overflow",
      "zero_division", "device", "out_of_memory", "autograd", "linalg"};
  Dialect dialect{reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr())};
  for (std::size_t kind = 0; kind < kKinds.size(); ++kind) {
    dialect.errors[kind] = nb::object(errors[kKinds[kind]]).release().ptr();
  }
  for (std::size_t i = 0; i < kDTypeCount && !dtypes.is_none(); ++i) {
    nb::object own = dtypes.attr("get")(std::string(to_string(static_cast<DType>(i))));
    if (!own.is_none()) dialect.dtypes[i] = own.release().ptr();
  }
  if (!shape_type.is_none()) {
    dialect.shape_type = reinterpret_cast<PyTypeObject*>(shape_type.inc_ref().ptr());
  }
  if (!promote.is_none()) dialect.promotion = tabulate(promote);
  set_operations(dialect, replaced);
  set_flags(dialect, flags);
  const auto old = std::ranges::find(dialects(), dialect.type, &Dialect::type);
  if (old != dialects().end()) dialect.spares = old->spares;
  reuse_instances(dialect.type);
  (old != dialects().end() ? *old : dialects().emplace_back()) = std::move(dialect);
}

void raise(const Dialect& dialect, const Error& error) {
  PyObject* factory = dialect.errors[static_cast<std::size_t>(error.kind())];
  PyObject* message = PyUnicode_DecodeUTF8(
      error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "replace");
  const nb::object made = nb::steal(PyObject_CallFunction(factory, "N", message));
  if (made.is_valid()) PyErr_SetObject(made.type().ptr(), made.ptr());
}

}  // namespace

const Dialect& native_dialect() { return dialects().at(0); }

const Dialect* find_dialect(PyTypeObject* type) {
  for (const Dialect& dialect : dialects()) {
    if (type == dialect.type || PyType_IsSubtype(type, dialect.type) != 0) return &dialect;
  }
  return nullptr;
}

const Dialect& with_label(const Dialect& dialect, int label) {
  for (const Dialect& other : dialects()) {
    if (other.type == dialect.type && other.label == label) return other;
  }
  Dialect& added = dialects().emplace_back(dialect);
  added.label = label;
  added.spares.clear();
  return added;
}

std::optional<DType> find_dialect_dtype(PyObject* object) {
  for (const Dialect& dialect : dialects()) {
    const auto* found = std::ranges::find(dialect.dtypes, object);
    if (found != dialect.dtypes.end()) return static_cast<DType>(found - dialect.dtypes.begin());
  }
  return std::nullopt;
}

bool is_scoped_recording() { return scoped_recording; }

void set_python_error(const Dialect& dialect) noexcept {
  if (std::current_exception() == nullptr) sleep_until_exit();  // See `in_interpreter`.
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
  module.def("register_dialect", register_dialect, "cls"_a, "errors"_a, "dtypes"_a = nb::none(),
             "shape_type"_a = nb::none(), "promote"_a = nb::none(), "replaced"_a = nb::dict(),
             "flags"_a);
  module.def("label", [](const TensorArgument& x) { return x.dialect().label; });
  module.def("relabel", [](const TensorArgument& x, int label) {
    x.object->dialect = &with_label(x.dialect(), label);
  });
  module.def("is_scoped_recording", is_scoped_recording);
  module.def("set_scoped_recording", [](bool enabled) { scoped_recording = enabled; });
}

}  // namespace ndloom::python
