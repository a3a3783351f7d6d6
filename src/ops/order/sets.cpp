// Distinct values, and where values lie among others.

#include <algorithm>
#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/sorting.h"
#include "ndloom/statistics.h"
#include "ops/order/rows.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"

namespace ndloom {

using ops::as_tensor;
using ops::axis_last;
using ops::read_rows;
using ops::run_starts;

namespace {

/// Comparing with each of this many is quicker than sorting.
constexpr std::int64_t kFewCandidates = 16;

/// For each position, its place in `order`, which is a permutation.
Tensor places_in(const Tensor& order) {
  Tensor places = empty_like(order);
  ops::scatter_selected(places, {0, {order}, true}, arange(0, order.size(), 1, {}, order.device()),
                        false, "unique");
  return places;
}

/// For each element, how many distinct values of its row are smaller. All NaNs count as one.
Tensor ranks_in_rows(const Tensor& rows) {
  const Tensor order = argsort(rows);
  const Tensor sorted = read_rows(rows, order);
  const Tensor missing = isnan(sorted);
  const Tensor starts = where(missing, run_starts(missing), run_starts(sorted));
  Tensor ranks = empty_like(order);
  ops::scatter_selected(ranks, ops::lines_along(ranks, 1, order), cumulative_sum(starts, -1) - 1,
                        false, "unique_slices");
  return ranks;
}

/// The order of the columns of `keys`, in which earlier rows decide first.
Tensor lexical_order(Tensor keys) {
  constexpr std::int64_t kFewRows = 32;
  const std::int64_t count = keys.shape(1);
  Tensor order = arange(0, count, 1, {}, keys.device());
  // Merging rows in pairs keeps the number of calls small, however many rows there are.
  while (keys.shape(0) > kFewRows) {
    const Tensor ranks = ranks_in_rows(keys);
    const std::int64_t paired = ranks.shape(0) / 2 * 2;
    keys = concat({ranks[Slice{0, paired, 2}] * count + ranks[Slice{1, paired, 2}],
                   ranks[Slice{.start = paired}]});
  }
  for (std::int64_t row = keys.shape(0) - 1; row >= 0; --row) {
    order = read_rows(order, argsort(read_rows(keys[row], order)));
  }
  return order;
}

/// Two ranks below this fit in one int64.
constexpr std::int64_t kMostSlices = 3'000'000'000;

}  // namespace

Tensor searchsorted(const Tensor& sorted, const Operand& values, std::string_view side,
                    const std::optional<Tensor>& sorter) {
  if (sorted.ndim() == 0 || (sorter && sorter->shape() != sorted.shape())) {
    fail(ErrorKind::Shape, "searchsorted: shape {} must have an axis, and be that of any sorter",
         sorted.shape());
  }
  if (side != "left" && side != "right")
    fail(ErrorKind::Value, "searchsorted: side '{}' is neither 'left' nor 'right'", side);
  const Tensor wanted = as_tensor(values, sorted).detach();
  ops::check_same_device(sorted.device(), wanted.device(), "searchsorted");
  const Tensor line = sorter ? take_along_axis(sorted.detach(), *sorter) : sorted.detach();
  if (sorted.ndim() > 1) {
    if (wanted.ndim() != sorted.ndim() ||
        !std::equal(sorted.shape().begin(), sorted.shape().end() - 1, wanted.shape().begin())) {
      fail(ErrorKind::Shape, "searchsorted: shapes {} and {} may differ only in their last length",
           sorted.shape(), wanted.shape());
    }
    return ops::search_rows(line, wanted, side == "right");
  }
  return reshape(ops::search_rows(line, reshape(wanted, {wanted.size()}), side == "right"),
                 wanted.shape());
}

Unique unique_all(const Tensor& x) {
  const Tensor flat = reshape(x, {x.size()});
  const Tensor plain = flat.detach();
  Tensor order = argsort(is_complex(x.dtype()) ? imag(plain) : plain);
  if (is_complex(x.dtype())) order = read_rows(order, argsort(read_rows(real(plain), order)));
  const Tensor starts = run_starts(read_rows(plain, order));
  const Tensor firsts = nonzero(starts)[0];
  const Tensor inverse = empty_like(order);
  ops::scatter_selected(inverse, {0, {order}, true}, cumulative_sum(starts) - 1, false,
                        "unique_all");
  const Tensor indices = read_rows(order, firsts);
  return {read_rows(flat, indices), indices, reshape(inverse, x.shape()),
          diff(firsts, 0, 1, {}, full({1}, x.size(), {}, x.device()))};
}

Tensor unique_values(const Tensor& x) {
  if (is_complex(x.dtype())) return unique_all(x).values;
  const Tensor sorted = sort(reshape(x, {x.size()}));
  return index(sorted, {run_starts(sorted)});
}

Unique unique_unsorted(const Tensor& x) {
  const Unique sorted = unique_all(x);
  const Tensor order = argsort(sorted.indices);
  return {read_rows(sorted.values, order), read_rows(sorted.indices, order),
          take(places_in(order), sorted.inverse_indices), read_rows(sorted.counts, order)};
}

Unique unique_slices(const Tensor& x, std::int64_t axis) {
  const Tensor items = axis_last(x.detach(), axis, "unique_slices");
  const std::int64_t count = items.shape(-1);
  if (is_complex(x.dtype())) {
    fail(ErrorKind::DType, "unique_slices: {} values have no order", x.dtype());
  }
  if (count > kMostSlices) fail(ErrorKind::Value, "unique_slices: {} slices are too many", count);
  const Tensor order = lexical_order(items.reshape({count == 0 ? 0 : x.size() / count, count}));
  const Unique runs = unique_consecutive(take(x, order, axis), axis);
  return {runs.values, read_rows(order, runs.indices),
          read_rows(runs.inverse_indices, places_in(order)), runs.counts};
}

Unique unique_consecutive(const Tensor& x, std::optional<std::int64_t> axis) {
  const Tensor source = axis ? x : reshape(x, {x.size()});
  const Tensor rows = axis_last(source.detach(), axis.value_or(0), "unique_consecutive");
  Dims across;
  for (std::int64_t other = 0; other + 1 < rows.ndim(); ++other) across.push_back(other);
  const Tensor first = arange(0, rows.shape(-1), 1, {}, x.device()) == 0;
  const Tensor starts = first | any(run_starts(rows), across);
  const Tensor firsts = nonzero(starts)[0];
  const Tensor runs = cumulative_sum(starts) - 1;
  return {take(source, firsts, axis), firsts, axis ? runs : reshape(runs, x.shape()),
          diff(firsts, 0, 1, {}, full({1}, rows.shape(-1), {}, x.device()))};
}

Tensor isin(const Operand& elements, const Operand& candidates, bool invert) {
  if (!elements.is_tensor() && !candidates.is_tensor())
    fail(ErrorKind::DType, "isin: one argument must be a tensor");
  const Tensor& peer = elements.is_tensor() ? elements.tensor() : candidates.tensor();
  const Tensor tested = as_tensor(elements, peer).detach();
  const Tensor known = as_tensor(candidates, peer).detach();
  if (known.size() <= kFewCandidates) {
    const DType dtype = promote(tested.dtype(), known.dtype(), "isin");
    const Tensor compared = tested.astype(dtype);
    const Tensor each = reshape(known, {known.size()}).astype(dtype);
    Tensor found = zeros(tested.shape(), DType::Bool, tested.device());
    for (std::int64_t i = 0; i < each.size(); ++i) found = found | (compared == each[i]);
    return found != invert;
  }
  const Unique unique =
      unique_all(concat({reshape(known, {known.size()}), reshape(tested, {tested.size()})}));
  // A value is a candidate if it first occurs among them.
  const Tensor firsts = take(unique.indices, unique.inverse_indices[Slice{.start = known.size()}]);
  return reshape((firsts < known.size()) != invert, tested.shape());
}

}  // namespace ndloom
