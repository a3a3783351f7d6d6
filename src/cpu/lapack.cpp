#include "cpu/lapack.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <vector>

#include "core/element.h"
#include "core/fail.h"
#include "core/geometry.h"
#include "core/system.h"
#include "core/thread_pool.h"
#include "cpu/blocked_factors.h"
#include "cpu/elimination.h"

namespace ndloom::cpu::lapack {
namespace {

/// Multiply-adds that are worth handing to another thread.
constexpr std::int64_t kGrainWork = std::int64_t{1} << 21;
/// Each strip of right-hand sides packs the factors again, which narrow strips would not repay.
constexpr std::int64_t kLeastStrip = 128;

/// Fewer right-hand sides would not repay packing a triangle for ndloom's own substitution.
constexpr std::int64_t kLeastOwnSides = 32;

std::string& bundled_library() {
  static auto* const path = new std::string;
  return *path;
}

/// OpenBLAS starts its threads as it loads, unless this variable tells it not to.
void* open_single_threaded(const std::string& file) {
  constexpr const char* kThreads = "OPENBLAS_NUM_THREADS";
  const std::string previous = environment(kThreads);
  // NOLINTBEGIN(concurrency-mt-unsafe): once, and OpenBLAS offers no other way.
  setenv(kThreads, "1", 1);
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  previous.empty() ? unsetenv(kThreads) : setenv(kThreads, previous.c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)
  return handle;
}

/// A call that is under way. As the process exits, OpenBLAS frees what such a call uses, and a
/// daemon thread or an interrupt may have left one running.
class Running {
 public:
  Running() { ++count; }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { --count; }

  /// Call once the library is loaded, so that this comes before its destructors.
  static void guard_exit() {
    pthread_atfork(nullptr, nullptr, [] { count = 0; });
#ifdef __GLIBC__
    on_exit(leave_early_if_busy, nullptr);
#endif
  }

 private:
  static void leave_early_if_busy(int status, void* /*unused*/) {
    if (count == 0) return;
    std::fflush(nullptr);
    std::_Exit(status);
  }

  static inline std::atomic<int> count{0};
};

struct Library {
  Library() {
    for (const std::string& file : {bundled_library(), {"libopenblas.so.0"}, {"liblapack.so.3"}}) {
      handle = file.empty() ? nullptr : open_single_threaded(file);
      if (handle == nullptr) continue;
      name = file;
      prefix = dlsym(handle, "scipy_dgetrf_") != nullptr ? "scipy_" : "";
      Running::guard_exit();
      return;
    }
    fail(ErrorKind::LinAlg, "LAPACK was not found; install OpenBLAS (libopenblas0)");
  }

