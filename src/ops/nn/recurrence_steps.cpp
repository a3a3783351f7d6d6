#include "ops/nn/recurrence_steps.h"

#include <algorithm>

#include "core/promotion.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/layers.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/support/primitive.h"
#include "tensor/node.h"

namespace ndloom::ops {
namespace {

using kernel::RecurrentCell;
using kernel::RecurrentLayer;

Recurred composed_steps(const RecurrentLayer& layer, const Tensor& terms,
                        const RecurrentWeights& weights, RecurrentState state,
                        const Tensor& lengths) {
  const std::int64_t steps = terms.shape(0);
  // A part of the terms, so that it has a gradient even so.
  if (steps == 0)
    return {terms(ellipsis, Slice{0, 1}).reshape({0, terms.shape(1), layer.width}), state};
  Tensors outputs(steps);
  for (std::int64_t i = 0; i < steps; ++i) {
    const std::int64_t step = layer.reversed ? steps - 1 - i : i;
    const RecurrentState next = recurrent_step(layer.cell, terms[step], weights, state);
    if (!lengths.defined()) {
      state = next;
      outputs[step] = next.hidden;
      continue;
    }
    const Tensor is_live = expand_dims(lengths > step, 1);
    outputs[step] = where(is_live, next.hidden, 0);
    state.hidden = where(is_live, next.hidden, state.hidden);
    if (next.cell.defined()) state.cell = where(is_live, next.cell, state.cell);
  }
  return {stack(outputs), state};
}

Tensor joined_state(const RecurrentState& state) {
  return state.cell.defined() ? concat({state.hidden, state.cell}, 1) : contiguous(state.hidden);
}

RecurrentState parted_state(const RecurrentLayer& layer, const Tensor& joined) {
  if (layer.cell != RecurrentCell::Lstm) return {joined};
  return {joined(Slice{}, Slice{0, layer.width}), joined(Slice{}, Slice{.start = layer.width})};
}

/// The places of the kernel's inputs. Where the gradient saves them, the trace comes last.
enum StepsInput : std::uint8_t { Terms, FirstState, Lengths, HiddenBias, HiddenWeight, Projection };

/// Runs the steps again in the composed form, whose gradients can be differentiated in turn.
Tensors composed_steps_gradients(const RecurrentLayer& layer, Tensors inputs, const Tensors& g) {
  Tensors variables;
  for (Tensor& x : inputs) {
    if (!x.requires_grad()) continue;
    // A node of its own keeps an input apart from other uses of the same tensor.
    x = reshape(x, x.shape());
    variables.push_back(x);
  }
  RecurrentWeights weights{.hidden = inputs[HiddenWeight], .hidden_bias = inputs[HiddenBias]};
  if (layer.projects) weights.projection = inputs[Projection];
  const Recurred again = composed_steps(layer, inputs[Terms], weights,
                                        parted_state(layer, inputs[FirstState]), inputs[Lengths]);
  const Tensors found =
      gradients({again.output, joined_state(again.state)}, variables, g, {.create_graph = true});
  Tensors results;
  std::size_t next = 0;
  for (const Tensor& x : inputs) results.push_back(x.requires_grad() ? found[next++] : Tensor());
  return results;
}

/// `wanted` says which inputs need a gradient.
Tensors kernel_steps_gradients(const RecurrentLayer& layer, const Tensors& saved, const Tensors& g,
                               const std::vector<bool>& wanted) {
  const Tensor& trace = saved.back();
  const Tensor of_output = contiguous(g[0]);
  const Tensor of_last = contiguous(g[1]);
  const auto for_each_step = [&](std::int64_t width) {
    return new_tensor({trace.shape(0), trace.shape(1), width}, trace.dtype(), trace.device(),
                      "recurrence");
  };
  Tensors results(wanted.size());
  results[Terms] = for_each_step(layer.gate_width());
  results[FirstState] = empty(of_last.shape(), trace.dtype(), trace.device());
  TensorList inputs{&of_output, &of_last, &saved[Lengths], &trace, &saved[HiddenWeight]};
  TensorList outputs{&results[Terms], &results[FirstState]};
  const bool is_gru = layer.cell == RecurrentCell::Gru;
  Tensor third;
  if (is_gru || layer.projects) {
    third = for_each_step(is_gru ? layer.gate_width() : layer.width);
    outputs.push_back(&third);
  }
  if (layer.projects) inputs.push_back(&saved[Projection]);
  submit(kernel::RecurrenceGradient{layer}, inputs, outputs);

  const auto as_rows = [](const Tensor& x) { return x.reshape({-1, x.shape(2)}); };
  const auto weight_gradient = [&](const Tensor& of_products, const Slice& factors) {
    return matmul(as_rows(of_products).T(), as_rows(trace)(Slice{}, factors));
  };
  const Tensor& of_hidden_terms = is_gru ? third : results[Terms];
  if (wanted[HiddenBias]) results[HiddenBias] = sum(of_hidden_terms, {0, 1});
  if (wanted[HiddenWeight])
    results[HiddenWeight] = weight_gradient(of_hidden_terms, {0, layer.width});
  if (layer.projects && wanted[Projection]) {
    results[Projection] = weight_gradient(third, {.start = -layer.units});
  }
  return results;
}

void record_steps(const RecurrentLayer& layer, const Tensors& inputs, const Tensors& outputs) {
  Tensors kept = inputs;
  kept.push_back(outputs[2]);
  std::vector<bool> wanted;
  for (const Tensor& x : inputs) wanted.push_back(x.requires_grad());
  const auto backward = [layer, wanted](const Tensors& saved, Tensors g) {
    const Tensor& trace = saved.back();
    if (!g[0].defined()) g[0] = zeros({trace.shape(0), trace.shape(1), layer.width}, trace.dtype());
    if (!g[1].defined()) g[1] = zeros_like(saved[FirstState]);
    if (!is_grad_enabled()) return kernel_steps_gradients(layer, saved, g, wanted);
    return composed_steps_gradients(layer, {saved.begin(), saved.end() - 1}, g);
  };
  JointNode::record("recurrence", inputs, {outputs[0], outputs[1]}, kept, backward);
}

Recurred kernel_steps(const RecurrentLayer& layer, const Tensor& terms,
                      const RecurrentWeights& weights, const RecurrentState& state,
                      const Tensor& lengths) {
  const DType dtype = terms.dtype();
  const std::int64_t steps = terms.shape(0);
  const std::int64_t batch = terms.shape(1);
  const auto readable = [&](const Tensor& matrix) {
    return compute_dtype(matrix.dtype()) == dtype ? matrix : matrix.astype(dtype);
  };
  Tensors inputs{contiguous(terms), joined_state(state),
                 lengths.defined() ? contiguous(lengths) : full({batch}, steps, DType::Int64),
                 weights.hidden_bias ? contiguous(weights.hidden_bias->astype(dtype))
                                     : zeros({layer.gate_width()}, dtype),
                 readable(weights.hidden)};
  if (weights.projection) inputs.push_back(readable(*weights.projection));
  Tensors outputs{empty({steps, batch, layer.width}, dtype),
                  empty({batch, layer.state_width()}, dtype)};
  const bool tracked = std::ranges::any_of(inputs, is_tracked);
  if (tracked) outputs.push_back(empty({steps, batch, layer.trace_width()}, dtype));
  TensorList read;
  TensorList written;
  for (const Tensor& x : inputs) read.push_back(&x);
  for (const Tensor& x : outputs) written.push_back(&x);
  submit(kernel::Recurrence{layer}, read, written);
  if (tracked) record_steps(layer, inputs, outputs);
  return {outputs[0], parted_state(layer, outputs[1])};
}

}  // namespace

RecurrentState recurrent_step(RecurrentCell cell, const Tensor& terms,
                              const RecurrentWeights& weights, const RecurrentState& state) {
  const Tensor hidden_terms = linear(state.hidden, weights.hidden, weights.hidden_bias);
  if (cell == RecurrentCell::Tanh) return {tanh(terms + hidden_terms)};
  if (cell == RecurrentCell::Relu) return {relu(terms + hidden_terms)};
  if (cell == RecurrentCell::Gru) {
    const Tensors own = split_evenly(terms, 3, -1);
    const Tensors earlier = split_evenly(hidden_terms, 3, -1);
    const Tensor fresh = tanh(own[2] + sigmoid(own[0] + earlier[0]) * earlier[2]);
    return {fresh + sigmoid(own[1] + earlier[1]) * (state.hidden - fresh)};
  }
  const Tensors gates = split_evenly(terms + hidden_terms, 4, -1);
  const Tensor memory = sigmoid(gates[1]) * state.cell + sigmoid(gates[0]) * tanh(gates[2]);
  const Tensor hidden = sigmoid(gates[3]) * tanh(memory);
  return {weights.projection ? linear(hidden, *weights.projection) : hidden, memory};
}

Recurred recurrent_steps(const RecurrentLayer& layer, const Tensor& terms,
                         const RecurrentWeights& weights, const RecurrentState& state,
                         const Tensor& lengths) {
  if (terms.size() == 0 || !has_kernel<kernel::Recurrence>(terms.device())) {
    return composed_steps(layer, terms, weights, state, lengths);
  }
  return kernel_steps(layer, terms, weights, state, lengths);
}

}  // namespace ndloom::ops
