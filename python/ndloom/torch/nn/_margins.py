"""Losses that ask for a margin between scores or distances."""

import math
from collections.abc import Callable

from ... import _functions as fn
from .._ops._arguments import counting, in_dtype, require
from .._ops._forms import checked
from .._ops.indexing import require_positions
from .._ops.neural import pairwise_distance
from .._tensor import Tensor
from ._losses import Flag, mode_of, reduced


def _hinge(values: Tensor) -> Tensor:
    return fn.clamp(values, 0, math.inf)


@checked
def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """How far `target * (input1 - input2)` falls short of `margin`."""
    require(input1.ndim == input2.ndim == target.ndim, "the three tensors must have one rank")
    return reduced(_hinge(margin - target * (input1 - input2)), reduction, size_average, reduce)


@checked
def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """The distance `input` where the target is 1, and its shortfall from `margin` where -1."""
    losses = fn.where(target != -1, input, 0) + fn.where(target != 1, _hinge(margin - input), 0)
    return reduced(losses, reduction, size_average, reduce)


@checked
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """One less the rows' cosine where the target is 1, and its excess over `margin` where -1."""
    fits = target.ndim <= 1 and input1.ndim == input2.ndim == target.ndim + 1
    require(fits, "expected one target for each pair of rows, not shape {}", target.shape)
    first, second = (fn.sum(fn.square(x), -1) + 1e-12 for x in (input1, input2))
    cosines = fn.sum(input1 * input2, -1) / fn.sqrt(first * second)
    losses = fn.where(target == 1, 1 - cosines, fn.where(target == -1, _hinge(cosines - margin), 0))
    return reduced(losses, reduction, size_average, reduce)


@checked
def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """`log(1 + exp(-target * input))`."""
    losses = in_dtype(-fn.log_sigmoid(target * input), input.dtype)
    return reduced(losses, reduction, size_average, reduce)


@checked
def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """Each sample's mean, over the classes, of `binary_cross_entropy_with_logits`."""
    losses = fn.binary_cross_entropy_with_logits(input, target, weight=weight, reduction="none")
    return reduced(fn.mean(losses, -1), reduction, size_average, reduce)


@checked
def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """How far the target's lead over each other class falls short of `margin`, to the power p."""
    require(p in (1, 2), "p is 1 or 2, not {}", p, kind=ValueError)
    require(input.ndim in (1, 2), "expected one or two dimensions, not shape {}", input.shape)
    rows, classes = (input if input.ndim == 2 else input[None]), input.shape[-1]
    require_positions(target, classes, RuntimeError)
    chosen = fn.reshape(target, (len(rows), 1))
    shortfalls = fn.relu(margin - fn.gather(rows, 1, chosen) + rows) ** p
    losses = fn.where(counting(input, classes) == chosen, 0, shortfalls)
    means = fn.mean(losses if weight is None else losses * weight[chosen], 1)
    return reduced(fn.reshape(means, target.shape), reduction, size_average, reduce)


@checked
def multilabel_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """`multi_margin_loss` for several targets a row, which end at the first -1."""
    is_valid = input.ndim in (1, 2) and input.shape == target.shape
    require(is_valid, "expected rows of one shape, not {} and {}", input.shape, target.shape)
    classes = input.shape[-1]
    is_listed = fn.cumulative_sum(target < 0, -1) == 0
    chosen = fn.where(is_listed, target, 0)
    require_positions(chosen, classes, RuntimeError)
    is_target = fn.any((chosen[..., None] == counting(input, classes)) & is_listed[..., None], -2)
    shortfalls = fn.relu(1 - fn.gather(input, -1, chosen)[..., None] + input[..., None, :])
    losses = fn.where(is_listed[..., None] & ~is_target[..., None, :], shortfalls, 0)
    return reduced(fn.sum(losses, (-2, -1)) / classes, reduction, size_average, reduce)


@checked
def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """How far `negative` falls short of lying `margin` further from `anchor` than `positive`.

    With `swap`, its distance from `positive` counts if that is less.
    """
    require(margin > 0, "margin must be positive, not {}", margin, kind=ValueError)
    require(anchor.ndim == positive.ndim == negative.ndim, "the three tensors must have one rank")
    distance = distance_function or pairwise_distance
    apart = distance(anchor, negative)
    if swap:
        apart = fn.minimum(apart, distance(positive, negative))
    return reduced(_hinge(margin + distance(anchor, positive) - apart), reduction)


@checked
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_with_distance_loss` for `pairwise_distance` with `p` and `eps`."""
    return triplet_margin_with_distance_loss(
        anchor,
        positive,
        negative,
        distance_function=lambda first, second: pairwise_distance(first, second, p, eps),
        margin=margin,
        swap=swap,
        reduction=mode_of(reduction, size_average, reduce),
    )
