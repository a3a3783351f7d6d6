#pragma once

#include <cstdint>
#include <string>

#include "kernel/operation.h"
#include "kernel/primitive.h"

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

/// Its device must have a kernel for it.
void submit(const kernel::Primitive& primitive);
bool has_kernel(const kernel::Kind& kind, Device device);

/// Return once the storage may be read, or written, in its device's order. Both throw the
/// storage's failure if it has one.
void wait_to_read(Storage& storage);
void wait_to_write(Storage& storage);
/// Schedules the storage's writers, and stores none of the values on their way for a handle's sake.
void start_expiring(Storage& storage);
/// Computes everything that is still referenced and waits for it, on every device.
void drain();

std::string explain(const Storage& storage);

bool is_sync();
void set_sync(bool sync);

}  // namespace ndloom::engine
