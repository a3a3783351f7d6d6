#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <optional>

#include "kernel/op.h"
#include "ndloom/autograd.h"
#include "ndloom/error.h"

namespace ndloom::python {

namespace nb = nanobind;

/// The dtypes in which operands meet, for a dialect that has its own idea. Empty where they do not.
struct Promotion {
  std::array<std::array<std::optional<DType>, kDTypeCount>, kDTypeCount> of_tensors;
  std::array<std::array<std::optional<DType>, 4>, kDTypeCount> with_number;
};

/// How one Python tensor class departs from the native rules.
struct Dialect {
  PyTypeObject* type = nullptr;
  /// Each makes an exception from a message.
  std::array<PyObject*, kErrorKindCount> errors{};
  /// Tensors of two dtypes do not meet, numbers take the tensor's dtype, and so does every result:
  /// comparisons give 0 or 1 and integer division truncates.
  bool fixed_dtype = false;
  /// A result that would have no axes has shape `(1,)`.
  bool no_rank_zero = false;
  /// A subscript gives a view only if it selects one contiguous run.
  bool copies_strided_slices = false;
  /// Records only inside `set_scoped_recording`, where tensors in a graph cannot be written. A
  /// backward pass turns the values of its graph into constants.
  bool records_in_scope = false;
  /// A tensor with no axes meets others as a number does: it changes their dtype only if it is of a
  /// higher kind, and joins them on their device.
  bool weak_rank_zero = false;
  /// An integer that the dtype cannot hold wraps around in sums, products and bitwise operations.
  bool wraps_integers = false;
  bool forward_steps_only = false;
  /// In a subscript with arrays, plain integers apply first and do not count as arrays.
  bool selects_before_gathering = false;
  /// Arrays of floats and of bools in a subscript hold positions.
  bool integer_keys = false;
  /// Arrays of uint8 in a subscript are masks.
  bool byte_masks = false;
  /// A list that holds more than numbers stands for a tuple of subscripts.
  bool lists_as_tuples = false;
  bool assigns_across_devices = false;
  /// `x += y` is `x = x + y`.
  bool rebinds_in_place = false;
  /// A number that multiplies or divides a half type is not rounded to it first.
  bool scales_halves_in_float = false;
  std::optional<Promotion> promotion;
  /// For each elementwise operation, the one that runs.
  std::array<kernel::Op, kernel::kOps.size()> operations{};
  /// What `dtype` gives, where that is not the native object.
  std::array<PyObject*, kDTypeCount> dtypes{};
  /// The subclass of tuple that `shape` gives, if any.
  PyTypeObject* shape_type = nullptr;
  /// Results inherit the dialect of their first operand, and with it this number.
  int label = 0;
  /// Dead instances of `type`, kept for reuse.
  static constexpr std::size_t kMostSpares = 32;
  mutable SmallVector<PyObject*, kMostSpares> spares;
};

/// The first one registered.
const Dialect& native_dialect();
/// Null unless `type` is a registered class or derives from one.
const Dialect* find_dialect(PyTypeObject* type);

/// The same rules under another label.
const Dialect& with_label(const Dialect& dialect, int label);
/// The dtype that some dialect's object stands for.
std::optional<DType> find_dialect_dtype(PyObject* object);

bool is_scoped_recording();

/// Turns the exception in flight into the dialect's Python exception.
void set_python_error(const Dialect& dialect) noexcept;

/// Runs `body` under the dialect's rules for a type slot, which reports errors by returning
/// `failed`.
template <class Result, class Body>
Result guarded(const Dialect& dialect, Result failed, const Body& body) noexcept {
  try {
    std::optional<GradMode> mode;
    if (dialect.records_in_scope) mode.emplace(is_scoped_recording());
    return body();
  } catch (...) {
    set_python_error(dialect);
    return failed;
  }
}

template <class Body>
PyObject* guarded(const Dialect& dialect, const Body& body) noexcept {
  return guarded<PyObject*>(dialect, nullptr, body);
}

}  // namespace ndloom::python
