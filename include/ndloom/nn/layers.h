#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ndloom/nn/module.h"

namespace ndloom::nn {

struct LinearSettings {
  bool bias = true;
};

/// `x @ weight.T + bias`.
class Linear : public Module {
 public:
  Linear(std::int64_t inputs, std::int64_t outputs, LinearSettings settings = {});
  Tensor operator()(const Tensor& x) const;
  Members members() override { return {{"weight", weight}, {"bias", bias}}; }
  std::string describe() const override;

  Tensor weight;
  std::optional<Tensor> bias;
};

struct EmbeddingSettings {
  /// The row that starts as zeros and gets no gradient. It may be counted from the end.
  std::optional<std::int64_t> padding_index = std::nullopt;
};

/// A table with a vector for each of `count` integers.
class Embedding : public Module {
 public:
  Embedding(std::int64_t count, std::int64_t width, EmbeddingSettings settings = {});
  Tensor operator()(const Tensor& indices) const;
  Members members() override { return {{"weight", weight}}; }
  std::string describe() const override;

  Tensor weight;

 private:
  EmbeddingSettings settings_;
};

/// `random::dropout` in training mode, and otherwise nothing. With `shared_axes` of `{2, 3}` it
/// drops whole channels of images.
class Dropout : public Module {
 public:
  explicit Dropout(double p = 0.5, Dims shared_axes = {});
  Tensor operator()(const Tensor& x) const;
  std::string describe() const override;

 private:
  double p_;
  Dims shared_axes_;
};

/// Joins the axes from `first` to `last` into one.
class Flatten : public Module {
 public:
  explicit Flatten(std::int64_t first = 1, std::int64_t last = -1) : first_(first), last_(last) {}
  Tensor operator()(const Tensor& x) const;
  std::string describe() const override;

 private:
  std::int64_t first_;
  std::int64_t last_;
};

struct Identity : Module {
  Tensor operator()(const Tensor& x) const { return x; }
};

}  // namespace ndloom::nn
