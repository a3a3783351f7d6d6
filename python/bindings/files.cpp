// Loading, saving and listing files. A file is given as its encoded path, or as a Python stream.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "arguments.h"
#include "core/fail.h"
#include "file_values.h"
#include "interpreter.h"
#include "module.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

/// Bytes cross as copies, because Python code could keep a view of our memory for too long.
class PythonStream final : public io::Stream {
 public:
  explicit PythonStream(nb::handle stream) : stream_(nb::borrow(stream)) {}

  std::string name() const override { return to_utf8(stream_.attr("name")); }
  std::int64_t size() override { return nb::cast<std::int64_t>(stream_.attr("size")); }

  std::size_t read(std::int64_t offset, std::span<std::byte> buffer) override {
    const nb::bytes piece(call_back(stream_.attr("read"), offset, std::min(buffer.size(), kPiece)));
    if (piece.size() > buffer.size()) {
      fail(ErrorKind::Value, "load: {} gave more bytes than were asked for", name());
    }
    std::memcpy(buffer.data(), piece.data(), piece.size());
    return piece.size();
  }

  void write(std::span<const std::byte> bytes) override {
    for (std::size_t at = 0; at < bytes.size(); at += kPiece) {
      call_back(stream_.attr("write"), nb::bytes(&bytes[at], std::min(bytes.size() - at, kPiece)));
    }
  }

  std::unique_ptr<io::Stream> open_shard(const std::string& name) override {
    const nb::object shard = call_back(stream_.attr("open_shard"), from_utf8(name));
    return shard.is_none() ? nullptr : std::make_unique<PythonStream>(shard);
  }

 private:
  static constexpr std::size_t kPiece = std::size_t{16} << 20;

  nb::object stream_;
};

/// Calls `use` with the path or the stream that `file` is.
template <class Use>
auto with_file(nb::handle file, const Use& use) {
  if (nb::isinstance<nb::bytes>(file)) {
    const auto path = nb::cast<std::filesystem::path>(file);
    return use(path);
  }
  PythonStream stream(file);
  return use(stream);
}

/// Also where Ctrl-C is answered.
io::Progress report_to(nb::handle progress) {
  return [progress](std::int64_t done, std::int64_t total) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!progress.is_none()) call_back(progress, done, total);
  };
}

io::Warn warn_through(nb::handle warn) {
  return [warn](const std::string& message) { call_back(warn, from_utf8(message, "replace")); };
}

io::LoadOptions load_options(nb::handle place, nb::handle warn) {
  const auto map_location = [place](const std::string& location) {
    return to_device(call_back(place, from_utf8(location))).value_or(Device::cpu());
  };
  return {.map_location = map_location, .warn = warn_through(warn)};
}

io::Limits to_limits(const nb::dict& given) {
  io::Limits limits;
  const std::map<std::string, std::int64_t*> fields{{"max_depth", &limits.max_depth},
                                                    {"max_values", &limits.max_values},
                                                    {"max_expansion", &limits.max_expansion},
                                                    {"allowance", &limits.allowance}};
  for (const auto [key, value] : given) {
    const std::string name = to_utf8(nb::str(key));
    const auto field = fields.find(name);
    if (field == fields.end()) {
      fail(ErrorKind::Value,
           "limits: '{}' is not max_depth, max_values, max_expansion or allowance", name);
    }
    if (!nb::try_cast(value, *field->second) || *field->second < 0) {
      fail(ErrorKind::Value, "limits: {} must be an integer from 0 to 2**63 - 1", name);
    }
  }
  return limits;
}

nb::tuple with_info(const nb::object& content, const io::FileInfo& info) {
  nb::list names;
  for (const std::string& name : info.unknown_names) names.append(from_utf8(name));
  return nb::make_tuple(content, to_string(info.format), info.length, info.has_checksum,
                        info.metadata, nb::tuple(names));
}

