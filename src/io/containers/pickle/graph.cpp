#include "io/containers/pickle/graph.h"

#include "io/containers/pickle/machine.h"
#include "io/stream/loader.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io::pickle {

const std::string* Object::characters() const {
  return kind == Kind::OldString ? &value.as<Bytes>().data : value.get_if<std::string>();
}

void Object::reject_as(std::string_view wanted) const {
  if (is_named(Name::Unknown) || calls(Name::Unknown)) {
    reject(Cause::Refused, text("the file needs {} to make {}, and ndloom runs no code from a file",
                                quote(global.spelling->full), wanted));
  }
  corrupt("its pickle has {} where {} belongs",
          kind >= Kind::Global ? "an object" : text("a value of type {}", value.type_name()),
          wanted);
}

bool Object::is_sequence(Sequence::Kind wanted) const {
  const auto* sequence = value.get_if<Sequence>();
  return sequence != nullptr && sequence->kind == wanted;
}

bool Object::flag() const {
  const auto* found = value.get_if<bool>();
  return found != nullptr ? *found : integer() != 0;
}

std::int64_t Object::integer() const {
  const auto* found = value.get_if<std::int64_t>();
  if (found == nullptr) reject_as("an integer");
  return *found;
}

std::string Object::word() const {
  constexpr std::size_t kLongest = 100;
  const std::string* found = characters();
  if (found == nullptr || found->size() > kLongest) reject_as("a short string");
  return checked_utf8(*found);
}

std::string_view Object::bytes() const {
  const auto* found = value.get_if<Bytes>();
  if (found == nullptr) reject_as("a byte string");
  return found->data;
}

const Global& Object::named(Name name) const {
  if (!is_named(name)) reject_as("another class or dtype");
  return global;
}

const std::vector<const Object*>& Object::elements() const {
  if (value.get_if<Sequence>() == nullptr) reject_as("a tuple or list");
  return items;
}

Dims Object::dims() const {
  check_rank(std::ssize(elements()));
  Dims numbers;
  for (const Object* item : items) numbers.push_back(item->integer());
  return numbers;
}

const Object& Object::at(std::size_t index) const {
  if (index >= (kind == Kind::Call ? items : elements()).size()) {
    corrupt("its pickle has {} items where at least {} belong", items.size(), index + 1);
  }
  return *items[index];
}

const Object* Object::find(std::string_view key) const {
  // The dictionaries that are searched hold a few fields, and may be searched for every tensor.
  constexpr std::size_t kMostItems = 64;
  if (!is_dict() || items.size() > kMostItems) reject_as("a small dictionary");
  for (std::size_t index = 0; index < items.size(); index += 2) {
    const std::string* name = items[index]->characters();
    if (name != nullptr && *name == key) return items[index + 1];
  }
  return nullptr;
}

Graph::Graph(Cursor& cursor, Budget& budget) : root_(&interpret(cursor, budget, objects_)) {}

std::vector<const Object*> Graph::persistent_ids() const {
  std::vector<const Object*> ids;
  for (const Object& object : objects_) {
    if (object.kind == Object::Kind::PersistentId) ids.push_back(&object);
  }
  return ids;
}

std::vector<const Object*> Graph::unknown_names() const {
  std::vector<const Object*> names;
  for (const Object& object : objects_) {
    if (object.is_named(Name::Unknown)) names.push_back(&object);
  }
  return names;
}

}  // namespace ndloom::io::pickle
