"""Losses that ask for a margin between scores or distances."""

from collections.abc import Callable

from ... import _functions as fn
from .._ops._arguments import in_dtype, require
from .._ops._forms import checked
from .._ops.indexing import require_positions
from .._ops.neural import pairwise_distance
from .._tensor import Tensor
from ._losses import Flag, labelled, mode_of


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
    mode = mode_of(reduction, size_average, reduce)
    loss = fn.margin_ranking_loss(input1, input2, target, margin=margin, reduction=mode)
    return labelled(loss, mode, "clamp_min")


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
    mode = mode_of(reduction, size_average, reduce)
    loss = fn.hinge_embedding_loss(input, target, margin=margin, reduction=mode)
    return labelled(loss, mode, "add")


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
    mode = mode_of(reduction, size_average, reduce)
    loss = fn.cosine_embedding_loss(
        input1, input2, target, margin=margin, eps=1e-6, guard="smooth", reduction=mode
    )
    return labelled(loss, mode, "add")


@checked
def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """`log(1 + exp(-target * input))`."""
    mode = mode_of(reduction, size_average, reduce)
    loss = fn.soft_margin_loss(input, target, reduction=mode)
    return in_dtype(loss, input.dtype if input.dtype.is_floating_point else None)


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
    mode = mode_of(reduction, size_average, reduce)
    loss = fn.multilabel_soft_margin_loss(input, target, weight=weight, reduction=mode)
    return labelled(loss, mode, "divide")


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
    require_positions(target, input.shape[-1], RuntimeError)
    mode = mode_of(reduction, size_average, reduce)
    classes = fn.reshape(target, input.shape[:-1])
    loss = fn.multi_margin_loss(
        input, classes, power=int(p), margin=margin, weight=weight, reduction=mode
    )
    is_reshaped = mode == "none" and classes.shape != target.shape
    return fn.reshape(loss, target.shape) if is_reshaped else loss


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
    mode = mode_of(reduction, size_average, reduce)
    try:
        return fn.multilabel_margin_loss(input, target, reduction=mode)
    except IndexError as error:
        raise RuntimeError(str(error)) from None


def _check_triplet(anchor: Tensor, positive: Tensor, negative: Tensor, margin: float) -> None:
    require(margin > 0, "margin must be positive, not {}", margin, kind=ValueError)
    require(anchor.ndim == positive.ndim == negative.ndim, "the three tensors must have one rank")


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
    _check_triplet(anchor, positive, negative, margin)
    distance = distance_function or pairwise_distance
    apart = distance(anchor, negative)
    if swap:
        apart = fn.minimum(apart, distance(positive, negative))
    near, mode = distance(anchor, positive), mode_of(reduction)
    loss = fn.margin_ranking_loss(apart, near, 1, margin=margin, reduction=mode)
    return labelled(loss, mode, "clamp_min")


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
    _check_triplet(anchor, positive, negative, margin)
    mode = mode_of(reduction, size_average, reduce)
    loss = fn.triplet_margin_loss(
        anchor, positive, negative, margin=margin, swap=bool(swap), ord=p, eps=eps, reduction=mode
    )
    return labelled(loss, mode, "clamp_min")
