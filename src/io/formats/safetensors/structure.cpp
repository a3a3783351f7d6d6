#include "io/formats/safetensors/structure.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "io/formats/safetensors/json.h"
#include "io/support/dtype_table.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/tree.h"

namespace ndloom::io {
namespace {

/// Each in the order of its `Kind`.
constexpr std::array<std::string_view, 4> kTensorTags{"tensor", "parameter", "numpy_array",
                                                      "numpy_scalar"};
constexpr std::array<std::string_view, 5> kSequenceTags{"list", "tuple", "set", "frozenset",
                                                        "size"};
constexpr std::array<std::string_view, 4> kDictTags{"dict", "ordered_dict", "counter", "record"};

template <class Kind, std::size_t N>
std::optional<Kind> kind_of_tag(const std::array<std::string_view, N>& tags, std::string_view tag) {
  const auto* found = std::find(tags.begin(), tags.end(), tag);
  if (found == tags.end()) return std::nullopt;
  return static_cast<Kind>(found - tags.begin());
}

std::string tagged(std::string_view tag, std::string_view json, std::string_view more = "") {
  return text(R"({{"{}":{}{}}})", tag, json, more);
}

class Describer {
 public:
  explicit Describer(const Dict& tensors) : next_tensor_(tensors.items.begin()) {}

  std::string describe(const Value& value) { return std::visit(*this, value.variant()); }

  std::string operator()(std::monostate) { return "null"; }
  std::string operator()(bool value) { return value ? "true" : "false"; }
  std::string operator()(std::int64_t value) { return std::to_string(value); }
  std::string operator()(const BigInteger& value) { return tagged("int", as_text(value.bytes)); }
  std::string operator()(const std::string& value) { return json_string(value); }
  std::string operator()(DType dtype) { return tagged("dtype", json_string(to_string(dtype))); }
  std::string operator()(const DeviceName& device) {
    return tagged("device", json_string(device.name));
  }
  std::string operator()(const Bytes& bytes) {
    return tagged(bytes.is_bytearray ? "bytearray" : "bytes", as_text(bytes.data));
  }
  std::string operator()(std::complex<double> value) {
    return tagged("complex", text("[{},{}]", (*this)(value.real()), (*this)(value.imag())));
  }

  std::string operator()(double value) {
    const std::string digits = text("{}", value);
    if (!std::isfinite(value)) return tagged("float", json_string(digits));
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
  }

  std::string operator()(const SavedTensor& saved) {
    return tagged(kTensorTags[static_cast<std::size_t>(saved.kind)],
                  json_string((next_tensor_++)->key.as<std::string>()),
                  saved.tensor.requires_grad() ? R"(,"requires_grad":true)" : "");
  }

  std::string operator()(const Sequence& sequence) {
    std::string json = "[";
    for (const Value& item : sequence.items) add_element(json, describe(item));
    json += ']';
    if (sequence.kind == Sequence::Kind::List) return json;
    return tagged(kSequenceTags[static_cast<std::size_t>(sequence.kind)], json);
  }

  std::string operator()(const Dict& dictionary) {
    const std::string items = describe_items(dictionary.items);
    const std::string attributes =
        dictionary.attributes.empty() ? ""
                                      : R"(,"attributes":)" + describe_items(dictionary.attributes);
    return tagged(kDictTags[static_cast<std::size_t>(dictionary.kind)], items, attributes);
  }

 private:
  static std::string as_text(std::string_view bytes) { return json_string(latin1_to_utf8(bytes)); }

  std::string describe_items(const std::vector<Item>& items) {
    std::string json = "[";
    for (const Item& item : items) {
      add_element(json, describe(item.key));
      add_element(json, describe(item.value));
    }
    return json + ']';
  }

  std::vector<Item>::const_iterator next_tensor_;
};

[[noreturn]] void reject_structure() { corrupt("the structure in its metadata is malformed"); }

template <class T>
const T& expect(const Value& value) {
  const T* found = value.get_if<T>();
  if (found == nullptr) reject_structure();
  return *found;
}

template <class T>
T expect(const std::optional<T>& parsed) {
  if (!parsed) reject_structure();
  return *parsed;
}

class Rebuilder {
 public:
  Rebuilder(const Dict& tensors, Budget& budget) : budget_(budget) {
    for (const auto& [name, value] : tensors.items) {
      unused_.emplace(name.as<std::string>(), value.tensor());
    }
  }

  bool matched() const { return unused_.empty() && !missed_; }

