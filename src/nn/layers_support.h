#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/function_ref.h"
#include "ndloom/tensor.h"

// What the layers share: first values, and checks that name the layer.
namespace ndloom::nn {

/// A parameter from `draw`, unless an `Uninitialized` lives.
Tensor drawn_parameter(const Shape& shape, std::string_view layer, FunctionRef<Tensor()> draw);
/// One that is uniform within `1 / sqrt(fan)` of zero.
Tensor fan_parameter(const Shape& shape, std::int64_t fan, std::string_view layer);
Tensor constant_parameter(const Shape& shape, double value, std::string_view layer);

void require_positive(std::int64_t number, std::string_view what, std::string_view layer);
void require_probability(double p, std::string_view layer);
/// Throws unless `whole` splits into `parts` equal ones. `what` and `into` name the two.
void require_equal_parts(std::int64_t whole, std::string_view what, std::int64_t parts,
                         std::string_view into, std::string_view layer);

/// Such as `Conv2d`.
std::string ranked_name(std::string_view family, int rank);
/// `apply` to images with `rank` axes of space, which get a batch of one if they have none.
Tensor on_image_batch(const Tensor& x, int rank, std::string_view family,
                      FunctionRef<Tensor(const Tensor&)> apply);

}  // namespace ndloom::nn
