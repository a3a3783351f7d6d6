// The loops that fold blocks into accumulators.

#include <algorithm>
#include <array>
#include <complex>
#include <concepts>
#include <limits>

#include "core/element.h"
#include "cpu/kernels.h"
#include "cpu/squares.h"
#include "kernel/program.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/reduce.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

using kernel::ReduceOp;

/// Independent accumulators, which hide the latency of each step.
constexpr std::size_t kChains = 3;
/// Some cores read memory far faster from several distant places at once than from one.
constexpr std::size_t kStreams = 2;
constexpr std::size_t kRowsAtOnce = 4;
constexpr std::size_t kFetchAheadBytes = 2048;
/// A span of sums ends with adding up a vector's lanes, so it is long, but it must divide a block
/// or fusion would reorder the sum. One of extremes may be searched again, so it is short.
constexpr std::size_t kValueSpanBytes = 4096;
constexpr std::size_t kPositionSpanBytes = 1024;

template <class T>
HWY_INLINE void fetch_ahead(const T* values, std::size_t count) {
  const char* ahead = reinterpret_cast<const char*>(values) + kFetchAheadBytes;
  for (std::size_t at = 0; at < count * sizeof(T); at += 64) __builtin_prefetch(ahead + at);
}

/// Calls `visit(row, start, count)` for the spans of each row in order, taking distant rows by
/// turns.
template <class T, std::size_t kSpanBytes, class Visitor>
HWY_INLINE void for_each_span(std::size_t rows, std::size_t length, const Visitor& visit) {
  constexpr std::size_t kSpan = kSpanBytes / sizeof(T);
  const std::size_t gap = (rows + kStreams - 1) / kStreams;
  for (std::size_t first = 0; first < gap; ++first) {
    for (std::size_t start = 0; start < length; start += kSpan) {
      const std::size_t count = std::min(kSpan, length - start);
      for (std::size_t row = first; row < rows; row += gap) visit(row, start, count);
    }
  }
}

template <class T, class Total, bool kSquares>
struct Adding {
  using Element = T;
  using Accumulator = Total;
  static constexpr Total kIdentity{};
  static constexpr bool kReadsRowsTogether = true;

  static HWY_INLINE Total merge(Total a, Total b) { return a + b; }
  static HWY_INLINE Total fold(Total total, T value) {
    const auto wide = static_cast<Total>(value);
    if constexpr (kSquares) return total + wide * wide;
    return total + wide;
  }

  static HWY_INLINE Total fold_row(const T* values, std::size_t count) {
    return fold_rows(values, count, 0, std::index_sequence<0>())[0];
  }

  /// Rows that are `pitch` apart, read side by side.
  template <std::size_t... I>
  static HWY_INLINE auto fold_rows(const T* values, std::size_t count, std::size_t pitch,
                                   std::index_sequence<I...> /*rows*/) {
    std::array<Total, sizeof...(I)> totals{};
    std::size_t i = 0;
    if constexpr (std::floating_point<T>) {
      const hn::ScalableTag<double> tag;
      constexpr std::size_t kLanes = hn::MaxLanes(hn::ScalableTag<double>());
      if (count >= 2 * kLanes) {
        std::array first{(static_cast<void>(I), hn::Zero(tag))...};
        std::array second = first;
        std::array third = first;
        for (; i + kChains * kLanes <= count; i += kChains * kLanes) {
          ((first[I] = hn::Add(first[I], terms(values + I * pitch + i))), ...);
          ((second[I] = hn::Add(second[I], terms(values + I * pitch + i + kLanes))), ...);
          ((third[I] = hn::Add(third[I], terms(values + I * pitch + i + 2 * kLanes))), ...);
        }
        for (; i + kLanes <= count; i += kLanes) {
          ((first[I] = hn::Add(first[I], terms(values + I * pitch + i))), ...);
        }
        totals = {
            hn::GetLane(hn::SumOfLanes(tag, hn::Add(first[I], hn::Add(second[I], third[I]))))...};
      }
    }
    for (; i < count; ++i) ((totals[I] = fold(totals[I], values[I * pitch + i])), ...);
    return totals;
  }

