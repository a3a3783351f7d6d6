#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ndloom/io/value.h"

// The parts of `Scheduler` that need no C++ optimizer, and so serve Python's too.
namespace ndloom::optim {

/// The rates at a step, for which a schedule gave `factor`.
std::vector<double> scheduled_rates(std::vector<double> base_rates, double factor,
                                    std::int64_t step);

/// The count and the first rates in a scheduler's state dictionary.
std::pair<std::int64_t, std::vector<double>> read_scheduler_state(const io::Value& saved,
                                                                  std::size_t groups);

}  // namespace ndloom::optim
