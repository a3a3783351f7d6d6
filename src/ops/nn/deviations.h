#pragma once

#include "ndloom/tensor.h"
#include "ops/support/axes.h"

namespace ndloom::ops {

/// The composed form of the norms: the deviations of `x` from its mean, or from zero, scaled so
/// that neither they nor their norm can leave the range. `x` is float32 or float64.
class Deviations {
 public:
  Deviations(const Tensor& x, const Geometry& geometry, bool centres, double eps);

  /// The deviations over `sqrt(var + eps)`.
  Tensor standardized() const;
  /// The statistics are float64, with length one on the reduced axes.
  Tensor mean() const;
  Tensor deviation() const;
  /// The sum of the squared deviations.
  Tensor squares() const;

 private:
  void scale_all(bool centres);
  void scale_each(bool centres, double eps);
  Tensor unscaled(const Tensor& x) const;
  Tensor padded() const;
  Tensor over_padded(const Tensor& values, double rate) const;

  Tensor x_;
  Axes axes_;
  double count_;
  /// The root of `count_ * eps`, with the sign of `eps`.
  double padding_;
  /// One scale for all, unless each slice has its own.
  double scale_ = 1;
  Tensor scales_;
  Tensor centre_;
  Tensor scaled_;
  Tensor norms_;
};

}  // namespace ndloom::ops