  static HWY_INLINE auto terms(const T* values) {
    const hn::ScalableTag<double> tag;
    auto wide = hn::Zero(tag);
    if constexpr (std::is_same_v<T, float>) {
      wide = hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, decltype(tag)>(), values));
    } else {
      wide = hn::LoadU(tag, values);
    }
    return kSquares ? hn::Mul(wide, wide) : wide;
  }
};

/// Adds plainly, and repeats with more care what then proves to have left the safe range.
struct DoubleSquares {
  using Element = double;
  using Accumulator = double;
  using Plain = Adding<double, double, true>;
  static constexpr double kIdentity = 0;

  static HWY_INLINE double merge(double a, double b) { return squares::add(a, b); }
  static HWY_INLINE double fold(double total, double value) {
    const double sum = Plain::fold(total, value);
    if ((total >= 0 && squares::is_safe(sum)) || value == 0) return sum;
    return merge(total, squares::of(value));
  }

  static HWY_INLINE double fold_row(const double* values, std::size_t count) {
    const double sum = Plain::fold_row(values, count);
    if (squares::is_safe(sum) || sum != sum) return sum;
    return fold_scaled_row(values, count, sum < 1);
  }
  static double fold_scaled_row(const double* values, std::size_t count, bool tiny) {
    constexpr double kShift = 0x1p600;
    const double scale = tiny ? kShift : 1 / kShift;
    std::array<double, kValueSpanBytes / sizeof(double)> scaled;
    for (std::size_t i = 0; i < count; ++i) scaled[i] = values[i] * scale;
    return -std::sqrt(Plain::fold_row(scaled.data(), count)) *
           (tiny ? squares::kLift / kShift : kShift);
  }

  /// Has the same result as `fold`, which the compiler cannot vectorise.
  template <std::size_t kRows>
  static HWY_INLINE void fold_columns(double* total, const double* values, std::size_t width,
                                      std::size_t pitch) {
    const hn::ScalableTag<double> tag;
    const std::size_t lanes = hn::Lanes(tag);
    const auto least = hn::Set(tag, squares::kLeast);
    const auto most = hn::Set(tag, squares::kMost);
    std::size_t i = 0;
    for (; i + lanes <= width; i += lanes) {
      const auto before = hn::LoadU(tag, total + i);
      auto sum = before;
      for (std::size_t row = 0; row < kRows; ++row)
        sum = hn::Add(sum, Plain::terms(values + row * pitch + i));
      if (HWY_LIKELY(hn::AllTrue(tag, hn::And(hn::Ge(before, least), hn::Le(sum, most)))) ||
          (hn::AllTrue(tag, hn::And(hn::Ge(before, hn::Zero(tag)), hn::Le(sum, most))) &&
           none_is_tiny<kRows>(values + i, pitch))) {
        hn::StoreU(sum, tag, total + i);
      } else {
        fold_singly(total + i, values + i, kRows, lanes, pitch);
      }
    }
    if (i < width) fold_singly(total + i, values + i, kRows, width - i, pitch);
  }
  template <std::size_t kRows>
  static HWY_INLINE bool none_is_tiny(const double* values, std::size_t pitch) {
    const hn::ScalableTag<double> tag;
    auto tiny = hn::FirstN(tag, 0);
    for (std::size_t row = 0; row < kRows; ++row, values += pitch) {
      tiny = hn::Or(tiny, hn::And(hn::Lt(Plain::terms(values), hn::Set(tag, squares::kLeast)),
                                  hn::Ne(hn::LoadU(tag, values), hn::Zero(tag))));
    }
    return hn::AllFalse(tag, tiny);
  }
  static HWY_NOINLINE void fold_singly(double* total, const double* values, std::size_t rows,
                                       std::size_t width, std::size_t pitch) {
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < width; ++i) total[i] = fold(total[i], values[row * pitch + i]);
    }
  }
};

