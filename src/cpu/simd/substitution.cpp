// Triangular systems with many right-hand sides, which lie along the vectors.

#include <algorithm>
#include <array>
#include <utility>

#include "core/geometry.h"
#include "cpu/kernels.h"
#include "cpu/scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/substitution.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

template <class T>
struct Substituter {
  using Tag = hn::ScalableTag<T>;
  static constexpr std::int64_t kRows = kMatmulRowUnit;
  static constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));
  static constexpr std::int64_t kPanel = 2 * kLanes;

  /// Finds a strip's rows of one panel, after the `known` rows from `first` that are `step` apart.
  template <std::int64_t... I, class... Sums>
  static HWY_INLINE void finish_strip(const T* strip, T* first, std::int64_t step,
                                      std::int64_t known,
                                      std::integer_sequence<std::int64_t, I...> /*indices*/,
                                      Sums... sums) {
    const Tag tag;
    T* x = first;
    HWY_UNROLL(4)
    for (std::int64_t left = known; left > 0; --left, strip += kRows, x += step) {
      ((sums = hn::MulAdd(hn::Set(tag, strip[I / 2]), hn::Load(tag, x + I % 2 * kLanes), sums)),
       ...);
    }
    std::array rest{hn::Sub(hn::Load(tag, x + I / 2 * step + I % 2 * kLanes), sums)...};
    for (std::int64_t row = 0; row < kRows; ++row, strip += kRows, x += step) {
      for (std::int64_t half = 0; half < 2; ++half) {
        const auto found = hn::Div(rest[2 * row + half], hn::Set(tag, strip[row]));
        hn::Store(found, tag, x + half * kLanes);
        for (std::int64_t later = row + 1; later < kRows; ++later) {
          rest[2 * later + half] =
              hn::NegMulAdd(hn::Set(tag, strip[later]), found, rest[2 * later + half]);
        }
      }
    }
  }

  template <std::int64_t... I>
  static HWY_NOINLINE void find_strip(const T* strip, T* first, std::int64_t step,
                                      std::int64_t known,
                                      std::integer_sequence<std::int64_t, I...> indices) {
    finish_strip(strip, first, step, known, indices, (static_cast<void>(I), hn::Zero(Tag()))...);
  }

  static void run(const Substitution& call) {
    const std::int64_t n = call.side;
    const std::int64_t count = ceil_div(call.columns, kPanel);
    // The last strip of a triangle may reach past either end.
    const std::int64_t pitch = (n + 2 * kRows) * kPanel;
    T* const memory = reinterpret_cast<T*>(scratch(ScratchUse::Tiles, count * pitch * sizeof(T)));
    const auto panel = [&](std::int64_t index) { return memory + index * pitch + kRows * kPanel; };
    const auto width = [&](std::int64_t index) {
      return std::min(kPanel, call.columns - index * kPanel);
    };
    const auto sides = [&](std::int64_t index) {
      return static_cast<T*>(call.b) + index * kPanel * call.b_column;
    };
    const Copy copy = kernels().copy[dtype_of<T>()];

    for (std::int64_t i = 0; i < count; ++i) {
      T* const x = panel(i);
      std::fill_n(x - kRows * kPanel, width(i) < kPanel || call.first_one ? pitch : kRows * kPanel,
                  T{0});
      std::fill_n(x + n * kPanel, kRows * kPanel, T{0});
      if (!call.first_one) {
        copy(x, sides(i), {n, width(i), kPanel, 1, call.b_row, call.b_column});
        continue;
      }
      for (std::int64_t j = 0; j < width(i); ++j)
        x[(*call.first_one + i * kPanel + j) * kPanel + j] = 1;
    }
    for (const PackedTriangle& triangle : call.triangles) {
      const T* strip = static_cast<const T*>(triangle.strips);
      for (std::int64_t row = 0; row < n; row += kRows, strip += row * kRows) {
        for (std::int64_t i = 0; i < count; ++i) {
          // Above its first one, a column of the identity stays zero.
          const std::int64_t skipped =
              call.first_one && &triangle == call.triangles.data() && !triangle.is_upper
                  ? (*call.first_one + i * kPanel) / kRows * kRows
                  : 0;
          if (row < skipped) continue;
          find_strip(strip + skipped * kRows,
                     panel(i) + (triangle.is_upper ? n - 1 : skipped) * kPanel,
                     triangle.is_upper ? -kPanel : kPanel, row - skipped,
                     std::make_integer_sequence<std::int64_t, 2 * kRows>());
        }
      }
    }
    for (std::int64_t i = 0; i < count; ++i) {
      copy(sides(i), panel(i),
           call.b_row == 1 ? CopyShape{width(i), n, call.b_column, 1, 1, kPanel}
                           : CopyShape{n, width(i), call.b_row, call.b_column, kPanel, 1});
    }
  }
};

}  // namespace

void add_substitution(Kernels& table) {
  table.substitute[DType::Float32] = Substituter<float>::run;
  table.substitute[DType::Float64] = Substituter<double>::run;
}

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_substitution);
void add_substitution_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_substitution)(table); }
}  // namespace ndloom::cpu
#endif
