// Views that address a tensor's storage directly.

#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/support/part_nodes.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

/// A tensor's places in its storage, without the storage.
struct Layout {
  explicit Layout(const Array& array)
      : shape(array.shape), strides(array.strides), offset(array.offset) {}

  /// The place of each element, counted from `origin`.
  Tensor places(std::int64_t origin, Device device) const {
    Tensor total = full({}, offset - origin, DType::Int64, device);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      total = expand_dims(total, -1) + arange(0, shape[axis], 1, {}, device) * strides[axis];
    }
    return total;
  }
  std::int64_t lowest() const { return offset + reach_of(shape, strides).lowest; }
  std::int64_t highest() const { return offset + reach_of(shape, strides).highest; }

  Shape shape;
  Strides strides;
  std::int64_t offset;
};

/// Adds up `g` by place, and shares each sum among the elements of `source` that lie there.
Tensor strided_gradient(const Layout& source, const Layout& view, const Tensor& g) {
  if (g.size() == 0 || product(source.shape) == 0) {
    return zeros(source.shape, g.dtype(), g.device());
  }
  const std::int64_t origin = std::min(source.lowest(), view.lowest());
  const std::int64_t span = std::max(source.highest(), view.highest()) - origin + 1;
  const Tensor sums = zeros({span}, g.dtype(), g.device());
  index_put(sums, {view.places(origin, g.device())}, g, true);
  const Tensor places = source.places(origin, g.device());
  const Tensor counts = zeros({span}, DType::Int32, g.device());
  index_put(counts, {places}, 1, true);
  return take(sums, places) / take(counts, places);
}

/// Whether each element of `view` is another element of `source`.
bool is_part_of(const Array& view, const Array& source) {
  if (view.size == 0 || source.size == 0 || may_overlap_itself(view) ||
      may_overlap_itself(source)) {
    return false;
  }
  const Layout part(view);
  const Layout whole(source);
  return whole.highest() - whole.lowest() + 1 == source.size && part.lowest() >= whole.lowest() &&
         part.highest() <= whole.highest();
}

void check_within_storage(const Array& source, const Shape& shape, const Strides& strides,
                          std::int64_t offset) {
  if (shape.size() != strides.size()) {
    fail(ErrorKind::Shape, "as_strided: shape {} and strides {} differ in length", shape, strides);
  }
  const auto count = static_cast<std::int64_t>(source.storage->bytes()) / itemsize(source.dtype);
  const bool is_empty = checked_size(shape, "as_strided") == 0;
  bool fits = offset >= 0 && offset <= count;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    // Bounding each axis first keeps the sums from overflowing.
    const std::int64_t most = count / std::max<std::int64_t>(shape[axis] - 1, 1);
    fits &= is_empty || shape[axis] == 1 || (strides[axis] >= -most && strides[axis] <= most);
  }
  if (fits && !is_empty) {
    const Reach reach = reach_of(shape, strides);
    fits = offset + reach.lowest >= 0 && offset + reach.highest < count;
  }
  if (!fits) {
    fail(ErrorKind::Value,
         "as_strided: shape {} with strides {} at offset {} leaves a storage of {} elements", shape,
         strides, offset, count);
  }
}

/// Changes the unit of a layout from `from` bytes to `to` bytes.
void rescale(Array& array, std::int64_t from, std::int64_t to) {
  if (array.shape.empty() || (array.strides.back() != 1 && array.shape.back() > 1)) {
    fail(ErrorKind::Value, "reinterpret: shape {} with strides {} has no last axis without gaps",
         array.shape, array.strides);
  }
  const auto convert = [&](std::int64_t& count) {
    if (count * from % to != 0) {
      fail(ErrorKind::Value, "reinterpret: {} elements of {} bytes are not whole ones of {} bytes",
           count, from, to);
    }
    count = count * from / to;
  };
  convert(array.offset);
  convert(array.shape.back());
  array.strides.back() = 1;
  for (std::size_t axis = 0; axis + 1 < array.shape.size(); ++axis) {
    if (array.shape[axis] > 1) convert(array.strides[axis]);
  }
  array.update_summary();
}

}  // namespace

Tensor as_strided(const Tensor& x, const Shape& shape, const Strides& strides,
                  std::int64_t offset) {
  check_within_storage(array_of(x), shape, strides, offset);
  Tensor view = ops::view_of(x, offset, shape, strides);
  const Layout layout(array_of(view));
  if (const Tensor& base = view.impl().base; base.defined()) {
    // Autograd follows writes only into a part of the base.
    const Layout whole(array_of(base));
    if (base.size() == 0 || layout.lowest() < whole.lowest() ||
        layout.highest() > whole.highest()) {
      leave_base(view);
    }
  }
  if (is_tracked(x) && is_part_of(array_of(view), array_of(x))) {
    ops::record_placed_view("as_strided", view, x);
  } else if (is_tracked(x)) {
    record("as_strided", view, {&x},
           [source = Layout(array_of(x)), layout](Node&, std::size_t, const Tensor& g) {
             return strided_gradient(source, layout, g);
           });
  }
  return view;
}

Tensor reinterpret(const Tensor& x, DType dtype) {
  const DType old = x.dtype();
  if (dtype == old) return reshape(x, x.shape());
  if (dtype == DType::Bool) {
    fail(ErrorKind::DType, "reinterpret: not every byte is a bool; compare with zero instead");
  }
  Tensor view = new_alias(x);
  Array& array = view.impl().array;
  array.dtype = dtype;
  if (itemsize(dtype) != itemsize(old)) rescale(array, itemsize(old), itemsize(dtype));
  if (array.storage->is_shared() &&
      reinterpret_cast<std::uintptr_t>(array.data()) % itemsize(real_dtype(dtype)) != 0) {
    fail(ErrorKind::Value, "reinterpret: the memory is not aligned for {}", dtype);
  }
  if (is_tracked(x) && real_dtype(dtype) == real_dtype(old)) {
    record("reinterpret", view, {&x},
           [old](Node&, std::size_t, const Tensor& g) { return reinterpret(copy(g), old); });
  }
  return view;
}

}  // namespace ndloom
