#pragma once

#include <cstdint>

#include "ndloom/tensor.h"

// DLPack's structures and numbers. A test exchanges them with NumPy.
namespace ndloom::dlpack {

enum DeviceType : std::int32_t {  // NOLINT(performance-enum-size): it is part of the layout.
  kCpu = 1,
  kCuda = 2,
  kCudaHost = 3,
  kOpenCl = 4,
  kRocmHost = 11,
  kOther = 12,
  kCudaManaged = 13
};

struct Place {
  DeviceType type = kCpu;
  std::int32_t index;
};

struct ElementType {
  std::uint8_t code;
  std::uint8_t bits;
  std::uint16_t lanes;
  bool operator==(const ElementType&) const = default;
};

struct Layout {
  void* data;
  Place place;
  std::int32_t rank;
  ElementType element;
  const std::int64_t* shape;
  /// Null for row-major.
  const std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct Unversioned {
  Layout layout;
  void* context;
  void (*deleter)(Unversioned*);
};

struct Versioned {
  static constexpr std::uint64_t kReadOnly = 1;
  static constexpr std::uint64_t kCopied = 2;

  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  Layout layout;
};

Place place_of(Device device);
/// Whether others may write the elements once they are shared.
bool exports_writable(const Tensor& x);

}  // namespace ndloom::dlpack
