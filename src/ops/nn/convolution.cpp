// Convolution and its transpose: their arguments, and the gradients that the three parts are of
// one another.

#include "ndloom/convolution.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/nn/convolution_composed.h"
#include "ops/support/primitive.h"
#include "ops/support/submit.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using kernel::ConvolutionPart;
using ops::ConvolutionTensors;

/// Keeps the arithmetic on positions far from overflow.
constexpr std::int64_t kLargestConvOption = (std::int64_t{1} << 31) - 1;

/// What a convolution shares with its gradients of every order.
struct ConvPlan {
  std::string_view operation;
  kernel::ConvolutionWindow window;
  /// By part.
  std::array<Shape, 3> shapes;
  /// What every part is made in.
  DType dtype;
  bool channels_last;
};

Dims conv_axis_order(std::size_t rank, bool channels_last) {
  Dims order;
  for (std::size_t axis = 0; axis < rank; ++axis) order.push_back(static_cast<std::int64_t>(axis));
  if (channels_last) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

/// Whether each axis, in the channels-last order, steps over all of the next. As in PyTorch, axes
/// of length one count too, and strides that are all alike do not.
bool suggests_channels_last(const Tensor& x) {
  if (x.ndim() < 4 || x.size() == 0) return false;
  const Dims order = conv_axis_order(x.shape().size(), true);
  const auto span = [&](std::size_t place) {
    return x.strides()[order[place]] * x.shape()[order[place]];
  };
  for (std::size_t place = 1; place < order.size(); ++place) {
    if (x.strides()[order[place - 1]] < span(place)) return false;
  }
  return x.strides()[1] > 0 && span(1) != x.strides()[1];
}

/// `x` as the kernels read it: its positions evenly spaced, and they or its channels adjacent.
Tensor conv_operand(const Tensor& x, DType dtype, std::string_view operation) {
  const Shape flat{x.shape(0), x.shape(1), x.size() / x.shape(0) / x.shape(1)};
  const auto strides = reshaped_strides(x.shape(), x.strides(), flat);
  const bool fits = strides && ((*strides)[1] == 1 || (*strides)[2] == 1);
  return fits || x.is_contiguous() ? x.astype(dtype) : ops::plain_copy(x, dtype, operation);
}

template <ConvolutionPart kMade>
void fill_conv_part(const ConvPlan& plan, ConvolutionTensors parts) {
  const Tensor& result = parts[static_cast<std::size_t>(kMade)];
  const bool has_kernel = kind_of(plan.dtype) == DTypeKind::Float &&
                          ops::has_kernel<kernel::Convolution<kMade>>(result.device());
  ops::TensorList inputs;
  for (Tensor& part : parts) {
    if (&part == &result) continue;
    if (part.size() == 0) return ops::submit_fill({.dtype = plan.dtype}, array_of(result));
    const bool stays_narrow = &part == &parts[1] && compute_dtype(part.dtype()) == plan.dtype;
    const DType dtype = stays_narrow ? part.dtype() : plan.dtype;
    if (part.requires_grad()) part = part.detach();
    part = has_kernel ? conv_operand(part, dtype, plan.operation) : part.astype(dtype);
    inputs.push_back(&part);
  }
  if (has_kernel) return ops::submit(kernel::Convolution<kMade>{plan.window}, inputs, {&result});
  ops::compose_convolution(kMade, parts, plan.window);
}

/// The part numbered `made`, from the other two.
Tensor conv_part(const ConvPlan& plan, std::size_t made, ConvolutionTensors parts) {
  const std::array<std::size_t, 2> given{made == 0 ? 1U : 0U, made == 2 ? 1U : 2U};
  const Tensor& first = parts[given[0]];
  const Tensor& second = parts[given[1]];
  const Shape& shape = plan.shapes[made];
  checked_size(shape, plan.operation);
  Tensor result = parts[made] =
      new_tensor(shape, dense_strides(shape, conv_axis_order(shape.size(), plan.channels_last)),
                 plan.dtype, first.device(), plan.operation);
  constexpr std::array kFill{fill_conv_part<ConvolutionPart::Input>,
                             fill_conv_part<ConvolutionPart::Weight>,
                             fill_conv_part<ConvolutionPart::Output>};
  if (result.size() > 0) kFill[made](plan, parts);
  if (!is_tracked(first) && !is_tracked(second)) return result;

  const auto gradient = [plan, made, given](Node& node, std::size_t input, const Tensor& g) {
    const Tensor other = node.saved(1 - input);
    ConvolutionTensors known;
    known[made] = g;
    known[given[1 - input]] = is_complex(other.dtype()) ? conj(other) : other;
    return conv_part(plan, given[input], std::move(known));
  };
  Node& node = record(plan.operation, result, {&first, &second}, gradient);
  node.save(second.requires_grad() ? first : Tensor());
  node.save(first.requires_grad() ? second : Tensor());
  return result;
}

/// The arguments that a convolution and its transpose have in common, checked.
class ConvCall {
 public:
  template <class Options>
  ConvCall(ConvolutionPart made, const Tensor& x, const Tensor& weight,
           const std::optional<Tensor>& bias, const Options& options)
      : operation_(made == ConvolutionPart::Output ? "conv" : "conv_transpose"),
        made_(static_cast<std::size_t>(made)),
        x_(x),
        weight_(weight),
        bias_(bias) {
    check_tensors(options.groups);
    window = {per_axis(options.stride, 1, "stride"), per_axis(options.dilation, 1, "dilation"),
              per_axis(options.padding, 0, "padding"), options.groups};
    after = options.padding_after.empty() ? window.before
                                          : per_axis(options.padding_after, 0, "padding_after");
    const Dims none(rank(), 0);
    if (options.same && (window.before != none || after != none)) {
      fail(ErrorKind::Value, "{}: 'same' cannot be combined with the padding {} and {}", operation_,
           window.before, after);
    }
  }

  std::size_t rank() const { return weight_.shape().size() - 2; }
  std::int64_t length(std::size_t axis) const {
    return x_.shape()[x_.shape().size() - rank() + axis];
  }
  /// How much of an axis one window spans.
  std::int64_t reach(std::size_t axis) const {
    return checked_size({weight_.shape()[axis + 2] - 1, window.dilation[axis]}, operation_) + 1;
  }

  Dims per_axis(const Dims& given, std::int64_t least, std::string_view name) const {
    const auto is_valid = [&](std::int64_t n) { return n >= least && n <= kLargestConvOption; };
    if ((given.size() != 1 && given.size() != rank()) || !std::ranges::all_of(given, is_valid)) {
      fail(ErrorKind::Value,
           "{}: {} must be one number from {} to {}, or one for each of {} axes, not {}",
           operation_, name, least, kLargestConvOption, rank(), given);
    }
    return given.size() == 1 ? Dims(rank(), given[0]) : given;
  }

  /// Pads the input itself, in place of the zeros that the window assumes.
  void pad_input(std::string_view mode) {
    std::vector<std::pair<std::int64_t, std::int64_t>> widths(x_.shape().size() - rank());
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      widths.emplace_back(std::exchange(window.before[axis], 0), after[axis]);
    }
    x_ = pad(x_, widths, mode);
  }

  Tensor run(const Dims& lengths) const {
    const bool batched = x_.ndim() == weight_.ndim();
    ConvolutionTensors parts;
    const Tensor& source = parts[2 - made_] = batched ? x_ : expand_dims(x_, 0);
    parts[1] = weight_;
    ConvPlan plan{operation_, window, {}, compute_dtype(dtype_), channels_last_};
    plan.shapes[2 - made_] = source.shape();
    plan.shapes[1] = weight_.shape();
    plan.shapes[made_] = {source.shape(0), channels_};
    for (const std::int64_t length : lengths) plan.shapes[made_].push_back(length);
    Tensor result = conv_part(plan, made_, std::move(parts));
    if (bias_) {
      Shape column(rank() + 1, 1);
      column[0] = channels_;
      result = result + reshape(bias_->astype(plan.dtype), column);
    }
    result = result.astype(dtype_);
    return batched ? result : squeeze(result, 0);
  }

  kernel::ConvolutionWindow window;
  Dims after;

 private:
  void check_tensors(std::int64_t groups) {
    const Shape& weight = weight_.shape();
    if (weight.size() < 3 || weight.size() > 5 ||
        (x_.ndim() != weight_.ndim() && x_.ndim() != weight_.ndim() - 1)) {
      fail(ErrorKind::Shape,
           "{}: the weight must have 3 to 5 axes, and the input as many or one fewer, but their "
           "shapes are {} and {}",
           operation_, weight, x_.shape());
    }
    if (groups < 1 || groups > kLargestConvOption || weight[0] % groups != 0) {
      fail(ErrorKind::Value, "{}: groups={} must be positive and divide axis 0 of the weight {}",
           operation_, groups, weight);
    }
    std::int64_t taken = checked_size({weight[1], groups}, operation_);
    channels_ = weight[0];
    if (made_ == 0) std::swap(taken, channels_);
    if (x_.shape(1 - weight_.ndim()) != taken) {
      fail(ErrorKind::Shape,
           "{}: a weight of shape {} with groups={} takes {} channels, but the input of shape {} "
           "has {}",
           operation_, weight, groups, taken, x_.shape(), x_.shape(1 - weight_.ndim()));
    }
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (length(axis) > 0 && weight[axis + 2] > 0) continue;
      fail(ErrorKind::Shape,
           "{}: only the batch and channels may be empty, but the input is {} and the weight {}",
           operation_, x_.shape(), weight);
    }
    ops::check_same_device(x_.device(), weight_.device(), operation_);
    dtype_ = promote(x_.dtype(), weight_.dtype(), operation_);
    if (bias_) {
      if (bias_->shape() != Shape{channels_}) {
        fail(ErrorKind::Shape, "{}: a bias of shape {} does not suit {} channels", operation_,
             bias_->shape(), channels_);
      }
      ops::check_same_device(x_.device(), bias_->device(), operation_);
      dtype_ = promote(dtype_, bias_->dtype(), operation_);
    }
    if (dtype_ == DType::Bool) fail(ErrorKind::DType, "{}: not defined for bool", operation_);
    channels_last_ = suggests_channels_last(weight_) ||
                     (x_.ndim() == weight_.ndim() && suggests_channels_last(x_));
  }

  std::string_view operation_;
  std::size_t made_;
  Tensor x_;
  const Tensor& weight_;
  const std::optional<Tensor>& bias_;
  /// These three describe the result.
  std::int64_t channels_ = 0;
  DType dtype_ = DType::Float32;
  bool channels_last_ = false;
};

