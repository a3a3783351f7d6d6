// Loops of two or three simple operations, whose results pass from one to the next in the
// processor's registers. Each operation still rounds on its own.

#include <array>
#include <cstddef>
#include <utility>

#include "cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/chain.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

/// Applies one link, and moves on past the operands that it took.
template <Link kLink, class D, class T>
HWY_INLINE void apply(D tag, hn::Vec<D>& x, const T* const*& operands, std::size_t i) {
  if constexpr (kLink == Link::Square) x = hn::Mul(x, x);
  if constexpr (kLink == Link::Relu) x = rectified(x);
  if constexpr (operands_of(kLink) > 0) {
    const auto operand = hn::LoadU(tag, *operands++ + i);
    if constexpr (kLink == Link::Add) x = hn::Add(x, operand);
    if constexpr (kLink == Link::Subtract) x = hn::Sub(x, operand);
    if constexpr (kLink == Link::Multiply) x = hn::Mul(x, operand);
    if constexpr (kLink == Link::Divide) x = hn::Div(x, operand);
    if constexpr (kLink == Link::SubtractFrom) x = hn::Sub(operand, x);
    if constexpr (kLink == Link::DivideInto) x = hn::Div(operand, x);
    if constexpr (kLink == Link::Clamp) x = clamped(x, operand, hn::LoadU(tag, *operands++ + i));
  }
}

template <class T, Link... kLinks>
struct ChainLoop {
  static constexpr std::size_t kInputs = (1 + ... + operands_of(kLinks));
  using Group = std::array<const T*, kInputs>;

  template <class D>
  static HWY_INLINE void run_vector(D tag, T* out, const Group& group, std::size_t i) {
    const T* const* operands = group.data();
    auto x = hn::LoadU(tag, *operands++ + i);
    (apply<kLinks>(tag, x, operands, i), ...);
    hn::StoreU(x, tag, out + i);
  }

  template <std::size_t... I>
  static HWY_INLINE void run_indexed(T* out, const Stream* inputs, std::size_t count,
                                     std::index_sequence<I...> /*indices*/) {
    const hn::ScalableTag<T> tag;
    const std::array<Stream, kInputs> streams{inputs[I]...};
    std::size_t start = 0;
    for (; start + kGroup <= count; start += kGroup) {
      const Group group{group_at<T>(streams[I], start)...};
      for (std::size_t i = 0; i < kGroup; i += hn::MaxLanes(tag)) {
        run_vector(tag, out + start, group, i);
      }
    }
    const Group rest{group_at<T>(streams[I], start)...};
    std::size_t i = 0;
    HWY_UNROLL(1)
    for (; start + i + hn::MaxLanes(tag) <= count; i += hn::MaxLanes(tag)) {
      run_vector(tag, out + start, rest, i);
    }
    HWY_UNROLL(1)
    for (; start + i < count; ++i) run_vector(hn::CappedTag<T, 1>(), out + start, rest, i);
  }

  static void run(void* out, const Stream* inputs, std::size_t count) {
    run_indexed(static_cast<T*>(out), inputs, count, std::make_index_sequence<kInputs>());
  }
};

constexpr bool is_reversed(Link link) {
  return link == Link::SubtractFrom || link == Link::DivideInto;
}
constexpr bool is_common(Link link) {
  return operands_of(link) == 1 && link != Link::Divide && link != Link::DivideInto;
}

constexpr bool is_activation(Link link) { return link == Link::Relu || link == Link::Clamp; }

/// Every pair of arithmetic has a loop. Of the triples, only the common ones repay their size, and
/// an activation only ends a float32 chain that has just added.
template <class T, std::size_t kIndex>
constexpr Loop chain_loop() {
  constexpr auto kFirst = static_cast<Link>(kIndex / kLinkKinds / kLinkKinds);
  constexpr auto kSecond = static_cast<Link>(kIndex / kLinkKinds % kLinkKinds);
  constexpr auto kThird = static_cast<Link>(kIndex % kLinkKinds);
  constexpr bool kPair = kFirst == Link::None && kSecond != Link::None && kThird != Link::None &&
                         !is_reversed(kSecond) && !is_activation(kSecond) && !is_activation(kThird);
  constexpr bool kTriple =
      is_common(kFirst) && is_common(kSecond) && is_common(kThird) && !is_reversed(kFirst);
  constexpr bool kActivates =
      sizeof(T) == 4 && kSecond == Link::Add && is_activation(kThird) &&
      (kFirst == Link::None ||
       (kThird == Link::Relu && (kFirst == Link::Add || kFirst == Link::Multiply)));
  if constexpr (kPair || kTriple || kActivates) {
    return ChainLoop<T, kFirst, kSecond, kThird>::run;
  } else {
    return nullptr;
  }
}

template <class T, std::size_t... I>
constexpr ChainLoops chain_loops(std::index_sequence<I...> /*indices*/) {
  return {chain_loop<T, I>()...};
}

}  // namespace

void add_chain(Kernels& table) {
  constexpr auto kAll = std::make_index_sequence<std::tuple_size_v<ChainLoops>>();
  static constexpr ChainLoops kFloats = chain_loops<float>(kAll);
  static constexpr ChainLoops kDoubles = chain_loops<double>(kAll);
  table.chains[DType::Float32] = &kFloats;
  table.chains[DType::Float64] = &kDoubles;
}

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_chain);
void add_chain_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_chain)(table); }
}  // namespace ndloom::cpu
#endif
