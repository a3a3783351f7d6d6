#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ndloom/nn/module.h"
#include "ndloom/nn/per_axis.h"

/// Layers for images, whose axes are an optional batch, the channels, and `Rank` of space. A
/// `PerAxis` has a number for each of those last, or one for them all. The settings are explained
/// with the functions, in `convolution.h`, `pooling.h` and `resampling.h`.
namespace ndloom::nn {

struct ConvSettings {
  PerAxis stride = 1;
  PerAxis padding = 0;
  bool same = false;
  PerAxis dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
  std::string padding_mode = "zeros";
};

template <int Rank>
class Conv : public Module {
 public:
  Conv(std::int64_t inputs, std::int64_t outputs, const PerAxis& size, ConvSettings settings = {});
  Tensor operator()(const Tensor& x) const;
  Members members() override { return {{"weight", weight}, {"bias", bias}}; }
  std::string describe() const override;

  Tensor weight;
  std::optional<Tensor> bias;

 private:
  ConvSettings settings_;
};
using Conv1d = Conv<1>;
using Conv2d = Conv<2>;
using Conv3d = Conv<3>;

struct ConvTransposeSettings {
  PerAxis stride = 1;
  PerAxis padding = 0;
  PerAxis output_padding = 0;
  PerAxis dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
};

template <int Rank>
class ConvTranspose : public Module {
 public:
  ConvTranspose(std::int64_t inputs, std::int64_t outputs, const PerAxis& size,
                ConvTransposeSettings settings = {});
  Tensor operator()(const Tensor& x) const;
  Members members() override { return {{"weight", weight}, {"bias", bias}}; }
  std::string describe() const override;

  Tensor weight;
  std::optional<Tensor> bias;

 private:
  ConvTransposeSettings settings_;
};
using ConvTranspose1d = ConvTranspose<1>;
using ConvTranspose2d = ConvTranspose<2>;
using ConvTranspose3d = ConvTranspose<3>;

struct MaxPoolSettings {
  /// By default the window's size.
  PerAxis stride = {};
  PerAxis padding = 0;
  PerAxis dilation = 1;
  bool ceil_mode = false;
};

template <int Rank>
class MaxPool : public Module {
 public:
  explicit MaxPool(const PerAxis& size, MaxPoolSettings settings = {});
  Tensor operator()(const Tensor& x) const;
  std::string describe() const override;

 private:
  Dims size_;
  MaxPoolSettings settings_;
};
using MaxPool1d = MaxPool<1>;
using MaxPool2d = MaxPool<2>;
using MaxPool3d = MaxPool<3>;

struct AvgPoolSettings {
  /// By default the window's size.
  PerAxis stride = {};
  PerAxis padding = 0;
  bool ceil_mode = false;
  bool count_padding = true;
};

template <int Rank>
class AvgPool : public Module {
 public:
  explicit AvgPool(const PerAxis& size, AvgPoolSettings settings = {});
  Tensor operator()(const Tensor& x) const;
  std::string describe() const override;

 private:
  Dims size_;
  AvgPoolSettings settings_;
};
using AvgPool1d = AvgPool<1>;
using AvgPool2d = AvgPool<2>;
using AvgPool3d = AvgPool<3>;

/// Pools images of any lengths to those of `size`.
template <int Rank, bool TakesMaxima>
class AdaptivePool : public Module {
 public:
  explicit AdaptivePool(const PerAxis& size);
  Tensor operator()(const Tensor& x) const;
  std::string describe() const override;

 private:
  Dims size_;
};
using AdaptiveMaxPool1d = AdaptivePool<1, true>;
using AdaptiveMaxPool2d = AdaptivePool<2, true>;
using AdaptiveMaxPool3d = AdaptivePool<3, true>;
using AdaptiveAvgPool1d = AdaptivePool<1, false>;
using AdaptiveAvgPool2d = AdaptivePool<2, false>;
using AdaptiveAvgPool3d = AdaptivePool<3, false>;

struct UpsampleSettings {
  PerAxis size = {};
  std::vector<double> scale = {};
  std::string mode = "nearest";
  bool align_corners = false;
};

/// `interpolate`, for a batch of images of any rank.
class Upsample : public Module {
 public:
  explicit Upsample(UpsampleSettings settings) : settings_(std::move(settings)) {}
  Tensor operator()(const Tensor& x) const;

 private:
  UpsampleSettings settings_;
};

}  // namespace ndloom::nn
