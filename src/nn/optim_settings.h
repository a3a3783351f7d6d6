#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "ndloom/optim.h"
#include "nn/ranges.h"

// The settings of optimizers by name, for checks, files and Python.
namespace ndloom::optim {

struct Field {
  std::string_view name;
  std::variant<double*, Pair*, bool*> place;
  Range range = kNotNegative;
};
std::vector<Field> fields_of(Settings& settings);

/// The name of the optimizer's class, and the reverse.
std::string_view algorithm_of(const Settings& settings);
Settings default_settings(std::string_view algorithm);

/// Errors start with `operation`.
void check_settings(Settings settings, std::string_view operation);

}  // namespace ndloom::optim