  Value rebuild(const Value& json, std::int64_t depth) {
    budget_.check_depth(depth);
    if (json.get_if<Sequence>() != nullptr) return list(rebuild_all(json, depth));
    const auto* object = json.get_if<Dict>();
    if (object == nullptr) return json;
    if (object->items.empty()) reject_structure();
    Value value = rebuild_tagged(object->items, depth);
    if (const std::string flaw = flaw_of(value); !flaw.empty() && !missed_) {
      reject(Cause::Corrupt, flaw);
    }
    return value;
  }

 private:
  std::vector<Value> rebuild_all(const Value& json, std::int64_t depth) {
    std::vector<Value> items;
    for (const Value& item : expect<Sequence>(json).items) {
      items.push_back(rebuild(item, depth + 1));
    }
    return items;
  }

  std::vector<Item> rebuild_items(const Value& json, std::int64_t depth) {
    std::vector<Value> flat = rebuild_all(json, depth);
    if (flat.size() % 2 != 0) reject_structure();
    std::vector<Item> items;
    for (std::size_t at = 0; at < flat.size(); at += 2) {
      items.push_back({std::move(flat[at]), std::move(flat[at + 1])});
    }
    return items;
  }

  Value rebuild_tensor(const std::string& name, SavedTensor::Kind kind, bool requires_grad) {
    const auto found = unused_.find(name);
    if (found == unused_.end()) {
      missed_ = true;
      return {};
    }
    // An alias, so that nothing has changed if the description turns out not to match.
    const Tensor tensor = found->second.detach();
    unused_.erase(found);
    return SavedTensor{tensor.set_requires_grad(requires_grad && is_inexact(tensor.dtype())), kind};
  }

  Value rebuild_tagged(const std::vector<Item>& fields, std::int64_t depth) {
    const auto& tag = fields[0].key.as<std::string>();
    const Value& content = fields[0].value;
    const bool has_more = fields.size() > 1;
    if (const auto kind = kind_of_tag<Sequence::Kind>(kSequenceTags, tag)) {
      return Sequence{rebuild_all(content, depth), *kind};
    }
    if (const auto kind = kind_of_tag<Dict::Kind>(kDictTags, tag)) {
      Dict dictionary{rebuild_items(content, depth), *kind};
      if (has_more) dictionary.attributes = rebuild_items(fields[1].value, depth);
      return dictionary;
    }
    if (tag == "complex") {
      const std::vector<Value> parts = rebuild_all(content, depth - 1);
      if (parts.size() != 2) reject_structure();
      return std::complex(expect<double>(parts[0]), expect<double>(parts[1]));
    }
    const auto& string = expect<std::string>(content);
    if (const auto kind = kind_of_tag<SavedTensor::Kind>(kTensorTags, tag)) {
      return rebuild_tensor(string, *kind, has_more && expect<bool>(fields[1].value));
    }
    if (tag == "float") return expect(parse_number<double>(string));
    if (tag == "dtype") return expect(dtype_named(string));
    if (tag == "device") return DeviceName{string};
    if (tag == "int") return BigInteger{utf8_to_latin1(string)};
    if (tag != "bytes" && tag != "bytearray") reject_structure();
    return Bytes{utf8_to_latin1(string), tag == "bytearray"};
  }

  Budget& budget_;
  std::unordered_map<std::string, Tensor> unused_;
  bool missed_ = false;
};

}  // namespace

bool is_plain_table(const Value& root) {
  const auto* dictionary = root.get_if<Dict>();
  if (dictionary == nullptr || dictionary->kind != Dict::Kind::Plain) return false;
  return std::all_of(dictionary->items.begin(), dictionary->items.end(), [](const Item& item) {
    const auto* name = item.key.get_if<std::string>();
    const auto* saved = item.value.get_if<SavedTensor>();
    return name != nullptr && *name != "__metadata__" && saved != nullptr &&
           saved->kind == SavedTensor::Kind::Tensor && !saved->tensor.requires_grad();
  });
}

std::string describe_structure(const Value& root, const Dict& tensors) {
  return Describer(tensors).describe(root);
}

std::optional<Value> rebuild_structure(std::string_view json, const Dict& tensors, Budget& budget) {
  Rebuilder rebuilder(tensors, budget);
  // A complex number with a part that is not finite takes three levels.
  Value root = rebuilder.rebuild(parse_json(json, budget, 3), 0);
  if (!rebuilder.matched()) return std::nullopt;
  return root;
}

}  // namespace ndloom::io
