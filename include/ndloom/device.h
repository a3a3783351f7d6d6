#pragma once

#include <cstdint>
#include <string>

namespace ndloom {

/// Where a tensor's elements live and its operations run.
struct Device {
  enum class Kind : std::uint8_t { Cpu, Gpu, Meta };

  Kind kind = Kind::Cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device gpu(int index = 0) { return {Kind::Gpu, index}; }
  /// Its tensors have shapes, strides and dtypes, but no elements. Operations there take no time or
  /// memory, and those that need a value throw.
  static constexpr Device meta() { return {Kind::Meta}; }
  constexpr bool is_cpu() const { return kind == Kind::Cpu; }
  constexpr bool is_meta() const { return kind == Kind::Meta; }
  friend constexpr bool operator==(Device, Device) = default;
};

/// `cpu`, `gpu:0` or `meta`.
std::string to_string(Device device);

}  // namespace ndloom
