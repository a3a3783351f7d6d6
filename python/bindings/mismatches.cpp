// nanobind answers arguments that do not fit by listing the binding's own signature, which is
// seldom the one that the user called. Every bound function's entry is wrapped to reword that.

#include <nanobind/nanobind.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include "module.h"

namespace ndloom::python {
namespace {

namespace nb = nanobind;

/// nanobind has a few entries, for calls of different complexity.
constexpr std::size_t kMostEntries = 16;
std::array<vectorcallfunc, kMostEntries> original_entries;

[[gnu::cold]] void reword_mismatch(PyObject* function, PyObject* const* arguments,
                                   std::size_t count, PyObject* names) noexcept {
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) return;
  nb::python_error error;
  try {
    if (std::string_view(nb::str(error.value()).c_str()).find("incompatible function arguments") ==
        std::string_view::npos) {
      return error.restore();
    }
    nb::list values;
    const std::size_t total = count + (names == nullptr ? 0 : PyTuple_GET_SIZE(names));
    for (std::size_t i = 0; i < total; ++i) values.append(nb::handle(arguments[i]));
    const nb::object message =
        nb::module_::import_("ndloom._foundation.near_misses")
            .attr("describe_mismatch")(
                nb::handle(function), values,
                names == nullptr ? nb::tuple() : nb::borrow<nb::tuple>(names));
    PyErr_SetObject(PyExc_TypeError, message.ptr());
  } catch (...) {
    error.restore();
  }
}

template <std::size_t kEntry>
PyObject* checked_entry(PyObject* function, PyObject* const* arguments, std::size_t flags,
                        PyObject* names) {
  PyObject* result = original_entries[kEntry](function, arguments, flags, names);
  if (result == nullptr) reword_mismatch(function, arguments, PyVectorcall_NARGS(flags), names);
  return result;
}

template <std::size_t... kEntry>
void wrap_entry(PyObject* function, std::index_sequence<kEntry...> /*entries*/) {
  auto& entry = *reinterpret_cast<vectorcallfunc*>(reinterpret_cast<char*>(function) +
                                                   Py_TYPE(function)->tp_vectorcall_offset);
  constexpr std::array<vectorcallfunc, kMostEntries> kChecked{checked_entry<kEntry>...};
  for (std::size_t i = 0; i < kMostEntries && entry != kChecked[i]; ++i) {
    if (original_entries[i] != nullptr && original_entries[i] != entry) continue;
    original_entries[i] = std::exchange(entry, kChecked[i]);
    return;
  }
}

}  // namespace

void reword_mismatches(nb::handle scope) {
  for (const nb::handle member : scope.attr("__dict__").attr("values")()) {
    if (std::string_view(Py_TYPE(member.ptr())->tp_name).starts_with("nanobind.nb_") &&
        Py_TYPE(member.ptr())->tp_vectorcall_offset > 0 && !member.is_type()) {
      wrap_entry(member.ptr(), std::make_index_sequence<kMostEntries>());
    } else if (PyObject_TypeCheck(member.ptr(), &PyProperty_Type) != 0) {
      if (const nb::object setter = member.attr("fset"); !setter.is_none())
        wrap_entry(setter.ptr(), std::make_index_sequence<kMostEntries>());
    } else if (PyModule_Check(member.ptr()) || (member.is_type() && nb::type_check(member))) {
      reword_mismatches(member);
    }
  }
}

}  // namespace ndloom::python
