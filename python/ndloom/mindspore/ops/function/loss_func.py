"""Losses. `reduction` gives their 'mean', their 'sum', or with 'none' each one."""

from __future__ import annotations

from typing import Any

from .... import _functions as fn
from ..._arguments import as_operand, choose, is_exact
from ...common.tensor import Tensor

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


def _tensors(*operands: Any) -> list[Tensor]:
    """A Python number among tensors takes their dtype, as in arithmetic."""
    model = next((x for x in operands if isinstance(x, Tensor) and not is_exact(x)), None)
    return [
        Tensor(x, model.dtype) if model is not None and type(x) in (int, float) else as_operand(x)
        for x in operands
    ]


def _halved_at_hinge(losses: Tensor, target: Tensor) -> Tensor:
    """MindSpore gives half the gradient to an unlike pair that lies exactly at the margin."""
    return fn.where(target == -1, fn.maximum(losses, 0), losses)


def mse_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The squared differences."""
    input, target = _tensors(input, target)
    stays_whole = is_exact(input) and is_exact(target) and reduction != "mean"
    if stays_whole or input.dtype.is_complex or target.dtype.is_complex:
        return _reduced("mse_loss", fn.square(input - target), reduction)
    return fn.mse_loss(input, target, reduction=reduction)


def l1_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The absolute differences."""
    input, target = _tensors(input, target)
    if is_exact(input) and is_exact(target):  # Integers stay integers.
        return _reduced("l1_loss", fn.abs(input - target), reduction)
    return fn.l1_loss(input, target, reduction=reduction)


def smooth_l1_loss(
    input: Tensor, target: Tensor, beta: float = 1.0, reduction: str = "none"
) -> Tensor:
    """The absolute differences, rounded off to a parabola below `beta`."""
    return fn.smooth_l1(input, target, beta=beta, reduction=reduction)


def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0
) -> Tensor:
    """Half the squared differences up to `delta`, and growing linearly beyond."""
    return fn.huber_loss(input, target, delta=delta, reduction=reduction)


def soft_margin_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The logistic loss for targets of 1 and -1."""
    input, target = _tensors(input, target)
    return fn.soft_margin_loss(input, target, reduction=reduction)


def margin_ranking_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """How far the first falls short of leading by `margin`; the second, where `target` is -1."""
    input1, input2, target = _tensors(input1, input2, target)
    return fn.margin_ranking_loss(input1, input2, target, margin=margin, reduction=reduction)


def hinge_embedding_loss(
    inputs: Tensor, targets: Tensor, margin: float = 1.0, reduction: str = "mean"
) -> Tensor:
    """The distances where the target is 1, and their shortfall from `margin` where it is -1."""
    inputs, targets = _tensors(inputs, targets)
    is_known = fn.abs(targets) == 1  # Any other target costs nothing.
    distances, labels = fn.where(is_known, inputs, 0), fn.where(is_known, targets, 1)
    losses = fn.hinge_embedding_loss(distances, labels, margin=margin, reduction="none")
    return _reduced("hinge_embedding_loss", _halved_at_hinge(losses, labels), reduction)


def kl_div(logits: Tensor, labels: Tensor, reduction: str = "mean") -> Tensor:
    """The divergence of probabilities `labels` from those whose logarithms are `logits`."""
    logits, labels = _tensors(logits, labels)
    chances = fn.relu(labels)  # MindSpore counts no loss where a label is negative.
    return fn.kl_div(logits, chances, reduction=reduction)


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
    return fn.cross_entropy(
        input,
        target,
        axis=1 if input.ndim > 1 else 0,
        weight=weight,
        ignore_index=ignore_index,
        label_smoothing=label_smoothing,
        reduction=reduction,
    )


def multilabel_soft_margin_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """For each row of logits, the mean over its classes of the binary cross-entropy."""
    return fn.multilabel_soft_margin_loss(input, target, weight=weight, reduction=reduction)


def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """One less the rows' cosine where the target is 1; its excess over `margin` where it is -1."""
    input1, input2, target = _tensors(input1, input2, target)
    losses = fn.cosine_embedding_loss(
        input1, input2, target, margin=margin, guard="product", reduction="none"
    )
    return _reduced("cosine_embedding_loss", _halved_at_hinge(losses, target), reduction)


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
    anchor, positive, negative = _tensors(anchor, positive, negative)
    losses = fn.triplet_margin_loss(
        anchor,
        positive,
        negative,
        margin=margin,
        swap=bool(swap),
        axis=1,
        ord=p,
        eps=eps,
        reduction="none",
    )
    return _reduced("triplet_margin_loss", fn.relu(losses), reduction)  # No gradient at the margin.


def gaussian_nll_loss(
    x: Tensor,
    target: Tensor,
    var: Tensor,
    full: bool = False,
    eps: float = 1e-06,
    reduction: str = "mean",
) -> Tensor:
    """The negated log-density of `target` around `x`; only `full` includes its constant."""
    x, target, var = _tensors(x, target, var)
    variance = fn.maximum(var, eps)  # Below the floor, MindSpore gives it no gradient.
    return fn.gaussian_nll_loss(x, target, variance, full=bool(full), eps=0, reduction=reduction)