nb::tuple load_file(nb::handle file, nb::handle revive, nb::handle place, nb::handle warn,
                    nb::handle progress, nb::handle allow, bool verify, bool mmap,
                    const nb::dict& limits) {
  io::LoadOptions options = load_options(place, warn);
  options.verify_checksums = verify;
  options.mmap = mmap;
  options.limits = to_limits(limits);
  options.progress = report_to(progress);
  options.allow_name = [allow](const std::string& name) {
    return nb::cast<bool>(call_back(allow, from_utf8(name)));
  };
  const io::Contents contents =
      with_file(file, [&](auto& source) { return io::load_contents(source, options); });
  return with_info(from_value(contents.value, revive), contents);
}

nb::tuple inspect_file(nb::handle file, const nb::dict& limits) {
  const io::Listing listing =
      with_file(file, [&](auto& source) { return io::inspect(source, to_limits(limits)); });
  nb::list entries;
  for (const io::Entry& entry : listing.entries) {
    entries.append(nb::make_tuple(from_utf8(entry.name), nb::steal(from_dtype(entry.dtype)),
                                  nb::steal(from_dims(entry.shape)), entry.bytes,
                                  from_utf8(entry.location)));
  }
  return with_info(entries, listing);
}

void save_file(nb::handle file, nb::handle object, nb::handle describe, std::string_view format,
               nb::handle warn, nb::handle progress, const io::Metadata& metadata, bool checksum,
               bool compress, bool numpy_shapes, bool unannounced_checksum) {
  const io::Value value = to_value(object, describe);
  const io::SaveOptions options{.format = io::parse_format(format),
                                .metadata = metadata,
                                .checksum = checksum,
                                .compress = compress,
                                .numpy_shapes = numpy_shapes,
                                .progress = report_to(progress),
                                .warn = warn_through(warn),
                                .unannounced_checksum = unannounced_checksum};
  with_file(file, [&](auto& target) { io::save(target, value, options); });
}

void translate_file_errors(const std::exception_ptr& thrown, void* /*payload*/) {
  // In the order of `FormatError::Cause`.
  static constexpr std::array kCauses{"unrecognized", "truncated",   "corrupt",
                                      "refused",      "unsupported", "too_large"};
  nb::object raised;
  try {
    std::rethrow_exception(thrown);
  } catch (const io::FileError& error) {
    raised = nb::handle(PyExc_OSError)(error.code(), std::generic_category().message(error.code()),
                                       from_utf8(error.path(), "surrogateescape"));
  } catch (const io::FormatError& error) {
    raised = nb::module_::import_("ndloom._foundation.errors")
                 .attr("FormatError")(from_utf8(error.what(), "replace"),
                                      kCauses.at(static_cast<std::size_t>(error.cause())));
  }
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

}  // namespace

void bind_files(nb::module_& module) {
  nb::register_exception_translator(translate_file_errors);
  module.def("load_file", load_file, "file"_a, "revive"_a, "place"_a, "warn"_a, "progress"_a.none(),
             "allow"_a, "verify"_a, "mmap"_a, "limits"_a);
  module.def("inspect_file", inspect_file, "file"_a, "limits"_a);
  module.def("save_file", save_file, "file"_a, "value"_a.none(), "describe"_a, "format"_a, "warn"_a,
             "progress"_a.none(), "metadata"_a, "checksum"_a, "compress"_a, "numpy_shapes"_a,
             "unannounced_checksum"_a);
  module.def(
      "flatten_value",
      [](nb::handle object, nb::handle describe, nb::handle revive) {
        return from_value(io::flatten(to_value(object, describe)), revive);
      },
      "value"_a.none(), "describe"_a, "revive"_a);
  module.def(
      "choose_format",
      [](nb::handle file_name, std::optional<std::string_view> format) {
        return to_string(format ? io::parse_format(*format)
                                : io::format_for_name(to_utf8(file_name)));
      },
      "file_name"_a, "format"_a.none());
  module.def("from_mxnet_record",
             [](const nb::bytearray& record, nb::handle revive, nb::handle place, nb::handle warn) {
               const std::string_view bytes(record.c_str(), record.size());
               return from_value(io::from_mxnet_record(bytes, load_options(place, warn)), revive);
             });
}

}  // namespace ndloom::python
