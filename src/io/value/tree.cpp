#include "io/value/tree.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/record.h"

namespace ndloom::io {
namespace {

constexpr std::string_view kOtherFormats = "safetensors and pytorch files hold any value";

class Namer {
 public:
  using Visit = FunctionRef<void(const std::string&, const SavedTensor&)>;
  Namer(Visit visit, char separator) : visit_(visit), separator_(separator) {}

  void walk(const Value& value) {
    if (const auto* saved = value.get_if<SavedTensor>()) {
      visit_(unique(path_.empty() ? "0" : path_.substr(1)), *saved);
    } else if (const auto* sequence = value.get_if<Sequence>()) {
      std::size_t index = 0;
      for (const Value& item : sequence->items) descend(std::to_string(index++), item);
    } else if (const auto* dictionary = value.get_if<Dict>()) {
      const bool is_record = dictionary->kind == Dict::Kind::Record;
      is_record ? walk_record(*dictionary) : walk_items(dictionary->items);
      walk_items(dictionary->attributes);
    }
  }

 private:
  void walk_record(const Dict& record) {
    for (const auto& [key, value] : record.items) {
      const auto* field = key.get_if<std::string>();
      field != nullptr && *field == "arguments" ? descend(*field, value) : walk(value);
    }
  }

  void walk_items(const std::vector<Item>& items) {
    std::int64_t position = 0;
    for (const auto& [key, value] : items) {
      const auto* name = key.get_if<std::string>();
      const auto* number = key.get_if<std::int64_t>();
      descend("key", key);
      descend(name != nullptr ? *name : std::to_string(number != nullptr ? *number : position),
              value);
      ++position;
    }
  }

  void descend(std::string_view step, const Value& value) {
    const std::size_t length = path_.size();
    path_.append(1, separator_).append(step);
    walk(value);
    path_.resize(length);
  }

  std::string unique(const std::string& wanted) {
    std::string name = wanted;
    while (!uses_.emplace(name, 1).second) name = text("{}~{}", wanted, ++uses_[wanted]);
    return name;
  }

  Visit visit_;
  char separator_;
  std::string path_;
  /// safetensors keeps this name for itself.
  std::unordered_map<std::string, std::int64_t> uses_{{"__metadata__", 1}};
};

/// Calls `visit` for the values directly inside `value`, which may be const.
template <class Node, class Visit>
void for_each_child(Node& value, const Visit& visit) {
  if (auto* sequence = std::get_if<Sequence>(&value.variant())) {
    for (auto& item : sequence->items) visit(item);
  } else if (auto* dictionary = std::get_if<Dict>(&value.variant())) {
    for (auto* items : {&dictionary->items, &dictionary->attributes}) {
      for (auto& item : *items) {
        visit(item.key);
        visit(item.value);
      }
    }
  }
}

std::string flaw_of_sequence(const Sequence& sequence) {
  using Kind = Sequence::Kind;
  const bool is_set = sequence.kind == Kind::Set || sequence.kind == Kind::FrozenSet;
  for (const Value& item : sequence.items) {
    if (is_set && !is_hashable(item)) return text("a set holds a {}", item.type_name());
    if (sequence.kind == Kind::Size && item.get_if<std::int64_t>() == nullptr) {
      return text("a Size holds a {}", item.type_name());
    }
  }
  return {};
}

std::string flaw_of_dict(const Dict& dictionary) {
  for (const Item& item : dictionary.items) {
    if (!is_hashable(item.key)) return text("a dictionary's key is a {}", item.key.type_name());
  }
  for (const Item& item : dictionary.attributes) {
    if (dictionary.kind != Dict::Kind::OrderedDict) return "only an OrderedDict has attributes";
    if (item.key.get_if<std::string>() == nullptr) return "an attribute's name is not a string";
  }
  return dictionary.kind == Dict::Kind::Record ? flaw_of_record(dictionary) : "";
}

std::string flaw_of_tensor(const SavedTensor& saved) {
  using Kind = SavedTensor::Kind;
  if (saved.kind == Kind::NumpyScalar && saved.tensor.ndim() != 0) return "a scalar has axes";
  if (saved.kind >= Kind::NumpyArray && saved.tensor.dtype() == DType::BFloat16) {
    return "NumPy has no bfloat16";
  }
  return is_utf8(saved.location) ? "" : "a device's name is not UTF-8";
}

void check_subtree(const Value& value, std::int64_t depth) {
  if (depth > Limits().max_depth) {
    reject(Cause::TooLarge, text("values are nested more than {} deep", Limits().max_depth));
  }
  for_each_child(value, [&](const Value& child) { check_subtree(child, depth + 1); });
  if (const std::string flaw = flaw_of(value); !flaw.empty()) reject(Cause::Unsupported, flaw);
}

class RecordChecker {
 public:
  using Visit = FunctionRef<void(const std::string&)>;
  RecordChecker(Cause cause, Visit visit) : cause_(cause), visit_(visit) {}