template <class T, class Total>
struct Multiplying {
  using Element = T;
  using Accumulator = Total;
  static constexpr Total kIdentity{1};

  static HWY_INLINE Total merge(Total a, Total b) { return a * b; }
  static HWY_INLINE Total fold(Total total, T value) { return total * static_cast<Total>(value); }

  static HWY_INLINE Total fold_row(const T* values, std::size_t count) {
    Total total = kIdentity;
    for (std::size_t i = 0; i < count; ++i) total = fold(total, values[i]);
    return total;
  }
};

template <class T, bool kLargest>
struct Extreme {
  using Element = T;
  using Accumulator = T;
  using Limits = std::numeric_limits<T>;
  static constexpr T kIdentity = Limits::has_infinity
                                     ? (kLargest ? -Limits::infinity() : Limits::infinity())
                                     : (kLargest ? Limits::min() : Limits::max());

  /// NaN beats every number, and nothing beats an equal or an earlier NaN.
  static HWY_INLINE bool beats(T value, T best) {
    return (best == best) & !(kLargest ? value <= best : value >= best);
  }
  static HWY_INLINE T fold(T best, T value) { return beats(value, best) ? value : best; }
  static HWY_INLINE T merge(T a, T b) { return fold(a, b); }

  template <class V>
  static HWY_INLINE V better(V a, V b) {
    return kLargest ? hn::Max(a, b) : hn::Min(a, b);
  }

  static HWY_INLINE T fold_row(const T* values, std::size_t count) {
    T best = kIdentity;
    if constexpr (std::floating_point<T>) {
      const hn::ScalableTag<T> tag;
      constexpr std::size_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());
      if (count >= kLanes) {
        // Looking at some elements twice is harmless, so the last vector overlaps the others.
        auto even = hn::LoadU(tag, values + count - kLanes);
        auto odd = hn::LoadU(tag, values + (count >= 2 * kLanes ? count - 2 * kLanes : 0));
        auto nan = hn::Or(hn::IsNaN(even), hn::IsNaN(odd));
        for (std::size_t i = 0; i + 2 * kLanes <= count; i += 2 * kLanes) {
          fetch_ahead(values + i, 2 * kLanes);
          const auto first = hn::LoadU(tag, values + i);
          const auto second = hn::LoadU(tag, values + i + kLanes);
          nan = hn::Or(nan, hn::Or(hn::IsNaN(first), hn::IsNaN(second)));
          even = better(even, first);
          odd = better(odd, second);
        }
        if (!hn::AllFalse(tag, nan)) return Limits::quiet_NaN();
        const auto both = better(even, odd);
        return hn::GetLane(kLargest ? hn::MaxOfLanes(tag, both) : hn::MinOfLanes(tag, both));
      }
      for (std::size_t i = 0; i < count; ++i) best = fold(best, values[i]);
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        best = kLargest ? std::max(best, values[i]) : std::min(best, values[i]);
      }
    }
    return best;
  }
};

template <class Rule>
struct ValueReducer {
  using T = Rule::Element;
  using Total = Rule::Accumulator;

