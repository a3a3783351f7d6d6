// The fixed parts of kernel source. Special cases follow the CPU's loops.

#include "gpu/source.h"

namespace ndloom::gpu {
namespace {

#define NDLOOM_PORTABLE(...) #__VA_ARGS__ "\n"
constexpr std::string_view kPrelude = R"(
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#define KERNEL __kernel __attribute__((reqd_work_group_size(256, 1, 1)))
#define FUNCTION static inline
#define GLOBAL __global
#define SHARED __local
#define GROUP get_group_id(0)
#define THREAD ((int)get_local_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define mul_hi64(a, b) mul_hi(a, b)
typedef char i8;
typedef long i64;
typedef unsigned long u64;
FUNCTION float half_to_float(ushort bits) { return vload_half(0, (const half*)&bits); }
FUNCTION ushort float_to_half(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
}
#else
#define KERNEL extern "C" __global__ __launch_bounds__(256)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__
#define GROUP blockIdx.x
#define THREAD ((int)threadIdx.x)
#define BARRIER __syncthreads()
#define as_float(x) __uint_as_float(x)
#define as_uint(x) __float_as_uint(x)
#define as_double(x) __longlong_as_double(x)
#define mul_hi(a, b) __umulhi(a, b)
#define mul_hi64(a, b) __umul64hi(a, b)
typedef signed char i8;
typedef long long i64;
typedef unsigned long long u64;
FUNCTION float half_to_float(unsigned short bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
FUNCTION unsigned short float_to_half(float x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
#endif
#define THREADS 256
#define LN2 0.6931471805599453
#define LN10 2.302585092994046
#define INF as_float(0x7f800000u)
typedef unsigned char b8;
typedef short i16;
typedef int i32;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef u16 f16;
typedef u16 bf16;
typedef float f32;
typedef double f64;
typedef struct { f32 x, y; } c64;
typedef struct { f64 x, y; } c128;
FUNCTION c64 make_c64(f32 x, f32 y) { c64 z; z.x = x; z.y = y; return z; }
FUNCTION c128 make_c128(f64 x, f64 y) { c128 z; z.x = x; z.y = y; return z; }
FUNCTION bf16 float_to_bfloat(f32 x) {
  const u32 word = as_uint(x);
  return (x != x ? word | 0x400000u : word + 0x7fffu + ((word >> 16) & 1u)) >> 16;
}
FUNCTION f32 round_to_odd(f64 x) {
  const f32 nearest = (f32)x;
  const f64 back = (f64)nearest;
  if (x != x) return nearest;
  return as_float((as_uint(nearest) - (fabs(back) > fabs(x) ? 1u : 0u)) | (back != x ? 1u : 0u));
}
)"
#include "kernel/special_functions-inl.h"
    ;

constexpr std::string_view kIntegerHelpers = R"(
FUNCTION T$ trunc_divide$(T$ a, T$ b) {
  if ((T$)-1 < 0 && b == (T$)-1) return (T$)(0 - (U$)a);
  return b == 0 ? 0 : a / b;
}
FUNCTION T$ remainder$(T$ a, T$ b) {
  if (b == 0 || ((T$)-1 < 0 && b == (T$)-1)) return 0;
  const T$ rest = a % b;
  return rest != 0 && (rest > 0) != (b > 0) ? rest + b : rest;
}
FUNCTION T$ floor_divide$(T$ a, T$ b) {
  return trunc_divide$(a, b) - (remainder$(a, b) != 0 && (a > 0) != (b > 0) ? 1 : 0);
}
FUNCTION T$ pow$(T$ a, T$ b) {
  U$ result = 1;
  for (U$ factor = (U$)a; b > 0; b >>= 1, factor *= factor) {
    if (b & 1) result *= factor;
  }
  return (T$)result;
}
)";

constexpr std::string_view kFloatHelpers = R"(
FUNCTION T$ remainder$(T$ a, T$ b) {
  const T$ rest = fmod(a, b);
  if (rest == 0) return copysign(rest, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}
FUNCTION T$ floor_divide$(T$ a, T$ b) {
  const T$ quotient = a / b;
  if (!isfinite(quotient) || isinf(b)) return quotient;
  const T$ rest = fmod(a, b);
  const T$ whole = rint((a - rest) / b) - (T$)(rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  return whole == 0 ? copysign(whole, quotient) : whole;
}
)";

// These compute in float64, which spares complex64 any trouble with range.
constexpr std::string_view kComplexHelpers = R"(
FUNCTION T$ narrow$(f64 x, f64 y) { return make$((U$)x, (U$)y); }
FUNCTION T$ multiply$(T$ a, T$ b) { return make$(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
FUNCTION T$ divide$(T$ a, T$ b) {
  const f64 x = a.x, y = a.y, u = b.x, v = b.y;
  if (u == 0 && v == 0) return narrow$(x / u, y / u);
  if (fabs(u) >= fabs(v)) {
    const f64 ratio = v / u, scale = u + v * ratio;
    return narrow$((x + y * ratio) / scale, (y - x * ratio) / scale);
  }
  const f64 ratio = u / v, scale = u * ratio + v;
  return narrow$((x * ratio + y) / scale, (y * ratio - x) / scale);
}
FUNCTION T$ sign$(T$ a) {
  const U$ size = hypot(a.x, a.y);
  return size == 0 ? make$(0, 0) : make$(a.x / size, a.y / size);
}
FUNCTION c128 wide_sqrt$(f64 x, f64 y) {
  if (isinf(y)) return make_c128(INF, y);
  if (x == 0 && y == 0) return make_c128(0, y);
  const bool huge = fmax(fabs(x), fabs(y)) > 1e300;
  const f64 scale = huge ? 0.25 : 1.0;
  const f64 root = sqrt(0.5 * (fabs(x * scale) + hypot(x * scale, y * scale))) * (huge ? 2.0 : 1.0);
  const f64 other = fabs(y) / (2 * root);
  return x >= 0 ? make_c128(root, copysign(other, y)) : make_c128(other, copysign(root, y));
}
FUNCTION T$ sqrt$(T$ a) {
  const c128 z = wide_sqrt$(a.x, a.y);
  return narrow$(z.x, z.y);
}
FUNCTION T$ wide_exp$(f64 x, f64 y) {
  const f64 size = exp(x);
  if (y == 0) return narrow$(size, y);
  if (size == 0) return narrow$(0, 0);
  return narrow$(size * cos(y), size * sin(y));
}
FUNCTION T$ exp$(T$ a) { return wide_exp$(a.x, a.y); }
FUNCTION c128 wide_log$(f64 x, f64 y) {
  const f64 size = hypot(x, y), large = fmax(fabs(x), fabs(y)), small = fmin(fabs(x), fabs(y));
  const bool near_one = size > 0.75 && size < 1.5;
  return make_c128(near_one ? 0.5 * log1p((large - 1) * (large + 1) + small * small) : log(size),
                   atan2(y, x));
}
FUNCTION T$ log$(T$ a) {
  const c128 z = wide_log$(a.x, a.y);
  return narrow$(z.x, z.y);
}
FUNCTION T$ pow$(T$ a, T$ b) {
  if (b.x == 0 && b.y == 0) return make$(1, 0);
  if (a.x == 0 && a.y == 0 && b.x > 0) return make$(0, 0);
  const c128 z = wide_log$(a.x, a.y);
  return wide_exp$(b.x * z.x - b.y * z.y, b.x * z.y + b.y * z.x);
}
FUNCTION T$ sin$(T$ a) {
  const f64 x = a.x, y = a.y;
  return narrow$(x == 0 ? x : sin(x) * cosh(y), y == 0 ? y : cos(x) * sinh(y));
}
FUNCTION T$ cos$(T$ a) {
  const f64 x = a.x, y = a.y;
  return narrow$(cos(x) * cosh(y), x == 0 || y == 0 ? 0 : -sin(x) * sinh(y));
}
FUNCTION T$ tanh$(T$ a) {
  const f64 x = a.x, y = a.y, s = sin(y), c = cos(y);
  if (fabs(x) > 20) return narrow$(copysign(1.0, x), 4 * s * c * exp(-2 * fabs(x)));
  const f64 h = sinh(x), scale = h * h + c * c;
  return narrow$(h * cosh(x) / scale, s * c / scale);
}
FUNCTION T$ times_i$(T$ a) { return make$(-a.y, a.x); }
FUNCTION T$ over_i$(T$ a) { return make$(a.y, -a.x); }
FUNCTION T$ tan$(T$ a) { return over_i$(tanh$(times_i$(a))); }
FUNCTION T$ sinh$(T$ a) { return over_i$(sin$(times_i$(a))); }
FUNCTION T$ cosh$(T$ a) { return cos$(times_i$(a)); }
FUNCTION T$ log2$(T$ a) {
  const c128 z = wide_log$(a.x, a.y);
  return narrow$(z.x / LN2, z.y / LN2);
}
FUNCTION T$ log10$(T$ a) {
  const c128 z = wide_log$(a.x, a.y);
  return narrow$(z.x / LN10, z.y / LN10);
}
FUNCTION T$ log1p$(T$ a) {
  const f64 x = a.x, y = a.y;
  if (hypot(x, y) < 0.5) return narrow$(0.5 * log1p(x * (2 + x) + y * y), atan2(y, 1 + x));
  const c128 z = wide_log$(1 + x, y);
  return narrow$(z.x, z.y);
}
FUNCTION T$ expm1$(T$ a) {
  const f64 x = a.x, y = a.y, s = sin(y / 2);
  return narrow$(expm1(x) * cos(y) - 2 * s * s, y == 0 ? y : exp(x) * sin(y));
}
// The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions".
FUNCTION T$ asin$(T$ a) {
  const c128 p = wide_sqrt$(1 - (f64)a.x, -a.y), q = wide_sqrt$(1 + (f64)a.x, a.y);
  return narrow$(atan2((f64)a.x, p.x * q.x - p.y * q.y), asinh(p.x * q.y - p.y * q.x));
}
FUNCTION T$ acos$(T$ a) {
  const c128 p = wide_sqrt$(1 - (f64)a.x, -a.y), q = wide_sqrt$(1 + (f64)a.x, a.y);
  return narrow$(2 * atan2(p.x, q.x), asinh(q.x * p.y - q.y * p.x));
}
FUNCTION T$ acosh$(T$ a) {
  const c128 p = wide_sqrt$((f64)a.x - 1, a.y), q = wide_sqrt$((f64)a.x + 1, a.y);
  return narrow$(asinh(p.x * q.x + p.y * q.y), 2 * atan2(p.y, q.x));
}
FUNCTION T$ atanh$(T$ a) {
  const f64 x = fabs((f64)a.x), y = a.y;
  return narrow$(copysign(0.25 * log1p(4 * x / ((1 - x) * (1 - x) + y * y)), (f64)a.x),
                 0.5 * atan2(2 * y, (1 - x) * (1 + x) - y * y));
}
FUNCTION T$ asinh$(T$ a) { return over_i$(asin$(times_i$(a))); }
FUNCTION T$ atan$(T$ a) { return over_i$(atanh$(times_i$(a))); }
)";

}  // namespace

std::string_view prelude_source() { return kPrelude; }

std::string_view helper_source(DTypeKind kind) {
  if (kind == DTypeKind::Complex) return kComplexHelpers;
  return kind == DTypeKind::Float ? kFloatHelpers : kIntegerHelpers;
}

}  // namespace ndloom::gpu
