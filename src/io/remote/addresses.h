#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "core/function_ref.h"
#include "ndloom/io/stream.h"

// A path may be an address, such as `s3://bucket/key`.
namespace ndloom::io {

std::unique_ptr<Stream> open_for_reading(const std::filesystem::path& path,
                                         std::string_view operation);
/// What `write` writes takes the place of `path` if it returns, and otherwise nothing changes.
void replace_whole(const std::filesystem::path& path, FunctionRef<void(Stream&)> write);

}  // namespace ndloom::io
