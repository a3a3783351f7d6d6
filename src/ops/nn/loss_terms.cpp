#include "ops/nn/loss_terms.h"

#include "core/fail.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/support/checks.h"

namespace ndloom::ops {

Tensor reduced(const Tensor& losses, std::string_view reduction, std::string_view operation) {
  if (reduction == "mean") return mean(losses);
  if (reduction == "sum") return sum(losses);
  if (reduction == "none") return losses;
  fail(ErrorKind::Value, "{}: reduction '{}' is not 'mean', 'sum' or 'none'", operation, reduction);
}

Tensor weighted(const Tensor& losses, const std::optional<Tensor>& weight, const Widening& widening,
                std::string_view operation) {
  if (!weight) return losses;
  require_fits(*weight, losses.shape(), "weight", operation);
  return losses * widening.converted(*weight, losses.dtype());
}

Tensor checked_classes(const Tensor& target, std::int64_t classes, std::string_view operation) {
  if (!is_integer(target.dtype())) {
    fail(ErrorKind::DType, "{}: classes are integers, not {}", operation, target.dtype());
  }
  Tensor indices = target.astype(DType::Int64);
  require_all((indices >= 0) & (indices < classes), target,
              text("targets must be among the {} classes", classes), operation, ErrorKind::Index);
  return indices;
}

void require_class_weights(const std::optional<Tensor>& weight, std::int64_t classes,
                           std::string_view operation) {
  if (!weight || weight->shape() == Shape{classes}) return;
  fail(ErrorKind::Shape, "{}: a weight of shape {} does not suit {} classes", operation,
       weight->shape(), classes);
}

}  // namespace ndloom::ops
