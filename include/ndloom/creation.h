#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "ndloom/tensor.h"

namespace ndloom {

namespace detail {
inline constexpr std::int64_t kAsManyAsRows = INT64_MIN;
}

/// A tensor whose elements are not initialised.
Tensor empty(const Shape& shape, DType dtype = DType::Float32, Device device = {});
/// Filled with zero, and with one.
Tensor zeros(const Shape& shape, DType dtype = DType::Float32, Device device = {});
Tensor ones(const Shape& shape, DType dtype = DType::Float32, Device device = {});
/// Without a dtype, the default one for `value`'s kind.
Tensor full(const Shape& shape, const Scalar& value, std::optional<DType> dtype = {},
            Device device = {});

/// These take their shape, dtype and device from `x`.
Tensor empty_like(const Tensor& x);
Tensor zeros_like(const Tensor& x);
Tensor ones_like(const Tensor& x);
Tensor full_like(const Tensor& x, const Scalar& value);

/// `start`, `start + step`, ... up to but without `stop`. int64 if all three are integers, else
/// float32.
Tensor arange(const Scalar& start, const Scalar& stop, const Scalar& step = 1,
              std::optional<DType> dtype = {}, Device device = {});
Tensor arange(const Scalar& stop);

/// `count` evenly spaced values from `start` to `stop`, which is the last unless `endpoint` is
/// false.
Tensor linspace(const Scalar& start, const Scalar& stop, std::int64_t count, bool endpoint = true,
                std::optional<DType> dtype = {}, Device device = {});
/// Ones on the diagonal that lies `k` above the main one, and zeros elsewhere. Without `columns`,
/// it is square.
Tensor eye(std::int64_t rows, std::int64_t columns = detail::kAsManyAsRows, std::int64_t k = 0,
           DType dtype = DType::Float32, Device device = {});

/// A copy of row-major host memory.
Tensor from_data(const void* data, const Shape& shape, DType dtype, Device device = {});
/// A tensor of plain numbers in row-major order. Throws if `dtype` cannot hold one of them.
Tensor from_scalars(std::span<const Scalar> values, const Shape& shape, DType dtype,
                    Device device = {});

namespace detail {

template <class T>
concept Element = std::is_convertible_v<T, Scalar> && !std::is_same_v<T, Scalar>;

template <class T>
concept HasDType =
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>> ||
    (std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double));

/// What lies at the bottom of nested lists.
template <class T>
struct Innermost : std::type_identity<T> {
  static constexpr std::size_t kDepth = 0;
};
template <class List>
  requires(!std::is_same_v<List, Tensor>) && requires(const List& list) {
    std::size(list);
    *std::begin(list);
  }
struct Innermost<List> {
  using Entry = Innermost<std::remove_cvref_t<decltype(*std::begin(std::declval<const List&>()))>>;
  using type = typename Entry::type;
  static constexpr std::size_t kDepth = Entry::kDepth + 1;
};

/// The first list on each axis gives it its length, and the others must agree.
void note_length(Shape& shape, std::size_t axis, std::size_t length);

template <class Nested, class Stored>
void gather_nested(const Nested& values, std::size_t axis, Shape& shape, std::vector<Stored>& all) {
  if constexpr (Innermost<Nested>::kDepth == 0) {
    all.push_back(values);
  } else {
    note_length(shape, axis, std::size(values));
    for (const auto& entry : values) gather_nested(entry, axis + 1, shape, all);
  }
}

template <class Nested>
Tensor from_nested(const Nested& values) {
  using T = typename Innermost<Nested>::type;
  std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> all;
  Shape shape;
  gather_nested(values, 0, shape, all);
  shape.resize(Innermost<Nested>::kDepth, 0);
  return from_data(all.data(), shape, dtype_of<T>());
}

}  // namespace detail

/// A copy of `values`, with the dtype of T.
template <class T>
Tensor tensor(const std::vector<T>& values) {
  if constexpr (std::is_same_v<T, bool> || detail::Innermost<T>::kDepth > 0) {
    return detail::from_nested(values);
  } else {
    return from_data(values.data(), {static_cast<std::int64_t>(values.size())}, dtype_of<T>());
  }
}
template <class T>
Tensor tensor(std::initializer_list<T> values) {
  return detail::from_nested(values);
}
/// Each level of braces is an axis: `tensor({{1.f, 2.f}, {3.f, 4.f}})`. Throws if they are ragged.
template <class T>
Tensor tensor(std::initializer_list<std::initializer_list<T>> values) {
  return detail::from_nested(values);
}
template <class T>
Tensor tensor(std::initializer_list<std::initializer_list<std::initializer_list<T>>> values) {
  return detail::from_nested(values);
}
template <class T>
Tensor tensor(
    std::initializer_list<std::initializer_list<std::initializer_list<std::initializer_list<T>>>>
        values) {
  return detail::from_nested(values);
}
/// A number gives a tensor with no axes. A span, an array or any other sized range gives one axis
/// for each level.
template <class Nested>
  requires detail::Element<typename detail::Innermost<Nested>::type>
Tensor tensor(const Nested& values) {
  return detail::from_nested(values);
}

/// A pointer that remembers what it pointed to. It stands wherever a `void*` would.
class ForeignPointer {
 public:
  ForeignPointer() = default;
  ForeignPointer(void* address) : address_(address) {}
  template <class T>
  ForeignPointer(T* address)
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): `is_const` keeps the promise.
      : address_(const_cast<void*>(static_cast<const void*>(address))),
        is_const_(std::is_const_v<T>) {
    using Pointee = std::remove_cv_t<std::remove_all_extents_t<T>>;
    if constexpr (std::is_same_v<Pointee, char> || std::is_same_v<Pointee, std::byte>) {
      is_bytes_ = true;
    } else if constexpr (detail::HasDType<Pointee>) {
      dtype_ = dtype_of<Pointee>();
    }
  }

  operator void*() const { return address_; }
  template <class T>
  explicit operator T*() const {
    return static_cast<T*>(address_);
  }
  /// Empty for `void`, `char`, `std::byte` and classes, which say nothing of the elements.
  std::optional<DType> dtype() const { return dtype_; }
  bool is_const() const { return is_const_; }
  bool is_bytes() const { return is_bytes_; }

 private:
  void* address_ = nullptr;
  std::optional<DType> dtype_;
  bool is_const_ = false;
  bool is_bytes_ = false;
};

/// A dtype that knows whether it was given. One that was not reads as float32.
class OptionalDType {
 public:
  OptionalDType() = default;
  OptionalDType(DType dtype) : given_(dtype) {}
  operator DType() const { return given_.value_or(DType::Float32); }
  bool is_given() const { return given_.has_value(); }

 private:
  std::optional<DType> given_;
};

/// Memory that belongs to the caller.
struct ForeignMemory {
  ForeignPointer data = {};
  Shape shape;
  /// Row-major if not given.
  std::optional<Strides> strides = std::nullopt;
  /// By default the one that `data` points to, or float32 if that has none. Bytes then draw a
  /// warning.
  OptionalDType dtype = {};
  Device device = {};
  /// A pointer to `const` is read-only anyway.
  bool read_only = false;
  /// Called once when no tensor uses the memory any more, never on one of the library's threads.
  std::function<void()> release = nullptr;
};

/// A tensor over the caller's memory, without a copy. Operations that touch it finish before they
/// return, so its owner may read and write it between calls.
Tensor from_memory(ForeignMemory memory);

}  // namespace ndloom
