#include "ops/elementwise/apply.h"

#include <algorithm>
#include <optional>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "engine/engine.h"
#include "ndloom/creation.h"
#include "ndloom/elementwise.h"
#include "ndloom/manipulation.h"
#include "ndloom/reduction.h"
#include "ops/support/submit.h"
#include "ops/support/write.h"
#include "tensor/node.h"

namespace ndloom::ops {
namespace {

using kernel::Op;

constexpr bool is_comparison(Op op) { return op >= Op::Equal && op <= Op::GreaterEqual; }
constexpr bool is_division(Op op) { return op >= Op::FloorDivide && op <= Op::Fmod; }

DType common_dtype(Op op, Operands operands) {
  const kernel::OpInfo& info = kernel::info(op);
  std::optional<DType> of_tensors;
  DTypeKind of_numbers = DTypeKind::Bool;
  if (info.accepted == kernel::kBools) return DType::Bool;
  for (std::size_t i = kernel::is_condition(op, 0) ? 1 : 0; i < operands.size(); ++i) {
    if (!operands[i].is_tensor()) {
      of_numbers = std::max(of_numbers, operands[i].scalar().kind());
      continue;
    }
    const DType own = array_of(operands[i].tensor()).dtype;
    of_tensors = of_tensors && own != *of_tensors ? promote(*of_tensors, own, info.name) : own;
  }
  const DType tensors = of_tensors.value_or(DType::Bool);
  const DType dtype = promote_with_number(tensors, of_numbers);
  // Float32 would make different integers equal, and a comparison's result is no larger for this.
  if (is_comparison(op) && is_integer(tensors) && is_inexact(dtype)) {
    return promote(dtype, DType::Float64, info.name);
  }
  if (info.accepts(dtype)) return dtype;
  if (!is_inexact(dtype) && (info.accepted & kernel::kExact) == 0) return DType::Float32;
  fail(ErrorKind::DType, "{}: not defined for {}", info.name, dtype);
}

/// An elementwise call whose arguments have been checked against each other.
class Call {
 public:
  Call(Op op, Operands operands) : operands_(operands), name_(kernel::info(op).name) {
    operation_.op = op;
    operation_.dtype = common_dtype(op, operands);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].is_tensor()) add_tensor(i, operands[i].tensor().impl());
    }
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!operands[i].is_tensor() && !add_number(i, operands[i].scalar())) break;
    }
    if (op == Op::NextAfter && is_half(dtype())) {
      fail(ErrorKind::DType, "nextafter: not defined for {}, which computes in float32", dtype());
    }
    if (is_integer(dtype()) && (is_division(op) || op == Op::Pow)) check_right_operand();
  }

  DType dtype() const { return operation_.dtype; }
  DType result_dtype() const { return kernel::info(operation_.op).result_dtype(dtype()); }
  const Shape& shape() const { return leader_ != nullptr ? leader_->shape : shape_; }
  bool has_device() const { return first_ != nullptr; }
  Device device() const { return has_device() ? first_->device() : Device::cpu(); }
  bool is_recorded() const {
    return needs_grad_ && passes_gradient(result_dtype(), dtype()) && is_grad_enabled();
  }

  /// The result lies in memory as the first operand of its shape does, so both are read in order.
  Tensor new_result() const {
    return new_tensor(shape(),
                      leader_ != nullptr ? strides_like(*leader_) : row_major_strides(shape_),
                      result_dtype(), device(), name_);
  }

  void replace_argument(std::size_t index, const Array& array) {
    operation_.arguments[index].array = &array;
  }
  const Array* argument(std::size_t index) const { return operation_.arguments[index].array; }

  void submit(const Array& out) {
    if (out.size == 0) return;
    operation_.out = &out;
    engine::submit(operation_);
  }

 private:
  void add_tensor(std::size_t index, const TensorImpl& tensor) {
    const Array& array = tensor.array;
    operation_.arguments[index].array = &array;
    needs_grad_ |= requires_grad(tensor) && !kernel::is_condition(operation_.op, index);
    if (first_ == nullptr) {
      first_ = leader_ = &array;
      return;
    }
    if (array.device() != device()) check_same_device(device(), array.device(), name_);
    if (array.shape == shape()) {
      if (leader_ == nullptr || (!leader_->row_major && may_overlap_itself(*leader_))) {
        leader_ = &array;
      }
    } else if (!broadcasts_to(array.shape, shape())) {
      shape_ = broadcast(shape(), array.shape, name_);
      leader_ = shape_ == array.shape ? &array : nullptr;
    }
  }

  /// Returns false if the number alone decides the result.
  bool add_number(std::size_t index, const Scalar& number) {
    const Op op = operation_.op;
    if (!is_comparison(op) || number.fits(dtype())) {
      operation_.arguments[index].constant =
          encode(number, kernel::argument_dtype(op, index, dtype()), name_);
      return true;
    }
    // No element can reach the number, so every comparison comes out the same way.
    const bool left_is_less = number.is_negative() == (index == 0);
    const bool asks_less = op == Op::Less || op == Op::LessEqual;
    const bool answer = op == Op::NotEqual || (op != Op::Equal && asks_less == left_is_less);
    operation_ = {.op = Op::Positive, .dtype = DType::Bool};
    operation_.arguments[0].constant = encode(answer, DType::Bool, name_);
    return false;
  }

  [[gnu::noinline]] void check_right_operand() const {
    const Operand& right = operands_[1];
    if (product(shape()) == 0 || (right.is_tensor() && right.tensor().device().is_meta())) return;
    if (operation_.op != Op::Pow) {
      if (right.is_tensor() ? !all(right.tensor()).item<bool>() : !right.scalar().to<bool>()) {
        fail(ErrorKind::ZeroDivision, "{}: integer division by zero", name_);
      }
      return;
    }
    const Scalar least = right.is_tensor() ? min(right.tensor()).item() : right.scalar();
    if (least.is_negative()) {
      fail(ErrorKind::Value, "pow: an integer cannot be raised to the negative power {}", least);
    }
  }

  Operands operands_;
  std::string_view name_;
  kernel::Operation operation_;
  const Array* first_ = nullptr;
  /// An operand that has the result's shape, if there is one; otherwise `shape_` holds that.
  const Array* leader_ = nullptr;
  Shape shape_;
  bool needs_grad_ = false;
};

