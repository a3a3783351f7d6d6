// safetensors: the length of a JSON header, the header, and the elements.

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "core/geometry.h"
#include "io/formats/float8.h"
#include "io/formats/formats.h"
#include "io/formats/safetensors/json.h"
#include "io/formats/safetensors/structure.h"
#include "io/support/dtype_table.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/tree.h"

namespace ndloom::io {
namespace {

constexpr DTypeTable kSafetensorsTypes{{"BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32",
                                        "U64", "F16", "BF16", "F32", "F64", "C64"}};
constexpr std::string_view kMetadata = "__metadata__";
constexpr const char* kStructureKey = "ndloom";
constexpr std::int64_t kLongestHeader = 100'000'000;

void check_header_length(std::int64_t length) {
  if (length <= kLongestHeader) return;
  reject(Cause::TooLarge, text("the header has {} bytes, and the limit of safetensors is {}",
                               length, kLongestHeader));
}

struct Declared {
  std::string_view name;
  DType dtype = DType::Float32;
  Shape shape;
  /// Counted from the end of the header.
  Extent extent;
  /// If there is one, `dtype` is uint8.
  const Float8* float8 = nullptr;
  Tensor tensor;
};

template <class T>
const T& field(const Value& entry, std::string_view key, std::string_view name) {
  if (const auto* fields = entry.get_if<Dict>()) {
    for (const Item& item : fields->items) {
      const T* found = item.value.get_if<T>();
      if (found != nullptr && item.key.as<std::string>() == key) return *found;
    }
  }
  corrupt("the header gives no {} for {}", key, quote(name));
}

Dims counts(const Value& entry, std::string_view key, std::string_view name) {
  Dims numbers;
  for (const Value& item : field<Sequence>(entry, key, name).items) {
    const auto* number = item.get_if<std::int64_t>();
    if (number == nullptr || *number < 0) corrupt("{} has an invalid {}", quote(name), key);
    numbers.push_back(*number);
  }
  return numbers;
}

Declared read_declaration(std::string_view name, const Value& entry) {
  const auto& type = field<std::string>(entry, "dtype", name);
  const Float8* float8 = find_float8(type);
  const std::optional<DType> dtype =
      float8 != nullptr ? DType::UInt8 : kSafetensorsTypes.find(type);
  if (!dtype) {
    unsupported("{} has the dtype {}, which ndloom does not have", quote(name), quote(type));
  }
  const Shape shape = counts(entry, "shape", name);
  const Dims offsets = counts(entry, "data_offsets", name);
  const std::int64_t bytes = checked_bytes(shape, *dtype);
  if (offsets.size() != 2 || offsets[1] - offsets[0] != bytes) {
    corrupt("{} has the data_offsets {}, but shape {} in {} needs {} bytes", quote(name), offsets,
            shape, *dtype, bytes);
  }
  return {name, *dtype, shape, {offsets[0], bytes}, float8};
}

Metadata read_metadata(const Value& entry) {
  Metadata metadata;
  if (entry.is_none()) return metadata;
  const auto* fields = entry.get_if<Dict>();
  if (fields == nullptr) corrupt("its metadata is of type {}", entry.type_name());
  for (const auto& [key, value] : fields->items) {
    const auto* string = value.get_if<std::string>();
    if (string == nullptr) corrupt("its metadata holds a value of type {}", value.type_name());
    metadata[key.as<std::string>()] = *string;
  }
  return metadata;
}

/// The tensors must cover the data exactly.
void take_tensors(Loader& loader, Cursor& data, std::vector<Declared>& declared) {
  std::vector<Declared*> in_order;
  in_order.reserve(declared.size());
  for (Declared& one : declared) in_order.push_back(&one);
  std::sort(in_order.begin(), in_order.end(), [](const Declared* a, const Declared* b) {
    return std::pair(a->extent.offset, a->extent.length) <
           std::pair(b->extent.offset, b->extent.length);
  });
  const std::int64_t start = data.position();
  for (Declared* one : in_order) {
    if (one->extent.offset != data.position() - start) {
      corrupt("{} starts at byte {} of the data, but the tensor before it ends at byte {}",
              quote(one->name), one->extent.offset, data.position() - start);
    }
    one->tensor = loader.take(data, one->shape, one->dtype);
    if (one->float8 != nullptr) one->tensor = widen(loader, one->tensor, *one->float8);
  }
  if (!data.at_end()) corrupt("{} bytes follow the last tensor", data.remaining());
}

std::string metadata_json(const Metadata& metadata) {
  std::string json = "{";
  for (const auto& [key, value] : metadata) {
    add_element(json, json_string(key) + ':' + json_string(value));
  }
  return json + '}';
}

std::string declaration_json(const Tensor& tensor, std::int64_t offset) {
  std::string shape = "[";
  for (const std::int64_t length : tensor.shape()) add_element(shape, std::to_string(length));
  return text(R"({{"dtype":"{}","shape":{}],"data_offsets":[{},{}]}})",
              kSafetensorsTypes.name(tensor.dtype()), shape, offset, offset + bytes_of(tensor));
}

}  // namespace

Value read_safetensors(Loader& loader) {
  loader.info().format = Format::Safetensors;
  Cursor cursor(loader.source(), "the header");
  const auto length = cursor.number<std::int64_t>();
  check_header_length(length);
  const Value header = parse_json(cursor.bytes(length), loader.budget(), 3);

  Metadata& metadata = loader.info().metadata;
  std::vector<Declared> declared;
  std::unordered_set<std::string_view> seen;
  for (const auto& [key, entry] : header.as<Dict>().items) {
    const auto& name = key.as<std::string>();
    if (!seen.insert(name).second) corrupt("the name {} occurs twice", quote(name));
    if (name == kMetadata) {
      metadata = read_metadata(entry);
    } else {
      declared.push_back(read_declaration(name, entry));
    }
  }
  take_tensors(loader, cursor, declared);

  Dict tensors;
  for (const Declared& one : declared) tensors.items.push_back({std::string(one.name), one.tensor});
  if (const auto structure = metadata.extract(kStructureKey)) {
    std::optional<Value> root = rebuild_structure(structure.mapped(), tensors, loader.budget());
    if (root) {
      check_records(*root, Cause::Corrupt,
                    [&](const std::string& name) { loader.note_unknown_name(name); });
      return *std::move(root);
    }
    loader.warn("the file's tensors no longer match its structure, so they come as a dictionary");
  }
  return tensors;
}

void write_safetensors(Sink& sink, const Value& value) {
  const Dict tensors = flatten(value);
  const auto tensor_at = [&](std::size_t index) { return tensors.items[index].value.tensor(); };
  Metadata metadata = sink.options().metadata;
  if (metadata.contains(kStructureKey)) {
    unsupported("the metadata key '{}' is kept for the structure of a file", kStructureKey);
  }
  if (is_plain_table(value)) {
    string_keys(value.as<Dict>(), Format::Safetensors);  // Rejects a key that occurs twice.
  } else {
    // transformers takes a file with no metadata, but none whose metadata lacks this.
    if (metadata.empty()) metadata["format"] = "pt";
    metadata[kStructureKey] = describe_structure(value, tensors);
  }

  // Wide elements go first, which aligns them all. The header keeps the caller's order.
  std::vector<std::size_t> order(tensors.items.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::pair(-itemsize(tensor_at(a).dtype()), a) <
           std::pair(-itemsize(tensor_at(b).dtype()), b);
  });
  std::vector<std::int64_t> offsets(order.size());
  std::int64_t total = 0;
  for (const std::size_t index : order) {
    offsets[index] = std::exchange(total, saturating_sum(total, bytes_of(tensor_at(index))));
  }

  std::string header = "{";
  if (!metadata.empty())
    add_element(header, json_string(kMetadata) + ':' + metadata_json(metadata));
  for (std::size_t index = 0; index < order.size(); ++index) {
    const auto& name = tensors.items[index].key.as<std::string>();
    if (kSafetensorsTypes.name(tensor_at(index).dtype()).empty()) {
      unsupported("safetensors files cannot hold {}, the dtype of {}; pytorch and npz files can",
                  tensor_at(index).dtype(), quote(name));
    }
    add_element(header,
                json_string(name) + ':' + declaration_json(tensor_at(index), offsets[index]));
  }
  header += '}';
  header.resize(round_up(std::ssize(header), sizeof(std::uint64_t)), ' ');
  check_header_length(std::ssize(header));

  sink.start(total);
  std::string length;
  append<std::uint64_t>(length, header.size());
  sink.write(length + header);
  for (const std::size_t index : order) sink.write_elements(tensor_at(index));
}

}  // namespace ndloom::io
