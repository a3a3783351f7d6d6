#pragma once

#include <cstdint>
#include <numbers>
#include <string_view>

#include "ndloom/random.h"
#include "ndloom/tensor.h"

/// First values for weights of shape `(outputs, inputs, window...)`. For plainer ones, see `eye`
/// and `full` in `creation.h`, and `random.h`.
namespace ndloom::init {

/// How many inputs reach each output of a layer, and the reverse.
struct Fans {
  std::int64_t in;
  std::int64_t out;
};
Fans fans(const Shape& shape);

/// The factor on weights that keeps a signal's size through `linear`, `conv1d` to
/// `conv_transpose3d`, `sigmoid`, `tanh`, `relu`, `selu`, or `leaky_relu` with this slope.
double gain(std::string_view nonlinearity, double slope = 0.01);

/// Draws with the variance `scale / fan`. `mode` is `fan_in`, `fan_out` or their mean, `fan_avg`.
/// `distribution` is `uniform`, `normal`, or `truncated_normal`, which ends at two deviations.
Tensor variance_scaling(const Shape& shape, double scale = 1, std::string_view mode = "fan_in",
                        std::string_view distribution = "truncated_normal",
                        DType dtype = DType::Float32, Device device = {},
                        random::Generator& generator = random::default_generator());
/// Glorot's: `variance_scaling` by `gain * gain` over the mean of the fans.
Tensor xavier(const Shape& shape, double gain = 1, std::string_view distribution = "uniform",
              DType dtype = DType::Float32, Device device = {},
              random::Generator& generator = random::default_generator());
/// He's: `variance_scaling` by `gain * gain`, by default that of `relu`.
Tensor kaiming(const Shape& shape, double gain = std::numbers::sqrt2,
               std::string_view mode = "fan_in", std::string_view distribution = "normal",
               DType dtype = DType::Float32, Device device = {},
               random::Generator& generator = random::default_generator());

/// `random::truncated_normal`, with `low` and `high` counted in standard deviations from the mean.
Tensor normal_within(const Shape& shape, double low = -2, double high = 2, double mean = 0,
                     double std = 1, DType dtype = DType::Float32, Device device = {},
                     random::Generator& generator = random::default_generator());
/// `gain` times a random matrix whose rows, or else columns, are orthonormal. All axes after the
/// first count as one.
Tensor orthogonal(const Shape& shape, double gain = 1, DType dtype = DType::Float32,
                  Device device = {}, random::Generator& generator = random::default_generator());
/// A normal matrix with zeros in the fraction `sparsity` of each column, rounded up.
Tensor sparse(const Shape& shape, double sparsity, double std = 0.01, DType dtype = DType::Float32,
              Device device = {}, random::Generator& generator = random::default_generator());
/// Weights with which each group of a convolution passes its inputs through.
Tensor dirac(const Shape& shape, std::int64_t groups = 1, DType dtype = DType::Float32,
             Device device = {});

}  // namespace ndloom::init
