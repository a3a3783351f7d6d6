#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ndloom/device.h"
#include "ndloom/dtype.h"
#include "ndloom/error.h"
#include "ndloom/index.h"
#include "ndloom/scalar.h"
#include "ndloom/shape.h"

namespace ndloom {

struct TensorImpl;
class Operand;

/// A handle to a strided array. Copies of a handle, and views, share their elements.
///
/// Constness belongs to the handle, as with a pointer. Threads may read one tensor at once; the
/// caller orders writes against other uses.
class Tensor {
 public:
  /// An undefined tensor: it can be assigned to and tested with `defined()`, and nothing else.
  Tensor() = default;
  Tensor(const Tensor& other) noexcept;
  Tensor(Tensor&& other) noexcept : impl_(std::exchange(other.impl_, nullptr)) {}
  ~Tensor() {
    if (impl_ != nullptr) release();
  }

  /// Assigning to a variable rebinds the handle.
  Tensor& operator=(Tensor other) & noexcept {
    std::swap(impl_, other.impl_);
    return *this;
  }
  /// Assigning to a temporary writes its elements, so `x[0] = y` and `x(1, 2) = 5` change `x`.
  void operator=(const Tensor& value) &&;  // NOLINT(misc-unconventional-assign-operator)
  void operator=(const Scalar& value) &&;  // NOLINT(misc-unconventional-assign-operator)

  bool defined() const { return impl_ != nullptr; }
  const Shape& shape() const;
  /// The length of one axis, which may be counted from the end.
  std::int64_t shape(std::int64_t axis) const;
  const Strides& strides() const;
  std::int64_t ndim() const;
  /// The number of elements.
  std::int64_t size() const;
  DType dtype() const;
  Device device() const;
  /// Whether the elements lie in row-major order with no gaps.
  bool is_contiguous() const;

  /// A view chosen by NumPy's basic indexing: `x[1]`, `x(Slice{1, 3}, ellipsis, newaxis)`.
  Tensor index(std::span<const Index> indices) const;
  Tensor operator[](const Index& entry) const { return index({&entry, 1}); }
  template <class... Entries>
  Tensor operator()(const Entries&... entries) const {
    return index(std::array<Index, sizeof...(Entries)>{Index(entries)...});
  }

  /// Overwrites the elements with `value`, broadcast to this shape and converted to this dtype.
  void assign(const Operand& value) const;

  /// The only element. Waits for it.
  Scalar item() const;
  template <class T>
  T item() const {
    return item().to<T>();
  }
  /// Copies the elements, converted to `dtype`, to host memory in row-major order.
  void copy_to(void* destination, DType dtype) const;
  template <class T>
  std::vector<T> to_vector() const {
    // std::vector<bool> has no array of bools to copy into.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
    std::vector<Stored> values(static_cast<std::size_t>(size()));
    copy_to(values.data(), dtype_of<T>());
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }
  /// The address of the first element, valid while the returned pointer or a copy of it lives.
  ///
  /// For that time the memory counts as shared: operations that touch it finish before they
  /// return, so it may be read and written between calls.
  std::shared_ptr<void> share() const;
  /// False for memory that was lent read-only.
  bool is_writable() const;
  /// Waits until the elements are computed.
  void wait() const;

  /// See `manipulation.h` for these and other views and conversions.
  Tensor reshape(const Shape& shape) const;
  Tensor astype(DType dtype) const;
  /// This tensor if it is on `device` already, else a copy there.
  Tensor to(Device device) const;
  /// A view with the axes in reverse order.
  Tensor T() const;  // NOLINT(readability-identifier-naming)

  /// Whether operations on this tensor are recorded for `backward`.
  bool requires_grad() const;
  /// Makes this tensor a leaf that collects gradients, or a constant again.
  Tensor set_requires_grad(bool required = true) const;
  /// False for the result of a recorded operation.
  bool is_leaf() const;
  /// The gradient that a leaf has collected; undefined before the first `backward`.
  Tensor grad() const;
  /// Replaces a leaf's gradient. An undefined tensor clears it.
  void set_grad(const Tensor& gradient) const;
  /// Adds the gradient of this one-element tensor to each leaf it was computed from.
  void backward() const;
  /// The same for any shape, given the gradient with respect to this tensor.
  void backward(const Tensor& gradient) const;
  /// A view of the same elements that gradients do not flow through.
  Tensor detach() const;

  /// For the library's own use. The constructor takes over one reference.
  explicit Tensor(TensorImpl* impl) noexcept : impl_(impl) {}
  TensorImpl& impl() const {
    if (impl_ == nullptr) fail_undefined();
    return *impl_;
  }

 private:
  void release() noexcept;
  [[noreturn]] static void fail_undefined();

  TensorImpl* impl_ = nullptr;
};

/// An argument that is a tensor or a plain number. It refers to the tensor, so do not store one.
class Operand {
 public:
  Operand() = default;
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  template <class T>
    requires std::is_convertible_v<T, Scalar>
  Operand(const T& number) : scalar_(number) {}

  bool is_tensor() const { return tensor_ != nullptr; }
  const Tensor& tensor() const { return *tensor_; }
  const Scalar& scalar() const { return scalar_; }

 private:
  const Tensor* tensor_ = nullptr;
  Scalar scalar_;
};

/// The tensor as text, such as `tensor([1. , 2.5])`. Long axes are elided.
std::string to_string(const Tensor& x);
std::ostream& operator<<(std::ostream& stream, const Tensor& x);

}  // namespace ndloom
