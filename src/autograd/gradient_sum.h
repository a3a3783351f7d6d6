#pragma once

#include <utility>

#include "ops/support/placement.h"
#include "tensor/node.h"

namespace ndloom {

/// The gradient of one node's result, while a backward pass adds it up.
class GradientSum {
 public:
  GradientSum() = default;
  /// Others may see `value`, so it is never written.
  explicit GradientSum(Tensor value) : value_(std::move(value)) {}

  /// Undefined until something is added.
  const Tensor& value() const { return value_; }
  /// Whether it lies in memory that only the pass can see.
  bool is_private() const { return is_private_; }

  /// `term` may have another dtype or device than the result of `node`, and a broadcast shape.
  void add(const Node& node, GradientSum term);
  /// The sum so far, in private memory. With a placement, that is laid out as its base is.
  const Tensor& writable(const Node& node, const ops::Placement* placement);
  /// A gradient may be the caller's seed, a broadcast, or another input's too. This gives one that
  /// a user can write without surprises.
  const Tensor& for_user();

 private:
  Tensor value_;
  bool is_private_ = false;
};

}  // namespace ndloom
