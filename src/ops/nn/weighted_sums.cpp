// Averages and interpolation, which are separable, and their gradients, which are their transposes.

#include "ops/nn/weighted_sums.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/support/primitive.h"
#include "ops/support/selection.h"
#include "ops/support/widening.h"
#include "tensor/node.h"

namespace ndloom::ops {
namespace {

using AxisMatrices = std::vector<std::shared_ptr<const kernel::AxisWeights>>;

bool only_copies(const kernel::AxisWeights& matrix) {
  return std::ranges::all_of(matrix.bands, [&](const kernel::AxisWeights::Band& band) {
    return band.count == 1 && matrix.weights[band.start] == 1;
  });
}

Tensor composed_sums_along(const Tensor& x, std::size_t axis, const kernel::AxisWeights& matrix) {
  const std::int64_t results = std::ssize(matrix.bands);
  const auto column = [&](std::int64_t kernel::AxisWeights::Band::* field) {
    std::vector<std::int64_t> values;
    values.reserve(matrix.bands.size());
    for (const auto& band : matrix.bands) values.push_back(band.*field);
    return from_data(values.data(), {results, 1}, DType::Int64, x.device());
  };
  const Tensor firsts = column(&kernel::AxisWeights::Band::first);
  if (only_copies(matrix)) return gather_selected(x, {axis, {reshape(firsts, {results})}});

  const Tensor taps = arange(0, std::max<std::int64_t>(matrix.widest(), 1), 1, {}, x.device());
  const Tensor inside = taps < column(&kernel::AxisWeights::Band::count);
  const Tensor places = column(&kernel::AxisWeights::Band::start) + taps * matrix.weight_step;
  const Tensor table = tensor(matrix.weights).astype(compute_dtype(float_dtype(x.dtype())));
  const Tensor weights = gather_selected(table.to(x.device()), {0, {where(inside, places, 0)}});
  Shape shape = inside.shape();
  shape.resize(x.shape().size() - axis + 1, 1);
  const Tensor terms =
      gather_selected(x, {axis, {where(inside, firsts + taps, 0)}}) * reshape(weights, shape);
  return sum(where(reshape(inside, shape), terms, 0), static_cast<std::int64_t>(axis) + 1);
}

Tensor unrecorded_sums(const Tensor& x, const ImageLayout& from, const ImageLayout& to,
                       const AxisMatrices& axes) {
  const DType dtype = x.dtype();
  const bool unchanged = std::ranges::count(axes, nullptr) == std::ssize(axes);
  if (x.size() == 0 || product(to.shape) == 0 || unchanged) {
    Tensor result = to.allocate(dtype);
    result.assign(unchanged ? Operand(x) : Operand(false));
    return result;
  }
  if (has_kernel<kernel::Resample>(x.device()) && (is_float(dtype) || dtype == DType::UInt8)) {
    const Tensor input = from.arrange(x);
    Tensor result = to.allocate(dtype);
    submit(kernel::Resample{axes, to.channels_last}, {&input}, {&result});
    return result;
  }
  Tensor result = x;
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    if (axes[axis]) result = composed_sums_along(result, axis + 2, *axes[axis]);
  }
  if (dtype == DType::UInt8 && result.dtype() != dtype) result = result + 0.5;
  return to.arrange(result.astype(dtype));
}

/// `axes` take `from` to `to`, or if `transposed`, their transposes do.
Tensor recorded_sums(const Tensor& x, const ImageLayout& from, const ImageLayout& to,
                     const AxisMatrices& axes, bool transposed) {
  AxisMatrices applied = axes;
  for (auto& axis : applied) {
    if (axis && transposed) axis = std::make_shared<kernel::AxisWeights>(axis->transposed());
  }
  if (!is_tracked(x)) return unrecorded_sums(x, from, to, applied);
  Tensor result = unrecorded_sums(x.detach(), from, to, applied).detach();
  record(from.operation, result, {&x}, [=](Node&, std::size_t, const Tensor& g) {
    return recorded_sums(g, to, from, axes, !transposed);
  });
  return result;
}

}  // namespace

Tensor weighted_sums(const Tensor& x, const ImageLayout& layout,
                     std::vector<kernel::AxisWeights> axes) {
  Dims lengths;
  AxisMatrices shared;
  for (kernel::AxisWeights& axis : axes) {
    lengths.push_back(std::ssize(axis.bands));
    shared.push_back(axis.is_identity() ? nullptr
                                        : std::make_shared<kernel::AxisWeights>(std::move(axis)));
  }
  return recorded_sums(x, layout, layout.resized(lengths), shared, false);
}

kernel::AxisWeights adaptive_means(std::int64_t length, std::int64_t count) {
  kernel::AxisWeights means{.length = length, .weight_step = 0};
  for (std::int64_t i = 0; i < count; ++i) {
    // In parts, since the plain products could overflow.
    const std::int64_t first = i * (length / count) + i * (length % count) / count;
    const std::int64_t end =
        (i + 1) * (length / count) + ceil_div((i + 1) * (length % count), count);
    means.bands.push_back({first, end - first, i});
    means.weights.push_back(1 / static_cast<double>(end - first));
  }
  return means;
}

}  // namespace ndloom::ops
