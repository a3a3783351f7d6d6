// The connectionist temporal classification loss: its checks, its kernel and its composed form.

#include "ndloom/ctc.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/fail.h"
#include "core/promotion.h"
#include "kernel/primitives/ctc.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/nn/loss_terms.h"
#include "ops/support/primitive.h"

namespace ndloom {
namespace {

using CtcIntegers = std::vector<std::int64_t>;

CtcIntegers ctc_integers(const Tensor& x, std::string_view name) {
  if (x.size() > 0 && !is_integer(x.dtype())) {
    fail(ErrorKind::DType, "ctc_loss: {} must hold integers, not {}", name, x.dtype());
  }
  return x.to_vector<std::int64_t>();
}

CtcIntegers ctc_lengths(const std::optional<Tensor>& given, std::int64_t batch, std::int64_t limit,
                        std::string_view name) {
  if (!given) return CtcIntegers(batch, limit);
  if (given->ndim() > 1 || given->size() != batch) {
    fail(ErrorKind::Shape, "ctc_loss: {} has shape {}, but the batch has {} samples", name,
         given->shape(), batch);
  }
  CtcIntegers lengths = ctc_integers(*given, name);
  for (const std::int64_t length : lengths) {
    if (length >= 0 && length <= limit) continue;
    fail(ErrorKind::Value, "ctc_loss: {} must lie from 0 to {}, but one is {}", name, limit,
         length);
  }
  return lengths;
}

/// The kernel's operands of those names. The rows of labels are padded with blanks.
struct CtcTargets {
  Tensor labels;
  Tensor lengths;
};

CtcTargets checked_ctc_targets(const Tensor& scores, const Tensor& targets, bool is_batched,
                               const CtcOptions& options) {
  const std::int64_t batch = scores.shape(1);
  const std::int64_t classes = scores.shape(2);
  const bool is_joined = targets.ndim() == 1 && is_batched;
  if (targets.ndim() != 1 && (targets.ndim() != 2 || targets.shape(0) != batch)) {
    fail(ErrorKind::Shape, "ctc_loss: targets of shape {} do not suit a batch of {} samples",
         targets.shape(), batch);
  }
  if (is_joined && batch != 1 && !options.target_lengths) {
    fail(ErrorKind::Value, "ctc_loss: targets with one axis need target_lengths");
  }
  const std::int64_t room = targets.shape(-1);
  const auto steps = ctc_lengths(options.input_lengths, batch, scores.shape(0), "input_lengths");
  const auto counts = ctc_lengths(options.target_lengths, batch, room, "target_lengths");
  const std::int64_t total = std::reduce(counts.begin(), counts.end());
  if (is_joined && total != room) {
    fail(ErrorKind::Shape, "ctc_loss: target_lengths add up to {}, but there are {} targets", total,
         room);
  }
  const CtcIntegers given = ctc_integers(targets, "targets");
  const std::int64_t longest = std::max<std::int64_t>(batch == 0 ? 0 : std::ranges::max(counts), 1);
  CtcIntegers labels(batch * longest, options.blank);
  CtcIntegers lengths;
  for (std::int64_t sample = 0, start = 0; sample < batch; ++sample) {
    for (std::int64_t i = 0; i < counts[sample]; ++i) {
      const std::int64_t label = labels[sample * longest + i] = given[start + i];
      if (label >= 0 && label < classes && label != options.blank) continue;
      fail(ErrorKind::Index,
           "ctc_loss: targets must be among the {} classes, and not the blank {}, but one is {}",
           classes, options.blank, label);
    }
    start += is_joined ? counts[sample] : room;
    lengths.insert(lengths.end(), {steps[sample], counts[sample]});
  }
  return {from_data(labels.data(), {batch, longest}, DType::Int64, scores.device()),
          from_data(lengths.data(), {batch, 2}, DType::Int64, scores.device())};
}

/// Keeps the log-probability of each state, where the states are the labels with a blank around
/// each. A large number stands for infinity, through which second derivatives would be NaN.
Tensor composed_ctc(const Tensor& scores, const CtcTargets& targets, std::int64_t blank) {
  const double never = scores.dtype() == DType::Float64 ? -1e280 : -1e28;
  const std::int64_t batch = scores.shape(1);
  const std::int64_t width = 2 * targets.labels.shape(1) + 1;
  const Device device = scores.device();
  // Two places before the first state let the others be reached by slices.
  const Tensor padded = full({batch, width + 2}, blank, DType::Int64, device);
  padded(Slice{}, Slice{.start = 3, .step = 2}) = targets.labels;
  const auto back = [&](const Tensor& row, std::int64_t places) {
    return row(Slice{}, Slice{2 - places, width + 2 - places});
  };
  const Tensor may_skip = back(padded, 0) != back(padded, 2);
  const Tensor times = arange(0, scores.shape(0), 1, {}, device)(Slice{}, newaxis, newaxis);
  const Tensor is_running = times < targets.lengths(Slice{}, Slice{0, 1});
  const Tensor read = where(is_running, take_along_axis(scores, back(padded, 0)[newaxis]), 0);
  const std::vector<Tensor> emitted = unstack(where(read < never, never, read));

  const Tensor before = full({batch, 2}, never, scores.dtype(), device);
  Tensor states = full({batch, width}, never, scores.dtype(), device);
  states(Slice{}, 0) = 0;
  for (std::int64_t t = 0; t < scores.shape(0); ++t) {
    const Tensor row = concat({before, states}, 1);
    const Tensor reached =
        logaddexp(logaddexp(states, back(row, 1)), where(may_skip, back(row, 2), never));
    states = where(is_running[t], reached + emitted[t], states);
  }
  const Tensor ends = 2 * targets.lengths(Slice{}, Slice{1, 2}) + arange(1, 3, 1, {}, device);
  const Tensor last = take_along_axis(concat({before, states}, 1), ends);
  const Tensor total = logaddexp(last(Slice{}, 0), last(Slice{}, 1));
  return where(total < never / 2, HUGE_VAL, 0 - total);
}

Tensor kernel_ctc(const Tensor& scores, const CtcTargets& targets, std::int64_t blank) {
  Tensor losses = new_tensor({scores.shape(1)}, scores.dtype(), scores.device(), "ctc_loss");
  ops::submit(kernel::Ctc{blank}, {&scores, &targets.labels, &targets.lengths}, {&losses});
  const auto backward = [blank](const Tensors& saved, const Tensors& g) -> Tensors {
    const Tensor& x = saved[0];
    if (is_grad_enabled() && x.size() > 0) {
      // A node of its own keeps the input apart from other uses of the same tensor.
      const Tensor own = copy(x);
      return gradients({composed_ctc(own, {saved[1], saved[2]}, blank)}, {own}, g,
                       {.create_graph = true});
    }
    const Tensor seeds = contiguous(g[0]);
    const Tensor result = new_tensor(x.shape(), x.dtype(), x.device(), "ctc_loss");
    ops::submit(kernel::Ctc{blank}, {&x, &saved[1], &saved[2], &seeds}, {&result});
    return {result};
  };
  JointNode::record("ctc_loss", {scores}, {losses}, {scores, targets.labels, targets.lengths},
                    backward);
  return losses;
}

}  // namespace

Tensor ctc_loss(const Tensor& log_probabilities, const Tensor& targets, const CtcOptions& options) {
  const DType dtype = log_probabilities.dtype();
  if (!is_float(dtype)) {
    fail(ErrorKind::DType, "ctc_loss: log-probabilities are real floats, not {}", dtype);
  }
  const bool is_batched = log_probabilities.ndim() == 3;
  if (!is_batched && log_probabilities.ndim() != 2) {
    fail(ErrorKind::Shape, "ctc_loss: shape {} is not (steps, batch, classes) or (steps, classes)",
         log_probabilities.shape());
  }
  if (options.blank < 0 || options.blank >= log_probabilities.shape(-1)) {
    fail(ErrorKind::Index, "ctc_loss: the blank {} is not among the {} classes", options.blank,
         log_probabilities.shape(-1));
  }
  const Tensor wide = log_probabilities.astype(compute_dtype(dtype));
  const Tensor scores = is_batched ? wide : expand_dims(wide, 1);
  const CtcTargets checked = checked_ctc_targets(scores, targets, is_batched, options);
  const auto form = ops::has_kernel<kernel::Ctc>(scores.device()) ? kernel_ctc : composed_ctc;
  Tensor losses = form(scores, checked, options.blank);
  if (options.zero_infinity) losses = where(losses == HUGE_VAL, 0, losses);
  if (options.reduction == "mean") {
    losses = losses / maximum(checked.lengths(Slice{}, 1), 1).astype(losses.dtype());
  }
  return ops::reduced(is_batched ? losses : losses[0], options.reduction, "ctc_loss").astype(dtype);
}

}  // namespace ndloom
