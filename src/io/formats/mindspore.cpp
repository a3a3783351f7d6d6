// MindSpore's checkpoints: one protobuf message of named tensors, perhaps followed by a CRC.

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "io/formats/formats.h"
#include "io/support/dtype_table.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/tree.h"

namespace ndloom::io {
namespace {

constexpr DTypeTable kMindsporeTypes{{"Bool", "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16",
                                      "UInt32", "UInt64", "Float16", "BFloat16", "Float32",
                                      "Float64"}};
constexpr std::string_view kStringType = "str";
constexpr std::string_view kGeneratorState = "random_op";

/// The mark is followed by a big-endian number of ten bytes.
constexpr std::string_view kTrailerMark{"crc_num\0\0\0\0\0\0", 13};
constexpr std::int64_t kTrailerBytes = 17;
constexpr std::size_t kSliceBytes = std::size_t{512} << 20;

/// Protobuf keys: a field's number, then three bits for how it is encoded.
constexpr char kEntry = 0x0a;
constexpr char kName = 0x0a;
constexpr char kTensor = 0x12;
constexpr char kMapTensor = 0x1a;
constexpr char kLength = 0x08;
constexpr char kPackedLengths = 0x0a;
constexpr char kType = 0x12;
constexpr char kContent = 0x1a;
/// Ours: a number in the first entry, which says that a checksum will end the file. Nothing else
/// tells a file that was cut between entries from a whole one. MindSpore skips it as unknown.
constexpr char kPromise = 0x18;
constexpr char kChecksumFollows = 'c';

std::int64_t read_varint(Cursor& cursor) {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = cursor.number<std::uint8_t>();
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return static_cast<std::int64_t>(number);
  }
  corrupt("a number before byte {} is longer than 64 bits", cursor.position());
}

Cursor read_field(Cursor& cursor, std::string_view what) {
  return cursor.take(read_varint(cursor), what);
}

std::string read_string(Cursor& cursor) { return cursor.bytes(read_varint(cursor)); }

/// No revision has a field numbered above 3, or of a fixed width, so those mean damage: skipping
/// one could lose a tensor without a word.
void skip_field(Cursor& cursor, std::int64_t key) {
  if (key == 0x10 || key == 0x18) {
    read_varint(cursor);
  } else if (key == 0x12 || key == 0x1a) {
    checked_utf8(read_string(cursor));
  } else {
    corrupt("there is an unknown field {} before byte {}", key, cursor.position());
  }
}

/// One entry, or several in a row that hold slices of one tensor.
struct Parameter {
  std::string name;
  Shape shape;
  std::string type;
  std::vector<Cursor> slices;
  bool promises_checksum = false;
};

void read_tensor(Cursor cursor, Parameter& parameter) {
  const auto add_length = [&](Cursor& from) {
    parameter.shape.push_back(read_varint(from));
    check_rank(std::ssize(parameter.shape));
  };
  while (!cursor.at_end()) {
    const std::int64_t key = read_varint(cursor);
    if (key == kLength) {
      add_length(cursor);
    } else if (key == kPackedLengths) {
      for (Cursor packed = read_field(cursor, "a shape"); !packed.at_end();) add_length(packed);
    } else if (key == kType) {
      parameter.type = read_string(cursor);
    } else if (key == kContent) {
      parameter.slices.assign(1, read_field(cursor, "a tensor"));
    } else {
      skip_field(cursor, key);
    }
  }
}

Parameter read_entry(Cursor cursor) {
  Parameter parameter;
  while (!cursor.at_end()) {
    const std::int64_t key = read_varint(cursor);
    if (key == kName) {
      parameter.name = checked_utf8(read_string(cursor));
    } else if (key == kTensor) {
      read_tensor(read_field(cursor, "a tensor"), parameter);
    } else if (key == kPromise) {
      parameter.promises_checksum = read_varint(cursor) == kChecksumFollows;
    } else if (key == kMapTensor) {
      unsupported("{} is a MapParameter, which ndloom does not have", quote(parameter.name));
    } else {
      skip_field(cursor, key);
    }
  }
  if (parameter.slices.empty()) corrupt("{} has no content", quote(parameter.name));
  return parameter;
}

Value to_value(Loader& loader, Parameter& parameter) {
  if (parameter.type == kStringType || parameter.type == kGeneratorState) {
    std::string bytes;
    for (Cursor& slice : parameter.slices) bytes += slice.bytes(slice.remaining());
    return parameter.type == kStringType ? Value(utf32_to_utf8(bytes)) : Bytes{std::move(bytes)};
  }
  const std::optional<DType> dtype = kMindsporeTypes.find(parameter.type);
  if (!dtype) {
    unsupported("{} has the type {}, which ndloom does not have", quote(parameter.name),
                quote(parameter.type));
  }
  std::int64_t stored = 0;
  for (const Cursor& slice : parameter.slices) stored += slice.remaining();
  if (parameter.shape == Shape{0} && stored > 0) parameter.shape.clear();
  const std::int64_t needed = checked_bytes(parameter.shape, *dtype);
  if (stored != needed) {
    const bool lacks_slices =
        stored < needed && extent_of(parameter.slices.back()).end() == loader.source().size();
    reject(lacks_slices ? Cause::Truncated : Cause::Corrupt,
           text("{} has {} bytes, but shape {} in {} needs {}", quote(parameter.name), stored,
                parameter.shape, *dtype, needed));
  }
  Tensor tensor = loader.blank(parameter.shape, *dtype);
  std::int64_t at = 0;
  for (const Cursor& slice : parameter.slices) {
    loader.transfers().copy(extent_of(slice), storage_of(tensor), at);
    at += slice.remaining();
  }
  return tensor;
}

/// Looked for only between entries, since a tensor's own bytes might end like a trailer.
bool read_trailer(Loader& loader, Cursor& cursor) {
  if (cursor.peek(1) != kTrailerMark.substr(0, 1)) return false;
  const std::int64_t start = cursor.position();
  Cursor trailer = cursor.take(kTrailerBytes, "the checksum");
  if (trailer.bytes(kTrailerMark.size()) != kTrailerMark || !cursor.at_end()) {
    corrupt("byte {} starts neither an entry nor the checksum", start);
  }
  const std::uint32_t crc = __builtin_bswap32(trailer.number<std::uint32_t>());
  loader.transfers().expect({0, start}, {"the checkpoint", crc});
  loader.info().has_checksum = true;
  return true;
}

void append_varint(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

/// The start of a field that holds `start`, and then `following` more bytes.
std::string field(char key, std::string_view start, std::size_t following = 0) {
  std::string bytes(1, key);
  append_varint(bytes, start.size() + following);
  return bytes.append(start);
}

/// All of an entry but its content. `lead` is its fields before the tensor.
std::string entry_header(const std::string& lead, const Shape& shape, std::string_view type,
                         std::size_t content_bytes) {
  std::string tensor;
  // Every release takes this shape for a scalar; only recent ones take none.
  for (const std::int64_t length : shape.empty() ? Shape{0} : shape) {
    tensor += kLength;
    append_varint(tensor, length);
  }
  tensor += field(kType, type) + field(kContent, "", content_bytes);
  return field(kEntry, lead + field(kTensor, tensor, content_bytes), content_bytes);
}

/// Returns the bytes of its elements.
std::int64_t check_writable(const std::string& name, const Value& value) {
  if (const auto* string = value.get_if<std::string>()) {
    if (string->ends_with('\0')) unsupported("mindspore files drop the zeros that end a string");
    return 0;
  }
  const auto* saved = value.get_if<SavedTensor>();
  if (saved == nullptr) {
    unsupported(
        "mindspore files hold only tensors and strings, and item {} is of type {}; safetensors "
        "and pytorch files hold any value",
        quote(name), value.type_name());
  }
  const Tensor& tensor = saved->tensor;
  if (kMindsporeTypes.name(tensor.dtype()).empty()) {
    unsupported("mindspore files cannot hold {}, the dtype of {}", tensor.dtype(), quote(name));
  }
  if (tensor.shape() == Shape{0}) {
    unsupported("mindspore files cannot hold {}: to them, shape (0,) is a scalar", quote(name));
  }
  return bytes_of(tensor);
}

void write_entries(Sink& sink, const std::string& lead, const Value& value) {
  if (const auto* string = value.get_if<std::string>()) {
    std::string content = utf8_to_utf32(*string);
    if (content.empty()) append(content, U'\0');  // NumPy has no string of width zero.
    sink.write(entry_header(lead, {}, kStringType, content.size()) + content);
    return;
  }
  const Tensor& tensor = value.tensor();
  const HostElements elements(tensor);
  std::span<const std::byte> rest = elements.bytes();
  do {
    const std::size_t count = std::min(rest.size(), kSliceBytes);
    sink.write(entry_header(lead, tensor.shape(), kMindsporeTypes.name(tensor.dtype()), count));
    sink.write_elements(rest.first(count));
    rest = rest.subspan(count);
  } while (!rest.empty());
}

}  // namespace

Value read_mindspore(Loader& loader) {
  loader.info().format = Format::MindSpore;
  std::vector<Parameter> parameters;
  Cursor cursor(loader.source(), "the checkpoint");
  while (!cursor.at_end() && !read_trailer(loader, cursor)) {
    if (const std::int64_t key = read_varint(cursor); key != kEntry) {
      skip_field(cursor, key);
      continue;
    }
    loader.budget().claim_values(2);
    Parameter next = read_entry(read_field(cursor, "an entry"));
    if (parameters.empty() || parameters.back().name != next.name) {
      parameters.push_back(std::move(next));
    } else if (parameters.back().shape == next.shape && parameters.back().type == next.type) {
      parameters.back().slices.push_back(next.slices[0]);
    } else {
      corrupt("the slices of {} differ in shape or type", quote(next.name));
    }
  }
  if (!parameters.empty() && parameters[0].promises_checksum && !loader.info().has_checksum &&
      loader.verifies_checksums()) {
    truncated("it was saved with a checksum, and ends before that");
  }
  Dict named;
  std::unordered_set<std::string_view> seen;
  for (Parameter& parameter : parameters) {
    if (!seen.insert(parameter.name).second) {
      corrupt("the name {} occurs twice", quote(parameter.name));
    }
    named.items.push_back({parameter.name, to_value(loader, parameter)});
  }
  return named;
}

void write_mindspore(Sink& sink, const Value& value) {
  const auto* dictionary = value.get_if<Dict>();
  if (dictionary == nullptr) {
    unsupported(
        "mindspore files hold a dictionary, not a {}; safetensors and pytorch files hold any value",
        value.type_name());
  }
  if (dictionary->items.empty()) unsupported("mindspore files cannot hold an empty dictionary");
  const std::vector<std::string> names = string_keys(*dictionary, Format::MindSpore);
  std::int64_t total = 0;
  for (std::size_t index = 0; index < names.size(); ++index) {
    total += check_writable(names[index], dictionary->items[index].value);
  }
  const bool announces = sink.options().checksum && !sink.options().unannounced_checksum;
  sink.start(total);
  if (sink.options().checksum) sink.begin_section(false);
  for (std::size_t index = 0; index < names.size(); ++index) {
    std::string lead = field(kName, names[index]);
    if (index == 0 && announces) lead += {kPromise, kChecksumFollows};
    write_entries(sink, lead, dictionary->items[index].value);
  }
  if (!sink.options().checksum) return;
  std::string trailer(kTrailerMark);
  append(trailer, __builtin_bswap32(sink.end_section()));
  sink.write(trailer);
}

}  // namespace ndloom::io
