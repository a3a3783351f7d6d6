#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ndloom/nn/module.h"
#include "ndloom/nn/per_axis.h"

namespace ndloom::nn {

struct NormSettings {
  double eps = 1e-5;
  /// Whether there is a weight, and whether there is then a bias too.
  bool affine = true;
  bool bias = true;
};

/// What the norms have in common: a weight that starts as ones, and a bias as zeros.
class Norm : public Module {
 public:
  Members members() override { return {{"weight", weight}, {"bias", bias}}; }

  std::optional<Tensor> weight;
  std::optional<Tensor> bias;

 protected:
  Norm(Shape shape, NormSettings settings, const std::string& layer);
  const Shape& shape() const { return shape_; }
  double eps() const { return eps_; }

 private:
  Shape shape_;
  double eps_;
};

/// Standardizes over the last axes, whose lengths are `shape`.
class LayerNorm : public Norm {
 public:
  explicit LayerNorm(const PerAxis& shape, NormSettings settings = {});
  Tensor operator()(const Tensor& x) const;
  std::string describe() const override;
};

struct RMSNormSettings {
  /// By default the machine epsilon of float32, or of float64 for such an input.
  std::optional<double> eps = std::nullopt;
  bool affine = true;
};

/// Divides by the root mean square over the last axes, whose lengths are `shape`.
class RMSNorm : public Norm {
 public:
  explicit RMSNorm(const PerAxis& shape, RMSNormSettings settings = {});
  Tensor operator()(const Tensor& x) const;
  std::string describe() const override;

 private:
  bool has_eps_;
};

/// Standardizes each sample's `groups` equal runs of channels.
class GroupNorm : public Norm {
 public:
  GroupNorm(std::int64_t groups, std::int64_t channels, NormSettings settings = {});
  Tensor operator()(const Tensor& x) const;
  std::string describe() const override;

 private:
  std::int64_t groups_;
};

/// A norm that can follow each channel's moments in training mode, for use in evaluation mode.
class RunningNorm : public Norm {
 public:
  Members members() override;

  std::optional<Tensor> running_mean;
  std::optional<Tensor> running_var;
  std::optional<Tensor> num_batches_tracked;

 protected:
  RunningNorm(std::int64_t channels, NormSettings settings, bool tracks, const std::string& layer);
};

struct BatchNormSettings {
  double eps = 1e-5;
  /// The share of each batch in the running moments. Without it, all batches count alike.
  std::optional<double> momentum = 0.1;
  bool affine = true;
  bool track_running_stats = true;
};

/// Standardizes each channel over the batch and `Rank` axes of space, which 1d input may lack.
template <int Rank>
class BatchNorm : public RunningNorm {
 public:
  explicit BatchNorm(std::int64_t channels, BatchNormSettings settings = {});
  Tensor operator()(const Tensor& x) const;
  std::string describe() const override;

 private:
  std::optional<double> momentum_;
};
using BatchNorm1d = BatchNorm<1>;
using BatchNorm2d = BatchNorm<2>;
using BatchNorm3d = BatchNorm<3>;

struct InstanceNormSettings {
  double eps = 1e-5;
  double momentum = 0.1;
  bool affine = false;
  bool track_running_stats = false;
};

/// Standardizes each channel of each sample over `Rank` axes of space. The batch is optional.
template <int Rank>
class InstanceNorm : public RunningNorm {
 public:
  explicit InstanceNorm(std::int64_t channels, InstanceNormSettings settings = {});
  Tensor operator()(const Tensor& x) const;
  std::string describe() const override;

 private:
  double momentum_;
};
using InstanceNorm1d = InstanceNorm<1>;
using InstanceNorm2d = InstanceNorm<2>;
using InstanceNorm3d = InstanceNorm<3>;

}  // namespace ndloom::nn
