#include "ndloom/indexing.h"

#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/index/scatter_reduce.h"
#include "ops/support/placement.h"
#include "ops/support/selection.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using ops::Selection;

bool is_mask(const Key& key) { return key.tensor.defined() && key.tensor.dtype() == DType::Bool; }

std::int64_t axes_consumed(const Key& key) {
  if (is_mask(key)) return key.tensor.ndim();
  return key.basic.kind <= Index::Kind::Slice ? 1 : 0;
}

/// A subscript as a view, which its plain entries choose, and a selection from that.
class Subscript {
 public:
  Subscript(const Tensor& x, const std::vector<Key>& keys) : x_(x) {
    std::int64_t unnamed = x.ndim();
    for (const Key& key : keys) unnamed -= axes_consumed(key);
    if (unnamed < 0) {
      fail(ErrorKind::Index, "index: {} indices are too many for shape {}", x.ndim() - unnamed,
           x.shape());
    }
    int runs = 0;
    bool in_run = false;
    for (const Key& key : keys) {
      // Beside tensors, NumPy counts a plain integer as one when it decides where the result goes.
      const bool chooses = key.tensor.defined() || key.basic.kind == Index::Kind::Position;
      runs += chooses && !in_run ? 1 : 0;
      in_run = chooses;
      add(key, key.basic.kind == Index::Kind::Ellipsis ? std::exchange(unnamed, 0) : 0);
    }
    view = x.index(basic_);
    if (selected_.empty()) return;
    selection.distinct = std::ranges::all_of(
        keys, [](const Key& key) { return !key.tensor.defined() || is_mask(key); });
    if (runs == 1) {
      selection.first_axis = selected_[0];
      return;
    }
    Dims front;
    for (std::int64_t i = 0; i < std::ssize(selected_); ++i) front.push_back(i);
    view = moveaxis(view, selected_, front);
  }

  Tensor view;
  Selection selection;

 private:
  void add(const Key& key, std::int64_t skipped) {
    if (is_mask(key)) {
      add_mask(key.tensor.to(x_.device()));
    } else if (key.tensor.defined()) {
      select(Slice{}, ops::checked_indices(key.tensor, x_, axis_++, "index"));
    } else {
      basic_.push_back(key.basic);
      axis_ += axes_consumed(key) + skipped;
      const Index::Kind kind = key.basic.kind;
      view_axis_ += kind == Index::Kind::Slice || kind == Index::Kind::NewAxis ? 1 : skipped;
    }
  }

  void add_mask(const Tensor& mask) {
    if (mask.ndim() == 0) {
      select(newaxis, nonzero(reshape(mask, {1}))[0]);
      return;
    }
    const Shape covered(x_.shape().begin() + axis_, x_.shape().begin() + axis_ + mask.ndim());
    for (std::size_t i = 0; i < covered.size(); ++i) {
      if (mask.shape()[i] == covered[i] || mask.shape()[i] == 0) continue;
      fail(ErrorKind::Index, "index: a mask of shape {} does not match axes of shape {}",
           mask.shape(), covered);
    }
    for (const Tensor& positions : nonzero(mask)) select(Slice{}, positions);
    axis_ += mask.ndim();
  }

  void select(const Index& whole, const Tensor& indices) {
    basic_.push_back(whole);
    selected_.push_back(view_axis_++);
    selection.indices.push_back(indices);
  }

  const Tensor& x_;
  std::vector<Index> basic_;
  Dims selected_;
  std::int64_t axis_ = 0;
  std::int64_t view_axis_ = 0;
};

std::size_t line_axis(const Tensor& x, const Tensor& indices, std::int64_t axis,
                      std::string_view operation) {
  if (indices.ndim() != x.ndim()) {
    fail(ErrorKind::Shape, "{}: indices of shape {} must have the rank of shape {}", operation,
         indices.shape(), x.shape());
  }
  return normalize_axis(axis, x.shape().size(), operation);
}

/// The lines of `x` that `indices` has a line for.
Selection leading_lines(const Tensor& x, std::int64_t axis, const Tensor& indices,
                        std::string_view operation) {
  const std::size_t chosen = line_axis(x, indices, axis, operation);
  for (std::size_t other = 0; other < x.shape().size(); ++other) {
    if (other == chosen || indices.shape()[other] <= x.shape()[other]) continue;
    fail(ErrorKind::Shape, "{}: indices of shape {} reach beyond shape {}", operation,
         indices.shape(), x.shape());
  }
  const Tensor checked = ops::checked_indices(indices, x, chosen, operation);
  return ops::lines_along(checked, chosen, checked);
}

