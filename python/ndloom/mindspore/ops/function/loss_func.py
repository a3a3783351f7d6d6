"""Losses. `reduction` gives their 'mean', their 'sum', or with 'none' each one."""

from __future__ import annotations

import math

from .... import _functions as fn
from ..._arguments import choose
from ...common.tensor import Tensor
from .linalg_func import cosine_similarity

__all__ = [
    "binary_cross_entropy", "binary_cross_entropy_with_logits", "cosine_embedding_loss",
    "cross_entropy", "gaussian_nll_loss", "hinge_embedding_loss", "huber_loss", "kl_div", "l1_loss",
    "margin_ranking_loss", "mse_loss", "multilabel_soft_margin_loss", "nll_loss", "smooth_l1_loss",
    "soft_margin_loss", "triplet_margin_loss",
]  # fmt: skip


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
    chances = fn.relu(labels)  # MindSpore counts no loss where a label is negative.
    losses = fn.xlogy(chances, chances) - chances * logits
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


def multilabel_soft_margin_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """For each row of logits, the mean over its classes of the binary cross-entropy."""
    losses = fn.binary_cross_entropy_with_logits(input, target, weight=weight, reduction="none")
    return _reduced("multilabel_soft_margin_loss", fn.mean(losses, -1), reduction)


def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """One less the rows' cosine where the target is 1; its excess over `margin` where it is -1."""
    cosine = cosine_similarity(input1, input2, -1)
    losses = fn.where(target == 1, 1 - cosine, fn.where(target == -1, fn.relu(cosine - margin), 0))
    return _reduced("cosine_embedding_loss", losses, reduction)


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: int = 2,
    eps: float = 1e-06,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """How far `negative` falls short of lying `margin` further from `anchor` than `positive`.

    With `swap`, its distance from `positive` counts if that is smaller.
    """

    def distance(a: Tensor, b: Tensor) -> Tensor:
        return fn.norm(a - b + eps, 1, ord=p)

    far = distance(anchor, negative)
    if swap:
        far = fn.minimum(far, distance(positive, negative))
    losses = fn.relu(margin + distance(anchor, positive) - far)
    return _reduced("triplet_margin_loss", losses, reduction)


def gaussian_nll_loss(
    x: Tensor,
    target: Tensor,
    var: Tensor,
    full: bool = False,
    eps: float = 1e-06,
    reduction: str = "mean",
) -> Tensor:
    """The negated log-density of `target` around `x`; only `full` includes its constant."""
    variance = fn.maximum(var, eps)
    losses = (fn.log(variance) + fn.square(x - target) / variance) / 2
    return _reduced("gaussian_nll_loss", losses + full * math.log(2 * math.pi) / 2, reduction)