  void* handle = nullptr;
  std::string name;
  std::string prefix;
};

const Library& library() {
  static const auto* const loaded = new Library;
  return *loaded;
}

template <class Argument>
const void* address_of(const Argument& argument) {
  if constexpr (std::is_pointer_v<std::decay_t<Argument>>) {
    return argument;
  } else {
    return &argument;
  }
}

/// Fortran takes everything by address, then `info`, then the length of each string.
template <class T, class... Arguments>
int call(std::string_view routine, const Arguments&... arguments) {
  const char letter = "sdcz"[static_cast<int>(dtype_of<T>()) - static_cast<int>(DType::Float32)];
  const std::string name = text("{}{}{}_", library().prefix, letter, routine);
  using Function =
      void (*)(decltype(address_of(arguments))..., int*, std::size_t, std::size_t, std::size_t);
  const auto function = reinterpret_cast<Function>(dlsym(library().handle, name.c_str()));
  if (function == nullptr) fail(ErrorKind::LinAlg, "{} lacks {}", library().name, name);
  int info = 0;
  const Running running;
  function(address_of(arguments)..., &info, 1, 1, 1);
  return info;
}

/// Asks `routine(work, length)` how much room it wants, then runs it with that.
template <class T, class Routine>
int with_workspace(const Routine& routine) {
  T wanted{};
  routine(&wanted, -1);
  // A float32 may have rounded the length down.
  const double length = std::ceil(static_cast<double>(std::real(wanted)) * (1 + 0x1p-22)) + 1;
  if (length > std::numeric_limits<int>::max()) {
    fail(ErrorKind::LinAlg, "the matrix is too large for LAPACK's 32-bit workspace");
  }
  std::vector<T> work(static_cast<std::size_t>(length));
  return routine(work.data(), static_cast<int>(length));
}

template <class T>
using RealOf = TypeOf<real_dtype(dtype_of<T>())>;

/// Calls `visitor(a)` with the matrix's elements as their own type.
template <class Visitor>
auto visit(const Matrix& matrix, const Visitor& visitor) {
  switch (matrix.dtype) {
    case DType::Float32: return visitor(static_cast<float*>(matrix.a));
    case DType::Float64: return visitor(static_cast<double*>(matrix.a));
    case DType::Complex64: return visitor(static_cast<std::complex<float>*>(matrix.a));
    default: return visitor(static_cast<std::complex<double>*>(matrix.a));
  }
}

/// Shares out the `count` columns of `b`, each `n` long. Calls `body(columns, strip)` at least
/// once.
template <class T, class Body>
void for_each_strip(std::int64_t n, int count, T* b, const Body& body) {
  if (count == 0) body(0, b);
  parallel_for(count, std::max(kLeastStrip, kGrainWork / (n * n)),
               [&](std::int64_t begin, std::int64_t end) {
                 body(static_cast<int>(end - begin), b + begin * n);
               });
}

template <class T>
void factor_lu(T* a, int rows, int columns, int* pivots) {
  const auto by_lapack = [rows](T* corner, int height, int width, int* chosen) {
    call<T>("getrf", height, width, corner, rows, chosen);
  };
  if constexpr (!kIsComplex<T>) {
    if (rows == columns && rows <= elimination::kLargestSide) {
      elimination::factor(a, rows, pivots);
      return;
    }
    if (rows == columns && rows >= blocked::kLeastSide)
      return blocked::lu(a, rows, pivots, by_lapack);
  }
  by_lapack(a, rows, columns, pivots);
}

template <class T>
bool has_zero_on_diagonal(const T* a, std::int64_t n) {
  for (std::int64_t i = 0; i < n; ++i) {
    if (a[i * (n + 1)] == T{0}) return true;
  }
  return false;
}

/// The lower factor and then the upper.
template <class T>
std::array<blocked::Triangle<T>, 2> packed_factors(const T* a, std::int64_t n) {
  std::array<blocked::Triangle<T>, 2> triangles;
  parallel_for(2, ceil_div(kGrainWork / 64, n * n), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) triangles[i] = {a, n, n, i == 1, i == 0};
  });
  return triangles;
}

/// getri on ndloom's own kernel. Returns the inverse's largest sum of a column.
template <class T>
T invert_factored(const T* a, std::int64_t n, const int* pivots, T* inverse) {
  const auto triangles = packed_factors(a, n);
  const std::array packed{triangles[0].packed(), triangles[1].packed()};
  std::vector<T> norms(ceil_div(n, blocked::kBlock));
  parallel_for(std::ssize(norms), ceil_div(kGrainWork / blocked::kBlock, n * n),
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t block = begin; block < end; ++block) {
                   const std::int64_t first = block * blocked::kBlock;
                   const std::int64_t columns = std::min(blocked::kBlock, n - first);
                   kernels().substitute[dtype_of<T>()](
                       {packed, n, columns, inverse + first * n, 1, n, first});
                   norms[block] = elimination::column_norm(inverse + first * n, n, columns);
                 }
               });
  for (std::int64_t column = n; column-- > 0;) {
    const std::int64_t other = pivots[column] - 1;
    if (other != column)
      std::swap_ranges(inverse + column * n, inverse + (column + 1) * n, inverse + other * n);
  }
  return std::ranges::max(norms);
}

