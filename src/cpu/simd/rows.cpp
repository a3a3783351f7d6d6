// The loops of the norms and of softmax.

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "cpu/primitives/row_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/rows.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/minimax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr std::int64_t kLanes = hn::MaxLanes(Tag<T>());

/// A sum moves to float64 after this many vectors, so its error does not grow with the length.
constexpr std::int64_t kVectorsInBlock = 64;
/// Columns are summed in registers over this many rows, which the hardware can still fetch ahead.
constexpr std::int64_t kRowsAtOnce = 8;

/// One vector's worth of a row, or what is left at its end.
template <class T, bool kWhole>
struct Piece {
  std::int64_t at;
  std::int64_t count;

  HWY_INLINE Vector<T> of(T number) const { return hn::Set(Tag<T>(), number); }
  HWY_INLINE Vector<T> of(const T* row) const {
    if constexpr (kWhole) return hn::LoadU(Tag<T>(), row + at);
#if HWY_TARGET == HWY_AVX3 || (HWY_TARGET == HWY_AVX2 && !HWY_IS_ASAN)
    return hn::MaskedLoad(inside(), Tag<T>(), row + at);
#else
    std::array<T, kLanes<T>> lanes{};
    std::memcpy(lanes.data(), row + at, count * sizeof(T));
    return hn::LoadU(Tag<T>(), lanes.data());
#endif
  }
  HWY_INLINE Vector<T> of(T number, T /*missing*/) const { return of(number); }
  HWY_INLINE Vector<T> of(const T* row, T missing) const {
    return row == nullptr ? of(missing) : of(row);
  }

  HWY_INLINE void store(Vector<T> values, T* row) const {
    if constexpr (kWhole) return hn::StoreU(values, Tag<T>(), row + at);
#if HWY_TARGET == HWY_AVX3
    hn::BlendedStore(values, inside(), Tag<T>(), row + at);
#else
    std::array<T, kLanes<T>> lanes;
    hn::StoreU(values, Tag<T>(), lanes.data());
    std::memcpy(row + at, lanes.data(), count * sizeof(T));
#endif
  }
  HWY_INLINE void add(Vector<T> values, T* row) const { store(hn::Add(of(row), values), row); }

  /// `values`, with `padding` beyond the row's end.
  HWY_INLINE Vector<T> only(Vector<T> values, T padding = 0) const {
    return kWhole ? values : hn::IfThenElse(inside(), values, of(padding));
  }

  template <class Coefficient>
  HWY_INLINE Vector<T> standardized(const T* x, const NormFrame<Coefficient>& frame) const {
    return hn::MulAdd(hn::MulSub(of(x), of(frame.scale), of(frame.centre)), of(frame.factor),
                      of(frame.offset));
  }

 private:
  HWY_INLINE auto inside() const { return hn::FirstN(Tag<T>(), count); }
};

template <class T, class Body>
HWY_INLINE void sweep(std::int64_t begin, std::int64_t end, const Body& body) {
  for (; begin + kLanes<T> <= end; begin += kLanes<T>) body(Piece<T, true>{begin, kLanes<T>});
  if constexpr (kLanes<T> > 1) {
    if (begin < end) body(Piece<T, false>{begin, end - begin});
  }
}

/// Two sums that take turns, so that a step need not wait for the one before.
template <class T>
class LaneSum {
 public:
  HWY_INLINE LaneSum() : next_(hn::Zero(Tag<T>())), last_(next_) {}
  HWY_INLINE void add(Vector<T> a) { advance(hn::Add(a, next_)); }
  HWY_INLINE void add(Vector<T> a, Vector<T> b) { advance(hn::MulAdd(a, b, next_)); }
  HWY_INLINE double total() const {
    return hn::GetLane(hn::SumOfLanes(Tag<T>(), hn::Add(next_, last_)));
  }

 private:
  HWY_INLINE void advance(Vector<T> sum) {
    next_ = last_;
    last_ = sum;
  }

  Vector<T> next_;
  Vector<T> last_;
};

