"""Operator classes for activations and losses."""
# ruff: noqa: N802

from __future__ import annotations

import math

from .... import _functions as fn
from ..._arguments import Axes, Pair, choose, require_rank
from ...common.tensor import Tensor
from .. import function as f
from ..primitive import plain, primitive

__all__ = [
    "GLU", "BCEWithLogitsLoss", "BiasAdd", "BinaryCrossEntropy", "CeLU", "Dense", "Elu", "FastGeLU",
    "GeLU", "Gelu", "HShrink", "HSigmoid", "HSwish", "KLDivLoss", "L2Loss", "L2Normalize",
    "LayerNorm", "LogSoftmax", "Mish", "NLLLoss", "PReLU", "ReLU", "ReLU6", "SeLU", "Sigmoid",
    "SigmoidCrossEntropyWithLogits", "SmoothL1Loss", "SoftMarginLoss", "SoftShrink", "Softmax",
    "SoftmaxCrossEntropyWithLogits", "Softplus", "Softsign", "SparseSoftmaxCrossEntropyWithLogits",
    "Tanh",
]  # fmt: skip

Dense = plain("Dense", f.dense)
FastGeLU = plain("FastGeLU", f.fast_gelu)
HSigmoid = plain("HSigmoid", f.hardsigmoid)
HSwish = plain("HSwish", f.hardswish)
Mish = plain("Mish", f.mish)
PReLU = plain("PReLU", f.prelu)
ReLU = plain("ReLU", f.relu)
ReLU6 = plain("ReLU6", f.relu6)
SeLU = plain("SeLU", f.selu)
Sigmoid = plain("Sigmoid", f.sigmoid)
Softplus = plain("Softplus", f.softplus)
Softsign = plain("Softsign", f.softsign)
Tanh = plain("Tanh", f.tanh)


@primitive
def GeLU(x: Tensor) -> Tensor:
    """`x` times its normal distribution function, approximated by a hyperbolic tangent."""
    return f.gelu(x, "tanh")


class Gelu(GeLU):  # type: ignore[misc, valid-type]
    """The older name of `GeLU`."""


@primitive
def Elu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    """`alpha * (exp(x) - 1)` in place of each negative element."""
    return f.elu(x, alpha)


