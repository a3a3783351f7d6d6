#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "core/array.h"
#include "core/geometry.h"
#include "cpu/kernels.h"
#include "cpu/scratch.h"

// How pooling and resampling cut images into tiles, and reach those in the type that they compute
// in.
namespace ndloom::cpu {

/// Elements that a tile aims at, so that its stages stay in the cache.
inline constexpr std::int64_t kImageTile = 32 << 10;

/// A length in nearly equal parts, none shorter than `least` unless the whole is.
struct EvenParts {
  EvenParts(std::int64_t whole, std::int64_t least)
      : length(whole), count(std::max<std::int64_t>(whole / std::max<std::int64_t>(least, 1), 1)) {}
  std::int64_t start(std::int64_t part) const {
    return part * (length / count) + std::min(part, length % count);
  }
  std::int64_t size(std::int64_t part) const { return start(part + 1) - start(part); }

  std::int64_t length;
  std::int64_t count;
};

/// Working memory for at most eight buffers of `T`. The thread keeps it unless it is large.
template <class T>
class TileMemory {
 public:
  explicit TileMemory(std::int64_t elements) {
    constexpr std::size_t kMostKept = 8 << 20;
    const std::size_t bytes = (elements + 8 * kLine) * sizeof(T);
    if (bytes > kMostKept) own_.reset(::operator new(bytes));
    next_ = static_cast<T*>(own_ ? own_.get() : scratch(ScratchUse::Layer, bytes));
  }
  template <class As = T>
  As* take(std::int64_t elements) {
    static_assert(sizeof(As) == sizeof(T));
    T* taken = next_;
    next_ += round_up(elements, kLine);
    return reinterpret_cast<As*>(taken);
  }

 private:
  struct Delete {
    void operator()(void* memory) const { ::operator delete(memory); }
  };
  static constexpr std::int64_t kLine = 64 / sizeof(T);

  std::unique_ptr<void, Delete> own_;
  T* next_;
};

/// `rows` runs of `count` elements of an array, as `T`: in place if that is their type, and
/// otherwise in `spare`.
template <class T>
class StagedRows {
 public:
  StagedRows(const Array& array, std::int64_t offset, std::int64_t rows, std::int64_t count,
             std::int64_t pitch, T* spare)
      : dtype_(array.dtype),
        stored_(array.data() + offset * itemsize(dtype_)),
        rows_(rows),
        count_(count),
        pitch_(pitch),
        spare_(spare) {}

  T* data() const { return in_place() ? reinterpret_cast<T*>(stored_) : spare_; }
  std::int64_t pitch() const { return in_place() ? pitch_ : count_; }

  void load() const { convert(true); }
  /// Bytes are rounded half up.
  void store() const {
    if constexpr (std::is_floating_point_v<T>) {
      const std::int64_t rounded = dtype_ == DType::UInt8 ? rows_ * count_ : 0;
      for (std::int64_t i = 0; i < rounded; ++i) spare_[i] += T{0.5};
    }
    convert(false);
  }

 private:
  bool in_place() const { return dtype_ == dtype_of<T>(); }

  void convert(bool loads) const {
    if (in_place()) return;
    const Loop cast =
        loads ? kernels().cast[dtype_][dtype_of<T>()] : kernels().cast[dtype_of<T>()][dtype_];
    const std::int64_t together = count_ == pitch_ ? rows_ : 1;
    for (std::int64_t row = 0; row < rows_; row += together) {
      void* stored = stored_ + row * pitch_ * itemsize(dtype_);
      void* staged = spare_ + row * count_;
      const Stream from{loads ? stored : staged, Stream::kAdvancing};
      cast(loads ? staged : stored, &from, together * count_);
    }
  }

  DType dtype_;
  std::byte* stored_;
  std::int64_t rows_;
  std::int64_t count_;
  std::int64_t pitch_;
  T* spare_;
};

}  // namespace ndloom::cpu