/// The totals of what `body(piece, plain, products)` adds up along a row.
template <class T, class Body>
HWY_INLINE NormSums totals(std::int64_t length, const Body& body) {
  constexpr std::int64_t kBlock = kVectorsInBlock * kLanes<T>;
  NormSums sums;
  for (std::int64_t start = 0; start < length; start += kBlock) {
    LaneSum<T> plain;
    LaneSum<T> products;
    sweep<T>(start, std::min(length, start + kBlock),
             [&](auto piece) HWY_ATTR { body(piece, plain, products); });
    sums.plain += plain.total();
    sums.products += products.total();
  }
  return sums;
}

template <class T>
HWY_FLATTEN NormSums patch_sums(RowPatch<T> patch, NormFrame<T> frame) {
  NormSums sums;
  for (std::int64_t row = 0; row < patch.rows * patch.pitch; row += patch.pitch) {
    sums.add(totals<T>(patch.length, [&](auto piece, auto& plain, auto& products) HWY_ATTR {
      const auto z = piece.only(piece.standardized(patch.x + row, frame));
      const auto terms = patch.g == nullptr ? z : piece.of(patch.g + row);
      plain.add(terms);
      products.add(terms, z);
    }));
  }
  return sums;
}

template <class T>
HWY_FLATTEN void column_sums(RowPatch<T> patch, NormFrame<const T*> frame, T* plain, T* products) {
  for (std::int64_t first = 0; first < patch.rows; first += kRowsAtOnce) {
    const std::int64_t end = std::min(patch.rows, first + kRowsAtOnce) * patch.pitch;
    sweep<T>(0, patch.length, [&](auto piece) HWY_ATTR {
      auto of_terms = hn::Zero(Tag<T>());
      auto of_products = of_terms;
      for (std::int64_t row = first * patch.pitch; row < end; row += patch.pitch) {
        const auto z = piece.standardized(patch.x + row, frame);
        const auto terms = patch.g == nullptr ? z : piece.of(patch.g + row);
        of_terms = hn::Add(of_terms, terms);
        of_products = hn::MulAdd(terms, z, of_products);
      }
      piece.add(of_terms, plain);
      piece.add(of_products, products);
    });
  }
}

template <class T>
HWY_FLATTEN NormSums weighted_sums(RowPatch<T> patch, NormFrame<T> frame, const T* weight, T* plain,
                                   T* products) {
  return totals<T>(patch.length, [&](auto piece, auto& of_terms, auto& of_products) HWY_ATTR {
    const auto z = piece.only(piece.standardized(patch.x, frame));
    const auto g = piece.of(patch.g);
    const auto terms = hn::Mul(g, piece.of(weight, 1));
    of_terms.add(terms);
    of_products.add(terms, z);
    piece.add(g, plain);
    piece.store(hn::MulAdd(g, z, piece.of(products)), products);
  });
}

template <class T, class OfGroup, class OfChannel>
HWY_FLATTEN void write_norm(RowPatch<T> given, NormFrame<OfGroup> given_frame, OfChannel weight,
                            OfChannel bias) {
  // Copies that no store can reach stay in registers.
  const RowPatch<T> patch = given;
  const NormFrame<OfGroup> frame = given_frame;
  for (std::int64_t row = 0; row < patch.rows * patch.pitch; row += patch.pitch) {
    sweep<T>(0, patch.length, [&](auto piece) HWY_ATTR {
      const auto z = piece.standardized(patch.x + row, frame);
      piece.store(hn::MulAdd(z, piece.of(weight, 1), piece.of(bias, 0)), patch.out + row);
    });
  }
}

