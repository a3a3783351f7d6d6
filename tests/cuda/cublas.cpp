// cuBLAS, with the rules of its manual and plain loops.

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <map>
#include <string>

#include "card.h"

namespace {

using Number = std::complex<double>;

constexpr int kNotInitialised = 1;
constexpr int kInvalidValue = 7;
constexpr int kWrongArchitecture = 8;
constexpr int kExecutionFailed = 13;
constexpr int kNotSupported = 15;
constexpr std::size_t kHandleBytes = std::size_t{32} << 20;

struct Brain {
  Brain(double value) {
    const auto word = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    bits = (word + 0x7fff + (word >> 16 & 1)) >> 16;
  }
  operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
  std::uint16_t bits;
};

struct Type {
  std::string name;
  std::size_t bytes;
  /// The code of the type that sums are kept in.
  int computes_in;
  Number (*read)(const void* all, std::int64_t at);
  void (*write)(void* all, std::int64_t at, Number value);
};

template <class T, bool kIsComplex = false>
Type type_of(const char* name, int computes_in) {
  return {name, sizeof(T), computes_in,
          [](const void* all, std::int64_t at) {
            return Number(static_cast<std::conditional_t<kIsComplex, Number, double>>(
                static_cast<const T*>(all)[at]));
          },
          [](void* all, std::int64_t at, Number value) {
            if constexpr (kIsComplex) {
              static_cast<T*>(all)[at] = static_cast<T>(value);
            } else {
              static_cast<T*>(all)[at] = static_cast<T>(value.real());
            }
          }};
}

const Type& type_for(int code) {
  static const std::map<int, Type> types{{0, type_of<float>("float32", 68)},
                                         {1, type_of<double>("float64", 70)},
                                         {2, type_of<_Float16>("float16", 68)},
                                         {14, type_of<Brain>("bfloat16", 68)},
                                         {4, type_of<std::complex<float>, true>("complex64", 68)},
                                         {5, type_of<Number, true>("complex128", 70)}};
  return types.at(code);
}

/// A stack of column-major matrices.
struct Stack {
  const void* data;
  const Type& type;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t pitch;
  std::int64_t step;

  bool open(stand_in::Access& access, int count) const {
    return access.open(data, ((count - 1) * step + (columns - 1) * pitch + rows) * type.bytes,
                       type.bytes);
  }
  Number at(std::int64_t matrix, std::int64_t row, std::int64_t column, bool is_transposed) const {
    return type.read(data,
                     matrix * step + (is_transposed ? row * pitch + column : column * pitch + row));
  }
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

/// The handle holds the math mode.
int cublasCreate_v2(int** handle) {
  if (RELEASE > 12 && stand_in::architecture() < 75) return kWrongArchitecture;
  if (stand_in::architecture() == 0 || !stand_in::reserve(kHandleBytes)) return kNotInitialised;
  stand_in::note("cublas " + std::to_string(RELEASE));
  *handle = new int(0);
  return 0;
}

int cublasSetMathMode(int* handle, int mode) { return *handle = mode, 0; }
const char* cublasGetStatusString(int /*status*/) { return "an error of the stand-in"; }

int cublasGemmStridedBatchedEx(const int* handle, int a_form, int b_form, int m, int n, int k,
                               const void* alpha, const void* a_data, int a_type, int a_pitch,
                               long long a_step, const void* b_data, int b_type, int b_pitch,
                               long long b_step, const void* beta, void* c_data, int c_type,
                               int c_pitch, long long c_step, int count, int computes_in,
                               int /*algorithm*/) {
  if (handle == nullptr || stand_in::architecture() == 0) return kNotInitialised;
  const Stack a{a_data, type_for(a_type), a_form == 0 ? m : k, a_form == 0 ? k : m, a_pitch,
                a_step};
  const Stack b{b_data, type_for(b_type), b_form == 0 ? k : n, b_form == 0 ? n : k, b_pitch,
                b_step};
  const Stack c{c_data, type_for(c_type), m, n, c_pitch, c_step};
  if (std::min({m, n, k, count}) < 1 || std::min(a_step, b_step) < 0 || a_pitch < a.rows ||
      b_pitch < b.rows || c_pitch < m)
    return kInvalidValue;
  const bool is_half = a.type.bytes == 2;
  if (a_type != b_type || (c_type != a_type && !(is_half && c_type == 0)) ||
      computes_in != a.type.computes_in ||
      (a.type.name == "bfloat16" && stand_in::architecture() < 80)) {
    return kNotSupported;
  }
  // Any other mode would let a card round its sums, or its float32 operands.
  if (*handle != 16) return kInvalidValue;
  stand_in::note("gemm " + a.type.name + " " + c.type.name);
  stand_in::Access access;
  if (!a.open(access, count) || !b.open(access, count) || !c.open(access, count))
    return kExecutionFailed;
  const Type& factors = is_half ? type_for(0) : a.type;
  if (factors.read(alpha, 0) != 1.0 || factors.read(beta, 0) != 0.0) return kNotSupported;
  for (std::int64_t matrix = 0; matrix < count; ++matrix) {
    for (std::int64_t column = 0; column < n; ++column) {
      for (std::int64_t row = 0; row < m; ++row) {
        std::complex<long double> sum = 0;
        for (std::int64_t i = 0; i < k; ++i)
          sum += a.at(matrix, row, i, a_form != 0) * b.at(matrix, i, column, b_form != 0);
        c.type.write(c_data, matrix * c_step + column * c_pitch + row, Number(sum));
      }
    }
  }
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
