// Fractional max pooling, as a choice among the maxima of all windows.

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/pooling.h"

namespace ndloom {

PooledMaxima fractional_max_pool(const Tensor& x, const Dims& window, const Dims& size,
                                 const Tensor& phases) {
  PooledMaxima pooled = max_pool_with_indices(x, {.size = window, .stride = {1}});
  const std::int64_t rank = x.ndim() - 2;
  if (std::ssize(size) != rank || phases.shape() != Shape{x.shape(0), x.shape(1), rank}) {
    fail(ErrorKind::Shape, "fractional_max_pool: the size {} or phases of shape {} do not suit {}",
         size, phases.shape(), x.shape());
  }
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const std::int64_t last = pooled.values.shape(axis + 2) - 1;
    const std::int64_t count = size[axis];
    if (count < 1 || count > last + 1) {
      fail(ErrorKind::Shape, "fractional_max_pool: {} windows of {} do not fit in {}", size, window,
           x.shape());
    }
    const double stride =
        count > 1 ? static_cast<double>(last) / static_cast<double>(count - 1) : 0;
    const Tensor phase = phases.detach()(ellipsis, Slice{axis, axis + 1});
    const Tensor steps = arange(0, count, 1, phases.dtype(), x.device());
    const Tensor starts =
        where(steps == count - 1, last, floor((steps + phase) * stride) - floor(phase * stride));
    Shape shape(x.shape().size(), 1);
    shape[0] = x.shape(0);
    shape[1] = x.shape(1);
    shape[axis + 2] = count;
    const Tensor chosen = starts.astype(DType::Int64).reshape(shape);
    pooled = {take_along_axis(pooled.values, chosen, axis + 2),
              take_along_axis(pooled.indices, chosen, axis + 2)};
  }
  return pooled;
}

}  // namespace ndloom