@primitive
def CeLU(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    """`alpha * (exp(x / alpha) - 1)` in place of each negative element."""
    return f.celu(x, alpha)


@primitive
def HShrink(x: Tensor, *, lambd: float = 0.5) -> Tensor:
    """Zero in place of each element within `lambd` of it."""
    return f.hardshrink(x, lambd)


@primitive
def SoftShrink(x: Tensor, *, lambd: float = 0.5) -> Tensor:
    """Each element moved toward zero by at most `lambd`."""
    return f.softshrink(x, lambd)


@primitive
def GLU(x: Tensor, *, axis: int = -1) -> Tensor:
    """The first half along `axis`, times the sigmoid of the second."""
    return f.glu(x, axis)


@primitive
def Softmax(x: Tensor, *, axis: Axes = -1) -> Tensor:
    """Exponentials that sum to one along `axis`."""
    return f.softmax(x, axis)


@primitive
def LogSoftmax(x: Tensor, *, axis: int = -1) -> Tensor:
    """The logarithm of the softmax along `axis`."""
    return f.log_softmax(x, axis)


@primitive
def BiasAdd(x: Tensor, bias: Tensor, *, data_format: str = "NCHW") -> Tensor:
    """`x` plus the bias of each channel, which is the second axis or, for 'NHWC', the last."""
    last = choose("BiasAdd", "data_format", data_format, "NCHW", "NCDHW", "NHWC") == "NHWC"
    channels = -1 if last else 1
    return fn.swapaxes(f.bias_add(fn.swapaxes(x, 1, channels), bias), 1, channels)


@primitive
def L2Normalize(x: Tensor, *, axis: Axes = 0, epsilon: float = 0.0001) -> Tensor:
    """`x` over its norm along `axis`, whose square is taken to be at least `epsilon`."""
    return fn.normalize(x, axis, eps=math.sqrt(max(epsilon, 0)))


@primitive
def L2Loss(x: Tensor) -> Tensor:
    """Half the sum of squares."""
    return fn.huber_loss(x, 0, delta=math.inf, reduction="sum")


@primitive
def SmoothL1Loss(
    x: Tensor, target: Tensor, *, beta: float = 1.0, reduction: str = "none"
) -> Tensor:
    """The absolute differences, rounded off to a parabola below `beta`."""
    return f.smooth_l1_loss(x, target, beta, reduction)


@primitive
def SoftMarginLoss(x: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """The logistic loss for targets of 1 and -1."""
    return f.soft_margin_loss(x, target, reduction)


@primitive
def KLDivLoss(logits: Tensor, labels: Tensor, *, reduction: str = "mean") -> Tensor:
    """The divergence of probabilities `labels` from those whose logarithms are `logits`."""
    return f.kl_div(logits, labels, reduction)


@primitive
def BinaryCrossEntropy(
    x: Tensor, labels: Tensor, weight: Tensor | None = None, *, reduction: str = "mean"
) -> Tensor:
    """The cross-entropy of two classes, from probabilities."""
    return f.binary_cross_entropy(x, labels, weight, reduction)


@primitive
def BCEWithLogitsLoss(
    logits: Tensor,
    labels: Tensor,
    weight: Tensor | None = None,
    pos_weight: Tensor | None = None,
    *,
    reduction: str = "mean",
) -> Tensor:
    """The cross-entropy of two classes, from logits."""
    return f.binary_cross_entropy_with_logits(logits, labels, weight, pos_weight, reduction)


@primitive
def SigmoidCrossEntropyWithLogits(logits: Tensor, labels: Tensor) -> Tensor:
    """The cross-entropy of two classes for each logit."""
    return f.binary_cross_entropy_with_logits(logits, labels, reduction="none")


@primitive
def SoftmaxCrossEntropyWithLogits(logits: Tensor, labels: Tensor) -> Pair:
    """The cross-entropy of each row against probabilities, and its gradient."""
    rows = require_rank("SoftmaxCrossEntropyWithLogits", logits, 2, 2)
    return f.cross_entropy(rows, labels, reduction="none"), fn.softmax(rows) - labels


@primitive
def SparseSoftmaxCrossEntropyWithLogits(
    logits: Tensor, labels: Tensor, *, is_grad: bool = False
) -> Tensor:
    """The mean cross-entropy of the rows against classes, or with `is_grad` its gradient."""
    rows = require_rank("SparseSoftmaxCrossEntropyWithLogits", logits, 2, 2)
    if is_grad:
        return (fn.softmax(rows) - fn.one_hot(labels, rows.shape[1], rows.dtype)) / len(rows)
    return fn.cross_entropy(rows, labels)


@primitive
def NLLLoss(
    logits: Tensor,
    labels: Tensor,
    weight: Tensor,
    *,
    reduction: str = "mean",
    ignore_index: int = -100,
) -> Pair:
    """The weighted negated log-probability of each label, and the total of the weights used."""
    total = fn.sum(weight[labels[labels != ignore_index]])
    return f.nll_loss(logits, labels, weight, ignore_index, reduction), total


@primitive
def LayerNorm(
    x: Tensor,
    gamma: Tensor,
    beta: Tensor,
    *,
    begin_norm_axis: int = 1,
    begin_params_axis: int = 1,
    epsilon: float = 1e-07,
) -> tuple[Tensor, Tensor, Tensor]:
    """`x` normalized from one axis on, then scaled and shifted; also its mean and variance."""
    if not gamma.shape == beta.shape == x.shape[begin_params_axis:]:
        raise ValueError(f"LayerNorm: gamma and beta must have shape {x.shape[begin_params_axis:]}")
    axes = tuple(range(x.ndim))[begin_norm_axis:]
    variance, mean = f.var_mean(x, axes, keepdims=True)
    return fn.layer_norm(x, axes, gamma, beta, epsilon), mean, variance
