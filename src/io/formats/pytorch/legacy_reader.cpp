// PyTorch's format before 1.6: five pickles, and then the storages.

#include "io/formats/formats.h"
#include "io/formats/pytorch/storages.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io {
namespace {

constexpr std::string_view kMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr std::int64_t kVersion = 1001;

Value read_after_magic(Loader& loader, Cursor& cursor) {
  Budget& budget = loader.budget();
  const std::int64_t version = pickle::Graph(cursor, budget).root().integer();
  if (version != kVersion) unsupported("version {} of PyTorch's format is unknown", version);
  // The storages are little-endian whatever this says of the machine that wrote them.
  const pickle::Graph machine(cursor, budget);
  const pickle::Graph graph(cursor, budget);
  const pickle::Graph keys(cursor, budget);

  pytorch::Storages storages = pytorch::declared_storages(graph);
  for (const pickle::Object* key : keys.root().elements()) {
    const auto found = storages.find(key->word());
    if (found == storages.end() || found->second.elements.defined()) {
      corrupt("the storage {} is unknown, or occurs twice", quote(key->word()));
    }
    pytorch::DeclaredStorage& storage = found->second;
    if (const auto count = cursor.number<std::int64_t>(); count != storage.count) {
      corrupt("the storage {} has {} elements of {}", quote(key->word()), count, storage.count);
    }
    storage.elements = loader.take(cursor, {storage.count}, storage.dtype);
  }
  return pytorch::to_value(loader, graph, storages);
}

}  // namespace

Value read_pickles(Loader& loader) {
  Cursor cursor(loader.source(), "a pickle");
  const pickle::Graph first(cursor, loader.budget());
  const auto* number = first.root().value.get_if<BigInteger>();
  const bool is_legacy = number != nullptr && number->bytes == kMagic;
  loader.info().format = is_legacy ? Format::PyTorchLegacy : Format::Pickle;
  Value value = is_legacy ? read_after_magic(loader, cursor) : pickle::to_value(loader, first, {});
  loader.info().length = cursor.position();
  return value;
}

}  // namespace ndloom::io