Selection points(const Tensor& x, const Tensor& indices, std::string_view operation) {
  if (indices.ndim() == 0 || indices.shape(-1) == 0 || indices.shape(-1) > x.ndim()) {
    fail(ErrorKind::Shape,
         "{}: the last axis of indices of shape {} must name from one to all axes of shape {}",
         operation, indices.shape(), x.shape());
  }
  Selection selection;
  for (std::int64_t axis = 0; axis < indices.shape(-1); ++axis) {
    selection.indices.push_back(ops::checked_indices(indices(ellipsis, axis), x, axis, operation));
  }
  return selection;
}

/// Where row-major positions lie. A layout that no vector can view is selected along every axis.
struct Elements {
  Elements(const Tensor& x, const Tensor& positions, std::string_view operation) : view(x) {
    const bool in_line = reshaped_strides(x.shape(), x.strides(), {x.size()}).has_value();
    if (in_line && x.ndim() != 1) view = reshape(x, {x.size()});
    // Only its shape and device are read.
    const Tensor line = in_line ? view : ops::view_of(x, 0, {x.size()}, {0});
    const Tensor checked = ops::checked_indices(positions, line, 0, operation);
    selection.indices.assign(view.shape().size(), checked);
    for (std::size_t axis = view.shape().size(); --axis > 0;) {
      Tensor& rest = selection.indices[0];
      selection.indices[axis] = remainder(rest, view.shape()[axis]);
      rest = trunc_divide(rest, view.shape()[axis]);
    }
  }

  Tensor view;
  Selection selection;
};

Selection slices(const Tensor& x, const Tensor& indices, std::int64_t axis,
                 std::string_view operation) {
  const std::size_t chosen = normalize_axis(axis, x.shape().size(), operation);
  return {chosen, {ops::checked_indices(indices, x, chosen, operation)}};
}

Tensor scattered(const Tensor& x, const Selection& selection, const Operand& values, bool adds,
                 std::string_view operation) {
  Tensor result = copy(x);
  ops::scatter_selected(result, selection, values, adds, operation);
  return result;
}

Tensor subscripted(const Tensor& x, const std::vector<Key>& keys) {
  // As vectors they need one list of positions, not one for each axis and another of offsets.
  if (keys.size() == 1 && is_mask(keys[0]) && keys[0].tensor.shape() == x.shape() && x.ndim() > 1 &&
      x.is_contiguous() && !is_tracked(x)) {
    return subscripted(reshape(x, {x.size()}), {reshape(keys[0].tensor, {x.size()})});
  }
  const Subscript subscript(x, keys);
  return subscript.selection.indices.empty()
             ? subscript.view
             : ops::gather_selected(subscript.view, subscript.selection);
}

}  // namespace

Tensor detail::Choice::choose(const Tensor& source, const std::vector<Key>* keys) const {
  if (keys == nullptr && !chooser_->defined())
    fail(ErrorKind::Value, "index: the subscript is an undefined tensor");
  Tensor chosen = keys != nullptr ? subscripted(source, *keys) : subscripted(source, {*chooser_});
  if (keys == nullptr ||
      std::ranges::any_of(*keys, [](const Key& key) { return key.tensor.defined(); })) {
    source_ = &source;
    keys_ = keys;
    chosen_ = chosen;
    chosen.impl().choice = this;
  }
  return chosen;
}

detail::Choice::~Choice() {
  if (chosen_.defined()) chosen_.impl().choice = nullptr;
}

bool detail::Choice::write_back(const Tensor& chosen, const Operand& value) {
  // Any further handle belongs to a function that was given the copy, and means to write that.
  const Choice* choice = chosen.impl().references == 2 ? chosen.impl().choice : nullptr;
  if (choice == nullptr) return false;
  index_put(*choice->source_,
            choice->keys_ != nullptr ? *choice->keys_ : std::vector<Key>{*choice->chooser_}, value);
  return true;
}

void Tensor::assign_chosen(const Operand& value) const {
  if (!detail::Choice::write_back(*this, value)) assign(value);
}
// NOLINTBEGIN(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment)
void Tensor::operator=(const Tensor& value) && { assign_chosen(value); }
void Tensor::operator=(const Scalar& value) && { assign_chosen(value); }
// NOLINTEND(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment)

void index_put(const Tensor& x, const std::vector<Key>& keys, const Operand& value,
               bool accumulate) {
  // One number under one mask needs no positions, and fuses.
  if (keys.size() == 1 && is_mask(keys[0]) && keys[0].tensor.shape() == x.shape() &&
      !value.is_tensor() && !accumulate) {
    x.assign(
        where(keys[0].tensor.to(x.device()), full({}, value.scalar(), x.dtype(), x.device()), x));
    return;
  }
  const Subscript subscript(x, keys);
  ops::scatter_selected(subscript.view, subscript.selection, value, accumulate, "assign");
}