/// getrs on ndloom's own kernel. `meanwhile` runs beside it.
template <class T>
void solve_factored(const T* a, std::int64_t n, const int* pivots, std::int64_t count, T* b,
                    FunctionRef<void()> meanwhile) {
  const auto triangles = packed_factors(a, n);
  parallel_for(ceil_div(count, blocked::kBlock) + 1, ceil_div(kGrainWork / blocked::kBlock, n * n),
               [&](std::int64_t begin, std::int64_t end) {
                 if (begin == 0) meanwhile();
                 const std::int64_t first = std::max<std::int64_t>(begin - 1, 0) * blocked::kBlock;
                 const std::int64_t columns = std::min(count, (end - 1) * blocked::kBlock) - first;
                 blocked::exchange_rows(b + first * n, n, columns, pivots, 0, n);
                 blocked::substitute(std::array{triangles[0].packed(), triangles[1].packed()}, n,
                                     columns, b + first * n, 1, n);
               });
}

/// Whether gesdd would go straight to a bidiagonal form, with no scaling and no QR step, on a
/// matrix large enough for two threads.
template <class T>
bool suits_svd_in_steps(const T* a, std::int64_t m, std::int64_t n) {
  constexpr std::int64_t kLongestSide = 16384;  // Its workspace must have 32-bit indices.
  const auto [shorter, longer] = std::minmax(m, n);
  if (shorter * shorter < kGrainWork / longer || 6 * longer >= 11 * shorter ||
      shorter > kLongestSide)
    return false;
  T largest = 0;
  for (std::int64_t i = 0; i < m * n; ++i) largest = std::max(largest, std::abs(a[i]));
  return largest > 0x1p-32 && largest < 0x1p32;
}

/// The steps of gesdd, but the two sets of vectors are carried back at the same time.
template <class T>
bool svd_in_steps(T* a, int m, int n, bool full, T* u, T* values, T* vh) {
  const int k = std::min(m, n);
  const std::size_t size = k;
  const int u_columns = full ? m : k;
  const int vh_rows = full ? n : k;
  std::vector<T> off_diagonal(size);
  std::vector<T> u_scales(size);
  std::vector<T> vh_scales(size);
  with_workspace<T>([&](T* work, int length) {
    return call<T>("gebrd", m, n, a, m, values, off_diagonal.data(), u_scales.data(),
                   vh_scales.data(), work, length);
  });
  std::vector<T> room(size * (3 * size + 4));
  std::vector<int> integers(8 * size);
  if (call<T>("bdsdc", m >= n ? "U" : "L", "I", k, values, off_diagonal.data(), u, m, vh, vh_rows,
              room.data(), integers.data(), room.data(), integers.data()) != 0) {
    return false;
  }
  // ormbr writes to the reflectors for a while, so each side has its own.
  std::copy_n(a, static_cast<std::size_t>(m) * n, room.data());
  ThreadPool::instance().for_each(2, [&](std::int64_t side) {
    with_workspace<T>([&](T* work, int length) {
      return side == 0 ? call<T>("ormbr", "Q", "L", "N", m, u_columns, n, a, m, u_scales.data(), u,
                                 m, work, length)
                       : call<T>("ormbr", "P", "R", "T", vh_rows, n, m, room.data(), m,
                                 vh_scales.data(), vh, vh_rows, work, length);
    });
  });
  return true;
}

/// LAPACK packs a conjugate pair of vectors into two real columns.
template <class T>
bool real_eig(T* a, int n, std::complex<T>* values, std::complex<T>* vectors) {
  const std::size_t size = n;
  std::vector<T> reals(size);
  std::vector<T> imaginaries(size);
  std::vector<T> packed(vectors == nullptr ? 1 : size * size);
  const int info = with_workspace<T>([&](T* work, int length) {
    return call<T>("geev", "N", vectors == nullptr ? "N" : "V", n, a, n, reals.data(),
                   imaginaries.data(), packed.data(), 1, packed.data(), n, work, length);
  });
  for (std::size_t j = 0; j < size && info == 0; ++j) {
    values[j] = {reals[j], imaginaries[j]};
    for (std::size_t at = j * size; vectors != nullptr && at < (j + 1) * size; ++at) {
      vectors[at] = imaginaries[j] < 0
                        ? std::conj(vectors[at - size])
                        : std::complex<T>(packed[at], imaginaries[j] > 0 ? packed[at + size] : 0);
    }
  }
  return info == 0;
}

}  // namespace

void set_bundled_library(std::string path) { bundled_library() = std::move(path); }
std::string library_name() { return library().name; }

