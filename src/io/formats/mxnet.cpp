// MXNet's list files, and the records that they and its pickles are made of.

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_set>

#include "io/formats/formats.h"
#include "io/formats/sparse.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/tree.h"

namespace ndloom::io {
namespace {

constexpr std::uint64_t kListMagic = 0x112;
constexpr std::uint32_t kVersion1 = 0xF993FAC8;
constexpr std::uint32_t kVersion2 = 0xF993FAC9;
/// As version 2, but with NumPy's meaning for a rank or a length of zero.
constexpr std::uint32_t kVersion3 = 0xF993FACA;

/// Each is also the number of its index arrays.
enum Layout : std::uint8_t { kDense, kRowSparse, kCompressedRows };
enum DeviceKind : std::uint8_t { kCpu = 1, kGpu };

/// By type code.
constexpr std::array kMxnetTypes{DType::Float32, DType::Float64, DType::Float16, DType::UInt8,
                                 DType::Int32,   DType::Int8,    DType::Int64,   DType::Bool,
                                 DType::Int16,   DType::UInt16,  DType::UInt32,  DType::UInt64,
                                 DType::BFloat16};

DType read_dtype(Cursor& cursor) {
  const auto code = cursor.number<std::uint32_t>();
  if (code >= kMxnetTypes.size()) corrupt("an array has the unknown type code {}", code);
  return kMxnetTypes[code];
}

Shape read_shape(Cursor& cursor) {
  return read_dims<std::int64_t>(cursor, cursor.number<std::int32_t>());
}

/// Nothing for the record of no array.
std::optional<Shape> read_own_shape(Cursor& cursor, std::uint32_t magic) {
  if (magic == kVersion3) {
    const auto rank = cursor.number<std::int32_t>();
    if (rank == -1) return std::nullopt;
    Shape shape = read_dims<std::int64_t>(cursor, rank);
    if (std::count(shape.begin(), shape.end(), -1) > 0) return std::nullopt;
    return shape;
  }
  // The oldest records start with their rank.
  Shape shape = magic == kVersion1 || magic == kVersion2 ? read_shape(cursor)
                                                         : read_dims<std::uint32_t>(cursor, magic);
  if (shape.empty()) return std::nullopt;
  return shape;
}

std::string read_location(Cursor& cursor) {
  const auto kind = cursor.number<std::int32_t>();
  const auto index = cursor.number<std::int32_t>();
  if (kind == kGpu) return text("cuda:{}", index);
  return kind == kCpu && index > 0 ? text("cpu:{}", index) : "cpu";
}

Tensor read_sparse(Loader& loader, Cursor& cursor, std::size_t index_count, const Shape& shape,
                   DType dtype) {
  std::array<DType, 2> dtypes{};
  std::array<Shape, 2> shapes;
  for (std::size_t part = 0; part < index_count; ++part) {
    dtypes[part] = read_dtype(cursor);
    shapes[part] = read_shape(cursor);
  }
  Shape values_shape = shapes[index_count - 1];
  if (values_shape.size() != 1) corrupt("a sparse array has indices of shape {}", values_shape);
  for (std::size_t axis = index_count; axis < shape.size(); ++axis) {
    values_shape.push_back(shape[axis]);
  }
  const Tensor values = loader.take(cursor, values_shape, dtype);
  const Tensor first = loader.take(cursor, shapes[0], dtypes[0]);
  if (index_count == kRowSparse) return from_coordinates(loader, shape, first, values);
  return from_compressed(loader, shape, {first, loader.take(cursor, shapes[1], dtypes[1]), values});
}

void append_location(std::string& header, std::string_view location) {
  const std::size_t colon = location.find(':');
  const std::string_view kind = location.substr(0, colon);
  const std::string_view index = colon == std::string_view::npos ? "0" : location.substr(colon + 1);
  append<std::int32_t>(header, kind == "cuda" || kind == "gpu" ? kGpu : kCpu);
  append(header, parse_number<std::int32_t>(index).value_or(0));
}

/// All of a record but its elements.
std::string record_header(const SavedTensor& array, bool numpy_shapes) {
  const Tensor& tensor = array.tensor;
  const auto* type = std::find(kMxnetTypes.begin(), kMxnetTypes.end(), tensor.dtype());
  if (type == kMxnetTypes.end()) unsupported("mxnet files cannot hold {}", tensor.dtype());
  if (tensor.ndim() == 0 && !numpy_shapes) {
    unsupported(
        "mxnet files cannot hold a tensor of no axes; reshape it to (1,), or set numpy_shapes");
  }
  std::string header;
  append(header, numpy_shapes ? kVersion3 : kVersion2);
  append<std::int32_t>(header, kDense);
  append<std::int32_t>(header, tensor.ndim());
  for (const std::int64_t length : tensor.shape()) append(header, length);
  append_location(header, location_of(array));
  append<std::int32_t>(header, type - kMxnetTypes.begin());
  return header;
}

}  // namespace

Value read_mxnet_record(Loader& loader, Cursor& cursor) {
  const auto magic = cursor.number<std::uint32_t>();
  const bool has_layout = magic == kVersion2 || magic == kVersion3;
  const std::uint32_t layout = has_layout ? cursor.number<std::uint32_t>() : 0;
  const bool is_sparse = layout == kRowSparse || layout == kCompressedRows;
  // MXNet writes the shape of the values before it waits for them, so it may be out of date. The
  // shapes of the indices, which give it too, never are.
  if (is_sparse) read_shape(cursor);
  const std::optional<Shape> shape = read_own_shape(cursor, magic);
  if (!shape) return {};
  if (layout > kCompressedRows) corrupt("an array has the unknown storage kind {}", layout);
  SavedTensor array{.location = read_location(cursor)};
  const DType dtype = read_dtype(cursor);
  array.tensor = is_sparse ? read_sparse(loader, cursor, layout, *shape, dtype)
                           : loader.take(cursor, *shape, dtype);
  return array;
}

Value read_mxnet(Loader& loader) {
  loader.info().format = Format::MXNet;
  Cursor cursor(loader.source(), "the list of arrays");
  cursor.skip(2 * sizeof(std::uint64_t));
  const auto count = cursor.number<std::int64_t>();
  if (count < 0) corrupt("it declares {} arrays", count);
  cursor.require(saturating_product(count, sizeof(std::uint32_t)));
  loader.budget().claim_values(count);
  std::vector<Value> arrays;
  while (std::ssize(arrays) < count) arrays.push_back(read_mxnet_record(loader, cursor));

  const auto names = cursor.number<std::int64_t>();
  if (names != 0 && names != count) corrupt("it has {} arrays and {} names", count, names);
  Dict named;
  std::unordered_set<std::string> seen;
  for (std::int64_t index = 0; index < names; ++index) {
    std::string name = checked_utf8(cursor.bytes(cursor.number<std::int64_t>()));
    if (!seen.insert(name).second) corrupt("the name {} occurs twice", quote(name));
    named.items.push_back({std::move(name), std::move(arrays[index])});
  }
  loader.info().length = cursor.position();
  return names == 0 ? list(std::move(arrays)) : Value(std::move(named));
}

void write_mxnet_record(Sink& sink, const SavedTensor& array) {
  sink.write(record_header(array, sink.options().numpy_shapes));
  sink.write_elements(array.tensor);
}

void write_mxnet(Sink& sink, const Value& value) {
  const std::vector<NamedTensor> arrays = flat_tensors(value, Format::MXNet);
  const bool is_named = value.get_if<Dict>() != nullptr;
  std::string names;
  append<std::uint64_t>(names, is_named ? arrays.size() : 0);
  std::int64_t total = 0;
  for (const auto& [name, array] : arrays) {
    const DType dtype = array.tensor.dtype();
    // These have type codes, but only MXNet 2 reads them.
    if (dtype == DType::Int16 || (is_unsigned(dtype) && dtype != DType::UInt8)) {
      unsupported("mxnet files cannot hold {}, which MXNet 1.9 does not read", dtype);
    }
    record_header(array, sink.options().numpy_shapes);
    total += bytes_of(array.tensor);
    if (!is_named) continue;
    append<std::uint64_t>(names, name.size());
    names += name;
  }
  if (is_named && arrays.empty()) sink.warn("an mxnet file holds an empty dictionary as a list");

  sink.start(total);
  std::string header;
  for (const std::uint64_t field : {kListMagic, std::uint64_t{0}, std::uint64_t{arrays.size()}}) {
    append(header, field);
  }
  sink.write(header);
  for (const NamedTensor& array : arrays) write_mxnet_record(sink, array.saved);
  sink.write(names);
}

}  // namespace ndloom::io
