#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// IWYU pragma: begin_exports
#include "ndloom/io/error.h"
#include "ndloom/io/stream.h"
#include "ndloom/io/value.h"
// IWYU pragma: end_exports

// Tensor files. Nothing in a file is ever executed. Every callback runs on the calling thread, and
// may throw to abandon the call. A path may be an address: `s3://`, `webhdfs://` or, to read,
// `https://`.
namespace ndloom::io {

/// The last four can only be read. `Pickle` is a plain pickle of MXNet or NumPy arrays.
enum class Format : std::uint8_t {
  Safetensors,
  PyTorch,
  MXNet,
  MindSpore,
  Npy,
  Npz,
  PyTorchLegacy,
  PyTorchTar,
  Pickle,
  TorchScript,
};

/// `safetensors`, `pytorch`, `mxnet`, `mindspore`, `npy`, `npz`, `pytorch-legacy`, `pytorch-tar`,
/// `pickle` or `torchscript`.
std::string_view to_string(Format format);
/// The reverse, which also takes `torch` and the extensions below. Throws for any other name.
Format parse_format(std::string_view name);
/// By extension, in any case: `.pt`, `.pth` and `.bin` for PyTorch, `.params` and `.nd` for MXNet,
/// `.ckpt` for MindSpore, `.npy` and `.npz`. Anything else is safetensors.
Format format_for_name(std::string_view file_name);

/// What a file may ask for. Each is checked before the memory is taken.
struct Limits {
  /// Containers within containers.
  std::int64_t max_depth = 200;
  /// Values in the tree, or held by a pickle. One that a file refers to twice counts twice.
  std::int64_t max_values = 20'000'000;
  /// Tensors and strings may take `max_expansion` times the file's size, plus `allowance` bytes.
  /// Only compression, sparse arrays and repeated references make them larger than the file.
  std::int64_t max_expansion = 100;
  std::int64_t allowance = std::int64_t{1} << 30;
};

/// Told how many bytes of elements are done, at the start, the end, and every 64 MiB or so.
using Progress = std::function<void(std::int64_t done, std::int64_t total)>;
/// Told when something changes on the way, such as a sparse array that becomes dense. Without one,
/// warnings go to the handler of `set_warning_handler`.
using Warn = std::function<void(const std::string& message)>;
/// The text that a safetensors file carries beside its tensors.
using Metadata = std::map<std::string, std::string>;

struct LoadOptions {
  /// Chooses a device for each storage, given `SavedTensor::location`. Without it, everything is
  /// loaded on the CPU. NumPy's arrays and scalars always are.
  std::function<Device(const std::string& location)> map_location = nullptr;
  /// Whether to compare the CRC-32 of zip members, and of a MindSpore file that has one.
  bool verify_checksums = true;
  /// Maps a path's large tensors where the file holds them as memory does, so that the system
  /// reads each page when it is first used. Writing to a tensor never changes the file. While they
  /// live, the file may be removed or saved over, but no program may rewrite or shorten it in
  /// place.
  bool mmap = false;
  Limits limits = {};
  Progress progress = nullptr;
  Warn warn = nullptr;
  /// Asked about each of `FileInfo::unknown_names` before any elements are read. If it says no, the
  /// file is refused. Without it, all become records.
  std::function<bool(const std::string& name)> allow_name = nullptr;
};

/// What a file says of itself.
struct FileInfo {
  Format format = Format::Safetensors;
  /// Bytes up to the end of the content. More may follow an MXNet, `.npy`, pickle or legacy file.
  std::int64_t length = 0;
  bool has_checksum = false;
  Metadata metadata;
  /// The Python classes and functions that it asks for and ndloom does not interpret, each once.
  std::vector<std::string> unknown_names = {};
};

struct Contents : FileInfo {
  Value value;
};

/// Reads a file of any format, which it tells by content. Without `mmap`, the tensors do not
/// depend on the file. Those saved with `requires_grad` are leaves that require it again. An
/// index such as `model.safetensors.index.json` gives one dictionary of its shards' tensors.
Contents load_contents(Stream& stream, const LoadOptions& options = {});
Contents load_contents(const std::filesystem::path& path, const LoadOptions& options = {});
/// The same, for the value alone.
Value load(Stream& stream, const LoadOptions& options = {});
Value load(const std::filesystem::path& path, const LoadOptions& options = {});

/// One tensor of a file, named as by `flatten`.
struct Entry {
  std::string name;
  DType dtype = DType::Float32;
  Shape shape;
  /// Its elements times their size, once loaded.
  std::int64_t bytes = 0;
  std::string location;
};

struct Listing : FileInfo {
  std::vector<Entry> entries;
};

/// Lists a file's tensors from its headers alone, so it verifies no checksum of their elements.
Listing inspect(Stream& stream, const Limits& limits = {});
Listing inspect(const std::filesystem::path& path, const Limits& limits = {});

/// An option that the chosen format cannot honour is an error.
struct SaveOptions {
  /// By default a path's extension decides, and a stream gets safetensors.
  std::optional<Format> format = std::nullopt;
  /// safetensors: the text to carry. The key `ndloom` is taken.
  Metadata metadata = {};
  /// MindSpore: whether to append the CRC-32. Zip files always have theirs.
  bool checksum = false;
  /// npz: whether to deflate the members.
  bool compress = false;
  /// MXNet: whether to write the records that can hold a tensor of no axes. MXNet reads them only
  /// with NumPy's shape semantics switched on.
  bool numpy_shapes = false;
  Progress progress = nullptr;
  Warn warn = nullptr;
  /// MindSpore: whether to leave out the field that announces a checksum, as MindSpore does. A file
  /// that is cut between two tensors then looks whole.
  bool unannounced_checksum = false;
};

/// Writes `value`, or throws before writing anything if the format cannot hold it.
///
/// | Format      | Holds                                                                     |
/// |-------------|---------------------------------------------------------------------------|
/// | safetensors | Any tree. Tensors that share memory are written apart. No complex128      |
/// | PyTorch     | Any tree, and which tensors share memory                                  |
/// | MXNet       | A list of tensors, or a dictionary from strings to them. Nothing complex  |
/// | MindSpore   | A dictionary from strings to tensors and strings. Nothing complex         |
/// | npz         | A list of tensors, or a dictionary from strings to them                   |
/// | npy         | One tensor                                                                |
void save(Stream& stream, const Value& value, const SaveOptions& options = {});
/// The same, atomically: whatever goes wrong, `path` holds the whole of its old content or of its
/// new. A symbolic link is followed, and a file that is replaced keeps its permissions.
void save(const std::filesystem::path& path, const Value& value, const SaveOptions& options = {});

/// One array as MXNet's pickles hold it: a record with no list around it. The reverse gives a
/// `SavedTensor`, or `None` for the record of no array.
std::string to_mxnet_record(const SavedTensor& array, bool numpy_shapes = false);
Value from_mxnet_record(std::string_view record, const LoadOptions& options = {});

}  // namespace ndloom::io