Tensor take(const Tensor& x, const Tensor& indices, std::optional<std::int64_t> axis) {
  // Finding an element's coordinates costs as much as copying this many into a line.
  constexpr std::int64_t kCopiesPerSearch = 16;
  if (axis || indices.size() >= x.size() / kCopiesPerSearch) {
    const Tensor source = axis ? x : reshape(x, {x.size()});
    return ops::gather_selected(source, slices(source, indices, axis.value_or(0), "take"));
  }
  const Elements elements(x, indices, "take");
  return ops::gather_selected(elements.view, elements.selection);
}

void put(const Tensor& x, const Tensor& indices, const Operand& values,
         std::optional<std::int64_t> axis, std::optional<std::string_view> reduce,
         bool include_self) {
  if (axis) {
    ops::reduce_selected(x, slices(x, indices, *axis, "put"), values, reduce, include_self, "put");
    return;
  }
  const Elements elements(x, indices, "put");
  ops::reduce_selected(elements.view, elements.selection, values, reduce, include_self, "put");
}

Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::int64_t axis) {
  constexpr std::string_view kName = "take_along_axis";
  const std::size_t chosen = line_axis(x, indices, axis, kName);
  return ops::gather_selected(
      x, ops::lines_along(x, chosen, ops::checked_indices(indices, x, chosen, kName)));
}

Tensor gather(const Tensor& x, std::int64_t axis, const Tensor& indices) {
  return ops::gather_selected(x, leading_lines(x, axis, indices, "gather"));
}
Tensor scatter(const Tensor& x, std::int64_t axis, const Tensor& indices, const Operand& values) {
  return scattered(x, leading_lines(x, axis, indices, "scatter"), values, false, "scatter");
}
Tensor scatter_add(const Tensor& x, std::int64_t axis, const Tensor& indices,
                   const Operand& values) {
  return scattered(x, leading_lines(x, axis, indices, "scatter_add"), values, true, "scatter_add");
}
Tensor scatter_reduce(const Tensor& x, std::int64_t axis, const Tensor& indices,
                      const Operand& values, std::string_view reduce, bool include_self) {
  constexpr std::string_view kName = "scatter_reduce";
  const Selection lines = leading_lines(x, axis, indices, kName);
  Tensor result = copy(x);
  ops::reduce_selected(result, lines, values, reduce, include_self, kName);
  return result;
}
void scatter_into(const Tensor& x, std::int64_t axis, const Tensor& indices, const Operand& values,
                  std::optional<std::string_view> reduce, bool include_self) {
  constexpr std::string_view kName = "scatter_into";
  ops::reduce_selected(x, leading_lines(x, axis, indices, kName), values, reduce, include_self,
                       kName);
}

Tensor gather_nd(const Tensor& x, const Tensor& indices) {
  return ops::gather_selected(x, points(x, indices, "gather_nd"));
}
Tensor scatter_nd(const Tensor& x, const Tensor& indices, const Operand& values) {
  return scattered(x, points(x, indices, "scatter_nd"), values, false, "scatter_nd");
}
Tensor scatter_nd_add(const Tensor& x, const Tensor& indices, const Operand& values) {
  return scattered(x, points(x, indices, "scatter_nd_add"), values, true, "scatter_nd_add");
}
void scatter_nd_into(const Tensor& x, const Tensor& indices, const Operand& values,
                     std::optional<std::string_view> reduce, bool include_self) {
  constexpr std::string_view kName = "scatter_nd_into";
  ops::reduce_selected(x, points(x, indices, kName), values, reduce, include_self, kName);
}

Tensor one_hot(const Tensor& indices, std::int64_t classes, DType dtype) {
  const Tensor mask = one_hot_mask(indices, classes);
  const Tensor outside = (indices < 0) | (indices >= classes);
  if (!indices.device().is_meta() && any(outside).item<bool>()) {
    fail(ErrorKind::Index, "one_hot: {} is out of range for {} classes",
         index(indices, {outside})[0].item(), classes);
  }
  return mask.astype(dtype);
}

Tensor one_hot_mask(const Tensor& indices, std::int64_t classes) {
  if (!is_integer(indices.dtype()))
    fail(ErrorKind::DType, "one_hot: indices must be integers, not {}", indices.dtype());
  if (classes < 0) fail(ErrorKind::Value, "one_hot: there cannot be {} classes", classes);
  return expand_dims(indices.astype(DType::Int64), -1) ==
         arange(0, classes, 1, {}, indices.device());
}

}  // namespace ndloom
