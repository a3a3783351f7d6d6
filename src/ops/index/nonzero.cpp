#include "kernel/primitives/nonzero.h"

#include <vector>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/statistics.h"
#include "ops/support/primitive.h"
#include "ops/support/selection.h"

namespace ndloom {
namespace {

std::vector<Tensor> composed_nonzero(const Tensor& mask) {
  const Tensor flat = reshape(mask, {mask.size()});
  const Tensor ranks = cumulative_sum(flat, 0, {}, true);
  const auto count = ranks[-1].item<std::int64_t>();
  // The false elements all land in one spare place.
  const Tensor places = empty({count + 1}, DType::Int64, mask.device());
  ops::scatter_selected(places, {0, {where(flat, ranks[Slice{.stop = -1}], count)}, true},
                        arange(0, mask.size(), 1, {}, mask.device()), false, "nonzero");
  std::vector<Tensor> positions(mask.ndim());
  Tensor rest = places[Slice{.stop = count}];
  for (std::int64_t axis = mask.ndim() - 1; axis > 0; --axis) {
    const Tensor slower = trunc_divide(rest, mask.shape(axis));
    positions[axis] = rest - slower * mask.shape(axis);
    rest = slower;
  }
  positions[0] = rest;
  return positions;
}

}  // namespace

std::vector<Tensor> nonzero(const Tensor& x) {
  if (x.ndim() == 0) fail(ErrorKind::Shape, "nonzero: a tensor with no axes has no positions");
  const Tensor mask = contiguous(x.astype(DType::Bool));
  if (!ops::has_kernel<kernel::Nonzero>(x.device())) return composed_nonzero(mask);
  const auto count = count_nonzero(mask).item<std::int64_t>();
  std::vector<Tensor> positions(x.ndim());
  ops::TensorList outputs;
  for (Tensor& along : positions) {
    along = new_tensor({count}, DType::Int64, x.device(), "nonzero");
    outputs.push_back(&along);
  }
  ops::submit(kernel::Nonzero(), {&mask}, outputs);
  return positions;
}

Tensor argwhere(const Tensor& x) {
  if (x.ndim() > 0 && !ops::has_kernel<kernel::Nonzero>(x.device())) return stack(nonzero(x), 1);
  const Tensor mask = contiguous(x.astype(DType::Bool));
  const auto count = count_nonzero(mask).item<std::int64_t>();
  if (x.ndim() == 0) return empty({count, 0}, DType::Int64, x.device());
  Tensor rows = new_tensor({count, x.ndim()}, DType::Int64, x.device(), "argwhere");
  ops::submit(kernel::Nonzero(), {&mask}, {&rows});
  return rows;
}

}  // namespace ndloom
