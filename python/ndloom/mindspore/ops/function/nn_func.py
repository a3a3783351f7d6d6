"""Activations, normalization and dropout."""

from __future__ import annotations

from collections.abc import Sequence

from .... import _functions as fn
from .... import _parts
from ...._foundation.shortcut import Plain, shortcut
from ..._arguments import Axes, as_ints, converted, require_one_dtype, require_rank, require_tensor
from ...common import dtype as mstype
from ...common.seed import stream
from ...common.tensor import Tensor
from .create_func import ones_like

__all__ = [
    "bias_add", "celu", "channel_shuffle", "dense", "dropout", "dropout1d", "dropout2d",
    "dropout3d", "elu", "fast_gelu", "gelu", "glu", "group_norm", "gumbel_softmax", "hardshrink",
    "hardsigmoid", "hardswish", "hardtanh", "layer_norm", "leaky_relu", "log_softmax", "logsigmoid",
    "mish", "pixel_shuffle", "pixel_unshuffle", "prelu", "relu", "relu6", "selu", "silu",
    "soft_shrink", "softmax", "softmin", "softplus", "softshrink", "softsign", "tanhshrink",
    "threshold",
]  # fmt: skip

DType = mstype.Type | None


@shortcut(fn.relu, Plain.TENSOR)
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """Zero in place of each negative element."""
    return fn.relu(require_tensor("relu", input), out=input if inplace else None)


def relu6(x: Tensor) -> Tensor:
    """`x`, limited to the range from zero to six."""
    return fn.hard_tanh(x, 0, 6)


def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """`input`, limited to a range."""
    return fn.hard_tanh(input, min_val, max_val)


def leaky_relu(input: Tensor, alpha: float = 0.2) -> Tensor:
    """Negative elements scaled by `alpha`."""
    return fn.leaky_relu(input, alpha)


def _per_channel(values: Tensor, x: Tensor) -> Tensor:
    return fn.reshape(values, (-1, *[1] * (x.ndim - 2)) if x.ndim else ())


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """Negative elements scaled by the weight of their channel, which is the second axis."""
    return fn.leaky_relu(input, _per_channel(weight, input))


def elu(input_x: Tensor, alpha: float = 1.0) -> Tensor:
    """`alpha * (exp(x) - 1)` in place of each negative element."""
    return fn.elu(input_x, alpha)


def celu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """`alpha * (exp(x / alpha) - 1)` in place of each negative element."""
    return fn.celu(x, alpha)


def selu(input_x: Tensor) -> Tensor:
    """`elu`, scaled so that it keeps a mean of zero and a variance of one."""
    return fn.selu(input_x)


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """`input` times its normal distribution function, exact or approximated by 'tanh'."""
    return fn.gelu(input, approximate)


def fast_gelu(x: Tensor) -> Tensor:
    """`x * sigmoid(1.702 * x)`."""
    return fn.quick_gelu(x)


def silu(input: Tensor) -> Tensor:
    """`input` times its sigmoid."""
    return fn.silu(input)


def mish(x: Tensor) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return fn.mish(x)


