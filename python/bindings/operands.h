#pragma once

#include <array>
#include <span>

#include "kernel/op.h"
#include "tensor_object.h"

// Elementwise calls and assignments on Python values, under a dialect's rules. They throw, so
// they run inside `guarded`.
namespace ndloom::python {

/// Python values as operands. Lists and other libraries' arrays become tensors that this holds.
class Operands {
 public:
  /// `peer` is the tensor that the values will meet, if they are not tensors themselves.
  Operands(std::span<PyObject* const> values, const Tensor* peer);

  bool understood() const { return understood_; }
  std::span<Operand> all() { return {operands_.data(), count_}; }

 private:
  bool convert(std::size_t index, PyObject* value, const Tensor* peer);

  std::size_t count_;
  bool understood_ = true;
  std::array<Operand, kernel::kMaxArity> operands_;
  std::array<Tensor, kernel::kMaxArity> held_;
};

/// A new reference to the result, to `out` if that is given, or to NotImplemented if an argument
/// is nothing like a tensor or a number.
PyObject* apply(const Dialect& dialect, kernel::Op op, std::span<PyObject* const> arguments,
                TensorObject* out);
PyObject* multiply_matrices(const Dialect& dialect, PyObject* a, PyObject* b, TensorObject* out);
void assign(const Dialect& dialect, const Tensor& destination, PyObject* key, PyObject* value);

/// That of the first tensor among the arguments, else the native one.
const Dialect& dialect_of(std::span<PyObject* const> arguments);

}  // namespace ndloom::python
