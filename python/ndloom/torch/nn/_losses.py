"""Losses that measure a difference or a likelihood.

`reduction` is 'none', 'mean' or 'sum'. The old flags `size_average` and `reduce` override it.
"""

import math
import warnings

from ... import _functions as fn
from .._dtypes import int64, uint8
from .._ops._arguments import Value, filled, in_dtype, require, require_one_dtype, widened
from .._ops._forms import checked
from .._ops.neural import require_floats
from .._tensor import Tensor

Flag = bool | None


def mode_of(reduction: str, size_average: Flag = None, reduce: Flag = None) -> str:
    """The reduction that the three arguments ask for."""
    if size_average is not None or reduce is not None:
        if reduce is not None and not reduce:
            return "none"
        return "mean" if size_average is None or size_average else "sum"
    is_known = reduction in ("none", "mean", "sum")
    require(is_known, "{!r} is not 'none', 'mean' or 'sum'", reduction, kind=ValueError)
    return reduction


def reduced(losses: Tensor, reduction: str, average: Flag = None, reduce: Flag = None) -> Tensor:
    """The losses themselves, their mean or their sum, as `mode_of` says."""
    mode = mode_of(reduction, average, reduce)
    if mode == "none":
        return losses
    return fn.mean(losses) if mode == "mean" else fn.sum(losses)


def _warn_of_broadcast(input: Tensor, target: Tensor) -> None:
    if input.shape != target.shape:
        warnings.warn(
            f"the target's shape {list(target.shape)} is not the input's, {list(input.shape)}; "
            "they broadcast, which is seldom what is meant",
            stacklevel=4,
        )


def _require_same_shape(input: Tensor, target: Tensor) -> None:
    message = "the target's shape {} must be the input's, {}"
    require(input.shape == target.shape, message, target.shape, input.shape, kind=ValueError)


def _weighted(errors: Tensor, weight: Tensor | None, mode: str) -> Tensor:
    if weight is None:
        return reduced(errors, mode)
    _require_same_shape(errors, weight)
    if mode == "mean":
        return fn.sum(errors * weight) / fn.sum(weight)
    return reduced(errors * weight, mode)


@checked
def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """The squared differences. With `weight`, the mean is a weighted one."""
    _warn_of_broadcast(input, target)
    differences = input - target
    require_floats(differences)
    mode = mode_of(reduction, size_average, reduce)
    return in_dtype(_weighted(fn.square(widened(differences)), weight, mode), differences.dtype)


@checked
def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """The absolute differences. With `weight`, the mean is a weighted one."""
    _warn_of_broadcast(input, target)
    return _weighted(fn.abs(input - target), weight, mode_of(reduction, size_average, reduce))


@checked
def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """`l1_loss`, rounded off to a parabola for differences below `beta`."""
    _warn_of_broadcast(input, target)
    return fn.smooth_l1(
        input, target, beta=beta, reduction=mode_of(reduction, size_average, reduce)
    )


@checked
def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    """Half the squared differences up to `delta`, and a straight line from there."""
    _warn_of_broadcast(input, target)
    require(delta > 0, "delta must be positive, not {}", delta)
    losses = fn.smooth_l1(input, target, beta=delta, reduction="none") * delta
    return reduced(losses if weight is None else losses * weight, reduction)


@checked
def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """The cross entropy of two-way probabilities, with logarithms no lower than -100."""
    _require_same_shape(input, target)
    require_one_dtype(input, target)
    mode = mode_of(reduction, size_average, reduce)
    return fn.binary_cross_entropy(input, target, weight=weight, reduction=mode)


@checked
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(input)`; `pos_weight` scales the positive term."""
    _require_same_shape(input, target)
    require(target.dtype.is_floating_point, "the target must hold floats, not {}", target.dtype)
    mode = mode_of(reduction, size_average, reduce)
    return fn.binary_cross_entropy_with_logits(
        input, target, weight=weight, positive_weight=pos_weight, reduction=mode
    )


def _class_axis(input: Tensor, target: Tensor) -> int:
    """The axis of the classes, once `target` is known to hold one class for each sample."""
    require_floats(input)
    if input.ndim > 1:
        message = "the input's shape {} and the target's, {}, must start alike"
        same_batch = input.shape[:1] == target.shape[:1]
        require(same_batch, message, input.shape, target.shape, kind=ValueError)
    require(target.dtype in (int64, uint8), "classes must be of torch.int64, not {}", target.dtype)
    return int(input.ndim > 1)


def _one_class_each(input: Tensor, target: Tensor) -> Tensor:
    return fn.reshape(target, ()) if input.ndim == 1 and target.shape == (1,) else target


@checked
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    ignore_index: int = -100,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-probability of each target class. Classes lie along the second dimension."""
    return fn.nll_loss(
        input,
        _one_class_each(input, target),
        axis=_class_axis(input, target),
        weight=weight,
        ignore_index=ignore_index,
        reduction=mode_of(reduction, size_average, reduce),
    )


@checked
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    ignore_index: int = -100,
    reduce: Flag = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`nll_loss` of `log_softmax(input)`. A target of the input's shape holds probabilities."""
    is_soft = input.shape == target.shape
    if is_soft:
        require(target.dtype.is_floating_point, "probabilities cannot be of {}", target.dtype)
        require(ignore_index < 0, "ignore_index needs classes, not probabilities")
    return fn.cross_entropy(
        input,
        target if is_soft else _one_class_each(input, target),
        axis=int(input.ndim > 1) if is_soft else _class_axis(input, target),
        weight=weight,
        ignore_index=None if is_soft else ignore_index,
        label_smoothing=label_smoothing,
        reduction=mode_of(reduction, size_average, reduce),
    )


@checked
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """`target * (log(target) - input)`. The reduction 'batchmean' divides the sum by the batch."""
    require(input.dtype.is_floating_point and target.dtype.is_floating_point, "expected floats")
    if log_target:
        losses = fn.exp(target) * (target - input)
    else:
        losses = fn.xlogy(target, target) - target * input
    if reduction != "batchmean":
        return reduced(losses, reduction, size_average, reduce)
    return reduced(losses, "sum", size_average, reduce) / (len(input) if input.ndim else 1)


@checked
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: Flag = None,
    eps: float = 1e-8,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-likelihood of counts; `full` adds Stirling's estimate of their factorials."""
    rates, logs = (fn.exp(input), input) if log_input else (input, fn.log(input + eps))
    losses = rates - target * logs
    if full:
        counts = fn.where(target > 1, target, 1)
        stirling = counts * fn.log(counts) - counts + fn.log(2 * math.pi * counts) / 2
        losses = losses + fn.where(target > 1, stirling, 0)
    return reduced(losses, reduction, size_average, reduce)


@checked
def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Value,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-likelihood under normal distributions; `full` adds the constant term."""
    given = var if isinstance(var, Tensor) else filled(input, input.shape, var)
    require(not fn.any(given < 0), "a variance is negative", kind=ValueError)
    if given.shape != input.shape and given.shape == input.shape[:-1]:
        given = given[..., None]
    fits = given.ndim == input.ndim and all(
        own in (1, whole) for own, whole in zip(given.shape, input.shape, strict=True)
    )
    require(fits, "variances of shape {} do not fit {}", given.shape, input.shape, kind=ValueError)
    # The floor changes the value alone: the gradient passes as if it were not there.
    variances = fn.where(given < eps, given - given.detach() + eps, given)
    losses = (fn.log(variances) + fn.square(input - target) / variances) / 2
    return reduced(losses + math.log(2 * math.pi) / 2 if full else losses, reduction)
