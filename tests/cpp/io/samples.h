#pragma once

#include <ndloom/io.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Small files, mostly spelled out byte by byte, for the tests and as seeds for the fuzzers.
namespace ndloom::io::samples {

using Members = std::vector<std::pair<std::string, std::string>>;

/// The numbers as a file holds them.
template <class T>
std::string raw(const std::vector<T>& numbers) {
  std::string bytes;
  for (const T number : numbers)
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  return bytes;
}
inline constexpr auto u32 = raw<std::uint32_t>;
inline constexpr auto i64 = raw<std::int64_t>;
inline constexpr auto f32 = raw<float>;

std::string saved(const Value& value, const SaveOptions& options);
std::string zip_file(const Members& members, bool deflated = false);
std::string safetensors_file(std::string_view header, std::string_view data = "");
std::string npy_file(std::string_view type, std::string_view shape, std::string_view data,
                     bool column_major = false);
/// An unnamed list.
std::string mxnet_file(const std::vector<std::string>& records);
std::string mindspore_entry(std::string_view name, std::string_view lengths, std::string_view type,
                            std::string_view content);

/// Pieces of a pickle, in the text of protocol 0.
std::string pickled_ints(const std::vector<std::int64_t>& numbers);
std::string pickled_storage(std::string_view type, std::string_view key, std::int64_t count,
                            std::string_view window = "N");
std::string pickled_tensor(std::string_view storage, std::int64_t offset,
                           const std::vector<std::int64_t>& shape,
                           const std::vector<std::int64_t>& strides, std::string_view flags = "");
/// Both take a pickle without its last opcode, and the storages by key.
std::string pytorch_zip_file(std::string_view pickle, Members storages, bool big_endian = false);
std::string pytorch_legacy_file(std::string_view pickle, const Members& storages);

/// One of every kind of value.
Value every_kind();

/// These all hold [[0, 0, 0], [1, 0, 2]], once for each layout.
std::string sparse_mxnet();
std::string sparse_npz();
std::string sparse_pytorch();
/// The vector [1, 2] in each version of record, then a scalar, then two records of no array.
std::string versions_mxnet();
/// A matrix saved from `cuda:1`, and its second row through a window on the storage.
std::string pytorch_tar();

/// A dictionary whose `cart` is an instance that holds the vector [1, 2] and itself, and whose
/// `others` are records made in every other way.
std::string pytorch_objects();

struct Sample {
  /// The name of its fuzzer.
  std::string parser;
  std::string bytes;
};
/// Valid files that reach every part of every parser.
std::vector<Sample> all();

}  // namespace ndloom::io::samples
