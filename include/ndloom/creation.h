#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "ndloom/tensor.h"

namespace ndloom {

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
/// Ones on the diagonal that lies `k` above the main one, and zeros elsewhere.
Tensor eye(std::int64_t rows, std::int64_t columns, std::int64_t k = 0,
           DType dtype = DType::Float32, Device device = {});

/// A copy of row-major host memory.
Tensor from_data(const void* data, const Shape& shape, DType dtype, Device device = {});
/// A tensor of plain numbers in row-major order. Throws if `dtype` cannot hold one of them.
Tensor from_scalars(std::span<const Scalar> values, const Shape& shape, DType dtype,
                    Device device = {});

/// A one-dimensional copy of `values`, with the dtype of T.
template <class T>
Tensor tensor(const std::vector<T>& values) {
  return from_data(values.data(), {static_cast<std::int64_t>(values.size())}, dtype_of<T>());
}
template <class T>
Tensor tensor(std::initializer_list<T> values) {
  return from_data(values.begin(), {static_cast<std::int64_t>(values.size())}, dtype_of<T>());
}

/// Memory that belongs to the caller.
struct ForeignMemory {
  void* data = nullptr;
  Shape shape;
  /// Row-major if not given.
  std::optional<Strides> strides = std::nullopt;
  DType dtype = DType::Float32;
  Device device = {};
  bool read_only = false;
  /// Called once when no tensor uses the memory any more, never on one of the library's threads.
  std::function<void()> release = nullptr;
};

/// A tensor over the caller's memory, without a copy. Operations that touch it finish before they
/// return, so its owner may read and write it between calls.
Tensor from_memory(ForeignMemory memory);

}  // namespace ndloom
