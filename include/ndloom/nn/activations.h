#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "ndloom/activations.h"
#include "ndloom/elementwise.h"
#include "ndloom/nn/module.h"
#include "ndloom/statistics.h"

/// The common activations, as modules. `Sequential` takes any other as a function.
namespace ndloom::nn {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NDLOOM_ACTIVATION(Name, result)                         \
  struct Name : Module {                                        \
    Tensor operator()(const Tensor& x) const { return result; } \
  }
#define NDLOOM_ACTIVATION_WITH(Name, function, Type, setting, usual)          \
  struct Name : Module {                                                      \
    explicit Name(Type setting = usual) : setting(std::move(setting)) {}      \
    Tensor operator()(const Tensor& x) const { return function(x, setting); } \
    Type setting;                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

NDLOOM_ACTIVATION(ReLU, relu(x));
NDLOOM_ACTIVATION(ReLU6, hard_tanh(x, 0, 6));
NDLOOM_ACTIVATION(Sigmoid, sigmoid(x));
NDLOOM_ACTIVATION(Tanh, tanh(x));
NDLOOM_ACTIVATION(SiLU, silu(x));
NDLOOM_ACTIVATION(SELU, selu(x));
NDLOOM_ACTIVATION(Mish, mish(x));
NDLOOM_ACTIVATION(Hardsigmoid, hard_sigmoid(x));
NDLOOM_ACTIVATION(Hardswish, hard_swish(x));
NDLOOM_ACTIVATION_WITH(LeakyReLU, leaky_relu, double, slope, 0.01);
NDLOOM_ACTIVATION_WITH(ELU, elu, double, alpha, 1);
NDLOOM_ACTIVATION_WITH(GELU, gelu, std::string, approximate, "none");
NDLOOM_ACTIVATION_WITH(Softplus, softplus, double, beta, 1);
NDLOOM_ACTIVATION_WITH(Softmax, softmax, std::int64_t, axis, -1);
NDLOOM_ACTIVATION_WITH(LogSoftmax, log_softmax, std::int64_t, axis, -1);

#undef NDLOOM_ACTIVATION_WITH
#undef NDLOOM_ACTIVATION

/// `leaky_relu` with a trained slope, or one for each channel along axis 1.
class PReLU : public Module {
 public:
  explicit PReLU(std::int64_t channels = 1, double slope = 0.25);
  Tensor operator()(const Tensor& x) const;
  Members members() override { return {{"weight", weight}}; }

  Tensor weight;
};

}  // namespace ndloom::nn
