#include "ndloom/creation.h"

#include <algorithm>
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
    array_of(result).storage->prepare_for_writing();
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

__extension__ using Wide = __int128;

/// The number as an integer, if it is one that 64 bits come to.
std::optional<Wide> whole(const Scalar& x) {
  if (x.is_exact())
    return x.is_negative() ? Wide{x.to<std::int64_t>()} : Wide{x.to<std::uint64_t>()};
  const auto value = x.to<double>();
  if (x.kind() != DTypeKind::Float || std::abs(value) > 0x1p64 || std::trunc(value) != value)
    return std::nullopt;
  return static_cast<Wide>(value);
}

/// Exact if 64 bits hold it.
Scalar to_scalar(Wide value) {
  if (value >> 63 == -1) return static_cast<std::int64_t>(value);
  if (value >> 64 == 0) return static_cast<std::uint64_t>(value);
  return static_cast<double>(value);
}

bool fits(Wide value, DType dtype) {
  const Scalar number = to_scalar(value);
  return number.is_exact() && number.fits(dtype);
}

void check_ends(Wide first, Wide last, DType dtype, std::string_view operation) {
  for (const Wide end : {first, last}) {
    if (!fits(end, dtype))
      fail(ErrorKind::Overflow, "{}: {} does not fit in {}", operation, to_scalar(end), dtype);
  }
}

/// `count` values from `start`, none of which leaves the range on its way.
Tensor real_progression(double start, double step, std::int64_t count, DType dtype, Device device) {
  if (count <= 1) step = 0;  // It may be infinite.
  const double scale = std::isinf(static_cast<double>(count) * step) ? 2 : 1;
  if (count > 0) {
    check_in_range(start, dtype);
    check_in_range((static_cast<double>(count - 1) * (step / scale) + start / scale) * scale,
                   dtype);
  }
  const Tensor values =
      progression(0, 1, count, DType::Float64, device) * (step / scale) + start / scale;
  return astype(scale == 1 ? values : values * scale, dtype, false);
}

Tensor integer_range(Wide start, Wide stop, Wide step, DType dtype, Device device) {
  const Wide count = std::max<Wide>(0, (stop - start + step - (step > 0 ? 1 : -1)) / step);
  if (count == 0) return new_tensor({0}, dtype, device, "arange");
  if (count >> 62 != 0) {
    fail(ErrorKind::OutOfMemory, "arange: too many elements from {} to {}", to_scalar(start),
         to_scalar(stop));
  }
  const auto length = static_cast<std::int64_t>(count);
  const Wide last = start + (count - 1) * step;
  if (is_integer(dtype)) {
    check_ends(start, last, dtype, "arange");
  } else if (!fits(start, DType::Int64) || !fits(last, DType::Int64)) {
    return real_progression(static_cast<double>(start), static_cast<double>(step), length, dtype,
                            device);
  }
  // Wrapping is harmless: the ends fit, so every value comes out right modulo 2^64.
  return progression(static_cast<std::int64_t>(start), static_cast<std::int64_t>(step), length,
                     dtype, device);
}

std::int64_t count_steps(const Scalar& start, const Scalar& stop, double step) {
  const auto first = start.to<double>();
  const auto end = stop.to<double>();
  const auto exact_first = whole(start);
  const auto exact_end = whole(stop);
  const double distance =
      exact_first && exact_end ? static_cast<double>(*exact_end - *exact_first) : end - first;
  const double steps = std::isinf(distance) ? (end / 2 - first / 2) / step * 2 : distance / step;
  // A quotient that underflows still has the start in it.
  const bool has_start = step > 0 ? distance > 0 : distance < 0;
  const double count = std::max(std::ceil(steps), has_start ? 1.0 : 0.0);
  if (!(count < 0x1p62)) {
    fail(ErrorKind::Value, "arange: the values from {} to {} in steps of {} cannot be counted",
         first, end, step);
  }
  return static_cast<std::int64_t>(count);
}

Tensor real_range(const Scalar& start, const Scalar& stop, double step, DType dtype,
                  Device device) {
  const std::int64_t count = count_steps(start, stop, step);
  const Wide first = whole(start).value_or(0);
  const double span = count > 1 ? static_cast<double>(count - 1) * step : 0;
  if (!is_integer(dtype) || count == 0 || std::max(first, -first) >> 52 == 0 ||
      std::abs(span) >= 0x1p52) {
    return real_progression(start.to<double>(), step, count, dtype, device);
  }
  // A float has no room for fractions beside such a start, so only the offsets are floats.
  check_ends(first, first + static_cast<Wide>(first > 0 ? std::floor(span) : std::ceil(span)),
             dtype, "arange");
  const Tensor offsets = real_progression(0, step, count, DType::Float64, device);
  const Tensor rounded = astype(first > 0 ? floor(offsets) : ceil(offsets), DType::Int64);
  return astype(rounded + static_cast<std::int64_t>(first), dtype, false);
}

