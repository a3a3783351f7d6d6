// The two ways to turn a function of elements into a `Loop`.

// Included once for each instruction set, as Highway's "-inl.h" headers are.
#if defined(NDLOOM_CPU_SIMD_LOOPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_LOOPS_INL_H_
#undef NDLOOM_CPU_SIMD_LOOPS_INL_H_
#else
#define NDLOOM_CPU_SIMD_LOOPS_INL_H_
#endif

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

#include "cpu/kernels.h"

#ifndef NDLOOM_INDEPENDENT
/// Tells the vectoriser that no iteration of the next loop reads what another writes.
#ifdef __clang__
#define NDLOOM_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define NDLOOM_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif
#endif

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The compiler vectorises loads of bytes, but not of bools.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

template <class T>
HWY_INLINE const T* group_at(const Stream& stream, std::size_t start) {
  return static_cast<const T*>(stream.data) + (start & stream.mask);
}

/// These two match the elementwise table at NaN and at zeros, which `Min` and `Max` do not promise.
template <class V>
HWY_INLINE V rectified(V x) {
  return hn::IfThenZeroElse(hn::Le(x, hn::Zero(hn::DFromV<V>())), x);
}
template <class V>
HWY_INLINE V clamped(V x, V low, V high) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  // The instructions give their second operand unless the first wins outright.
  const V raised = hn::IfThenElse(hn::IsNaN(x), x, hn::Max(x, low));
  return hn::IfThenElse(hn::IsNaN(raised), raised, hn::Min(raised, high));
#else
  const V raised = hn::IfThenElse(hn::Or(hn::Gt(x, low), hn::IsNaN(x)), x, low);
  return hn::IfThenElse(hn::Or(hn::Lt(raised, high), hn::IsNaN(raised)), raised, high);
#endif
}

template <class Function, class Out, class... In>
HWY_INLINE void map_elements(Out* out, std::size_t count, const In*... in) {
  NDLOOM_INDEPENDENT
  for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<Out>(Function::of(in[i]...));
}

/// For exactly rounded functions, which the compiler vectorises: its scalar remainder gives the
/// same bits as its vectors.
template <class Function, class Out, class... In>
struct ElementLoop {
  template <std::size_t... I>
  static HWY_INLINE void run_indexed(Out* out, const Stream* inputs, std::size_t count,
                                     std::index_sequence<I...> /*indices*/) {
    const std::array<Stream, sizeof...(In)> streams{inputs[I]...};
    std::size_t start = 0;
    for (; start + kGroup <= count; start += kGroup) {
      map_elements<Function>(out + start, kGroup, group_at<In>(streams[I], start)...);
    }
    map_elements<Function>(out + start, count % kGroup, group_at<In>(streams[I], start)...);
  }

  static void run(void* out, const Stream* inputs, std::size_t count) {
    run_indexed(static_cast<Out*>(out), inputs, count, std::index_sequence_for<In...>());
  }
};

/// For functions written on vectors. The remainder is padded to a vector, so that an element's
/// result does not depend on where it lies.
template <class Function, class T, std::size_t Arity>
struct VectorLoop {
  using Tag = hn::ScalableTag<T>;
  static constexpr std::size_t kLanes = hn::MaxLanes(Tag());

  static HWY_INLINE hn::Vec<Tag> load_padded(const Stream& stream, std::size_t start,
                                             std::size_t count) {
    std::array<T, kLanes> lanes{};
    std::memcpy(lanes.data(), group_at<T>(stream, start), count * sizeof(T));
    return hn::LoadU(Tag(), lanes.data());
  }

  template <std::size_t... I>
  static HWY_INLINE void run_indexed(T* out, const Stream* inputs, std::size_t count,
                                     std::index_sequence<I...> /*indices*/) {
    const Tag tag;
    const std::array<Stream, Arity> streams{inputs[I]...};
    std::size_t start = 0;
    for (; start + kLanes <= count; start += kLanes) {
      hn::StoreU(Function::of_vectors(tag, hn::LoadU(tag, group_at<T>(streams[I], start))...), tag,
                 out + start);
    }
    if (start == count) return;
    std::array<T, kLanes> lanes{};
    hn::StoreU(Function::of_vectors(tag, load_padded(streams[I], start, count - start)...), tag,
               lanes.data());
    std::memcpy(out + start, lanes.data(), (count - start) * sizeof(T));
  }

  static void run(void* out, const Stream* inputs, std::size_t count) {
    run_indexed(static_cast<T*>(out), inputs, count, std::make_index_sequence<Arity>());
  }
};

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
