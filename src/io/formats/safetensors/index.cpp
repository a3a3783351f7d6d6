// The index of a model that is saved in shards: JSON whose `weight_map` gives each tensor's file.

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include "io/formats/formats.h"
#include "io/formats/safetensors/json.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io {
namespace {

constexpr std::string_view kMap = "weight_map";
constexpr std::int64_t kLongestIndex = 100'000'000;

/// Whether a name stays within its folder, both as a path and as part of an address.
bool stays_inside(std::string_view name) {
  const auto is_special = [](char letter) {
    return static_cast<std::uint8_t>(letter) < ' ' || letter == '\\' || letter == ':' ||
           letter == '%';
  };
  if (std::any_of(name.begin(), name.end(), is_special)) return false;
  const std::string enclosed = text("/{}/", name);
  return std::ranges::none_of(std::array{"//", "/./", "/../"}, [&](const char* step) {
    return enclosed.find(step) != std::string::npos;
  });
}

const Dict* weight_map(const Value& index) {
  for (const auto& [key, value] : index.as<Dict>().items) {
    if (key.as<std::string>() == kMap) return value.get_if<Dict>();
  }
  return nullptr;
}

using Tensors = std::map<std::string, Value>;

Tensors named_tensors(const Value& shard) {
  const auto* dictionary = shard.get_if<Dict>();
  if (dictionary == nullptr) corrupt("it holds a {}, not named tensors", shard.type_name());
  Tensors tensors;
  for (const auto& [key, value] : dictionary->items) {
    const auto* name = key.get_if<std::string>();
    if (name == nullptr || value.get_if<SavedTensor>() == nullptr) {
      corrupt("it holds more than named tensors");
    }
    tensors.insert_or_assign(*name, value);
  }
  return tensors;
}

/// Checks every name before it opens any.
std::map<std::string, Tensors> read_shards(Loader& loader, const Dict& places,
                                           FunctionRef<Value(Loader&)> read_shard) {
  std::map<std::string, Tensors> shards;
  for (const auto& [name, place] : places.items) {
    const auto* file = place.get_if<std::string>();
    if (file == nullptr) corrupt("the index gives no shard for {}", quote(name.as<std::string>()));
    if (shards.try_emplace(*file).second && !stays_inside(*file)) {
      corrupt("the shard {} is not a plain name within the index's folder", quote(*file));
    }
  }
  for (auto& shard : shards) {
    shard.second = in_context("the shard " + quote(shard.first), [&] {
      return named_tensors(loader.read_shard(shard.first, read_shard));
    });
  }
  return shards;
}

}  // namespace

std::optional<Value> read_index(Loader& loader, FunctionRef<Value(Loader&)> read_shard) {
  Cursor cursor(loader.source(), "the index");
  if (cursor.remaining() > kLongestIndex) return std::nullopt;
  const std::string json = cursor.bytes(cursor.remaining());
  if (json.find(kMap) == std::string::npos) return std::nullopt;
  const Value index = parse_json(json, loader.budget(), 1);
  const Dict* places = weight_map(index);
  if (places == nullptr) return std::nullopt;

  const std::map<std::string, Tensors> shards = read_shards(loader, *places, read_shard);
  Dict tensors;
  std::unordered_set<std::string_view> seen;
  for (const auto& [key, place] : places->items) {
    const auto& name = key.as<std::string>();
    const Tensors& shard = shards.at(place.as<std::string>());
    if (!seen.insert(name).second) corrupt("the name {} occurs twice", quote(name));
    if (!shard.contains(name)) {
      corrupt("the shard {} lacks {}", quote(place.as<std::string>()), quote(name));
    }
    tensors.items.push_back({name, shard.at(name)});
  }
  // A tensor that the index leaves out is not lost.
  for (const auto& [file, shard] : shards) {
    for (const auto& [name, tensor] : shard) {
      if (seen.insert(name).second) tensors.items.push_back({name, tensor});
    }
  }
  return tensors;
}

}  // namespace ndloom::io