def softplus(input: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    """`log(1 + exp(beta * x)) / beta`, or `x` itself where `beta * x` exceeds `threshold`."""
    return fn.softplus(input, beta, threshold)


def softsign(x: Tensor) -> Tensor:
    """`x / (1 + abs(x))`."""
    return fn.softsign(x)


def logsigmoid(x: Tensor) -> Tensor:
    """The logarithm of the sigmoid, without underflow."""
    return fn.log_sigmoid(x)


def hardsigmoid(input: Tensor) -> Tensor:
    """The straight line from zero at -3 to one at 3, and flat beyond."""
    return fn.hard_sigmoid(input)


def hardswish(input: Tensor) -> Tensor:
    """`input` times its `hardsigmoid`."""
    return fn.hard_swish(input)


def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Zero in place of each element within `lambd` of it."""
    return fn.hard_shrink(input, lambd)


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Each element moved toward zero by at most `lambd`."""
    return fn.soft_shrink(input, lambd)


soft_shrink = softshrink


def tanhshrink(input: Tensor) -> Tensor:
    """`input` less its hyperbolic tangent."""
    return fn.tanh_shrink(input)


def threshold(input: Tensor, thr: float, value: float) -> Tensor:
    """`value` in place of each element that does not exceed `thr`."""
    return fn.where(input > thr, input, value)


def glu(x: Tensor, axis: int = -1) -> Tensor:
    """The first half along `axis`, times the sigmoid of the second."""
    if x.shape[axis] % 2:
        raise ValueError(f"glu: axis {axis} of shape {x.shape} cannot be halved")
    return fn.glu(x, axis)


@shortcut(fn.softmax, Plain.TENSOR, Plain.AXES, axis="axis")
def softmax(input: Tensor, axis: Axes = -1, *, dtype: DType = None) -> Tensor:
    """Exponentials that sum to one along `axis`."""
    return fn.softmax(converted(input, dtype), axis)


def softmin(x: Tensor, axis: Axes = -1, *, dtype: DType = None) -> Tensor:
    """The softmax of the negation."""
    return fn.softmax(-converted(x, dtype), axis)


def log_softmax(logits: Tensor, axis: int = -1) -> Tensor:
    """The logarithm of the softmax, without underflow."""
    return fn.log_softmax(logits, axis)


def bias_add(input_x: Tensor, bias: Tensor) -> Tensor:
    """`input_x` plus the bias of each channel, which is the second axis."""
    if bias.shape != require_rank("bias_add", input_x, 2).shape[1:2]:
        raise ValueError(f"bias_add: a bias of shape {bias.shape} does not fit {input_x.shape}")
    return input_x + _per_channel(bias, input_x)


def dense(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    require_one_dtype("dense", (input, weight))
    return fn.linear(input, weight, bias)


def layer_norm(
    input: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-05,
) -> Tensor:
    """A mean of zero and a variance of one over the last axes, then scaled and shifted."""
    lengths = as_ints(normalized_shape)
    if input.shape[input.ndim - len(lengths) :] != lengths:
        raise ValueError(f"layer_norm: shape {input.shape} does not end in {lengths}")
    return fn.layer_norm(input, tuple(range(-len(lengths), 0)), weight, bias, eps)


def dropout(
    input: Tensor, p: float = 0.5, training: bool = True, seed: int | None = None
) -> Tensor:
    """While training, zeros each element with probability `p` and scales the rest up."""
    return _parts.dropout(Tensor, input, p, (), stream(seed)) if training else input


def dropout1d(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """`dropout` of whole channels, each of which is the last axis."""
    return _parts.dropout(Tensor, input, p, -1, stream()) if training else input


def dropout2d(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """`dropout` of whole channels, each of which is the last two axes."""
    return _parts.dropout(Tensor, input, p, (-2, -1), stream()) if training else input


def dropout3d(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """`dropout` of whole channels, each of which is the last three axes."""
    return _parts.dropout(Tensor, input, p, (-3, -2, -1), stream()) if training else input


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-05,
) -> Tensor:
    """A mean of zero and a variance of one in each group of channels, then scaled and shifted."""
    channels = require_rank("group_norm", input, 2).shape[1]
    if weight is not None and weight.size == 1:
        weight = fn.broadcast_to(fn.reshape(weight, ()), channels)
    return fn.group_norm(input, num_groups, weight, bias, eps)


def gumbel_softmax(logits: Tensor, tau: float = 1.0, hard: bool = False, dim: int = -1) -> Tensor:
    """A random point near a corner of the simplex; with `hard` the corner, with its gradient."""
    if tau <= 0:
        raise ValueError(f"gumbel_softmax: tau must be positive, not {tau}")
    # The core's own sampler would give a seed other draws than it has always had here.
    noise = -fn.log(_parts.exponential(Tensor, ones_like(logits), stream()))
    soft = fn.softmax((logits + noise) / tau, dim)
    return _parts.straight_through_one_hot(soft, dim) if hard else soft


def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """Channels moved into blocks of pixels, so that an image grows by the factor."""
    return fn.pixel_shuffle(require_tensor("pixel_shuffle", input), upscale_factor)


def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """The inverse of `pixel_shuffle`."""
    return fn.pixel_unshuffle(require_tensor("pixel_unshuffle", input), downscale_factor)


def channel_shuffle(x: Tensor, groups: int) -> Tensor:
    """The channels, which are the second axis, dealt out from `groups` piles in turn."""
    return fn.channel_shuffle(require_rank("channel_shuffle", x, 3), groups)
