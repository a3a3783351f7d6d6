// The loops of attention's tiles.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "cpu/primitives/sequence_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/attention.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/cells-inl.h"
#include "cpu/simd/minimax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

/// With six rows, as many accumulators as the registers hold.
constexpr std::int64_t kVectors =
    (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) || HWY_ARCH_ARM_A64 ? 4 : 2;

template <class T>
struct Tiles {
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));

  static HWY_INLINE Vector load(const T* from) { return hn::LoadU(Tag(), from); }
  static HWY_INLINE void store(Vector x, T* to) { hn::StoreU(x, Tag(), to); }
  static HWY_INLINE Vector all(T value) { return hn::Set(Tag(), value); }

  /// The accumulators are a parameter pack, so that they stay in registers.
  template <std::int64_t kWidth, std::int64_t... I, class... Sums>
  static HWY_INLINE void multiply_patch(const SmallProduct<T>& product, const T* a, const T* b,
                                        T* c, std::integer_sequence<std::int64_t, I...> /*indices*/,
                                        Sums... sums) {
    const std::int64_t a_row = product.a_row;
    const std::int64_t a_column = product.a_column;
    const std::int64_t b_row = product.b.pitch;
    std::int64_t left = product.depth;
    do {
      ((sums = hn::MulAdd(all(a[I / kWidth * a_row]), load(b + I % kWidth * kLanes), sums)), ...);
      a += a_column;
      b += b_row;
    } while (--left > 0);
    const std::int64_t c_row = product.c.pitch;
    if (product.accumulate) {
      ((sums = hn::Add(sums, load(c + I / kWidth * c_row + I % kWidth * kLanes))), ...);
    }
    (store(sums, c + I / kWidth * c_row + I % kWidth * kLanes), ...);
  }

  template <std::int64_t kWidth, std::int64_t... I>
  static HWY_NOINLINE void multiply_from_zero(const SmallProduct<T>& product, std::int64_t row,
                                              std::int64_t column,
                                              std::integer_sequence<std::int64_t, I...> indices) {
    multiply_patch<kWidth>(product, product.a + row * product.a_row, product.b.data + column,
                           product.c[row] + column, indices, (static_cast<void>(I), all(0))...);
  }

  /// Returns its height.
  template <std::int64_t kHeight, std::int64_t kWidth>
  static HWY_INLINE std::int64_t multiply_rows(const SmallProduct<T>& product, std::int64_t row,
                                               std::int64_t column) {
    multiply_from_zero<kWidth>(product, row, column,
                               std::make_integer_sequence<std::int64_t, kHeight * kWidth>());
    return kHeight;
  }

  template <std::int64_t kWidth>
  static void multiply_panels(const SmallProduct<T>& product, std::int64_t column) {
    for (; column + kWidth * kLanes <= product.columns; column += kWidth * kLanes) {
      for (std::int64_t row = 0; row < product.rows;) {
        const std::int64_t left = product.rows - row;
        if (left >= 6 && left != 8) {
          row += multiply_rows<6, kWidth>(product, row, column);
        } else if (left >= 4) {
          row += multiply_rows<4, kWidth>(product, row, column);
        } else {
          row += multiply_rows<1, kWidth>(product, row, column);
        }
      }
    }
    if constexpr (kWidth > 1) {
      if (column < product.columns) multiply_panels<kWidth - 1>(product, column);
    }
  }

  static void multiply(const SmallProduct<T>& product) { multiply_panels<kVectors>(product, 0); }

  static void dots(T* to, const T* a, Rows<T> b, std::int64_t count, std::int64_t width) {
    for (std::int64_t row = 0; row < count; ++row) {
      Vector sum = all(0);
      for (std::int64_t i = 0; i < width; i += kLanes) {
        sum = hn::MulAdd(load(a + i), load(b[row] + i), sum);
      }
      to[row] = hn::GetLane(hn::SumOfLanes(Tag(), sum));
    }
  }

  /// The vectors of a tile whose lanes have the same queries.
  struct Run {
    explicit Run(const QueryTile<T>& tile)
        : by_lines(tile.by_lines),
          queries(by_lines ? tile.lines : tile.length),
          step(by_lines ? 1 : kLanes),
          query_stride(tile.query_stride()),
          stride(by_lines ? kLanes : tile.length),
          reach(by_lines ? tile.length : tile.size()) {}

    explicit operator bool() const { return query < queries; }
    void next() { query += step; }
    std::int64_t begin() const { return query * query_stride; }
    std::int64_t end() const { return begin() + reach; }
    HWY_INLINE Vector own(const T* values) const {
      return by_lines ? all(values[query]) : load(values + query);
    }
    HWY_INLINE void set(T* values, Vector x) const {
      if (by_lines) {
        values[query] = hn::GetLane(x);
      } else {
        store(x, values + query);
      }
    }

    bool by_lines;
    std::int64_t queries;
    std::int64_t step;
    std::int64_t query_stride;
    std::int64_t stride;
    std::int64_t reach;
    std::int64_t query = 0;
  };

  static void scale(const QueryTile<T>& tile, const T* factors) {
    T* x = tile.data;
    for (Run run(tile); run; run.next()) {
      const Vector factor = run.own(factors);
      for (std::int64_t i = run.begin(); i < run.end(); i += run.stride) {
        store(hn::Mul(load(x + i), factor), x + i);
      }
    }
  }

  static std::int64_t count_equal(const T* x, std::int64_t count, T value) {
    int equal = 0;
    for (std::int64_t i = 0; i < count; ++i) equal += x[i] == value ? 1 : 0;
    return equal;
  }

  static void apply_mask(const QueryTile<T>& scores, const T* mask, T closed) {
    T* x = scores.data;
    for (std::int64_t i = 0, size = scores.size(); i < size; i += kLanes) {
      const Vector bias = load(mask + i);
      const Vector open = closed == 0 ? load(x + i) : hn::Add(load(x + i), bias);
      store(hn::IfThenElse(hn::Eq(bias, all(closed)), all(-INFINITY), open), x + i);
    }
  }

  /// `exp(x)` for an `x` that is not positive, with zero in place of a subnormal number.
  static HWY_INLINE Vector share(Vector x) {
    const auto parts = minimax::exp_parts<false>(x);
    const Vector power = minimax::power_of_two(parts.rounded);
    return hn::IfThenZeroElse(hn::Lt(x, constant(x, -minimax::Constants<T>::kExpNormal)),
                              hn::MulAdd(parts.excess, power, power));
  }

  /// What to subtract from scores. Those of a query that has seen nothing stay at -inf.
  static HWY_INLINE Vector shift_for(Vector largest) {
    return hn::IfThenZeroElse(hn::Eq(largest, all(-INFINITY)), largest);
  }

  static void soften(const QueryTile<T>& scores, T* largest, T* total, T* decay) {
    T* x = scores.data;
    for (Run run(scores); run; run.next()) {
      const Vector before = run.own(largest);
      Vector most = before;
      Vector other = load(x + run.end() - run.stride);
      for (std::int64_t i = run.begin(); i + run.stride < run.end(); i += 2 * run.stride) {
        most = hn::Max(most, load(x + i));
        other = hn::Max(other, load(x + i + run.stride));
      }
      most = hn::Max(most, other);
      if (run.by_lines) most = hn::MaxOfLanes(Tag(), most);
      const Vector shift = shift_for(most);
      Vector sum = all(0);
      for (std::int64_t i = run.begin(); i < run.end(); i += run.stride) {
        const Vector term = share(hn::Sub(load(x + i), shift));
        sum = hn::Add(sum, term);
        store(term, x + i);
      }
      if (run.by_lines) sum = hn::SumOfLanes(Tag(), sum);
      const Vector shrinks = share(hn::Sub(before, shift));
      run.set(total, hn::MulAdd(run.own(total), shrinks, sum));
      run.set(largest, most);
      run.set(decay, shrinks);
    }
  }

  static void differentiate(const QueryTile<T>& scores, T* slopes, const T* kept, const T* largest,
                            const T* reciprocal, const T* expected) {
    T* x = scores.data;
    for (Run run(scores); run; run.next()) {
      const Vector shift = shift_for(run.own(largest));
      const Vector factor = run.own(reciprocal);
      const Vector mean = run.own(expected);
      for (std::int64_t i = run.begin(); i < run.end(); i += run.stride) {
        const Vector weight = hn::Mul(share(hn::Sub(load(x + i), shift)), factor);
        const Vector keep = kept == nullptr ? all(1) : load(kept + i);
        store(hn::Mul(weight, hn::MulSub(load(slopes + i), keep, mean)), slopes + i);
        store(hn::Mul(weight, keep), x + i);
      }
    }
  }

  static constexpr SequenceLoops<T> kLoops{{kLanes, kVectors * kLanes, multiply, dots, scale,
                                            count_equal, apply_mask, soften, differentiate},
                                           Cells<T>::step,
                                           Cells<T>::differentiate};
};

constexpr AttentionKernels kAttentionKernels{Tiles<float>::kLoops, Tiles<double>::kLoops};

}  // namespace

void add_attention_loops(Kernels& table) { table.attention = &kAttentionKernels; }

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_attention_loops);
void add_attention_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_attention_loops)(table); }
}  // namespace ndloom::cpu
#endif
