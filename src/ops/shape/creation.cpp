#include "ndloom/creation.h"

#include <cmath>
#include <cstring>

#include "core/fail.h"
#include "core/geometry.h"
#include "engine/devices.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/support/submit.h"

namespace ndloom {
namespace {

Tensor filled(const Shape& shape, const Scalar& value, DType dtype, Device device,
              std::string_view operation) {
  const Element element = encode(value, dtype, operation);
  Tensor result = new_tensor(shape, dtype, device, operation);
  ops::submit_fill(element, array_of(result));
  return result;
}

Tensor allocated(const Shape& shape, DType dtype, Device device, std::string_view operation) {
  Tensor result = new_tensor(shape, dtype, device, operation);
  try {
    array_of(result).storage->allocate();
  } catch (const Error& error) {
    fail(error.kind(), "{}: shape {} in {}: {}", operation, shape, dtype, error.what());
  }
  return result;
}

/// `first`, `first + step`, ... The engine computes them from their positions, so they fuse.
Tensor progression(std::int64_t first, std::int64_t step, std::int64_t count, DType dtype,
                   Device device) {
  Tensor result = new_tensor({count}, dtype, device, "arange");
  Array positions{nullptr, first, {count}, {count > 1 ? step : 1}, DType::Int64};
  positions.update_summary();
  ops::submit_copy(positions, array_of(result));
  return result;
}

void check_in_range(const Scalar& value, DType dtype) {
  if (!value.fits(dtype)) fail(ErrorKind::Overflow, "arange: {} does not fit in {}", value, dtype);
}

Tensor integer_range(const Scalar& start, const Scalar& stop, const Scalar& step, DType dtype,
                     Device device) {
  __extension__ using Wide = __int128;
  const auto widened = [](const Scalar& x) {
    return x.is_negative() ? Wide{x.to<std::int64_t>()} : Wide{x.to<std::uint64_t>()};
  };
  const Wide stride = widened(step);
  const Wide count =
      std::max<Wide>(0, (widened(stop) - widened(start) + stride - (stride > 0 ? 1 : -1)) / stride);
  if (count == 0) return new_tensor({0}, dtype, device, "arange");
  if (count >> 62 != 0) {
    fail(ErrorKind::OutOfMemory, "arange: too many elements from {} to {}", start, stop);
  }
  const Wide last = widened(start) + (count - 1) * stride;
  for (const Scalar& end : {start, last < 0 ? Scalar(static_cast<std::int64_t>(last))
                                            : Scalar(static_cast<std::uint64_t>(last))}) {
    check_in_range(end, is_integer(dtype) ? dtype : DType::Int64);
  }
  // Wrapping is harmless: the ends fit, so every value comes out right modulo 2^64.
  return progression(static_cast<std::int64_t>(widened(start)), static_cast<std::int64_t>(stride),
                     static_cast<std::int64_t>(count), dtype, device);
}

Tensor real_range(double start, double stop, double step, DType dtype, Device device) {
  const double count = std::max(std::ceil((stop - start) / step), 0.0);
  if (!(count < 0x1p62)) {
    fail(ErrorKind::Value, "arange: the values from {} to {} in steps of {} cannot be counted",
         start, stop, step);
  }
  if (count > 0) {
    check_in_range(start, dtype);
    check_in_range(start + (count - 1) * step, dtype);
  }
  const Tensor positions =
      progression(0, 1, static_cast<std::int64_t>(count), DType::Float64, device);
  return astype(positions * step + start, dtype, false);
}

}  // namespace

Tensor empty(const Shape& shape, DType dtype, Device device) {
  // Loops rely on a bool being 0 or 1.
  if (dtype == DType::Bool) return filled(shape, false, dtype, device, "empty");
  return allocated(shape, dtype, device, "empty");
}
Tensor zeros(const Shape& shape, DType dtype, Device device) {
  return filled(shape, 0, dtype, device, "zeros");
}
Tensor ones(const Shape& shape, DType dtype, Device device) {
  return filled(shape, 1, dtype, device, "ones");
}
Tensor full(const Shape& shape, const Scalar& value, std::optional<DType> dtype, Device device) {
  return filled(shape, value, dtype.value_or(default_dtype(value.kind())), device, "full");
}

Tensor empty_like(const Tensor& x) { return empty(x.shape(), x.dtype(), x.device()); }
Tensor zeros_like(const Tensor& x) { return zeros(x.shape(), x.dtype(), x.device()); }
Tensor ones_like(const Tensor& x) { return ones(x.shape(), x.dtype(), x.device()); }
Tensor full_like(const Tensor& x, const Scalar& value) {
  return full(x.shape(), value, x.dtype(), x.device());
}

Tensor arange(const Scalar& start, const Scalar& stop, const Scalar& step,
              std::optional<DType> dtype, Device device) {
  const DTypeKind kind = std::max({start.kind(), stop.kind(), step.kind(), DTypeKind::Integer});
  if (kind == DTypeKind::Complex) {
    fail(ErrorKind::DType, "arange: {}, {} and {} must be real", start, stop, step);
  }
  if (!step.to<bool>()) fail(ErrorKind::Value, "arange: the step cannot be zero");
  const DType chosen = dtype.value_or(default_dtype(kind));
  if (kind == DTypeKind::Integer) return integer_range(start, stop, step, chosen, device);
  return real_range(start.to<double>(), stop.to<double>(), step.to<double>(), chosen, device);
}

Tensor arange(const Scalar& stop) { return arange(0, stop); }

Tensor from_data(const void* data, const Shape& shape, DType dtype, Device device) {
  Tensor result = allocated(shape, dtype, device, "from_data");
  if (result.size() == 0) return result;
  if (data == nullptr) fail(ErrorKind::Value, "from_data: no data was given for shape {}", shape);
  engine::backend_for(device).upload(*array_of(result).storage, 0, data,
                                     result.size() * itemsize(dtype));
  return result;
}

Tensor from_scalars(std::span<const Scalar> values, const Shape& shape, DType dtype,
                    Device device) {
  if (checked_size(shape, "tensor") != std::ssize(values)) {
    fail(ErrorKind::Shape, "tensor: {} values do not fill shape {}", values.size(), shape);
  }
  const Tensor result = allocated(shape, dtype, Device::cpu(), "tensor");
  std::byte* next = array_of(result).data();
  for (const Scalar& value : values) {
    std::memcpy(next, encode(value, dtype, "tensor").bytes.data(), itemsize(dtype));
    next += itemsize(dtype);
  }
  return result.to(device);
}

Tensor from_memory(ForeignMemory memory) {
  const std::int64_t size = checked_size(memory.shape, "from_memory");
  const Strides strides = memory.strides.value_or(row_major_strides(memory.shape));
  if (strides.size() != memory.shape.size()) {
    fail(ErrorKind::Shape, "from_memory: strides {} do not match shape {}", strides, memory.shape);
  }
  if (memory.data == nullptr && size > 0) {
    fail(ErrorKind::Value, "from_memory: no data was given for shape {}", memory.shape);
  }
  const auto alignment = static_cast<std::uintptr_t>(itemsize(real_dtype(memory.dtype)));
  if (reinterpret_cast<std::uintptr_t>(memory.data) % alignment != 0 && size > 0) {
    fail(ErrorKind::Value, "from_memory: {} data must be aligned to {} bytes", memory.dtype,
         alignment);
  }
  if (!engine::backend_for(memory.device, "from_memory").has_addresses()) {
    fail(ErrorKind::Device, "from_memory: memory on {} has no addresses", memory.device);
  }
  const Reach reach = size == 0 ? Reach() : reach_of(memory.shape, strides);
  const std::int64_t element = itemsize(memory.dtype);
  Storage* storage =
      Storage::adopt(static_cast<std::byte*>(memory.data) + reach.lowest * element,
                     (reach.highest - reach.lowest + 1) * element, memory.device, memory.read_only,
                     std::move(memory.release), sizeof(TensorImpl));
  return first_tensor(storage, -reach.lowest, memory.shape, strides, memory.dtype);
}

Tensor linspace(const Scalar& start, const Scalar& stop, std::int64_t count, bool endpoint,
                std::optional<DType> dtype, Device device) {
  if (count < 0) fail(ErrorKind::Value, "linspace: the count {} is negative", count);
  const DType chosen =
      dtype.value_or(default_dtype(std::max({start.kind(), stop.kind(), DTypeKind::Float})));
  for (const Scalar& end : {start, stop}) encode(end, chosen, "linspace");
  const auto steps = static_cast<double>(std::max<std::int64_t>(endpoint ? count - 1 : count, 1));
  const Tensor positions = progression(0, 1, count, DType::Float64, device);
  const auto spread = [&](auto first, auto last) {
    // Halves keep the distance finite, and each value is measured from its nearer end.
    const auto half_step = (last / 2.0 - first / 2.0) / steps;
    const Tensor inside = where(positions * 2 < steps, first + positions * 2 * half_step,
                                last - (steps - positions) * 2 * half_step);
    return where(positions == 0, first, where(positions == steps, last, inside));
  };
  using Complex = std::complex<double>;
  return astype(is_complex(chosen) ? spread(start.to<Complex>(), stop.to<Complex>())
                                   : spread(start.to<double>(), stop.to<double>()),
                chosen, false);
}

Tensor eye(std::int64_t rows, std::int64_t columns, std::int64_t k, DType dtype, Device device) {
  Tensor result = filled({rows, columns}, 0, dtype, device, "eye");
  diagonal(result, k).assign(1);
  return result;
}

}  // namespace ndloom
