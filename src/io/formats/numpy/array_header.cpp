#include "io/formats/numpy/array_header.h"

#include <algorithm>
#include <optional>
#include <set>

#include "core/geometry.h"
#include "io/support/dtype_table.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io::numpy {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr DTypeTable kTypes{
    {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "", "f4", "f8", "c8", "c16"}};
/// MXNet 2 writes bfloat16 as a record with this one field.
constexpr std::string_view kBFloat16Field = "bfloat16";
constexpr std::int64_t kLongestHeader = 1 << 16;

/// Reads the one kind of Python dictionary literal that a header can be.
class LiteralParser {
 public:
  explicit LiteralParser(std::string_view literal) : whole_(literal), rest_(literal) {}

  ArrayHeader parse() {
    std::set<std::string_view> keys;
    expect("{");
    items_until("}", [&] {
      const std::string_view key = string();
      if (!keys.insert(key).second) reject_header();
      expect(":");
      parse_value(key);
    });
    skip_spaces();
    if (keys.size() != 3 || !rest_.empty()) reject_header();
    return header_;
  }

 private:
  [[noreturn]] void reject_header() const { corrupt("{} is no array header", quote(whole_)); }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) reject_header();
  }

  template <class ParseItem>
  void items_until(std::string_view closing, const ParseItem& parse_item) {
    while (!accept(closing)) {
      parse_item();
      if (accept(",")) continue;
      expect(closing);
      break;
    }
  }

  std::string_view string() {
    accept("u");  // Python 2's prefix.
    const char mark = accept("'") ? '\'' : '"';
    if (mark == '"') expect("\"");
    const std::string_view content = rest_.substr(0, rest_.find(mark));
    if (content.size() == rest_.size()) reject_header();
    rest_.remove_prefix(content.size() + 1);
    return content;
  }

  std::int64_t length() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    const std::optional<std::int64_t> number = parse_number<std::int64_t>(digits);
    if (!number) reject_header();
    rest_.remove_prefix(digits.size());
    accept("L");  // Python 2's suffix.
    return *number;
  }

  void parse_record_type() {
    const bool is_bfloat16 = accept("(") && !accept("(") && string() == kBFloat16Field &&
                             accept(",") && !accept("[") && string() == "<u2" && accept(")") &&
                             accept("]");
    if (!is_bfloat16) unsupported("the array has a structured dtype, which ndloom does not have");
    header_.dtype = DType::BFloat16;
  }

  void parse_value(std::string_view key) {
    if (key == "descr") {
      accept("[") ? parse_record_type() : header_.set_type(string());
    } else if (key == "fortran_order") {
      header_.column_major = accept("True");
      if (!header_.column_major) expect("False");
    } else if (key == "shape") {
      expect("(");
      items_until(")", [&] { header_.shape.push_back(length()); });
    } else {
      reject_header();
    }
  }

  std::string_view whole_;
  std::string_view rest_;
  ArrayHeader header_;
};

/// Reads up to the literal, and returns its length.
std::int64_t read_preamble(Cursor& cursor) {
  if (cursor.bytes(kMagic.size()) != kMagic) corrupt("an array lacks NumPy's signature");
  const int major = cursor.number<std::uint8_t>();
  const int minor = cursor.number<std::uint8_t>();
  if (major < 1 || major > 3) unsupported("npy version {}.{} is unknown", major, minor);
  const std::int64_t length =
      major == 1 ? cursor.number<std::uint16_t>() : cursor.number<std::uint32_t>();
  if (length > kLongestHeader) {
    reject(Cause::TooLarge,
           text("an array's header has {} bytes, and the limit is {}", length, kLongestHeader));
  }
  return length;
}

}  // namespace

void ArrayHeader::set_type(std::string_view code) {
  big_endian = code.starts_with('>');
  const std::string_view bare = code.substr(code.find_first_of("<>|=") == 0 ? 1 : 0);
  if (bare.starts_with('O')) {
    reject(Cause::Refused, "the array holds pickled Python objects, which ndloom does not load");
  }
  const std::optional<DType> found = kTypes.find(bare);
  if (!found) unsupported("the array has the dtype {}, which ndloom does not have", quote(code));
  dtype = *found;
}

Tensor ArrayHeader::arrange(Loader& loader, const Tensor& stored) const {
  if (big_endian) loader.mark_big_endian(stored);
  if (!column_major) return stored;
  Dims order;
  for (std::int64_t axis = std::ssize(shape); axis-- > 0;) order.push_back(axis);
  return loader.view(stored, dtype, 0, shape, dense_strides(shape, order));
}

std::string type_code(DType dtype) {
  return text("{}{}", itemsize(dtype) == 1 ? "|" : "<", kTypes.name(dtype));
}

std::int64_t header_length(Cursor cursor) {
  const std::int64_t start = cursor.position();
  const std::int64_t literal = read_preamble(cursor);
  return cursor.position() - start + literal;
}

ArrayHeader read_header(Cursor& cursor) {
  const std::string literal = cursor.bytes(read_preamble(cursor));
  return LiteralParser(literal).parse();
}

std::string write_header(const Tensor& tensor) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kGrowthDigits = 21;
  const DType dtype = tensor.dtype();
  const std::string type = dtype == DType::BFloat16 ? text("[('{}', '<u2')]", kBFloat16Field)
                                                    : text("'{}'", type_code(dtype));
  std::string literal =
      text("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", type, tensor.shape());
  if (tensor.ndim() > 0) {
    literal.append(kGrowthDigits - std::to_string(tensor.shape(0)).size(), ' ');
  }
  std::string header(kMagic);
  header.append({1, 0});
  const std::size_t unpadded = header.size() + sizeof(std::uint16_t) + literal.size() + 1;
  literal.append(kAlignment - unpadded % kAlignment, ' ').append("\n");
  append<std::uint16_t>(header, literal.size());
  return header + literal;
}

}  // namespace ndloom::io::numpy
