#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "io/formats/pickle/to_value.h"

namespace ndloom::io::pytorch {

/// A storage that a pickle refers to. The reader of its container supplies the elements.
struct DeclaredStorage {
  DType dtype = DType::UInt8;
  std::int64_t count = 0;
  Tensor elements;
};

/// By key.
using Storages = std::map<std::string, DeclaredStorage>;

Storages declared_storages(const pickle::Graph& graph);
/// The pickle's tree, once every storage has its tensor.
Value to_value(Loader& loader, const pickle::Graph& graph, const Storages& storages);

/// `count` elements of a storage, from `offset`.
Tensor window(Loader& loader, const Tensor& storage, const pickle::Object& offset,
              const pickle::Object& count);

}  // namespace ndloom::io::pytorch
