#include "io/formats/pytorch/storages.h"

#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io::pytorch {
namespace {

/// The items of a persistent id. Only legacy files have the last.
enum Field : std::uint8_t { kTag, kClass, kKey, kLocation, kCount, kWindow };

}  // namespace

Storages declared_storages(const pickle::Graph& graph) {
  Storages storages;
  for (const pickle::Object* reference : graph.persistent_ids()) {
    const pickle::Object& id = *reference->items[0];
    if (id.at(kTag).word() != "storage") id.reject_as("the id of a storage");
    const DeclaredStorage declared{id.at(kClass).named(pickle::Name::StorageClass).dtype,
                                   id.at(kCount).integer()};
    const auto& [key, first] = *storages.try_emplace(id.at(kKey).word(), declared).first;
    if (first.count != declared.count || (first.dtype != declared.dtype && first.count != 0)) {
      corrupt("the storage {} is declared with two sizes or dtypes", quote(key));
    }
  }
  return storages;
}

Tensor window(Loader& loader, const Tensor& storage, const pickle::Object& offset,
              const pickle::Object& count) {
  return loader.view(storage, storage.dtype(), offset.integer(), {count.integer()}, {1});
}

Value to_value(Loader& loader, const pickle::Graph& graph, const Storages& storages) {
  pickle::Externals externals;
  for (const pickle::Object* reference : graph.persistent_ids()) {
    const pickle::Object& id = *reference->items[0];
    Tensor elements = storages.at(id.at(kKey).word()).elements;
    if (!elements.defined()) corrupt("the storage {} is missing", quote(id.at(kKey).word()));
    // PyTorch lets tensors of different dtypes share a storage that is empty.
    if (elements.size() == 0) elements = loader.blank({0}, id.at(kClass).global.dtype);
    if (id.items.size() > kWindow && !id.at(kWindow).is_none()) {
      elements = window(loader, elements, id.at(kWindow).at(1), id.at(kWindow).at(2));
    }
    externals[reference] = {.tensor = elements, .location = id.at(kLocation).word()};
  }
  return pickle::to_value(loader, graph, externals);
}

}  // namespace ndloom::io::pytorch
