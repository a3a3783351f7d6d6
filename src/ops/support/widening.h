#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "ndloom/tensor.h"
#include "tensor/node.h"

// What functions that are composed of elementwise ones share.
namespace ndloom::ops {

/// The dtype and device in which a composed function computes, so that it rounds only once.
class Widening {
 public:
  /// Throws for complex operands, unless `takes_complex`.
  Widening(std::string_view operation, std::initializer_list<Operand> operands,
           bool takes_complex = false);

  /// An operand as a tensor to compute with.
  Tensor widened(const Operand& operand) const;
  Tensor converted(const Operand& operand, DType dtype) const;
  /// The result in its own dtype, which is float32 for bools and integers.
  Tensor rounded(const Tensor& result) const { return result.astype(dtype_); }
  /// The dtype in which the operands meet, which may be an integer.
  DType common_dtype() const { return common_; }

 private:
  std::string_view operation_;
  DType common_ = DType::Bool;
  DType dtype_ = DType::Float32;
  Device device_;
};

/// The dtype of a result that is a fraction: float32 for bools and integers.
inline DType float_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::Float32; }
/// `x` in float64 or complex128.
inline Tensor widest(const Tensor& x) {
  return x.astype(is_complex(x.dtype()) ? DType::Complex128 : DType::Float64);
}

/// An elementwise function with a gradient of its own, which saves nothing but `x`, and need not
/// pass through an unselected branch. `value(x)` must be a new tensor; `gradient` takes `(g, x)`.
template <class Value, class Gradient>
Tensor pointwise(std::string_view operation, const Tensor& x, const Value& value,
                 const Gradient& gradient) {
  const Widening widening(operation, {x});
  const bool tracked = is_tracked(x);
  Tensor result = widening.rounded(value(widening.widened(tracked ? x.detach() : x)));
  if (!tracked) return result;
  record(operation, result, {&x}, [widening, gradient](Node& node, std::size_t, const Tensor& g) {
    return widening.rounded(gradient(widening.widened(g), widening.widened(node.saved(0))));
  }).save(x);
  return result;
}

}  // namespace ndloom::ops
