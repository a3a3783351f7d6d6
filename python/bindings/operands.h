#pragma once

#include <array>
#include <span>

#include "kernel/op.h"
#include "tensor_object.h"

// Elementwise calls on Python values, under a dialect's rules. They throw, so
// they run inside `guarded`.
namespace ndloom::python {

/// Python values as operands. It holds their tensors, and makes such of lists and other libraries'
/// arrays.
class Operands {
 public:
  /// `peer` is the tensor that the values will meet, if they are not tensors themselves.
  Operands(std::span<PyObject* const> values, const Tensor* peer);

  bool understood() const { return understood_; }
  std::span<Operand> all() { return {operands_.data(), operands_.size()}; }
  /// Converts the operands, so that the native rules give what the dialect's promotion asks.
  /// Returns the dtype that the result must be narrowed to, if any.
  std::optional<DType> promote(const Dialect& dialect, kernel::Op op);
  void move_to(Device device);

 private:
  bool convert(std::size_t index, PyObject* value, const Tensor* peer);
  void replace(std::size_t index, Tensor tensor);
  void bring_rank_zero_along();

  bool understood_ = true;
  SmallVector<Operand, kernel::kMaxArity> operands_;
  std::array<Tensor, kernel::kMaxArity> held_;
};

/// Wraps a number that `dtype` cannot hold, if `op` then gives the wrapped true result.
void wrap_integer(Operand& number, DType dtype, kernel::Op op);

/// A new reference to the result, to `out` if that is given, or to NotImplemented if an argument
/// is nothing like a tensor or a number.
PyObject* apply(const Dialect& dialect, kernel::Op op, std::span<PyObject* const> arguments,
                TensorObject* out);
PyObject* multiply_matrices(const Dialect& dialect, PyObject* a, PyObject* b, TensorObject* out);
/// Throws if the dialect forbids writing `out` now.
void check_write(const Dialect& dialect, const Tensor& out, std::string_view operation);

/// That of the first tensor among the arguments, else the native one.
const Dialect& dialect_of(std::span<PyObject* const> arguments);

}  // namespace ndloom::python
