#include "io/formats/pickle/to_value.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/record.h"
#include "io/value/tree.h"

namespace ndloom::io::pickle {
namespace {

std::int64_t text_bytes(const Value& value) {
  if (const auto* string = value.get_if<std::string>()) return std::ssize(*string);
  if (const auto* bytes = value.get_if<Bytes>()) return std::ssize(bytes->data);
  if (const auto* number = value.get_if<BigInteger>()) return std::ssize(number->bytes);
  return 0;
}

/// A few bytes of pickle can describe an enormous tree, so the tree is measured before it is built,
/// which visits each shared container once. What is in a record counts once, wherever that occurs.
class Measurer {
 public:
  struct Size {
    std::int64_t values = 1;
    std::int64_t bytes = 0;
    std::int64_t height = 0;
  };

  explicit Measurer(const Budget& budget) : budget_(budget) {}

  Size measure_all(const Object& root) {
    Size total = measure(root, 0);
    while (!unmeasured_.empty()) {
      const Object& record = *unmeasured_.back();
      unmeasured_.pop_back();
      for (const Object* argument : record.items) add(total, *argument, 0);
      for (const Object* part :
           std::initializer_list<const Object*>{record.appended, record.entries, record.state}) {
        if (part != nullptr) add(total, *part, 0);
      }
    }
    return total;
  }

 private:
  Size measure(const Object& object, std::int64_t depth) {
    budget_.check_depth(depth);
    if (is_record(object)) {
      if (records_.insert(&object).second) unmeasured_.push_back(&object);
      return {kValuesPerRecord, 2 * std::ssize(object.global.spelling->full)};
    }
    if (object.kind != Object::Kind::Container) return {.bytes = text_bytes(object.value)};
    const auto [entry, is_new] = sizes_.try_emplace(&object);
    std::optional<Size>& size = entry->second;
    if (is_new) size = measure_container(object, depth);
    if (!size) unsupported("the file holds a container that contains itself");
    budget_.check_depth(depth + size->height);
    return *size;
  }

  void add(Size& total, const Object& item, std::int64_t depth) {
    const Size part = measure(item, depth);
    total = {saturating_sum(total.values, part.values), saturating_sum(total.bytes, part.bytes),
             std::max(total.height, part.height + 1)};
    budget_.check_values(++visited_);
  }

  Size measure_container(const Object& container, std::int64_t depth) {
    Size total;
    for (const Object* holder : {&container, container.state}) {
      if (holder == nullptr) continue;
      for (const Object* item : holder->items) add(total, *item, depth + 1);
    }
    return total;
  }

  const Budget& budget_;
  /// Empty while the container is being measured.
  std::unordered_map<const Object*, std::optional<Size>> sizes_;
  std::unordered_set<const Object*> records_;
  std::vector<const Object*> unmeasured_;
  std::int64_t visited_ = 0;
};

class Converter {
 public:
  Converter(Loader& loader, const Externals& externals)
      : budget_(loader.budget()), arrays_(loader, externals) {}

  Value convert(const Object& object, std::int64_t depth) {
    budget_.check_depth(depth);
    if (object.kind == Object::Kind::Plain) return object.value;
    if (object.kind == Object::Kind::OldString) {
      return is_utf8(object.bytes()) ? Value(std::string(object.bytes())) : object.value;
    }
    if (object.kind == Object::Kind::Container) return convert_container(object, depth + 1);
    if (is_record(object)) return convert_record(object, depth + 1);
    const Value& built = arrays_.build(object);
    budget_.claim_bytes(text_bytes(built));
    return built;
  }

  bool made_records() const { return !ids_.empty(); }

 private:
  /// For the rest, `depth` is that of the values inside.
  std::vector<Value> convert_elements(const Object& holder, std::int64_t depth) {
    std::vector<Value> items;
    items.reserve(holder.items.size());
    for (const Object* item : holder.items) items.push_back(convert(*item, depth));
    return items;
  }

  std::vector<Item> convert_items(const Object& dictionary, std::int64_t depth) {
    std::vector<Item> items;
    items.reserve(dictionary.items.size() / 2);
    for (std::size_t at = 0; at < dictionary.items.size(); at += 2) {
      items.push_back(
          {convert(*dictionary.items[at], depth), convert(*dictionary.items[at + 1], depth)});
    }
    return items;
  }

  Value convert_container(const Object& object, std::int64_t depth) {
    Value container = object.value;
    if (auto* dictionary = std::get_if<Dict>(&container.variant())) {
      dictionary->items = convert_items(object, depth);
      if (object.state != nullptr) dictionary->attributes = convert_items(*object.state, depth);
    } else {
      std::get<Sequence>(container.variant()).items = convert_elements(object, depth);
    }
    if (const std::string flaw = flaw_of(container); !flaw.empty()) reject(Cause::Corrupt, flaw);
    return container;
  }

  Value convert_record(const Object& object, std::int64_t depth) {
    budget_.check_depth(depth);
    const auto [entry, is_new] = ids_.try_emplace(&object, std::ssize(ids_));
    const Spelling& spelling = *object.global.spelling;
    RecordHead head{spelling.full, spelling.module, RecordForm::Reference, entry->second};
    if (!is_new) return make_record(std::move(head));
    head.form = object.is_allocation ? RecordForm::Instance : RecordForm::Call;
    if (object.kind == Object::Kind::Global) head.form = RecordForm::Name;
    RecordBody body{.arguments = convert_elements(object, depth + 1)};
    if (object.appended != nullptr) body.elements = convert_elements(*object.appended, depth + 1);
    if (object.entries != nullptr) {
      Value entries = convert(*object.entries, depth);
      body.entries = std::move(std::get<Dict>(entries.variant()).items);
    }
    if (object.state != nullptr) body.state = convert(*object.state, depth);
    return make_record(std::move(head), std::move(body));
  }

  Budget& budget_;
  ArrayBuilder arrays_;
  std::unordered_map<const Object*, std::int64_t> ids_;
};

}  // namespace

Value to_value(Loader& loader, const Graph& graph, const Externals& externals) {
  const auto note = [&](const std::string& name) { loader.note_unknown_name(name); };
  for (const Object* name : graph.unknown_names()) note(name->global.spelling->full);
  const Measurer::Size size = Measurer(loader.budget()).measure_all(graph.root());
  loader.budget().claim_values(size.values);
  loader.budget().claim_bytes(size.bytes);
  Converter converter(loader, externals);
  Value root = converter.convert(graph.root(), 0);
  if (converter.made_records()) check_records(root, Cause::Unsupported, note);
  return root;
}

}  // namespace ndloom::io::pickle