  void walk(const Value& value) {
    const auto* dictionary = value.get_if<Dict>();
    if (dictionary == nullptr || dictionary->kind != Dict::Kind::Record) {
      for_each_child(value, [&](const Value& child) { walk(child); });
      return;
    }
    const RecordView record(*dictionary);
    if (record.form == RecordForm::Reference) {
      if (made_.contains(record.id)) return;
      reject(cause_, text("a reference to a {} comes before that record, or among its arguments",
                          quote(record.class_name)));
    }
    visit_(record.class_name);
    walk(record.arguments);
    if (!made_.insert(record.id).second) {
      reject(cause_, text("two records have the id {}", record.id));
    }
    for (const Value* part : {&record.elements, &record.entries, &record.state}) walk(*part);
  }

 private:
  Cause cause_;
  Visit visit_;
  std::unordered_set<std::int64_t> made_;
};

}  // namespace

void for_each_named(const Value& root,
                    FunctionRef<void(const std::string&, const SavedTensor&)> visit,
                    char separator) {
  Namer(visit, separator).walk(root);
}

void for_each_tensor(Value& root, FunctionRef<void(SavedTensor&)> visit) {
  if (auto* saved = std::get_if<SavedTensor>(&root.variant())) visit(*saved);
  for_each_child(root, [&](Value& child) { for_each_tensor(child, visit); });
}

Dict flatten(const Value& value) {
  Dict flat;
  for_each_named(value, [&](const std::string& name, const SavedTensor& saved) {
    flat.items.push_back({name, SavedTensor{.tensor = saved.tensor, .location = saved.location}});
  });
  return flat;
}

bool is_hashable(const Value& value) {
  if (const auto* sequence = value.get_if<Sequence>()) {
    return sequence->kind != Sequence::Kind::List && sequence->kind != Sequence::Kind::Set &&
           std::all_of(sequence->items.begin(), sequence->items.end(), is_hashable);
  }
  if (const auto* bytes = value.get_if<Bytes>()) return !bytes->is_bytearray;
  if (const auto* saved = value.get_if<SavedTensor>()) {
    return saved->kind != SavedTensor::Kind::NumpyArray;
  }
  const auto* dictionary = value.get_if<Dict>();
  return dictionary == nullptr || dictionary->kind == Dict::Kind::Record;
}

std::string flaw_of(const Value& value) {
  if (const auto* sequence = value.get_if<Sequence>()) return flaw_of_sequence(*sequence);
  if (const auto* dictionary = value.get_if<Dict>()) return flaw_of_dict(*dictionary);
  if (const auto* saved = value.get_if<SavedTensor>()) return flaw_of_tensor(*saved);
  const auto* device = value.get_if<DeviceName>();
  const auto* string = device != nullptr ? &device->name : value.get_if<std::string>();
  if (string == nullptr || is_utf8(*string)) return {};
  return text("the string {} is not UTF-8", quote(*string));
}

void check_tree(const Value& root) {
  check_subtree(root, 0);
  check_records(root, Cause::Unsupported, [](const std::string& /*class_name*/) {});
}

void check_records(const Value& root, Cause cause, FunctionRef<void(const std::string&)> visit) {
  RecordChecker(cause, visit).walk(root);
}

std::string location_of(const SavedTensor& saved) {
  if (!saved.location.empty()) return saved.location;
  const Device device = saved.tensor.device();
  return device.is_cpu() ? "cpu" : text("cuda:{}", device.index);
}

std::vector<std::string> string_keys(const Dict& dictionary, Format format) {
  if (dictionary.kind == Dict::Kind::Record) {
    unsupported("{} files cannot hold a record; {}", format, kOtherFormats);
  }
  std::vector<std::string> keys;
  std::unordered_set<std::string_view> seen;
  for (const Item& item : dictionary.items) {
    const auto* key = item.key.get_if<std::string>();
    if (key == nullptr) {
      unsupported("the keys of {} files are strings, and this one is of type {}; {}", format,
                  item.key.type_name(), kOtherFormats);
    }
    if (!seen.insert(*key).second) unsupported("the key {} occurs twice", quote(*key));
    keys.push_back(*key);
  }
  return keys;
}

std::vector<NamedTensor> flat_tensors(const Value& root, Format format) {
  std::vector<NamedTensor> tensors;
  const auto add = [&](const std::string& name, const Value& value) {
    const auto* saved = value.get_if<SavedTensor>();
    if (saved == nullptr) {
      unsupported("{} files hold only tensors, and item {} is of type {}; {}", format,
                  name.empty() ? std::to_string(tensors.size()) : quote(name), value.type_name(),
                  kOtherFormats);
    }
    tensors.push_back({name, *saved});
  };
  if (const auto* sequence = root.get_if<Sequence>()) {
    for (const Value& item : sequence->items) add("", item);
  } else if (const auto* dictionary = root.get_if<Dict>()) {
    std::size_t index = 0;
    for (const std::string& key : string_keys(*dictionary, format)) {
      add(key, dictionary->items[index++].value);
    }
  } else {
    unsupported("{} files hold a list or a dictionary of tensors, not a lone {}; {}", format,
                root.type_name(), kOtherFormats);
  }
  return tensors;
}

}  // namespace ndloom::io
