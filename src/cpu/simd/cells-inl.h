// What a recurrent cell does between its products, forward and backward.

#if defined(NDLOOM_CPU_SIMD_CELLS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_CELLS_INL_H_
#undef NDLOOM_CPU_SIMD_CELLS_INL_H_
#else
#define NDLOOM_CPU_SIMD_CELLS_INL_H_
#endif

#include <algorithm>
#include <array>

#include "cpu/primitives/sequence_loops.h"
#include "cpu/simd/minimax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {

template <class T>
struct Cells {
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  using Cell = kernel::RecurrentCell;
  static constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));

  /// One vector of the units, in each gate of an array. The last is padded.
  struct Units {
    std::int64_t count;
    std::int64_t first = 0;

    static HWY_NOINLINE void copy_part(T* to, const T* from, std::int64_t length) {
      std::copy_n(from, length, to);
    }

    HWY_INLINE Vector load(const T* array, std::int64_t gate = 0) const {
      const T* from = array + gate * count + first;
      if (HWY_LIKELY(first + kLanes <= count)) return hn::LoadU(Tag(), from);
      std::array<T, kLanes> lanes{};
      copy_part(lanes.data(), from, count - first);
      return hn::LoadU(Tag(), lanes.data());
    }

    HWY_INLINE void store(Vector x, T* array, std::int64_t gate = 0) const {
      T* to = array + gate * count + first;
      if (HWY_LIKELY(first + kLanes <= count)) return hn::StoreU(x, Tag(), to);
      std::array<T, kLanes> lanes;
      hn::StoreU(x, Tag(), lanes.data());
      copy_part(to, lanes.data(), count - first);
    }
  };

  static HWY_INLINE Vector sigmoid(Vector x) {
    const Vector one = constant(x, 1);
    return hn::Div(one, hn::Add(one, minimax::exp(hn::Neg(x))));
  }
  /// The gradients of arguments, from the functions' results.
  static HWY_INLINE Vector through_sigmoid(Vector g, Vector y) {
    return hn::Mul(g, hn::NegMulAdd(y, y, y));
  }
  static HWY_INLINE Vector through_tanh(Vector g, Vector y) {
    return hn::Mul(g, hn::NegMulAdd(y, y, constant(y, 1)));
  }

  static HWY_INLINE Vector hidden_term(const CellStep<T>& step, Units units, std::int64_t gate) {
    return hn::Add(units.load(step.gates, gate), units.load(step.bias, gate));
  }

  /// A whole gate in one loop, whose steps overlap better than those of all the gates would.
  static void activate(const CellStep<T> step, std::int64_t count, std::int64_t gate,
                       bool is_sigmoid) {
    for (Units units{count}; units.first < count; units.first += kLanes) {
      const Vector x = hn::Add(units.load(step.terms, gate), hidden_term(step, units, gate));
      units.store(is_sigmoid ? sigmoid(x) : minimax::tanh(x), step.gates, gate);
    }
  }

  static void step_lstm(const kernel::RecurrentLayer layer, const CellStep<T> step) {
    for (std::int64_t gate = 0; gate < 4; ++gate) activate(step, layer.units, gate, gate != 2);
    T* memory = step.state + layer.width;
    T* hidden = layer.projects ? step.gates + layer.gate_width() : step.state;
    for (Units units{layer.units}; units.first < units.count; units.first += kLanes) {
      const Vector added = hn::Mul(units.load(step.gates, 0), units.load(step.gates, 2));
      const Vector next = hn::MulAdd(units.load(step.gates, 1), units.load(memory), added);
      units.store(next, memory);
      units.store(hn::Mul(units.load(step.gates, 3), minimax::tanh(next)), hidden);
    }
  }

  static void step_gru(std::int64_t count, const CellStep<T> step) {
    for (std::int64_t gate = 0; gate < 2; ++gate) activate(step, count, gate, true);
    for (Units units{count}; units.first < count; units.first += kLanes) {
      const Vector earlier = hidden_term(step, units, 2);
      const Vector fresh =
          minimax::tanh(hn::MulAdd(units.load(step.gates, 0), earlier, units.load(step.terms, 2)));
      units.store(fresh, step.gates, 2);
      units.store(earlier, step.gates, 3);
      const Vector change = hn::Sub(units.load(step.state), fresh);
      units.store(hn::MulAdd(units.load(step.gates, 1), change, fresh), step.state);
    }
  }

  static void step(const kernel::RecurrentLayer& layer, const CellStep<T>& step) {
    if (layer.cell == Cell::Lstm) return step_lstm(layer, step);
    if (layer.cell == Cell::Gru) return step_gru(layer.units, step);
    if (layer.cell == Cell::Tanh) activate(step, layer.units, 0, false);
    for (Units units{layer.units}; layer.cell == Cell::Relu && units.first < units.count;
         units.first += kLanes) {
      const Vector x = hn::Add(units.load(step.terms), hidden_term(step, units, 0));
      units.store(hn::IfThenZeroElse(hn::Le(x, constant(x, 0)), x), step.gates);
    }
    std::copy_n(step.gates, layer.units, step.state);
  }

  static HWY_INLINE void differentiate_lstm(const CellGradient<T>& step, const T* gates,
                                            Units units, std::int64_t width, Vector g) {
    const Vector input = units.load(gates, 0);
    const Vector forget = units.load(gates, 1);
    const Vector fresh = units.load(gates, 2);
    const Vector output = units.load(gates, 3);
    const Vector memory = units.load(step.trace + width);
    const Vector shown = minimax::tanh(hn::MulAdd(forget, memory, hn::Mul(input, fresh)));
    const Vector of_memory =
        hn::Add(units.load(step.of_state + width), through_tanh(hn::Mul(g, output), shown));
    units.store(through_sigmoid(hn::Mul(of_memory, fresh), input), step.of_terms, 0);
    units.store(through_sigmoid(hn::Mul(of_memory, memory), forget), step.of_terms, 1);
    units.store(through_tanh(hn::Mul(of_memory, input), fresh), step.of_terms, 2);
    units.store(through_sigmoid(hn::Mul(g, shown), output), step.of_terms, 3);
    units.store(hn::Mul(of_memory, forget), step.of_state + width);
  }

  static HWY_INLINE void differentiate_gru(const CellGradient<T>& step, const T* gates, Units units,
                                           Vector g) {
    const Vector reset = units.load(gates, 0);
    const Vector update = units.load(gates, 1);
    const Vector fresh = units.load(gates, 2);
    const Vector of_fresh = through_tanh(hn::NegMulAdd(g, update, g), fresh);
    const Vector change = hn::Sub(units.load(step.trace), fresh);
    units.store(through_sigmoid(hn::Mul(of_fresh, units.load(gates, 3)), reset), step.of_terms, 0);
    units.store(through_sigmoid(hn::Mul(g, change), update), step.of_terms, 1);
    units.store(of_fresh, step.of_terms, 2);
    units.store(hn::Mul(of_fresh, reset), step.of_hidden_terms, 2);
    units.store(hn::Mul(g, update), step.of_state);
  }

  static void differentiate(const kernel::RecurrentLayer& given, const CellGradient<T>& arrays) {
    const kernel::RecurrentLayer layer = given;
    const CellGradient<T> step = arrays;
    const T* gates = step.trace + layer.state_width();
    std::fill_n(step.of_state, layer.width, T{0});
    for (Units units{layer.units}; units.first < units.count; units.first += kLanes) {
      const Vector g = units.load(step.of_hidden);
      if (layer.cell == Cell::Lstm) {
        differentiate_lstm(step, gates, units, layer.width, g);
      } else if (layer.cell == Cell::Gru) {
        differentiate_gru(step, gates, units, g);
      } else {
        const Vector y = units.load(gates);
        units.store(layer.cell == Cell::Tanh ? through_tanh(g, y)
                                             : hn::IfThenElseZero(hn::Gt(y, constant(y, 0)), g),
                    step.of_terms);
      }
    }
    if (layer.cell == Cell::Gru) std::copy_n(step.of_terms, 2 * layer.units, step.of_hidden_terms);
  }
};

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
