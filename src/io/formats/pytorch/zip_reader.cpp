// PyTorch's format since 1.6: a zip of one pickle and the storages that it refers to.
// A TorchScript archive adds code, which is left unread, and a second pickle of its constants.

#include "io/containers/zip/archive.h"
#include "io/formats/formats.h"
#include "io/formats/pytorch/storages.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/tree.h"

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

/// The value of `<stem>.pkl`, whose storages are in the folder `<stem>`.
Value read_pickle(Loader& loader, const zip::Archive& archive, const std::string& stem,
                  bool big_endian) {
  const std::string bytes = archive.read(*archive.find(stem + ".pkl"));
  MemorySource memory(bytes);
  Cursor cursor = memory.cursor("the pickle");
  const pickle::Graph graph(cursor, loader.budget());
  pytorch::Storages storages = pytorch::declared_storages(graph);
  for (auto& [key, storage] : storages) {
    const zip::Member* member = archive.find(text("{}/{}", stem, key));
    if (member == nullptr) continue;
    storage.elements = archive.take(*member, 0, {storage.count}, storage.dtype);
    if (big_endian) loader.mark_big_endian(storage.elements);
  }
  return pytorch::to_value(loader, graph, storages);
}

/// A module's tensors as its `state_dict` names them, then the constants as its code does.
Dict weights_of_program(Loader& loader, const Value& module, Value constants) {
  Dict numbered;
  if (auto* sequence = std::get_if<Sequence>(&constants.variant())) {
    for (Value& constant : sequence->items) {
      numbered.items.push_back({text("CONSTANTS.c{}", numbered.items.size()), std::move(constant)});
    }
  }
  Dict weights;
  const auto add = [&](const std::string& name, const SavedTensor& saved) {
    loader.budget().claim_bytes(std::ssize(name));
    weights.items.push_back(
        {name, SavedTensor{.tensor = saved.tensor.detach(), .location = saved.location}});
  };
  for_each_named(module, add, '.');
  for_each_named(std::move(numbered), add, '.');
  if (weights.items.empty()) unsupported("the file is a TorchScript program that has no tensors");
  loader.warn("the file is a TorchScript program, and only its tensors were loaded");
  return weights;
}

}  // namespace

std::optional<Value> read_pytorch_zip(Loader& loader, const zip::Archive& archive) {
  const std::optional<std::string> root = find_root(archive);
  if (!root) return std::nullopt;
  const bool is_program = archive.find(*root + "constants.pkl") != nullptr;
  loader.info().format = is_program ? Format::TorchScript : Format::PyTorch;
  const zip::Member* order = archive.find(*root + "byteorder");
  const std::string byte_order = order == nullptr ? "little" : archive.read(*order);
  if (byte_order != "little" && byte_order != "big") {
    corrupt("its byte order is {}", quote(byte_order));
  }
  const auto read = [&](const char* stem) {
    return read_pickle(loader, archive, *root + stem, byte_order == "big");
  };
  Value data = read("data");
  if (!is_program) return data;
  return weights_of_program(loader, data, read("constants"));
}

}  // namespace ndloom::io
