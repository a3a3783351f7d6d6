#pragma once

#include <string_view>
#include <vector>

#include "ndloom/optim.h"
#include "nn/ranges.h"

// What each algorithm remembers of a parameter, and how it calls its rule.
namespace ndloom::optim {

/// One entry of a state.
struct Slot {
  std::string_view name;
  /// Otherwise it is a number. A tensor has its parameter's shape.
  bool is_tensor;
  double initial = 0;
  /// Whether the present settings call for it.
  bool is_needed = true;
};
using Slots = std::vector<Slot>;
Slots slots_of(const Settings& settings);

/// Adds the entries that are needed and missing. Tensors follow a parameter that has moved to
/// another device or dtype.
void complete_state(State& state, const Slots& slots, const Tensor& parameter);
/// Throws, naming the parameter by `index`, unless each entry suits its slot.
void check_state(const State& state, const Slots& slots, const Tensor& parameter, std::size_t index,
                 std::string_view operation);

/// One step for a parameter that has a gradient. The settings and the state must have been checked.
void step_parameter(const Settings& settings, const Slots& slots, const Tensor& parameter,
                    State& state);

}  // namespace ndloom::optim
