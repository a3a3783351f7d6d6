"""Activations, normalization and losses."""

from __future__ import annotations

from collections.abc import Sequence

from .... import _functions as fn
from .... import _parts
from ...._shortcut import shortcut
from ..._arguments import Axes, as_ints, choose, converted, require_rank, require_tensor
from ...common import dtype as mstype
from ...common.seed import stream
from ...common.tensor import Tensor

__all__ = [
    "bias_add", "binary_cross_entropy", "binary_cross_entropy_with_logits", "celu", "cross_entropy",
    "dense", "dropout", "dropout1d", "dropout2d", "dropout3d", "elu", "fast_gelu", "gelu", "glu",
    "hardshrink", "hardsigmoid", "hardswish", "hardtanh", "hinge_embedding_loss", "huber_loss",
    "kl_div", "l1_loss", "layer_norm", "leaky_relu", "log_softmax", "logsigmoid",
    "margin_ranking_loss", "mish", "mse_loss", "nll_loss", "prelu", "relu", "relu6", "selu", "silu",
    "smooth_l1_loss", "soft_margin_loss", "soft_shrink", "softmax", "softmin", "softplus",
    "softshrink", "softsign", "tanhshrink", "threshold",
]  # fmt: skip

DType = mstype.Type | None


@shortcut(fn.relu)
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
    return x * fn.sigmoid(1.702 * x)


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
    return input - fn.tanh(input)


def threshold(input: Tensor, thr: float, value: float) -> Tensor:
    """`value` in place of each element that does not exceed `thr`."""
    return fn.where(input > thr, input, value)


def glu(x: Tensor, axis: int = -1) -> Tensor:
    """The first half along `axis`, times the sigmoid of the second."""
    if x.shape[axis] % 2:
        raise ValueError(f"glu: axis {axis} of shape {x.shape} cannot be halved")
    values, gates = fn.chunk(x, 2, axis)
    return values * fn.sigmoid(gates)


@shortcut(fn.softmax, positional=2, keywords={"axis": "axis"})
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
    product = input @ require_rank("dense", weight, 1, 2).T
    return product if bias is None else product + bias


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


def _reduced(operation: str, losses: Tensor, reduction: str) -> Tensor:
    if choose(operation, "reduction", reduction, "none", "mean", "sum") == "none":
        return losses
    return fn.mean(losses) if reduction == "mean" else fn.sum(losses)


def mse_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The squared differences."""
    return _reduced("mse_loss", fn.square(input - target), reduction)


def l1_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The absolute differences."""
    return _reduced("l1_loss", fn.abs(input - target), reduction)


def smooth_l1_loss(
    input: Tensor, target: Tensor, beta: float = 1.0, reduction: str = "none"
) -> Tensor:
    """The absolute differences, rounded off to a parabola below `beta`."""
    return fn.smooth_l1(input, target, beta=beta, reduction=reduction)


def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0
) -> Tensor:
    """Half the squared differences up to `delta`, and growing linearly beyond."""
    return delta * fn.smooth_l1(input, target, beta=delta, reduction=reduction)


def soft_margin_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The logistic loss for targets of 1 and -1."""
    return _reduced("soft_margin_loss", fn.softplus(-input * target), reduction)


def margin_ranking_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """How far the first falls short of leading by `margin`; the second, where `target` is -1."""
    return _reduced("margin_ranking_loss", fn.relu(margin - target * (input1 - input2)), reduction)


def hinge_embedding_loss(
    inputs: Tensor, targets: Tensor, margin: float = 1.0, reduction: str = "mean"
) -> Tensor:
    """The distances where the target is 1, and their shortfall from `margin` where it is -1."""
    losses = fn.where(targets == 1, inputs, fn.where(targets == -1, fn.relu(margin - inputs), 0))
    return _reduced("hinge_embedding_loss", losses, reduction)


def kl_div(logits: Tensor, labels: Tensor, reduction: str = "mean") -> Tensor:
    """The divergence of probabilities `labels` from those whose logarithms are `logits`."""
    losses = fn.xlogy(labels, labels) - labels * logits
    if reduction == "batchmean":
        return fn.sum(losses) / (len(logits) if logits.ndim else 1)
    return _reduced("kl_div", losses, reduction)


def binary_cross_entropy(
    logits: Tensor, labels: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """The cross-entropy of two classes, where `logits` holds probabilities despite its name."""
    return fn.binary_cross_entropy(logits, labels, weight=weight, reduction=reduction)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    pos_weight: Tensor | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`binary_cross_entropy` of the sigmoid, in which `pos_weight` scales the positive class."""
    return fn.binary_cross_entropy_with_logits(
        input, target, weight=weight, positive_weight=pos_weight, reduction=reduction
    )


def nll_loss(
    inputs: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """The negated log-probability of each target class. The classes lie along the second axis."""
    return fn.nll_loss(
        inputs,
        target,
        axis=1 if inputs.ndim > 1 else 0,
        weight=weight,
        ignore_index=ignore_index,
        label_smoothing=label_smoothing,
        reduction=reduction,
    )


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`nll_loss` of the log-softmax. A float target holds the probability of each class."""
    scores = fn.log_softmax(input, 1 if input.ndim > 1 else 0)
    return nll_loss(scores, target, weight, ignore_index, reduction, label_smoothing)