double solve(const Matrix& square, int count, void* b) {
  return visit(square, [&]<class T>(T* a) -> double {
    const int n = square.rows;
    const std::size_t size = n;
    if constexpr (!kIsComplex<T>) {
      if (n <= elimination::kLargestSide && count <= kLeastStrip)
        return elimination::solve(a, n, count, static_cast<T*>(b));
    }
    const RealOf<T> norm = elimination::column_norm(a, n, n);
    std::vector<int> pivots(size);
    factor_lu(a, n, n, pivots.data());
    if (has_zero_on_diagonal(a, n)) return -1;
    RealOf<T> reciprocal = 1;
    const auto estimate_condition = [&] {
      if (!std::isfinite(norm)) return;
      std::vector<T> work(4 * size);
      std::vector<std::conditional_t<kIsComplex<T>, RealOf<T>, int>> more_work(2 * size);
      call<T>("gecon", "1", n, a, n, norm, &reciprocal, work.data(), more_work.data());
    };
    if constexpr (!kIsComplex<T>) {
      if (count >= kLeastOwnSides) {
        solve_factored(a, n, pivots.data(), count, static_cast<T*>(b), estimate_condition);
        return reciprocal;
      }
    }
    for_each_strip(n, count, static_cast<T*>(b), [&](int columns, T* strip) {
      if (strip == b) estimate_condition();
      if (columns > 0) call<T>("getrs", "N", n, columns, a, n, pivots.data(), strip, n);
    });
    return reciprocal;
  });
}

double invert(const Matrix& square, void* b) {
  return visit(square, [&]<class T>(T* a) -> double {
    const int n = square.rows;
    if constexpr (!kIsComplex<T>) {
      if (n >= kLeastOwnSides) {
        const double norm = elimination::column_norm(a, n, n);
        std::vector<int> pivots(n);
        factor_lu(a, n, n, pivots.data());
        if (has_zero_on_diagonal(a, n)) return -1;
        const T inverse_norm = invert_factored(a, n, pivots.data(), static_cast<T*>(b));
        return std::isfinite(norm) ? 1 / (norm * inverse_norm) : 1;
      }
    }
    return solve(square, n, b);
  });
}

bool solve_triangular(const Matrix& square, bool upper, bool unit_diagonal, int count, void* b) {
  return visit(square, [&]<class T>(T* a) {
    const int n = square.rows;
    if (!unit_diagonal && has_zero_on_diagonal(a, n)) return false;
    if constexpr (!kIsComplex<T>) {
      if (count >= kLeastOwnSides) {
        const blocked::Triangle<T> triangle(a, n, n, upper, unit_diagonal);
        for_each_strip(n, count, static_cast<T*>(b), [&](int columns, T* strip) {
          blocked::substitute(std::array{triangle.packed()}, n, columns, strip, 1, n);
        });
        return true;
      }
    }
    for_each_strip(n, count, static_cast<T*>(b), [&](int columns, T* strip) {
      call<T>("trtrs", upper ? "U" : "L", "N", unit_diagonal ? "U" : "N", n, columns, a, n, strip,
              n);
    });
    return true;
  });
}

void lu(const Matrix& matrix, int* pivots) {
  visit(matrix, [&]<class T>(T* a) { factor_lu(a, matrix.rows, matrix.columns, pivots); });
}

void determinant(const Matrix& square, void* mantissa, double& exponent) {
  visit(square, [&]<class T>(T* a) {
    const int n = square.rows;
    std::vector<int> pivots(n);
    lu(square, pivots.data());
    std::conditional_t<kIsComplex<T>, std::complex<double>, double> total = 1;
    exponent = 0;
    const auto normalise = [&](auto& value) {
      const double size = std::abs(value);
      const int power = std::isfinite(size) && size > 0 ? std::ilogb(size) : 0;
      value *= std::ldexp(1.0, -power / 2);  // In two steps, as 2^-power may be out of range.
      value *= std::ldexp(1.0, -(power - power / 2));
      exponent += power;
    };
    for (int i = 0; i < n; ++i) {
      decltype(total) pivot = a[static_cast<std::size_t>(i) * (n + 1)];
      normalise(pivot);
      total *= pivots[i] == i + 1 ? pivot : -pivot;
      normalise(total);
    }
    *static_cast<std::complex<double>*>(mantissa) = total + 0.0;
  });
}

