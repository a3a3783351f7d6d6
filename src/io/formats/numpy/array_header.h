#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/stream/loader.h"

// How NumPy describes an array, in `.npy` files and in pickles.
namespace ndloom::io::numpy {

struct ArrayHeader {
  DType dtype = DType::Float32;
  bool big_endian = false;
  bool column_major = false;
  Shape shape;

  /// Sets the dtype and the byte order from a code such as `<f4`.
  void set_type(std::string_view code);
  /// The array, given a row-major tensor of this shape that holds its bytes.
  Tensor arrange(Loader& loader, const Tensor& stored) const;
};

/// A code such as `<f4`. bfloat16 has none.
std::string type_code(DType dtype);

/// The bytes from which `header_length` can tell the length of the whole header.
inline constexpr std::int64_t kPreambleBytes = 12;
std::int64_t header_length(Cursor cursor);
ArrayHeader read_header(Cursor& cursor);
/// The header that NumPy itself writes for a row-major array.
std::string write_header(const Tensor& tensor);

}  // namespace ndloom::io::numpy