/// Squares and cubes are products, which are far cheaper than a general power and as accurate.
Tensor small_power(Operands operands) {
  if (!operands[0].is_tensor() || operands[1].is_tensor()) return {};
  const Tensor& x = operands[0].tensor();
  if (!is_inexact(x.dtype()) || operands[1].scalar().kind() == DTypeKind::Complex) return {};
  const auto exponent = operands[1].scalar().to<double>();
  if (exponent == 2) return square(x);
  return exponent == 3 && !is_half(x.dtype()) ? multiply(square(x), x) : Tensor();
}

/// The gradient may need the values that the write replaces, so the operation reads copies.
void apply_recorded_into(Op op, Operands operands, const Tensor& out) {
  std::array<Tensor, kernel::kMaxArity> copies;
  std::array<Operand, kernel::kMaxArity> safe;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    safe[i] = operands[i];
    if (operands[i].is_tensor() &&
        array_of(operands[i].tensor()).storage == array_of(out).storage) {
      copies[i] = copy(operands[i].tensor());
      safe[i] = copies[i];
    }
  }
  assign(out, apply(op, {safe.data(), operands.size()}), kernel::info(op).name);
}

}  // namespace

Tensor apply(Op op, Operands operands) {
  if (op == Op::Pow) {
    if (Tensor result = small_power(operands); result.defined()) return result;
  }
  Call call(op, operands);
  Tensor result = call.new_result();
  call.submit(array_of(result));
  if (call.is_recorded()) record_elementwise(op, operands, call.dtype(), result);
  return result;
}

void apply_into(Op op, Operands operands, const Tensor& out) {
  const std::string_view name = kernel::info(op).name;
  Call call(op, operands);
  const Array& target = array_of(out);
  if (call.has_device()) check_same_device(target.device(), call.device(), name);
  check_result_fits(out, call.shape(), call.result_dtype(), name);
  const bool recorded = call.is_recorded() || is_tracked(out);
  check_writable(out, recorded, name);
  if (recorded) {
    apply_recorded_into(op, operands, out);
    return;
  }
  if (const Tensor power = op == Op::Pow ? small_power(operands) : Tensor(); power.defined()) {
    assign(out, power, name);
    return;
  }
  std::array<Tensor, kernel::kMaxArity> copies;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array* argument = call.argument(i);
    if (argument == nullptr || !would_be_clobbered(*argument, target)) continue;
    copies[i] = copy_before_write(operands[i].tensor(), name);
    call.replace_argument(i, array_of(copies[i]));
  }
  call.submit(target);
  advance_version(out);
}

}  // namespace ndloom::ops
