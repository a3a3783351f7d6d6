#pragma once

#include <cstdint>
#include <string>

namespace ndloom {

/// Where a tensor's elements live and its operations run.
struct Device {
  enum class Kind : std::uint8_t { Cpu, Gpu };

  Kind kind = Kind::Cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device gpu(int index = 0) { return {Kind::Gpu, index}; }
  constexpr bool is_cpu() const { return kind == Kind::Cpu; }
  friend constexpr bool operator==(Device, Device) = default;
};

/// `cpu` or `gpu:0`.
std::string to_string(Device device);

}  // namespace ndloom
