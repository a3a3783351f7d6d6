#include "ndloom/nn/layers.h"

#include <utility>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/layers.h"
#include "ndloom/nn/activations.h"
#include "nn/layers_support.h"

namespace ndloom::nn {

Linear::Linear(std::int64_t inputs, std::int64_t outputs, LinearSettings settings)
    : weight(fan_parameter({outputs, inputs}, inputs, "Linear")) {
  if (settings.bias) bias = fan_parameter({outputs}, inputs, "Linear");
}

Tensor Linear::operator()(const Tensor& x) const { return linear(x, weight, bias); }

std::string Linear::describe() const {
  return text("Linear({}, {}{})", weight.shape(-1), weight.shape(0), bias ? "" : ", no bias");
}

Embedding::Embedding(std::int64_t count, std::int64_t width, EmbeddingSettings settings)
    : settings_(settings) {
  const std::optional<std::int64_t> padding = settings.padding_index;
  if (padding && count >= 0 && (*padding < -count || *padding >= count)) {
    fail(ErrorKind::Index, "Embedding: the padding index {} is not among {} rows", *padding, count);
  }
  weight = drawn_parameter({count, width}, "Embedding", [&] {
    Tensor rows = random::normal({count, width});
    if (padding) rows[*padding] = 0;
    return rows;
  });
}

Tensor Embedding::operator()(const Tensor& indices) const {
  return embedding(indices, weight, {.padding_index = settings_.padding_index});
}

std::string Embedding::describe() const { return text("Embedding{}", weight.shape()); }

Dropout::Dropout(double p, Dims shared_axes) : p_(p), shared_axes_(std::move(shared_axes)) {
  require_probability(p, "Dropout");
}

Tensor Dropout::operator()(const Tensor& x) const {
  return is_training() && p_ > 0 ? random::dropout(x, p_, shared_axes_) : x;
}

std::string Dropout::describe() const { return text("Dropout({})", p_); }

Tensor Flatten::operator()(const Tensor& x) const {
  const Shape& shape = x.shape();
  const std::size_t first = normalize_axis(first_, shape.size(), "Flatten");
  const std::size_t last = normalize_axis(last_, shape.size(), "Flatten");
  if (first > last) {
    fail(ErrorKind::Axis, "Flatten: axis {} of shape {} comes after axis {}", first_, shape, last_);
  }
  Shape flat(shape.begin(), shape.begin() + first + 1);
  for (std::size_t axis = first + 1; axis < shape.size(); ++axis) {
    if (axis <= last) {
      flat[first] *= shape[axis];
    } else {
      flat.push_back(shape[axis]);
    }
  }
  return x.reshape(flat);
}

std::string Flatten::describe() const { return text("Flatten({}, {})", first_, last_); }

PReLU::PReLU(std::int64_t channels, double slope)
    : weight(constant_parameter({channels}, slope, "PReLU")) {}

Tensor PReLU::operator()(const Tensor& x) const {
  if (weight.size() == 1) return leaky_relu(x, weight.reshape({}));
  if (x.ndim() < 2 || x.shape(1) != weight.size()) {
    fail(ErrorKind::Shape, "PReLU: it has {} channels, but the input has shape {}", weight.size(),
         x.shape());
  }
  Shape along_channels(x.shape().size() - 1, 1);
  along_channels[0] = weight.size();
  return leaky_relu(x, weight.reshape(along_channels));
}

}  // namespace ndloom::nn
