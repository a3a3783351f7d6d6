#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string_view>

#include "core/array.h"
#include "core/function_ref.h"

// Weights as a CPU kernel lays them out, kept for as long as their storage stays unchanged.
namespace ndloom {

/// One way to lay a weight out. With the weight's own layout, it must decide every packed byte.
struct Packing {
  /// A literal that names the kernel.
  std::string_view kernel;
  Dims settings;
  std::size_t bytes;
};

/// Aligned to a cache line.
using Packed = std::shared_ptr<const std::byte>;
using Pack = FunctionRef<void(std::byte* to)>;

/// The packed form, made at the second request with no write between. Null until then, for memory
/// that can change unseen, and when the cache is full. Only a reader of the storage may call it.
Packed find_packed(const Array& weight, const Packing& packing, Pack pack);
/// `find_packed`, or else a form for this call alone.
Packed find_or_pack(const Array& weight, const Packing& packing, Pack pack);

void forget_packed(Storage& storage) noexcept;
void forget_all_packed() noexcept;
/// Held across `fork`.
std::mutex& packed_weights_mutex();

}  // namespace ndloom
