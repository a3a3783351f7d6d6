#include "io/formats/pytorch/storage_plan.h"

#include <algorithm>
#include <map>

#include "core/geometry.h"
#include "io/value/tree.h"
#include "tensor/impl.h"

namespace ndloom::io::pytorch {
namespace {

/// Views of one buffer with no more unused bytes than this between them stay in one storage.
constexpr std::int64_t kWidestGap = 64 << 10;

const Array& layout(const SavedTensor* saved) { return array_of(saved->tensor); }

bool runs_backward(const Array& array) { return reach_of(array.shape, array.strides).lowest < 0; }

std::int64_t end_of(const Array& array) {
  return array.offset + reach_of(array.shape, array.strides).highest + 1;
}

bool same_layout(const Array& a, const Array& b) {
  return a.offset == b.offset && a.shape == b.shape && a.strides == b.strides;
}

}  // namespace

StoragePlan::StoragePlan(const Value& root, const Sink& sink) {
  // In order of appearance, so that equal values give equal files.
  std::vector<Group> groups;
  std::map<std::pair<const Storage*, DType>, std::size_t> group_of;
  std::unordered_map<const Storage*, const Array*> first_on;
  bool parted = false;
  for_each_named(root, [&](const std::string& /*name*/, const SavedTensor& saved) {
    if (saved.kind >= SavedTensor::Kind::NumpyArray) return;
    if (!placements_.try_emplace(&saved.tensor.impl()).second) return;
    const Array& array = layout(&saved);
    const Array& first = *first_on.try_emplace(array.storage, &array).first->second;
    parted |= &first != &array && may_overlap(first, array) &&
              (first.dtype != array.dtype || runs_backward(first) || runs_backward(array));
    if (array.size == 0 || runs_backward(array)) {
      plan_packed({&saved});
      return;
    }
    const auto [entry, is_new] = group_of.try_emplace({array.storage, array.dtype}, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(&saved);
  });
  for (Group& group : groups) plan_neighbours(std::move(group));
  if (parted) {
    sink.warn(
        "pytorch files cannot share memory between dtypes or with a reversed view, so such "
        "tensors were written apart");
  }
}

void StoragePlan::plan_neighbours(Group group) {
  std::sort(group.begin(), group.end(), [](const SavedTensor* a, const SavedTensor* b) {
    return layout(a).offset < layout(b).offset;
  });
  const std::int64_t gap = kWidestGap / itemsize(layout(group[0]).dtype);
  for (auto first = group.begin(); first != group.end();) {
    const Array& leader = layout(*first);
    std::int64_t end = end_of(leader);
    bool alike = true;
    auto last = first + 1;
    for (; last != group.end() && layout(*last).offset <= end + gap; ++last) {
      end = std::max(end, end_of(layout(*last)));
      alike &= same_layout(leader, layout(*last));
    }
    if (alike && end - leader.offset > leader.size) {
      plan_packed({first, last});
    } else {
      plan_range({first, last}, leader.offset, end);
    }
    first = last;
  }
}

/// The tensors keep their strides, over a range of their storage.
void StoragePlan::plan_range(const Group& group, std::int64_t begin, std::int64_t end) {
  for (const SavedTensor* saved : group) {
    Strides strides = layout(saved).strides;
    // Only an axis of length one can still have a negative stride.
    for (std::int64_t& stride : strides) stride = std::abs(stride);
    placements_[&saved->tensor.impl()] = {storages_.size(), layout(saved).offset - begin, strides};
  }
  const Array range{nullptr, begin, {end - begin}, {1}, layout(group[0]).dtype};
  storages_.push_back({laid_out(group[0]->tensor, range), location_of(*group[0])});
}

/// The tensors all have the same elements, and only those are written.
void StoragePlan::plan_packed(const Group& group) {
  const Tensor& tensor = group[0]->tensor;
  for (const SavedTensor* saved : group) {
    placements_[&saved->tensor.impl()] = {storages_.size(), 0, row_major_strides(tensor.shape())};
  }
  storages_.push_back({tensor, location_of(*group[0])});
}

}  // namespace ndloom::io::pytorch
