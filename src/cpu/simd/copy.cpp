// Strided, repeating, transposing and cache-bypassing copies.

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#include "cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/copy.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/loops-inl.h"
#include "cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE void copy_row(T* to, std::int64_t to_stride, const T* from, std::int64_t from_stride,
                         std::int64_t count) {
  NDLOOM_INDEPENDENT
  for (std::int64_t i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
}

/// `from_stride` is a constant in each instance, which lets the compiler vectorise it.
template <std::int64_t kFromStride, class T>
void pack_rows(T* to, const T* from, const CopyShape shape) {
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    if constexpr (kFromStride == 0) {
      std::fill_n(to + row * shape.to_row, shape.columns, T{from[row * shape.from_row]});
    } else {
      copy_row(to + row * shape.to_row, 1, from + row * shape.from_row, kFromStride, shape.columns);
    }
  }
}

template <class T>
void copy_rectangle(void* destination, const void* source, const CopyShape& given) {
  const CopyShape shape = given;
  T* to = static_cast<T*>(destination);
  const T* from = static_cast<const T*>(source);
  if (shape.to_column == 1) {
    switch (shape.from_column) {
      case 0: return pack_rows<0>(to, from, shape);
      case 1: return pack_rows<1>(to, from, shape);
      case 2: return pack_rows<2>(to, from, shape);
      case -1: return pack_rows<-1>(to, from, shape);
      default: break;
    }
    if (shape.from_row == 1 && shape.rows > 1) {
      return transpose(to, shape.to_row, from, shape.from_column, shape.rows, shape.columns);
    }
  }
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    copy_row(to + row * shape.to_row, shape.to_column, from + row * shape.from_row,
             shape.from_column, shape.columns);
  }
}

void stream_bytes(void* destination, const void* source, std::size_t bytes) {
  constexpr std::size_t kLine = 64;
  auto* to = static_cast<std::uint8_t*>(destination);
  const auto* from = static_cast<const std::uint8_t*>(source);
  // Only whole cache lines can bypass the cache.
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % kLine);
  const std::size_t tail = head + (bytes - head) / kLine * kLine;
  const hn::ScalableTag<std::uint8_t> tag;
  if (head > 0) std::memcpy(to, from, head);
  for (std::size_t i = head; i < tail; i += hn::Lanes(tag)) {
    hn::Stream(hn::LoadU(tag, from + i), tag, to + i);
  }
  if (tail < bytes) std::memcpy(to + tail, from + tail, bytes - tail);
}

void fence() { hwy::FlushStream(); }

Copy copy_of_size(std::int64_t bytes) {
  switch (bytes) {
    case 1: return copy_rectangle<std::uint8_t>;
    case 2: return copy_rectangle<std::uint16_t>;
    case 4: return copy_rectangle<std::uint32_t>;
    case 8: return copy_rectangle<std::uint64_t>;
    default: return copy_rectangle<std::array<std::uint64_t, 2>>;
  }
}

}  // namespace

void add_copy(Kernels& table) {
  for (std::size_t i = 0; i < kDTypeCount; ++i) {
    const auto dtype = static_cast<DType>(i);
    table.copy[dtype] = copy_of_size(itemsize(dtype));
  }
  table.stream = stream_bytes;
  table.fence = fence;
}

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_copy);
void add_copy_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_copy)(table); }
}  // namespace ndloom::cpu
#endif
