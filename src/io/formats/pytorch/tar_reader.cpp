// PyTorch's first format: a tar of the storages, the tensors over them, and a pickle.

#include <algorithm>
#include <map>

#include "io/formats/formats.h"
#include "io/formats/pytorch/storages.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io {
namespace {

using pickle::Graph;
using pickle::Name;
using pickle::Object;

constexpr std::int64_t kBlock = 512;

std::int64_t octal_field(std::string_view field) {
  field.remove_prefix(std::min(field.find_first_not_of(' '), field.size()));
  const auto number =
      parse_number<std::int64_t>(field.substr(0, field.find_first_not_of("01234567")), 8);
  if (!number) corrupt("a tar header has a malformed number");
  return *number;
}

/// The sum is of the header's bytes, with spaces in place of itself.
void verify_header(std::string header) {
  constexpr std::size_t kSumAt = 148;
  constexpr std::size_t kSumBytes = 8;
  std::int64_t sum = octal_field(header.substr(kSumAt, kSumBytes));
  header.replace(kSumAt, kSumBytes, kSumBytes, ' ');
  for (const char byte : header) sum -= static_cast<std::uint8_t>(byte);
  if (sum != 0) corrupt("the checksum of a tar header does not match");
}

std::map<std::string, Cursor> read_members(Loader& loader) {
  constexpr std::size_t kNameBytes = 100;
  constexpr std::size_t kSizeAt = 124;
  constexpr std::size_t kSizeBytes = 12;
  std::map<std::string, Cursor> members;
  Cursor cursor(loader.source(), "the tar archive");
  for (std::string header = cursor.bytes(kBlock); header[0] != '\0';
       header = cursor.bytes(kBlock)) {
    verify_header(header);
    const std::int64_t size = octal_field(header.substr(kSizeAt, kSizeBytes));
    members.insert_or_assign(header.substr(0, std::min(header.find('\0'), kNameBytes)),
                             cursor.take(size, "a tar member"));
    cursor.skip(-size & (kBlock - 1));
  }
  for (const char* name : {"storages", "tensors", "pickle"}) {
    if (members.contains(name)) continue;
    reject(Cause::Unrecognized,
           text("the file is a tar archive, but not PyTorch's: it has no member '{}'", name));
  }
  return members;
}

class TarReader {
 public:
  explicit TarReader(Loader& loader) : loader_(loader), budget_(loader.budget()) {}

  void read_storages(Cursor cursor) {
    for (std::int64_t left = Graph(cursor, budget_).root().integer(); left > 0; --left) {
      const Graph header(cursor, budget_);
      const Object& fields = header.root();
      const DType dtype = fields.at(2).named(Name::StorageClass).dtype;
      const Tensor elements = loader_.take(cursor, {cursor.number<std::int64_t>()}, dtype);
      storages_[fields.at(0).integer()] = {.tensor = elements, .location = fields.at(1).word()};
    }
    const Graph windows(cursor, budget_);
    for (const Object* fields : windows.root().elements()) {
      SavedTensor part = storage(fields->at(1).integer());
      part.tensor = pytorch::window(loader_, part.tensor, fields->at(2), fields->at(3));
      storages_[fields->at(0).integer()] = part;
    }
  }

  void read_tensors(Cursor cursor) {
    for (std::int64_t left = Graph(cursor, budget_).root().integer(); left > 0; --left) {
      const Graph header(cursor, budget_);
      const Object& fields = header.root();
      const auto rank = cursor.number<std::int32_t>();
      cursor.skip(sizeof rank);
      const Shape shape = read_dims<std::int64_t>(cursor, rank);
      const Strides strides = read_dims<std::int64_t>(cursor, rank);
      const auto offset = cursor.number<std::int64_t>();
      SavedTensor& saved = tensors_[fields.at(0).integer()];
      if (fields.at(1).is_none()) {
        saved.tensor = loader_.blank({0}, fields.at(2).named(Name::TensorClass).dtype);
        continue;
      }
      saved = storage(fields.at(1).integer());
      saved.tensor = loader_.view(saved.tensor, saved.tensor.dtype(), offset, shape, strides);
    }
  }

  Value read_tree(Cursor cursor) {
    const Graph graph(cursor, budget_);
    pickle::Externals externals;
    for (const Object* reference : graph.persistent_ids()) {
      const auto key = parse_number<std::int64_t>(reference->items[0]->word());
      if (!key) reference->items[0]->reject_as("the key of a tensor");
      externals[reference] = tensors_.contains(*key) ? tensors_[*key] : storage(*key);
    }
    return pickle::to_value(loader_, graph, externals);
  }

 private:
  const SavedTensor& storage(std::int64_t key) const {
    const auto found = storages_.find(key);
    if (found == storages_.end()) corrupt("the storage {} is missing", key);
    return found->second;
  }

  Loader& loader_;
  Budget& budget_;
  std::map<std::int64_t, SavedTensor> storages_;
  std::map<std::int64_t, SavedTensor> tensors_;
};

}  // namespace

Value read_pytorch_tar(Loader& loader) {
  loader.info().format = Format::PyTorchTar;
  const std::map<std::string, Cursor> members = read_members(loader);
  TarReader reader(loader);
  reader.read_storages(members.at("storages"));
  reader.read_tensors(members.at("tensors"));
  return reader.read_tree(members.at("pickle"));
}

}  // namespace ndloom::io
