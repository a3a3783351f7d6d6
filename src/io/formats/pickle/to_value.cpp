#include "io/formats/pickle/to_value.h"

#include <algorithm>
#include <optional>

#include "io/support/encoding.h"
#include "io/support/reject.h"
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
/// which visits each shared container once.
class Measurer {
 public:
  struct Size {
    std::int64_t values = 1;
    std::int64_t bytes = 0;
    std::int64_t height = 0;
  };

  explicit Measurer(const Budget& budget) : budget_(budget) {}

  Size measure(const Object& object, std::int64_t depth) {
    budget_.check_depth(depth);
    if (object.kind != Object::Kind::Container) return {.bytes = text_bytes(object.value)};
    const auto [entry, is_new] = sizes_.try_emplace(&object);
    std::optional<Size>& size = entry->second;
    if (is_new) size = measure_container(object, depth);
    if (!size) unsupported("the file holds a container that contains itself");
    budget_.check_depth(depth + size->height);
    return *size;
  }

 private:
  Size measure_container(const Object& container, std::int64_t depth) {
    Size total;
    for (const Object* holder : {&container, container.state}) {
      if (holder == nullptr) continue;
      for (const Object* item : holder->items) {
        const Size part = measure(*item, depth + 1);
        total = {saturating_sum(total.values, part.values), saturating_sum(total.bytes, part.bytes),
                 std::max(total.height, part.height + 1)};
        budget_.check_values(++visited_);
      }
    }
    return total;
  }

  const Budget& budget_;
  /// Empty while the container is being measured.
  std::unordered_map<const Object*, std::optional<Size>> sizes_;
  std::int64_t visited_ = 0;
};

class Converter {
 public:
  Converter(Loader& loader, const Externals& externals)
      : budget_(loader.budget()), arrays_(loader, externals) {}

  Value convert(const Object& object) {
    if (object.kind == Object::Kind::Plain) return object.value;
    if (object.kind == Object::Kind::OldString) {
      return is_utf8(object.bytes()) ? Value(std::string(object.bytes())) : object.value;
    }
    if (object.kind == Object::Kind::Container) return convert_container(object);
    const Value& built = arrays_.build(object);
    budget_.claim_bytes(text_bytes(built));
    return built;
  }

 private:
  std::vector<Item> convert_items(const Object& dictionary) {
    std::vector<Item> items;
    items.reserve(dictionary.items.size() / 2);
    for (std::size_t at = 0; at < dictionary.items.size(); at += 2) {
      items.push_back({convert(*dictionary.items[at]), convert(*dictionary.items[at + 1])});
    }
    return items;
  }

  Value convert_container(const Object& object) {
    Value container = object.value;
    if (auto* dictionary = std::get_if<Dict>(&container.variant())) {
      dictionary->items = convert_items(object);
      if (object.state != nullptr) dictionary->attributes = convert_items(*object.state);
    } else {
      std::vector<Value>& items = std::get<Sequence>(container.variant()).items;
      items.reserve(object.items.size());
      for (const Object* item : object.items) items.push_back(convert(*item));
    }
    if (const std::string flaw = flaw_of(container); !flaw.empty()) reject(Cause::Corrupt, flaw);
    return container;
  }

  Budget& budget_;
  ArrayBuilder arrays_;
};

}  // namespace

Value to_value(Loader& loader, const Graph& graph, const Externals& externals) {
  const Measurer::Size size = Measurer(loader.budget()).measure(graph.root(), 0);
  loader.budget().claim_values(size.values);
  loader.budget().claim_bytes(size.bytes);
  return Converter(loader, externals).convert(graph.root());
}

}  // namespace ndloom::io::pickle