/// What `pad` calls it.
std::string_view conv_padding_mode(std::string_view mode) {
  if (mode == "zeros") return "constant";
  if (mode == "reflect") return "reflect";
  if (mode == "replicate") return "edge";
  if (mode == "circular") return "wrap";
  fail(ErrorKind::Value,
       "conv: padding_mode must be 'zeros', 'reflect', 'replicate' or 'circular', not '{}'", mode);
}

}  // namespace

Tensor conv(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
            const ConvOptions& options) {
  ConvCall call(ConvolutionPart::Output, x, weight, bias, options);
  const std::string_view mode = conv_padding_mode(options.padding_mode);
  Dims lengths;
  bool is_padded = false;
  for (std::size_t axis = 0; axis < call.rank(); ++axis) {
    const std::int64_t stride = call.window.stride[axis];
    std::int64_t& before = call.window.before[axis];
    if (options.same) {
      const std::int64_t total =
          std::max<std::int64_t>(call.reach(axis) - 1 - (call.length(axis) - 1) % stride, 0);
      before = total / 2;
      call.after[axis] = total - before;
    }
    const std::int64_t padded = before + call.length(axis) + call.after[axis];
    if (padded < call.reach(axis)) {
      fail(ErrorKind::Shape,
           "conv: a weight of shape {} spans {} along an axis of the input {} that has {} with its "
           "padding",
           weight.shape(), call.reach(axis), x.shape(), padded);
    }
    is_padded |= padded > call.length(axis);
    lengths.push_back((padded - call.reach(axis)) / stride + 1);
  }
  if (is_padded && mode != "constant") call.pad_input(mode);
  return call.run(lengths);
}

