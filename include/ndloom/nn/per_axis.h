#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>

#include "ndloom/shape.h"

namespace ndloom::nn {

/// A list of numbers, where one alone needs no braces.
struct PerAxis : Dims {
  PerAxis() = default;
  PerAxis(std::int64_t number) : Dims{number} {}
  PerAxis(std::initializer_list<std::int64_t> numbers) : Dims(numbers) {}
  PerAxis(Dims numbers) : Dims(std::move(numbers)) {}
};

}  // namespace ndloom::nn
