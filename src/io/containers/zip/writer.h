#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/stream/sink.h"

namespace ndloom::io::zip {

inline constexpr std::size_t kLongestName = 0xffff;

/// Writes a zip file without seeking: each member's sum and sizes follow its data.
class Writer {
 public:
  Writer(Sink& sink, bool deflated) : sink_(sink), deflated_(deflated) {}

  /// A member of `start` and then the elements of `tensor`, if it is defined. Stored data begins on
  /// a multiple of 64 bytes, so that a reader can map it.
  void add(std::string_view name, std::string_view start, const Tensor& tensor = {});
  void finish(std::string_view comment = "");

 private:
  void append_shared_fields(std::string& record, bool is_zip64) const;
  void write_local_header(std::string_view name, bool is_zip64);

  Sink& sink_;
  bool deflated_;
  std::string directory_;
  std::int64_t count_ = 0;
};

}  // namespace ndloom::io::zip
