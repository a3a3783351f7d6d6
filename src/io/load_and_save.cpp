// The public entry points.

#include "ndloom/io.h"

#include <algorithm>
#include <array>

#include "io/formats/formats.h"
#include "io/remote/addresses.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/tree.h"

namespace ndloom::io {
namespace {

constexpr std::array<std::string_view, 10> kFormatNames{
    "safetensors", "pytorch",        "mxnet",       "mindspore", "npy",
    "npz",         "pytorch-legacy", "pytorch-tar", "pickle",    "torchscript"};

constexpr std::array<std::pair<std::string_view, Format>, 8> kExtensions{{
    {"pt", Format::PyTorch},
    {"pth", Format::PyTorch},
    {"bin", Format::PyTorch},
    {"params", Format::MXNet},
    {"nd", Format::MXNet},
    {"ckpt", Format::MindSpore},
    {"npy", Format::Npy},
    {"npz", Format::Npz},
}};

/// In the order of `Format`.
constexpr std::array kWriters{write_safetensors, write_pytorch, write_mxnet,
                              write_mindspore,   write_npy,     write_npz};

std::optional<Format> format_for_extension(std::string_view extension) {
  const std::string lowered = lower_case(extension);
  for (const auto& [known, format] : kExtensions) {
    if (known == lowered) return format;
  }
  return std::nullopt;
}

void check_options(const SaveOptions& options, Format format) {
  const auto only_for = [&](Format owner, bool given, std::string_view option) {
    if (given && format != owner) {
      fail(ErrorKind::Value, "save: {} is an option of {} files, not of {} files", option, owner,
           format);
    }
  };
  only_for(Format::Safetensors, !options.metadata.empty(), "metadata");
  only_for(Format::Npz, options.compress, "compress");
  only_for(Format::MXNet, options.numpy_shapes, "numpy_shapes");
  const bool is_zip = format == Format::PyTorch || format == Format::Npz;
  only_for(Format::MindSpore, options.checksum && !is_zip, "checksum");
  only_for(Format::MindSpore, options.unannounced_checksum, "unannounced_checksum");
  if (static_cast<std::size_t>(format) >= kWriters.size()) {
    fail(ErrorKind::Value, "save: {} files can be read but not written; use pytorch", format);
  }
}

void save_as(Format format, Stream& stream, const Value& value, const SaveOptions& options) {
  check_options(options, format);
  in_context("save: " + stream.name(), [&] {
    check_tree(value);
    Sink sink(stream, options);
    kWriters[static_cast<std::size_t>(format)](sink, value);
    sink.flush();
  });
}

Contents load_with(FunctionRef<Value(Loader&)> read, Stream& stream, const LoadOptions& options) {
  return in_context("load: " + stream.name(), [&] {
    Loader loader(stream, options, Loader::Mode::Load);
    Value value = read(loader);
    loader.finish(value);
    return Contents{std::move(loader.info()), std::move(value)};
  });
}

}  // namespace

std::string_view to_string(Format format) { return kFormatNames[static_cast<std::size_t>(format)]; }

Format parse_format(std::string_view name) {
  const auto* found = std::find(kFormatNames.begin(), kFormatNames.end(), name);
  if (found != kFormatNames.end()) return static_cast<Format>(found - kFormatNames.begin());
  if (name == "torch") return Format::PyTorch;
  if (const std::optional<Format> format = format_for_extension(name)) return *format;
  fail(ErrorKind::Value,
       "format: {} is not one of safetensors, pytorch, mxnet, mindspore, npy and npz", quote(name));
}

Format format_for_name(std::string_view file_name) {
  const std::size_t dot = file_name.rfind('.');
  if (dot == std::string_view::npos) return Format::Safetensors;
  return format_for_extension(file_name.substr(dot + 1)).value_or(Format::Safetensors);
}

Contents load_contents(Stream& stream, const LoadOptions& options) {
  return load_with([](Loader& loader) { return read_any(loader); }, stream, options);
}

Contents load_contents(const std::filesystem::path& path, const LoadOptions& options) {
  return load_contents(*open_for_reading(path, "load"), options);
}

Value load(Stream& stream, const LoadOptions& options) {
  return load_contents(stream, options).value;
}

Value load(const std::filesystem::path& path, const LoadOptions& options) {
  return load_contents(path, options).value;
}

Listing inspect(Stream& stream, const Limits& limits) {
  return in_context("inspect: " + stream.name(), [&] {
    const LoadOptions options{.limits = limits};
    Loader loader(stream, options, Loader::Mode::List);
    std::vector<Entry> entries;
    for_each_named(read_any(loader), [&](const std::string& name, const SavedTensor& saved) {
      loader.budget().claim_bytes(std::ssize(name));
      const Tensor& tensor = saved.tensor;
      entries.push_back(
          {name, tensor.dtype(), tensor.shape(), bytes_of(tensor), location_of(saved)});
    });
    return Listing{std::move(loader.info()), std::move(entries)};
  });
}

Listing inspect(const std::filesystem::path& path, const Limits& limits) {
  return inspect(*open_for_reading(path, "inspect"), limits);
}

void save(Stream& stream, const Value& value, const SaveOptions& options) {
  save_as(options.format.value_or(Format::Safetensors), stream, value, options);
}

void save(const std::filesystem::path& path, const Value& value, const SaveOptions& options) {
  replace_whole(path, [&](Stream& file) {
    save_as(options.format.value_or(format_for_name(path.string())), file, value, options);
  });
}

std::string to_mxnet_record(const SavedTensor& array, bool numpy_shapes) {
  const SaveOptions options{.numpy_shapes = numpy_shapes};
  MemoryWriter memory;
  Sink sink(memory, options);
  in_context("to_mxnet_record", [&] { write_mxnet_record(sink, array); });
  sink.flush();
  return memory.take();
}

Value from_mxnet_record(std::string_view record, const LoadOptions& options) {
  const auto read = [](Loader& loader) {
    Cursor cursor(loader.source(), "an array");
    Value array = read_mxnet_record(loader, cursor);
    if (!cursor.at_end()) corrupt("{} bytes follow the array", cursor.remaining());
    return array;
  };
  MemoryReader memory(record);
  return load_with(read, memory, options).value;
}

}  // namespace ndloom::io
