// Overlaps of boxes, and choices among them. The choices are sequential, and made on the host.

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/detection.h"
#include "ndloom/elementwise.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

void require_boxes(const Tensor& boxes, std::string_view operation) {
  if (boxes.ndim() == 0 || boxes.shape(-1) != 4) {
    fail(ErrorKind::Shape, "{}: a box has 4 coordinates, but the shape is {}", operation,
         boxes.shape());
  }
}

Tensor box_areas(const Tensor& boxes) {
  return (boxes(ellipsis, 2) - boxes(ellipsis, 0)) * (boxes(ellipsis, 3) - boxes(ellipsis, 1));
}

double host_box_iou(const double* a, const double* b) {
  const double width = std::min(a[2], b[2]) - std::max(a[0], b[0]);
  const double height = std::min(a[3], b[3]) - std::max(a[1], b[1]);
  if (width <= 0 || height <= 0) return 0;
  const double both = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]);
  return width * height / (both - width * height);
}

}  // namespace

Tensor box_iou(const Tensor& a, const Tensor& b) {
  require_boxes(a, "box_iou");
  require_boxes(b, "box_iou");
  const Tensor each_of_a = a.reshape({a.size() / 4, 1, 4});
  const Tensor each_of_b = b.reshape({b.size() / 4, 4});
  const ops::Widening widening("box_iou", {each_of_a, each_of_b});
  const Tensor rows = widening.widened(each_of_a);
  const Tensor columns = widening.widened(each_of_b);
  const auto shared_length = [&](int axis) {
    return relu(minimum(rows(ellipsis, axis + 2), columns(ellipsis, axis + 2)) -
                maximum(rows(ellipsis, axis), columns(ellipsis, axis)));
  };
  const Tensor shared = shared_length(0) * shared_length(1);
  const Tensor covered = box_areas(rows) + box_areas(columns) - shared;
  Shape shape(a.shape().begin(), a.shape().end() - 1);
  for (std::int64_t axis = 0; axis + 1 < b.ndim(); ++axis) shape.push_back(b.shape(axis));
  return widening.rounded(shared / where(shared > 0, covered, 1)).reshape(shape);
}

Tensor suppress_overlaps(const Tensor& boxes, double threshold,
                         const std::optional<Tensor>& groups) {
  require_boxes(boxes, "suppress_overlaps");
  const std::int64_t count = boxes.shape(0);
  if (boxes.ndim() != 2 || (groups && groups->shape() != Shape{count})) {
    fail(ErrorKind::Shape, "suppress_overlaps: expected rows with a group each, not shape {}",
         boxes.shape());
  }
  const auto corners = boxes.to_vector<double>();
  const auto group = groups ? groups->to_vector<double>() : std::vector<double>(count);
  std::vector<std::int64_t> kept;
  for (std::int64_t row = 0; row < count; ++row) {
    const auto removes_it = [&](std::int64_t earlier) {
      return group[earlier] == group[row] &&
             host_box_iou(&corners[4 * earlier], &corners[4 * row]) > threshold;
    };
    if (std::ranges::none_of(kept, removes_it)) kept.push_back(row);
  }
  return tensor(kept).to(boxes.device());
}

Tensor match_greedily(const Tensor& scores, double threshold, std::optional<std::int64_t> limit) {
  if (scores.ndim() != 2) {
    fail(ErrorKind::Shape, "match_greedily: expected a matrix, not shape {}", scores.shape());
  }
  const auto values = scores.to_vector<double>();
  std::vector<std::int64_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::int64_t at) { return !(values[at] > threshold); });
  std::ranges::stable_sort(order, std::greater{}, [&](std::int64_t at) { return values[at]; });
  const std::int64_t width = scores.shape(1);
  std::vector<std::int64_t> column_of(scores.shape(0), -1);
  std::vector<bool> is_taken(width);
  std::int64_t pairs_left = limit.value_or(width);
  for (const std::int64_t at : order) {
    if (pairs_left <= 0) break;
    if (column_of[at / width] >= 0 || is_taken[at % width]) continue;
    column_of[at / width] = at % width;
    is_taken[at % width] = true;
    --pairs_left;
  }
  return tensor(column_of).to(scores.device());
}

}  // namespace ndloom
