#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "ndloom/tensor.h"
#include "tensor/node.h"

// What functions that are composed of elementwise ones share.
namespace ndloom::ops {

/// The dtype and device in which a composed function computes, so that it rounds only once.
class Formula {
 public:
  /// Throws for complex operands, unless `takes_complex`.
  Formula(std::string_view operation, std::initializer_list<Operand> operands,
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

/// An elementwise function with a gradient of its own, which saves nothing but `x`, and need not
/// pass through an unselected branch. `value(x)` must be a new tensor; `gradient` takes `(g, x)`.
template <class Value, class Gradient>
Tensor pointwise(std::string_view operation, const Tensor& x, const Value& value,
                 const Gradient& gradient) {
  const Formula formula(operation, {x});
  const bool tracked = is_tracked(x);
  Tensor result = formula.rounded(value(formula.widened(tracked ? x.detach() : x)));
  if (!tracked) return result;
  record(operation, result, {&x}, [formula, gradient](Node& node, std::size_t, const Tensor& g) {
    return formula.rounded(gradient(formula.widened(g), formula.widened(node.saved(0))));
  }).save(x);
  return result;
}

/// Throws unless `part` broadcasts to `shape`. `role` names it in the message.
void require_fits(const Tensor& part, const Shape& shape, std::string_view role,
                  std::string_view operation);
/// Throws, naming the first of `values` for which `valid` is false: "`rule`, but one is ...".
void require_all(const Tensor& valid, const Tensor& values, std::string_view rule,
                 std::string_view operation, ErrorKind kind = ErrorKind::Value);

}  // namespace ndloom::ops
