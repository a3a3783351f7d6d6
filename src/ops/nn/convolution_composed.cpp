#include "ops/nn/convolution_composed.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/function_ref.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/linalg/matmul.h"
#include "ops/support/axes.h"

namespace ndloom::ops {
namespace {

/// The most elements of windows that are copied out at a time, unless one window has more.
constexpr std::int64_t kMostUnfolded = std::int64_t{1} << 24;

/// A view with the axes (channel, tap..., batch, output position...).
Tensor convolution_windows(Tensor padded, const Shape& weight, const Shape& output,
                           const kernel::ConvolutionWindow& window) {
  const auto rank = std::ssize(window.stride);
  Dims order{1};
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const std::int64_t reach = (weight[axis + 2] - 1) * window.dilation[axis] + 1;
    padded = sliding_windows(padded, reach, window.stride[axis], axis + 2);
    padded = along(padded, axis + 2, Slice{.stop = output[axis + 2]});
    padded = along(padded, rank + axis + 2, Slice{.step = window.dilation[axis]});
    order.push_back(rank + axis + 2);
  }
  order.push_back(0);
  for (std::int64_t axis = 0; axis < rank; ++axis) order.push_back(axis + 2);
  return permute_dims(padded, order);
}

using UnfoldedVisitor = FunctionRef<void(const Tensor& windows, const Tensor& outputs)>;

/// Halves both along their common last axes until the windows are few enough.
void visit_unfolded(const Tensor& windows, const Tensor& outputs, UnfoldedVisitor visit) {
  std::int64_t axis = 1;
  while (axis < outputs.ndim() && outputs.shape(axis) == 1) ++axis;
  if (windows.size() <= kMostUnfolded || axis == outputs.ndim()) return visit(windows, outputs);
  const std::int64_t middle = outputs.shape(axis) / 2;
  for (const Slice& half : {Slice{.stop = middle}, Slice{.start = middle}}) {
    visit_unfolded(along(windows, axis + windows.ndim() - outputs.ndim(), half),
                   along(outputs, axis, half), visit);
  }
}

/// Windows overlap, but the elements under any one tap do not.
void add_by_taps(const Tensor& windows, const Tensor& values, std::size_t tap_axes) {
  if (tap_axes == 0) return windows.assign(windows + values);
  for (std::int64_t tap = 0; tap < windows.shape(1); ++tap) {
    add_by_taps(along(windows, 1, tap), along(values, 1, tap), tap_axes - 1);
  }
}

}  // namespace

void compose_convolution(kernel::ConvolutionPart made, const ConvolutionTensors& parts,
                         const kernel::ConvolutionWindow& window) {
  using enum kernel::ConvolutionPart;
  const Tensor& input = parts[0];
  const Tensor& weight = parts[1];
  const Tensor& output = parts[2];
  const DType dtype = output.dtype();
  Shape padded_shape = input.shape();
  std::vector<Index> middle(2, Slice{});
  for (std::size_t axis = 0; axis < window.stride.size(); ++axis) {
    const std::int64_t end = window.before[axis] + input.shape()[axis + 2];
    middle.emplace_back(Slice{window.before[axis], end});
    padded_shape[axis + 2] =
        std::max(end, (output.shape()[axis + 2] - 1) * window.stride[axis] +
                          (weight.shape()[axis + 2] - 1) * window.dilation[axis] + 1);
  }
  const bool reads_in_place = made != Input && padded_shape == input.shape();
  const Tensor padded = reads_in_place ? input : zeros(padded_shape, dtype, input.device());
  if (made != Input && !reads_in_place) padded.index(middle).assign(input);

  const std::int64_t filters = weight.shape(0) / window.groups;
  const std::int64_t depth = weight.size() / weight.shape(0);
  const auto grouped = [&](const Tensor& x, std::int64_t rows) {
    return reshape(x, {window.groups, rows, -1});
  };
  const Tensor matrices = made == Weight ? Tensor() : grouped(weight, filters);
  Tensor total;
  const auto visit = [&](const Tensor& windows, const Tensor& outputs) {
    if (made == Output) {
      const Tensor piece = unrounded_product(matrices, grouped(windows, depth), dtype);
      outputs.assign(reshape(piece, outputs.shape()));
    } else if (made == Input) {
      const Tensor piece =
          unrounded_product(matrix_transpose(matrices), grouped(outputs, filters), dtype);
      add_by_taps(windows, reshape(piece, windows.shape()), window.stride.size());
    } else {
      const Tensor piece = unrounded_product(grouped(outputs, filters),
                                             matrix_transpose(grouped(windows, depth)), dtype);
      total = total.defined() ? total + piece : piece;
    }
  };
  visit_unfolded(convolution_windows(padded, weight.shape(), output.shape(), window),
                 swapaxes(output, 0, 1), visit);
  if (made == Input) input.assign(padded.index(middle));
  if (made == Weight) weight.assign(reshape(total, weight.shape()));
}

}  // namespace ndloom::ops
