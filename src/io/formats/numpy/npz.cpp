// NumPy's zip of arrays, with the sparse arrays that MXNet 2 adds to it.

#include <unordered_map>

#include "io/containers/zip/archive.h"
#include "io/containers/zip/writer.h"
#include "io/formats/formats.h"
#include "io/formats/numpy/array_header.h"
#include "io/formats/sparse.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/tree.h"

namespace ndloom::io {
namespace {

constexpr std::string_view kExtension = ".npy";
/// The archive's comment when its arrays, named `arr_0` and so on, were saved as a list.
constexpr std::string_view kListComment = "ndloom: list";

std::string unnamed(std::size_t index) { return text("arr_{}", index); }

class NpzReader {
 public:
  NpzReader(Loader& loader, const zip::Archive& archive) : loader_(loader), archive_(archive) {}

  Dict read() {
    Dict arrays;
    for (const zip::Member& member : archive_.members()) {
      const std::string& name = member.name;
      if (name.ends_with('/')) continue;
      if (!name.ends_with(kExtension)) {
        reject(Cause::Unrecognized,
               text("the file is a zip archive, but neither PyTorch's nor NumPy's: it holds {}",
                    quote(name)));
      }
      const std::size_t slash = name.rfind('/');
      const std::string folder = name.substr(0, slash);
      if (slash == std::string::npos || !is_sparse_part(folder, name.substr(slash + 1))) {
        const std::string key = name.substr(0, name.size() - kExtension.size());
        arrays.items.push_back({checked_utf8(key), read_array(member)});
      } else if (name.ends_with("/data.npy")) {
        arrays.items.push_back({checked_utf8(folder), read_sparse(folder)});
      }
    }
    return arrays;
  }

 private:
  enum class Layout : std::uint8_t { Dense, CompressedRows, RowSparse };

  const zip::Member* find_part(std::string_view folder, std::string_view part) const {
    return archive_.find(text("{}/{}{}", folder, part, kExtension));
  }

  const zip::Member& part(std::string_view folder, std::string_view name) const {
    const zip::Member* member = find_part(folder, name);
    if (member == nullptr) corrupt("the sparse array {} has no {}", quote(folder), name);
    return *member;
  }

  /// The header of a sparse array's `format` member is malformed, so only its length is used.
  Layout layout_of(const std::string& folder) {
    constexpr std::int64_t kLongestFormat = 1024;
    const zip::Member* format = find_part(folder, "format");
    if (format == nullptr || format->size > kLongestFormat ||
        find_part(folder, "data") == nullptr) {
      return Layout::Dense;
    }
    const auto [known, is_new] = layouts_.emplace(folder, Layout::Dense);
    if (!is_new) return known->second;
    const std::string bytes = archive_.read(*format);
    MemorySource memory(bytes);
    Cursor cursor = memory.cursor("a sparse array's format");
    cursor.skip(numpy::header_length(cursor));
    const std::string name = cursor.bytes(cursor.remaining());
    if (name == "csr") known->second = Layout::CompressedRows;
    if (name == "row_sparse") known->second = Layout::RowSparse;
    return known->second;
  }

  bool is_sparse_part(const std::string& folder, std::string_view file) {
    const bool named_as_one = file == "data.npy" || file == "indices.npy" || file == "indptr.npy" ||
                              file == "shape.npy" || file == "format.npy";
    return named_as_one && layout_of(folder) != Layout::Dense;
  }

  Tensor read_array(const zip::Member& member) {
    return in_context("member " + quote(member.name), [&] {
      const std::string preamble = archive_.read(member, numpy::kPreambleBytes);
      const std::int64_t length = numpy::header_length(MemorySource(preamble).cursor("the header"));
      const std::string bytes = archive_.read(member, length);
      MemorySource memory(bytes);
      Cursor cursor = memory.cursor("the header");
      const numpy::ArrayHeader header = numpy::read_header(cursor);
      return header.arrange(loader_, archive_.take(member, length, header.shape, header.dtype));
    });
  }

  Shape read_shape(const zip::Member& member) const {
    const std::string bytes = archive_.read(member);
    MemorySource memory(bytes);
    Cursor cursor = memory.cursor("a sparse array's shape");
    const numpy::ArrayHeader header = numpy::read_header(cursor);
    if (header.dtype != DType::Int64 || header.big_endian || header.shape.size() != 1) {
      corrupt("the member {} is not a vector of int64", quote(member.name));
    }
    return read_dims<std::int64_t>(cursor, header.shape[0]);
  }

  Tensor read_sparse(const std::string& folder) {
    const Shape shape = read_shape(part(folder, "shape"));
    const Tensor values = read_array(part(folder, "data"));
    const Tensor indices = read_array(part(folder, "indices"));
    if (layout_of(folder) == Layout::RowSparse) {
      return from_coordinates(loader_, shape, indices, values);
    }
    return from_compressed(loader_, shape, {read_array(part(folder, "indptr")), indices, values});
  }

  Loader& loader_;
  const zip::Archive& archive_;
  std::unordered_map<std::string, Layout> layouts_;
};

}  // namespace

Value read_npz(Loader& loader, const zip::Archive& archive) {
  loader.info().format = Format::Npz;
  Dict arrays = NpzReader(loader, archive).read();
  // Another program may have added named arrays since.
  bool is_list = archive.comment() == kListComment;
  for (std::size_t index = 0; is_list && index < arrays.items.size(); ++index) {
    is_list = arrays.items[index].key.as<std::string>() == unnamed(index);
  }
  if (!is_list) return arrays;
  Sequence sequence;
  for (Item& item : arrays.items) sequence.items.push_back(std::move(item.value));
  return sequence;
}

void write_npz(Sink& sink, const Value& value) {
  std::vector<NamedTensor> arrays = flat_tensors(value, Format::Npz);
  const bool is_list = value.get_if<Sequence>() != nullptr;
  std::int64_t total = 0;
  std::size_t index = 0;
  for (auto& [name, saved] : arrays) {
    if (is_list) name = unnamed(index++);
    name += kExtension;
    if (name.size() > zip::kLongestName || name.find('\0') != std::string::npos) {
      unsupported("{} cannot name a member of a zip archive", quote(name));
    }
    total += bytes_of(saved.tensor);
  }
  sink.start(total);
  zip::Writer writer(sink, sink.options().compress);
  for (const auto& [name, saved] : arrays) {
    writer.add(name, numpy::write_header(saved.tensor), saved.tensor);
  }
  writer.finish(is_list ? kListComment : "");
}

}  // namespace ndloom::io
