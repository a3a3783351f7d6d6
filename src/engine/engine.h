#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>

#include "kernel/operation.h"

// How operations hand over their work. Whenever it runs, the program sees the result of having run
// it at the call.
namespace ndloom::engine {

/// Less work than this, in elements, runs on the caller at once if nothing is in its way.
inline constexpr std::int64_t kInlineWork = 16384;

/// Activity that keeps an operation from reading, or from writing, a storage right now.
inline constexpr std::uint64_t kBlocksReading =
    Storage::kWindowWrites | Storage::kTaskWrites | Storage::kFailed;
inline constexpr std::uint64_t kBlocksWriting = ~Storage::kShares;

/// The operation must visit at least one position.
void submit(const kernel::Operation& operation);

namespace detail {
void submit_opaque(std::span<Storage* const> reads, Storage& out, std::int64_t work,
                   std::function<void()> body);
}  // namespace detail

/// Work that cannot be fused: `body` reads `reads` and writes `out`. It may run
/// later, so it must hold what it needs by value, and no tensor.
template <class Body>
void submit_opaque(std::initializer_list<Storage*> reads, Storage& out, std::int64_t work,
                   Body body) {
  bool at_once =
      work < kInlineWork && out.device().is_cpu() && (out.activity() & kBlocksWriting) == 0;
  for (const Storage* input : reads) {
    at_once &= input->device().is_cpu() && (input->activity() & kBlocksReading) == 0;
  }
  if (at_once) {
    out.allocate();
    body();
  } else {
    detail::submit_opaque({reads.begin(), reads.size()}, out, work, std::move(body));
  }
}

/// Return once the storage may be read, or written, in its device's order. Both throw the
/// storage's failure if it has one.
void wait_to_read(Storage& storage);
void wait_to_write(Storage& storage);
/// Computes everything that is still referenced and waits for it, on every device.
void drain();

std::string explain(const Storage& storage);

bool is_sync();
void set_sync(bool sync);

}  // namespace ndloom::engine
