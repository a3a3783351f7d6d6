#include "nn/layers_support.h"

#include <cmath>
#include <utility>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/nn/module.h"
#include "ndloom/random.h"

namespace ndloom::nn {
namespace {

thread_local bool skips_first_values = false;

}  // namespace

Uninitialized::Uninitialized() : previous_(std::exchange(skips_first_values, true)) {}
Uninitialized::~Uninitialized() { skips_first_values = previous_; }

Tensor drawn_parameter(const Shape& shape, std::string_view layer, FunctionRef<Tensor()> draw) {
  const bool is_empty = checked_size(shape, layer) == 0;
  return (skips_first_values || is_empty ? empty(shape) : draw()).set_requires_grad();
}

Tensor fan_parameter(const Shape& shape, std::int64_t fan, std::string_view layer) {
  const double bound = fan > 0 ? 1 / std::sqrt(static_cast<double>(fan)) : 0;
  return drawn_parameter(shape, layer, [&] { return random::uniform(shape, -bound, bound); });
}

Tensor constant_parameter(const Shape& shape, double value, std::string_view layer) {
  checked_size(shape, layer);
  return full(shape, value, DType::Float32).set_requires_grad();
}

void require_positive(std::int64_t number, std::string_view what, std::string_view layer) {
  if (number > 0) return;
  fail(ErrorKind::Value, "{}: the {} is {}, but must be 1 or more", layer, what, number);
}

void require_probability(double p, std::string_view layer) {
  if (p >= 0 && p <= 1) return;
  fail(ErrorKind::Value, "{}: the chance of dropping is {}, but must lie from 0 to 1", layer, p);
}

void require_equal_parts(std::int64_t whole, std::string_view what, std::int64_t parts,
                         std::string_view into, std::string_view layer) {
  if (parts > 0 && whole % parts == 0) return;
  fail(ErrorKind::Value, "{}: {} {} do not split into {} equal {}", layer, whole, what, parts,
       into);
}

std::string ranked_name(std::string_view family, int rank) { return text("{}{}d", family, rank); }

Tensor on_image_batch(const Tensor& x, int rank, std::string_view family,
                      FunctionRef<Tensor(const Tensor&)> apply) {
  if (x.ndim() == rank + 2) return apply(x);
  if (x.ndim() == rank + 1) return squeeze(apply(expand_dims(x, 0)), 0);
  fail(ErrorKind::Shape, "{}: the input needs {} axes, or {} without a batch, but has shape {}",
       ranked_name(family, rank), rank + 2, rank + 1, x.shape());
}

}  // namespace ndloom::nn
