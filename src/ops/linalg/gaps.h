#pragma once

#include <string_view>

#include "ndloom/autograd.h"
#include "ndloom/tensor.h"
#include "tensor/node.h"

namespace ndloom::ops {

/// Whether the gradient of some values is one number, broadcast: only their sum was used.
bool is_of_sum(const Tensor& of_values);

/// The gradient of eigenvectors or singular vectors divides, for each pair of them, a `turn` by the
/// gap between their values. Where the values repeat that is 0/0. This gives the limit if the
/// incoming gradients settle it, and throws if they do not.
class Gaps {
 public:
  /// `of_values` is undefined if the values were not used. `of_vectors` holds the gradient of each
  /// set of columns that was.
  Gaps(std::string_view operation, const Tensor& values, const Tensor& of_values,
       Tensors of_vectors);

  /// Assumes that large terms may have cancelled in `of_vectors`, as they do in `v @ w @ inv(v)`.
  void expect_cancellation();
  /// Says that quotients `q` reach `source`, which may be null, as `left @ q @ adjoint(right)`.
  /// Those that it discards need not be settled.
  void set_source(NodePtr source, const Tensor& left, const Tensor& right);

  /// Element (i, j) of `turns` over `values[j] - values[i]`, or over their sum, with zeros on the
  /// diagonal. `mixing` is the size of the terms whose difference each turn is.
  Tensor over_differences(const Tensor& turns, const Tensor& mixing) const;
  Tensor over_sums(const Tensor& turns, const Tensor& mixing) const;

 private:
  struct Pairs;
  Tensor divide(const Tensor& turns, const Tensor& mixing, const Tensor& subtracted) const;
  Tensor settle_without_values(const Pairs& pairs, const Tensor& turns, const Tensor& gaps) const;
  Tensor settle_with_values(const Pairs& pairs, const Tensor& turns, const Tensor& gaps) const;
  Tensor may_hide_a_zero_factor(const Pairs& pairs) const;
  Tensor unknown_slope(const Tensor& pairs, const Tensor& like) const;
  bool are_discarded(const Tensor& pairs) const;
  bool are_negligible(const Tensor& errors, const Tensor& whole, double tolerance) const;
  void refuse(const Tensor& pairs) const;

  std::string_view operation_;
  Tensor values_;
  /// Undefined for their sum too, which weighs no vector by its own value.
  Tensor of_values_;
  Tensors of_vectors_;
  /// Of each column's gradient.
  Tensor lengths_;
  bool cancels_ = false;
  NodePtr source_;
  Tensor left_;
  Tensor right_;
};

}  // namespace ndloom::ops