  static Total* totals(Accumulators accumulators) {
    return reinterpret_cast<Total*>(accumulators.values);
  }
  static void clear(Accumulators into, std::size_t count) {
    std::fill_n(totals(into), count, Rule::kIdentity);
  }
  static void rows(Accumulators into, const void* values, std::size_t rows, std::size_t length,
                   std::int64_t /*first*/) {
    Total* total = totals(into);
    const T* elements = static_cast<const T*>(values);
    if constexpr (std::floating_point<T> && requires { Rule::kReadsRowsTogether; }) {
      constexpr std::size_t kSpan = kValueSpanBytes / sizeof(T);
      const std::size_t gap = rows / kRowsAtOnce;
      for (std::size_t row = 0; row < gap; ++row) {
        for (std::size_t start = 0; start < length; start += kSpan) {
          const auto sums =
              Rule::fold_rows(elements + row * length + start, std::min(kSpan, length - start),
                              gap * length, std::make_index_sequence<kRowsAtOnce>());
          for (std::size_t i = 0; i < kRowsAtOnce; ++i) total[row + i * gap] += sums[i];
        }
      }
      total += gap * kRowsAtOnce;
      elements += gap * kRowsAtOnce * length;
      rows %= kRowsAtOnce;
    }
    for_each_span<T, kValueSpanBytes>(
        rows, length, [&](std::size_t row, std::size_t start, std::size_t count) HWY_ATTR {
          const T* span = elements + row * length + start;
          total[row] = Rule::merge(total[row], Rule::fold_row(span, count));
        });
  }

  template <std::size_t kRows>
  static HWY_INLINE void fold_columns(Total* total, const T* values, std::size_t width,
                                      std::size_t pitch) {
    if constexpr (std::is_same_v<Rule, DoubleSquares>) {
      Rule::template fold_columns<kRows>(total, values, width, pitch);
    } else {
      NDLOOM_INDEPENDENT
      for (std::size_t i = 0; i < width; ++i) {
        Total held = total[i];
        for (std::size_t row = 0; row < kRows; ++row)
          held = Rule::fold(held, values[row * pitch + i]);
        total[i] = held;
      }
    }
  }
  static void columns(Accumulators into, const void* values, std::size_t rows, std::size_t width,
                      std::size_t pitch, std::int64_t /*first*/) {
    const T* line = static_cast<const T*>(values);
    for (; rows >= kRowsAtOnce; rows -= kRowsAtOnce, line += kRowsAtOnce * pitch) {
      fold_columns<kRowsAtOnce>(totals(into), line, width, pitch);
    }
    for (; rows > 0; --rows, line += pitch) fold_columns<1>(totals(into), line, width, pitch);
  }
  static void merge(Accumulators into, Accumulators from, std::size_t count) {
    Total* total = totals(into);
    const Total* other = totals(from);
    NDLOOM_INDEPENDENT
    for (std::size_t i = 0; i < count; ++i) total[i] = Rule::merge(total[i], other[i]);
  }
};

template <class Rule>
struct PositionReducer {
  using T = Rule::Element;
  using Values = ValueReducer<Rule>;

  static void clear(Accumulators into, std::size_t count) {
    Values::clear(into, count);
    std::fill_n(into.positions, count, 0);
  }

