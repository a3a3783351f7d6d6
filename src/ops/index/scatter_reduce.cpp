// Reductions of values into the places that indices choose.

#include "ops/index/scatter_reduce.h"

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/sorting.h"
#include "ops/support/selection.h"
#include "ops/support/write.h"
#include "tensor/node.h"

namespace ndloom::ops {
namespace {

constexpr std::string_view kName = "scatter_reduce";

/// A vector of values, each of which belongs to one of `size` groups.
struct Groups {
  Tensor members;
  std::int64_t size;

  Tensor spread(const Tensor& of_groups) const {
    return gather_selected(of_groups, {0, {members}});
  }

  Tensor sums(const Tensor& values) const {
    Tensor totals = zeros({size}, values.dtype(), values.device());
    scatter_selected(totals, {0, {members}}, values, true, kName);
    return totals;
  }

  /// Sorts the groups together, then folds each into its last place by doubling. That never
  /// divides, so a product with zeros has its gradient.
  Tensor folded(const Tensor& values, std::int64_t largest_group, std::string_view reduce) const {
    const Tensor order = argsort(members);
    const Tensor owners = take(members, order);
    Tensor running = take(values, order);
    for (std::int64_t reach = 1; reach < largest_group; reach *= 2) {
      const Tensor related = owners[Slice{.start = reach}] == owners[Slice{.stop = -reach}];
      const Tensor earlier = running[Slice{.stop = -reach}];
      const Tensor later = running[Slice{.start = reach}];
      const Tensor joined = reduce == "prod"   ? later * where(related, earlier, true)
                            : reduce == "amax" ? maximum(later, where(related, earlier, later))
                                               : minimum(later, where(related, earlier, later));
      running = concat({running[Slice{.stop = reach}], joined});
    }
    Tensor results = zeros({size}, values.dtype(), values.device());
    scatter_selected(results, {0, {owners}}, running, false, kName);
    return results;
  }

  /// Ties share the gradient evenly, as they do in `max`.
  Tensor extremes(const Tensor& values, std::int64_t largest_group, std::string_view reduce) const {
    Tensor results = folded(values.detach(), largest_group, reduce);
    if (!is_tracked(values)) return results;
    const Tensor ties = (values == spread(results)) | isnan(values);
    const Tensor sharers = where(ties, spread(sums(ties.astype(DType::Int64))), 0);
    Node& node = record(kName, results, {&values}, [](Node& self, std::size_t, const Tensor& g) {
      const Tensor count = self.saved(1);
      return where(count > 0, take(g, self.saved(0)) / maximum(count, 1), 0);
    });
    node.save(members);
    node.save(sharers);
    return results;
  }

  Tensor reduced(const Tensor& values, const Tensor& counts, std::string_view reduce) const {
    if (reduce == "sum") return sums(values);
    if (reduce == "mean") {
      if (is_inexact(values.dtype())) return sums(values) / maximum(counts, 1);
      const DType wide = is_unsigned(values.dtype()) ? DType::UInt64 : DType::Int64;
      return floor_divide(sums(values.astype(wide)), maximum(counts, 1).astype(wide));
    }
    const auto largest_group = size == 0 ? 0 : max(counts).item<std::int64_t>();
    if (reduce == "prod") return folded(values, largest_group, reduce);
    if (reduce != "amax" && reduce != "amin") {
      fail(ErrorKind::Value, "{}: reduce '{}' is not 'sum', 'prod', 'mean', 'amax' or 'amin'",
           kName, reduce);
    }
    if (is_complex(values.dtype()))
      fail(ErrorKind::DType, "{}: {} values have no order", kName, values.dtype());
    return extremes(values, largest_group, reduce);
  }
};

}  // namespace

Tensor reduce_selected(const Tensor& x, const Selection& selection, const Operand& values,
                       std::string_view reduce, bool include_self) {
  const Tensor places = arange(0, x.size(), 1, {}, x.device());
  const Tensor chosen = gather_selected(places.reshape(x.shape()), selection);
  const Tensor given = empty(chosen.shape(), x.dtype(), x.device());
  assign(given, values, kName);

  const Tensor old = x.reshape({x.size()}).astype(compute_dtype(x.dtype()));
  Groups groups{chosen.reshape({chosen.size()}), x.size()};
  Tensor entries = given.reshape({given.size()}).astype(old.dtype());
  if (include_self) {
    groups.members = concat({places, groups.members});
    entries = concat({old, entries});
  }
  const Tensor counts = groups.sums(ones_like(groups.members));
  const Tensor results = groups.reduced(entries, counts, reduce).astype(old.dtype());
  return where(counts.reshape(x.shape()) > 0, results.reshape(x.shape()).astype(x.dtype()), x);
}

}  // namespace ndloom::ops
