// PyTorch's format since 1.6: a zip of one pickle and the storages that it refers to.

#include "io/containers/zip/archive.h"
#include "io/formats/formats.h"
#include "io/formats/pytorch/storages.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io {
namespace {

constexpr std::string_view kPickle = "data.pkl";

/// The folder that holds everything, with its slash.
std::optional<std::string> find_root(const zip::Archive& archive) {
  for (const zip::Member& member : archive.members()) {
    const std::size_t start = member.name.find('/') + 1;
    if (start > 0 && member.name.substr(start) == kPickle) return member.name.substr(0, start);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Value> read_pytorch_zip(Loader& loader, const zip::Archive& archive) {
  const std::optional<std::string> root = find_root(archive);
  if (!root) return std::nullopt;
  loader.info().format = Format::PyTorch;
  const auto find = [&](std::string_view name) { return archive.find(*root + std::string(name)); };
  if (find("constants.pkl") != nullptr) {
    unsupported("the file is a TorchScript program, not a checkpoint; save its state_dict()");
  }
  const zip::Member* order = find("byteorder");
  const std::string byte_order = order == nullptr ? "little" : archive.read(*order);
  if (byte_order != "little" && byte_order != "big") {
    corrupt("its byte order is {}", quote(byte_order));
  }

  const std::string bytes = archive.read(*find(kPickle));
  MemorySource memory(bytes);
  Cursor cursor = memory.cursor("the pickle");
  const pickle::Graph graph(cursor, loader.budget());
  pytorch::Storages storages = pytorch::declared_storages(graph);
  for (auto& [key, storage] : storages) {
    const zip::Member* member = find("data/" + key);
    if (member == nullptr) continue;
    storage.elements = archive.take(*member, 0, {storage.count}, storage.dtype);
    if (byte_order == "big") loader.mark_big_endian(storage.elements);
  }
  return pytorch::to_value(loader, graph, storages);
}

}  // namespace ndloom::io