  static HWY_INLINE std::size_t find(const T* values, std::size_t count, T wanted) {
    const hn::ScalableTag<T> tag;
    std::size_t i = 0;
    if (wanted == wanted) {
      for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag)) {
        const std::intptr_t lane =
            hn::FindFirstTrue(tag, hn::Eq(hn::LoadU(tag, values + i), hn::Set(tag, wanted)));
        if (lane >= 0) return i + lane;
      }
    }
    while (i + 1 < count && values[i] != wanted && values[i] == values[i]) ++i;
    return i;
  }

  static void rows(Accumulators into, const void* values, std::size_t rows, std::size_t length,
                   std::int64_t first) {
    T* best = Values::totals(into);
    for_each_span<T, kPositionSpanBytes>(
        rows, length, [&](std::size_t row, std::size_t start, std::size_t count) HWY_ATTR {
          const T* line = static_cast<const T*>(values) + row * length;
          const T extreme = Rule::fold_row(line + start, count);
          // Until the row ends, a negative position stands for the span that holds the best so far.
          std::int64_t& position = into.positions[row];
          position =
              blend(Rule::beats(extreme, best[row]), ~static_cast<std::int64_t>(start), position);
          best[row] = Rule::fold(best[row], extreme);
          if (start + count < length || position >= 0) return;
          const std::size_t span = ~position;
          position =
              first + static_cast<std::int64_t>(span + find(line + span, length - span, best[row]));
        });
  }

  /// By mask, because a conditional store would not vectorise.
  static HWY_INLINE std::int64_t blend(bool condition, std::int64_t chosen, std::int64_t other) {
    return other ^ ((other ^ chosen) & -static_cast<std::int64_t>(condition));
  }

  static void columns(Accumulators into, const void* values, std::size_t rows, std::size_t width,
                      std::size_t pitch, std::int64_t first) {
    T* best = Values::totals(into);
    std::int64_t* positions = into.positions;
    for (std::size_t row = 0; row < rows; ++row, ++first) {
      const T* line = static_cast<const T*>(values) + row * pitch;
      NDLOOM_INDEPENDENT
      for (std::size_t i = 0; i < width; ++i) {
        const T value = line[i];
        const T held = best[i];
        positions[i] = blend(Rule::beats(value, held), first, positions[i]);
        best[i] = Rule::fold(held, value);
      }
    }
  }
  static void merge(Accumulators into, Accumulators from, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      if (!Rule::beats(Values::totals(from)[i], Values::totals(into)[i])) continue;
      Values::totals(into)[i] = Values::totals(from)[i];
      into.positions[i] = from.positions[i];
    }
  }
};

template <class Loops>
void add(Kernels& table, ReduceOp op, DType dtype) {
  table.reducers[static_cast<std::size_t>(op)][dtype] = {Loops::clear, Loops::rows, Loops::columns,
                                                         Loops::merge};
}

/// Bools are folded as bytes, so the identity of their minimum is 255; it never survives, as an
/// empty minimum is refused.
template <class T>
void add_type(Kernels& table) {
  constexpr DType kDType = dtype_of<T>();
  if constexpr (!kIsHalf<T> && !kIsComplex<T>) {
    add<ValueReducer<Extreme<Stored<T>, true>>>(table, ReduceOp::Max, kDType);
    add<ValueReducer<Extreme<Stored<T>, false>>>(table, ReduceOp::Min, kDType);
    add<PositionReducer<Extreme<Stored<T>, true>>>(table, ReduceOp::ArgMax, kDType);
    add<PositionReducer<Extreme<Stored<T>, false>>>(table, ReduceOp::ArgMin, kDType);
  }
  if constexpr (is_inexact(kDType) && !kIsHalf<T>) {
    using Total = TypeOf<kernel::accumulator_dtype(ReduceOp::Sum, kDType)>;
    add<ValueReducer<Adding<T, Total, false>>>(table, ReduceOp::Sum, kDType);
    add<ValueReducer<Adding<T, Total, false>>>(table, ReduceOp::Mean, kDType);
    add<ValueReducer<Multiplying<T, Total>>>(table, ReduceOp::Prod, kDType);
  }
}

template <class... T>
void add_all(Kernels& table, std::type_identity<std::tuple<T...>> /*types*/) {
  (add_type<T>(table), ...);
}

}  // namespace

void add_reduce(Kernels& table) {
  add_all(table, std::type_identity<ElementTypes>());
  add<ValueReducer<Adding<float, double, true>>>(table, ReduceOp::Norm, DType::Float32);
  add<ValueReducer<DoubleSquares>>(table, ReduceOp::Norm, DType::Float64);
  add<ValueReducer<Multiplying<std::uint64_t, std::uint64_t>>>(table, ReduceOp::Prod, DType::Int64);
  add<ValueReducer<Adding<std::uint64_t, std::uint64_t, false>>>(table, ReduceOp::Sum,
                                                                 DType::Int64);
}

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_reduce);
void add_reduce_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_reduce)(table); }
}  // namespace ndloom::cpu
#endif