Tensor conv_transpose(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                      const ConvTransposeOptions& options) {
  ConvCall call(ConvolutionPart::Input, x, weight, bias, options);
  const Dims extra = call.per_axis(options.output_padding, 0, "output_padding");
  Dims lengths;
  for (std::size_t axis = 0; axis < call.rank(); ++axis) {
    const std::int64_t stride = call.window.stride[axis];
    std::int64_t& before = call.window.before[axis];
    if (extra[axis] >= std::max(stride, call.window.dilation[axis])) {
      fail(ErrorKind::Value,
           "conv_transpose: output_padding {} must be less than the stride {} or the dilation {}",
           extra, call.window.stride, call.window.dilation);
    }
    if (options.same) {
      before = std::max<std::int64_t>(call.reach(axis) - stride, 0) / 2;
      call.after[axis] = call.reach(axis) - stride - before;
    }
    const std::int64_t whole = checked_size({call.length(axis) - 1, stride}, "conv_transpose") +
                               call.reach(axis) + extra[axis];
    lengths.push_back(whole - before - call.after[axis]);
    if (lengths.back() < 1) {
      fail(ErrorKind::Shape, "conv_transpose: padding {} and {} leaves nothing of a length of {}",
           before, call.after[axis], whole);
    }
  }
  return call.run(lengths);
}

}  // namespace ndloom