int cholesky(const Matrix& square) {
  return visit(square, [&]<class T>(T* a) {
    const int n = square.rows;
    const auto by_lapack = [n](T* corner, int side) {
      return call<T>("potrf", "L", side, corner, n);
    };
    if constexpr (!kIsComplex<T>) {
      if (n >= blocked::kLeastSide) return blocked::cholesky(a, n, by_lapack);
    }
    return by_lapack(a, n);
  });
}

void qr(const Matrix& matrix, int q_columns, void* q) {
  visit(matrix, [&]<class T>(T* a) {
    const int m = matrix.rows;
    const int k = std::min(m, matrix.columns);
    std::vector<T> scales(k);
    with_workspace<T>([&](T* work, int length) {
      return call<T>("geqrf", m, matrix.columns, a, m, scales.data(), work, length);
    });
    std::copy_n(a, static_cast<std::size_t>(m) * k, static_cast<T*>(q));
    with_workspace<T>([&](T* work, int length) {
      return call<T>(kIsComplex<T> ? "ungqr" : "orgqr", m, q_columns, k, q, m, scales.data(), work,
                     length);
    });
  });
}

bool svd(const Matrix& matrix, bool full, void* u, void* values, void* vh) {
  return visit(matrix, [&]<class T>(T* a) {
    const int m = matrix.rows;
    const int n = matrix.columns;
    if constexpr (!kIsComplex<T>) {
      if (u != nullptr && suits_svd_in_steps(a, m, n)) {
        return svd_in_steps(a, m, n, full, static_cast<T*>(u), static_cast<T*>(values),
                            static_cast<T*>(vh));
      }
    }
    const std::size_t k = std::min(m, n);
    const char* job = u == nullptr ? "N" : full ? "A" : "S";
    const int vh_rows = full ? n : std::min(m, n);
    std::vector<int> integers(8 * k);
    std::vector<RealOf<T>> reals(
        kIsComplex<T> ? k * (3 * k + 2 * std::size_t{1} * std::max(m, n) + 7) : 0);
    return 0 == with_workspace<T>([&](T* work, int length) {
             if constexpr (kIsComplex<T>) {
               return call<T>("gesdd", job, m, n, a, m, values, u, m, vh, vh_rows, work, length,
                              reals.data(), integers.data());
             } else {
               return call<T>("gesdd", job, m, n, a, m, values, u, m, vh, vh_rows, work, length,
                              integers.data());
             }
           });
  });
}

bool eigh(const Matrix& square, bool vectors, void* values) {
  return visit(square, [&]<class T>(T* a) {
    const int n = square.rows;
    const std::size_t size = n;
    const char* job = vectors ? "V" : "N";
    std::vector<int> integers(3 + 5 * size);
    std::vector<RealOf<T>> reals(kIsComplex<T> ? 1 + 5 * size + (vectors ? 2 * size * size : 0)
                                               : 0);
    const auto count = [](const auto& list) { return static_cast<int>(list.size()); };
    return 0 == with_workspace<T>([&](T* work, int length) {
             if constexpr (kIsComplex<T>) {
               return call<T>("heevd", job, "L", n, a, n, values, work, length, reals.data(),
                              count(reals), integers.data(), count(integers));
             } else {
               return call<T>("syevd", job, "L", n, a, n, values, work, length, integers.data(),
                              count(integers));
             }
           });
  });
}

bool eig(const Matrix& square, void* values, void* vectors) {
  return visit(square, [&]<class T>(T* a) {
    const int n = square.rows;
    if constexpr (kIsComplex<T>) {
      std::vector<RealOf<T>> reals(2 * static_cast<std::size_t>(n));
      return 0 == with_workspace<T>([&](T* work, int length) {
               return call<T>("geev", "N", vectors == nullptr ? "N" : "V", n, a, n, values, vectors,
                              1, vectors, n, work, length, reals.data());
             });
    } else {
      return real_eig(a, n, static_cast<std::complex<T>*>(values),
                      static_cast<std::complex<T>*>(vectors));
    }
  });
}

}  // namespace ndloom::cpu::lapack
