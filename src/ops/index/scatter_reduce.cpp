// Reductions of values into the places that indices choose.

#include "ops/index/scatter_reduce.h"

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/sorting.h"
#include "ops/support/axes.h"
#include "ops/support/regrouping.h"
#include "ops/support/write.h"
#include "tensor/node.h"

namespace ndloom::ops {
namespace {

constexpr std::string_view kName = "scatter_reduce";

Tensor at_places(const Tensor& x, const Tensor& places) {
  return gather_selected(x, {1, {places}});
}

/// Integers in 64 bits, so that a total which is only a step on the way does not wrap.
Tensor roomy(const Tensor& x) { return x.astype(total_dtype(x.dtype(), {}, kName)); }

/// The slices along the middle axis of some values, grouped by the places that they go to.
class Groups {
 public:
  Groups(const Tensor& old, const Tensor& places, bool include_self)
      : old_(old), places_(places), include_self_(include_self) {
    counts_ = zeros({1, old.shape(1), 1}, DType::Int64, old.device());
    scatter_selected(counts_, {1, {places}}, 1, true, kName);
  }

  Tensor reduced(const Tensor& values, std::string_view reduce) const {
    return where(counts_ > 0, of_occupied(values, reduce).astype(old_.dtype()), old_);
  }

 private:
  Tensor of_occupied(const Tensor& values, std::string_view reduce) const {
    if (reduce == "sum") return sums(values, old_);
    if (reduce == "mean") {
      const Tensor totals = sums(roomy(values), old_);
      const Tensor terms = maximum(counts_ + (include_self_ ? 1 : 0), 1);
      return is_inexact(values.dtype()) ? totals / terms
                                        : floor_divide(totals, terms.astype(totals.dtype()));
    }
    if (reduce == "divide") {
      const Tensor divisors = folded(roomy(values), "prod");
      return is_inexact(values.dtype()) ? old_ / divisors : trunc_divide(old_, divisors);
    }
    if (reduce != "prod") return extremes(values, reduce);
    return include_self_ ? old_ * folded(values, reduce) : folded(values, reduce);
  }

  Tensor sums(const Tensor& values, const Tensor& own) const {
    Tensor totals = include_self_ ? astype(own, values.dtype())
                                  : zeros(own.shape(), values.dtype(), values.device());
    scatter_selected(totals, {1, {places_}}, values, true, kName);
    return totals;
  }

  /// Sorts the groups together, then folds each into its last slice by doubling. That never
  /// divides, so a product with zeros has its gradient. A place without values gets one.
  Tensor folded(const Tensor& values, std::string_view reduce) const {
    const auto largest_group = places_.size() == 0 ? 0 : max(counts_).item<std::int64_t>();
    Tensor owners = places_;
    Tensor running = values;
    if (largest_group > 1) {
      const Tensor order = argsort(places_);
      owners = gather_selected(places_, {0, {order}});
      running = at_places(values, order);
    }
    for (std::int64_t reach = 1; reach < largest_group; reach *= 2) {
      const Slice ahead{.start = reach};
      const Slice behind{.stop = -reach};
      const Tensor related = owners(ahead, newaxis) == owners(behind, newaxis);
      const Tensor earlier = along(running, 1, behind);
      const Tensor later = along(running, 1, ahead);
      const Tensor joined = reduce == "prod"
                                ? later * where(related, earlier, true)
                                : extreme(later, where(related, earlier, later), reduce);
      running = concat({along(running, 1, Slice{.stop = reach}), joined}, 1);
    }
    Tensor results = ones(old_.shape(), values.dtype(), values.device());
    scatter_selected(results, {1, {owners}}, running, false, kName);
    return results;
  }

  static Tensor extreme(const Tensor& a, const Tensor& b, std::string_view reduce) {
    return reduce == "amax" ? maximum(a, b) : minimum(a, b);
  }

  /// Ties share the gradient evenly, as they do in `max`.
  Tensor extremes(const Tensor& values, std::string_view reduce) const {
    Tensor results = folded(values.detach(), reduce);
    if (include_self_) results = extreme(results, old_.detach(), reduce);
    if (!is_tracked(values) && !is_tracked(old_)) return results;
    const Tensor own_ties = ((old_ == results) | isnan(old_)) & include_self_;
    const Tensor ties = (values == at_places(results, places_)) | isnan(values);
    Node& node = record(
        kName, results, {&old_, &values}, [](Node& self, std::size_t input, const Tensor& g) {
          const Tensor share = g / self.saved(2);
          return where(self.saved(input), input == 0 ? share : at_places(share, self.saved(3)), 0);
        });
    node.save(own_ties);
    node.save(ties);
    node.save(maximum(sums(ties.astype(DType::Int64), own_ties), 1));
    node.save(copy(places_));
    return results;
  }

  const Tensor& old_;
  const Tensor& places_;
  bool include_self_;
  Tensor counts_;
};

std::optional<kernel::Fold> fold_called(std::string_view reduce) {
  if (reduce == "prod") return kernel::Fold::Product;
  if (reduce == "amax") return kernel::Fold::Maximum;
  if (reduce == "amin") return kernel::Fold::Minimum;
  return std::nullopt;
}

void check_reduction(std::string_view reduce, DType dtype, bool include_self,
                     std::string_view operation) {
  const bool orders = reduce == "amax" || reduce == "amin";
  if (!orders && reduce != "sum" && reduce != "prod" && reduce != "mean" && reduce != "divide") {
    fail(ErrorKind::Value,
         "{}: reduce '{}' is not 'sum', 'prod', 'mean', 'amax', 'amin' or 'divide'", operation,
         reduce);
  }
  if (reduce == "divide" && !include_self)
    fail(ErrorKind::Value, "{}: 'divide' needs include_self for its dividend", operation);
  if (orders && is_complex(dtype))
    fail(ErrorKind::DType, "{}: {} values have no order", operation, dtype);
}

}  // namespace

void reduce_selected(const Tensor& x, const Selection& selection, const Operand& values,
                     std::optional<std::string_view> reduce, bool include_self,
                     std::string_view operation) {
  if (!reduce || (reduce == "sum" && include_self)) {
    scatter_selected(x, selection, values, reduce.has_value(), operation);
    return;
  }
  check_reduction(*reduce, x.dtype(), include_self, operation);
  const std::optional<kernel::Fold> fold = fold_called(*reduce);
  if (fold && fold_selected(x, selection, values, *fold, include_self, operation)) return;
  const Tensor given = empty(selection.result_shape(x.shape()), x.dtype(), x.device());
  assign(given, values, operation);
  combine_selected(x, selection, given, operation,
                   [&](const Tensor& old, const Tensor& entries, const Tensor& places) {
                     return Groups(old, places, include_self).reduced(entries, *reduce);
                   });
}

}  // namespace ndloom::ops