template <class T, class OfGroup, class OfChannel>
HWY_FLATTEN void write_norm_gradient(RowPatch<T> given, NormFrame<OfGroup> given_frame,
                                     OfChannel weight, OfGroup level, OfGroup trend) {
  const RowPatch<T> patch = given;
  const NormFrame<OfGroup> frame = given_frame;
  for (std::int64_t row = 0; row < patch.rows * patch.pitch; row += patch.pitch) {
    sweep<T>(0, patch.length, [&](auto piece) HWY_ATTR {
      const auto centred =
          hn::MulSub(piece.of(patch.g + row), piece.of(weight, 1), piece.of(level));
      const auto rest =
          hn::NegMulAdd(piece.standardized(patch.x + row, frame), piece.of(trend), centred);
      piece.store(hn::Mul(hn::Mul(rest, piece.of(frame.factor)), piece.of(frame.scale)),
                  patch.out + row);
    });
  }
}

/// A NaN may be lost here, but not in the sum that follows.
template <class T>
HWY_INLINE T peak_of(const T* x, std::int64_t length) {
  constexpr T kLowest = -std::numeric_limits<T>::infinity();
  auto next = hn::Set(Tag<T>(), kLowest);
  auto last = next;
  sweep<T>(0, length, [&](auto piece) HWY_ATTR {
    const auto larger = hn::Max(next, piece.only(piece.of(x), kLowest));
    next = last;
    last = larger;
  });
  return hn::GetLane(hn::MaxOfLanes(Tag<T>(), hn::Max(next, last)));
}

template <class T>
HWY_FLATTEN Exponentials softmax_row(const T* x, T* shares, std::int64_t length) {
  const T peak = peak_of(x, length);
  const double total = totals<T>(length, [&](auto piece, auto& sum, auto&) HWY_ATTR {
                         const auto below = piece.only(hn::Sub(piece.of(x), piece.of(peak)));
                         const auto powers = piece.only(minimax::exp(below));
                         sum.add(powers);
                         if (shares != nullptr) piece.store(powers, shares);
                       }).plain;
  if (shares != nullptr) {
    const auto factor = static_cast<T>(1 / total);
    sweep<T>(0, length, [&](auto piece) HWY_ATTR {
      piece.store(hn::Mul(piece.of(shares), piece.of(factor)), shares);
    });
  }
  return {peak, total};
}

template <class T>
HWY_FLATTEN void lower_row(const T* x, T* out, std::int64_t length, T first, T second) {
  sweep<T>(0, length, [&](auto piece) HWY_ATTR {
    piece.store(hn::Sub(hn::Sub(piece.of(x), piece.of(first)), piece.of(second)), out);
  });
}

template <class T, bool kOfLogarithms>
HWY_FLATTEN void softmax_gradient_row(const T* shares, const T* g, T* out, std::int64_t length) {
  const auto add = [&](auto piece, auto& sum, auto&) HWY_ATTR {
    sum.add(piece.of(g), kOfLogarithms ? piece.of(T{1}) : piece.of(shares));
  };
  const auto total = static_cast<T>(totals<T>(length, add).plain);
  sweep<T>(0, length, [&](auto piece) HWY_ATTR {
    piece.store(kOfLogarithms ? hn::NegMulAdd(piece.of(shares), piece.of(total), piece.of(g))
                              : hn::Mul(piece.of(shares), hn::Sub(piece.of(g), piece.of(total))),
                out);
  });
}

template <class T, class OfGroup, class OfChannel>
constexpr NormWriters<T, OfGroup, OfChannel> kWriters{write_norm<T, OfGroup, OfChannel>,
                                                      write_norm_gradient<T, OfGroup, OfChannel>};

template <class T>
constexpr RowLoops<T> kLoops{patch_sums<T>,
                             column_sums<T>,
                             weighted_sums<T>,
                             kWriters<T, T, T>,
                             kWriters<T, T, const T*>,
                             kWriters<T, const T*, const T*>,
                             softmax_row<T>,
                             lower_row<T>,
                             softmax_gradient_row<T, false>,
                             softmax_gradient_row<T, true>};
constexpr RowKernels kRowKernels{kLoops<float>, kLoops<double>};

}  // namespace

void add_row_loops(Kernels& table) { table.rows = &kRowKernels; }

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_row_loops);
void add_row_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_row_loops)(table); }
}  // namespace ndloom::cpu
#endif
