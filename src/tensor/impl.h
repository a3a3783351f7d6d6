#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>

#include "core/array.h"
#include "ndloom/tensor.h"

namespace ndloom {

class Node;

/// Makes a view's node from its base's. Its gradient takes operations, so they supply this.
using RenewNode = std::shared_ptr<Node> (*)(const Tensor& view);

/// What the copies of one `Tensor` handle share.
struct TensorImpl {
  std::atomic<std::uint32_t> references{1};
  /// It lies in its storage's allocation, which saves one.
  bool embedded = false;
  Array array;
  /// For a view, the tensor that it is part of for autograd, and that holds the storage's handle
  /// for it. A base is never a view itself.
  Tensor base;
  /// Null for a constant. Read it through `node_of`, since a view's may be out of date.
  std::shared_ptr<Node> node;
  /// The node of a leaf that has become a constant, with its hooks, for when it is a leaf again.
  std::shared_ptr<Node> frozen_leaf;
  /// The sequence number that the base's node had when a view's was made; zero for none.
  std::atomic<std::uint64_t> base_sequence{0};
  RenewNode renew_node = nullptr;
  /// For the copy that a subscript made, until the end of its statement.
  const detail::Choice* choice = nullptr;
  /// Counts writes in place of the storage's counter; see `unwatched_alias`.
  std::shared_ptr<std::atomic<std::uint64_t>> own_version;
};

inline const Array& array_of(const Tensor& x) { return x.impl().array; }
/// `x` itself, unless it is a view.
inline const Tensor& base_of(const Tensor& x) {
  return x.impl().base.defined() ? x.impl().base : x;
}

/// A tensor over new storage, for the engine to fill. `strides` must leave no gaps.
Tensor new_tensor(const Shape& shape, const Strides& strides, DType dtype, Device device,
                  std::string_view operation);
/// The same in row-major order, for a shape that has yet to be checked.
Tensor new_tensor(const Shape& shape, DType dtype, Device device, std::string_view operation);
/// The tensor that holds the first handle of `storage`, made with room for a `TensorImpl`.
Tensor first_tensor(Storage* storage, std::int64_t offset, const Shape& shape,
                    const Strides& strides, DType dtype);

/// Other elements of `x`'s storage. The caller records the gradient.
Tensor new_view(const Tensor& x, std::int64_t offset, const Shape& shape, const Strides& strides,
                RenewNode renew_node);
/// Makes a view a tensor in its own right, still over the same elements.
void leave_base(const Tensor& view);
/// The same elements, as a tensor that is nobody's view and has no node.
Tensor new_alias(const Tensor& x);

/// Advances at each call that writes `x` or its storage, so that autograd can tell.
inline std::uint64_t version_of(const Tensor& x) {
  const TensorImpl& impl = x.impl();
  return impl.own_version != nullptr ? impl.own_version->load() : impl.array.storage->version();
}
inline void advance_version(const Tensor& x) {
  const TensorImpl& impl = x.impl();
  if (impl.own_version != nullptr) {
    ++*impl.own_version;
  } else {
    impl.array.storage->advance_version();
  }
}

}  // namespace ndloom