/// `first + distance * position / steps`, exactly, then rounded toward zero.
Tensor integer_linspace(Wide first, Wide distance, std::int64_t steps, std::int64_t count,
                        DType dtype, Device device) {
  check_ends(first, (first * steps + distance * (count - 1)) / steps, dtype, "linspace");
  const Tensor positions = progression(0, 1, count, DType::Int64, device);
  const Tensor leftover = positions * static_cast<std::int64_t>(distance % steps);
  const Tensor below = positions * static_cast<std::int64_t>(distance / steps) +
                       static_cast<std::int64_t>(first) + floor_divide(leftover, steps);
  if (is_unsigned(dtype) && first >= 0 && first + distance >= 0) return astype(below, dtype);
  return astype(below + ((below < 0) & (remainder(leftover, steps) != 0)), dtype, false);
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
  const auto first = whole(start);
  const auto end = whole(stop);
  const auto stride = whole(step);
  if (first && end && stride) return integer_range(*first, *end, *stride, chosen, device);
  return real_range(start, stop, step.to<double>(), chosen, device);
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

void detail::note_length(Shape& shape, std::size_t axis, std::size_t length) {
  if (axis == shape.size()) shape.push_back(static_cast<std::int64_t>(length));
  if (shape[axis] == static_cast<std::int64_t>(length)) return;
  fail(ErrorKind::Shape, "tensor: axis {} has lists of lengths {} and {}", axis, shape[axis],
       length);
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
  const bool is_stated = memory.dtype.is_given();
  const DType dtype =
      is_stated ? DType(memory.dtype) : memory.data.dtype().value_or(DType::Float32);
  if (!is_stated && memory.data.is_bytes()) {
    warn("from_memory: a pointer to char or std::byte is taken to hold float32; set .dtype");
  }
  void* const data = memory.data;
  const Strides strides = memory.strides.value_or(row_major_strides(memory.shape));
  if (strides.size() != memory.shape.size()) {
    fail(ErrorKind::Shape, "from_memory: strides {} do not match shape {}", strides, memory.shape);
  }
  if (data == nullptr && size > 0) {
    fail(ErrorKind::Value, "from_memory: no data was given for shape {}", memory.shape);
  }
  const auto alignment = static_cast<std::uintptr_t>(itemsize(real_dtype(dtype)));
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0 && size > 0) {
    fail(ErrorKind::Value, "from_memory: {} data must be aligned to {} bytes", dtype, alignment);
  }
  if (!engine::backend_for(memory.device, "from_memory").has_addresses()) {
    fail(ErrorKind::Device, "from_memory: memory on {} has no addresses", memory.device);
  }
  const Reach reach = size == 0 ? Reach() : reach_of(memory.shape, strides);
  const std::int64_t element = itemsize(dtype);
  Storage* storage = Storage::adopt(static_cast<std::byte*>(data) + reach.lowest * element,
                                    (reach.highest - reach.lowest + 1) * element, memory.device,
                                    memory.read_only || memory.data.is_const(),
                                    std::move(memory.release), sizeof(TensorImpl));
  return first_tensor(storage, -reach.lowest, memory.shape, strides, dtype);
}

Tensor linspace(const Scalar& start, const Scalar& stop, std::int64_t count, bool endpoint,
                std::optional<DType> dtype, Device device) {
  if (count < 0) fail(ErrorKind::Value, "linspace: the count {} is negative", count);
  const DType chosen =
      dtype.value_or(default_dtype(std::max({start.kind(), stop.kind(), DTypeKind::Float})));
  const std::int64_t intervals = std::max<std::int64_t>(endpoint ? count - 1 : count, 1);
  const auto steps = static_cast<double>(intervals);
  // Smaller ends round as they do in NumPy and the frameworks.
  const auto is_large = [](Wide end) { return std::max(end, -end) >> 32 != 0; };
  if (const auto first = whole(start), last = whole(stop); is_integer(chosen) && first && last &&
                                                           (is_large(*first) || is_large(*last)) &&
                                                           count > 0 && intervals >> 31 == 0) {
    return integer_linspace(*first, *last - *first, intervals, count, chosen, device);
  }
  encode(start, chosen, "linspace");
  // An integer dtype need not hold a stop that is never reached.
  const bool stops_short =
      is_integer(chosen) && count <= intervals && stop.kind() != DTypeKind::Complex;
  const double share = std::max(static_cast<double>(count - 1), 0.0) / steps;
  encode(stops_short ? std::lerp(start.to<double>(), stop.to<double>(), share) : stop, chosen,
         "linspace");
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
  if (columns == detail::kAsManyAsRows) columns = rows;
  Tensor result = filled({rows, columns}, 0, dtype, device, "eye");
  diagonal(result, k).assign(1);
  return result;
}

}  // namespace ndloom
