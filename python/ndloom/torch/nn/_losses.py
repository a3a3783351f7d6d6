"""Losses that measure a difference or a likelihood.

`reduction` is 'none', 'mean' or 'sum'. The old flags `size_average` and `reduce` override it.
"""

import warnings

from ... import _core
from ... import _functions as fn
from .. import _graph
from .._dtypes import int64, result_type, uint8
from .._ops._arguments import DType, Value, filled, in_dtype, is_inexact, require, require_one_dtype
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
    if reduction not in ("none", "mean", "sum"):
        require(False, "{!r} is not 'none', 'mean' or 'sum'", reduction, kind=ValueError)
    return reduction


def labelled(loss: Tensor, mode: str, last_step: str) -> Tensor:
    """Gives `grad_fn` the name that it has in PyTorch, which composes this loss."""
    return _graph.named(loss, last_step if mode == "none" else mode)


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


def _promoted(input: Tensor, target: Tensor, weight: Tensor | None) -> DType:
    """The dtype of a loss of differences, once its weight is known to have their shape."""
    if weight is not None:
        shape = _core.broadcast_shapes(input.shape, target.shape)
        message = "the weight's shape {} must be the input's, {}"
        require(weight.shape == shape, message, weight.shape, shape, kind=ValueError)
    return input.dtype if input.dtype is target.dtype else result_type(input, target)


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
    kind = _promoted(input, target, weight)
    require(kind.is_floating_point, "not defined for {}", kind, kind=NotImplementedError)
    mode = mode_of(reduction, size_average, reduce)
    return in_dtype(fn.mse_loss(input, target, weight=weight, reduction=mode), kind)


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
    kind, mode = _promoted(input, target, weight), mode_of(reduction, size_average, reduce)
    if not is_inexact(kind) and mode != "mean":  # Integers stay integers.
        errors = fn.abs(input - target) * (1 if weight is None else weight)
        return errors if mode == "none" else fn.sum(errors)
    loss = fn.l1_loss(input, target, weight=weight, reduction=mode)
    loss = in_dtype(loss, kind if kind.is_floating_point else None)
    if weight is None:
        return labelled(loss, mode, "abs")
    return labelled(loss, "divide" if mode == "mean" else mode, "multiply")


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
    if isinstance(weight, int | float):
        weight = filled(input, (), weight)
    return fn.huber_loss(input, target, delta=delta, weight=weight, reduction=mode_of(reduction))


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
    if input.ndim > 1 and (target.ndim == 0 or len(input) != len(target)):
        message = "the input's shape {} and the target's, {}, must start alike"
        require(False, message, input.shape, target.shape, kind=ValueError)
    if target.dtype is not int64:
        require(target.dtype is uint8, "classes must be of torch.int64, not {}", target.dtype)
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
    is_soft = input.ndim == target.ndim and input.shape == target.shape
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
    is_by_batch = reduction == "batchmean"
    mode = mode_of("sum" if is_by_batch else reduction, size_average, reduce)
    if is_by_batch and mode == "sum":
        loss = fn.kl_div(input, target, log_target=bool(log_target), reduction=reduction)
        return _graph.named(loss, "divide")
    loss = fn.kl_div(input, target, log_target=bool(log_target), reduction=mode)
    if is_by_batch:  # The old flags choose another reduction, but the division stays.
        return loss / (len(input) if input.ndim else 1)
    return labelled(loss, mode, "multiply" if log_target else "subtract")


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
    mode = mode_of(reduction, size_average, reduce)
    loss = fn.poisson_nll_loss(
        input, target, log_input=bool(log_input), full=bool(full), eps=eps, reduction=mode
    )
    return labelled(loss, mode, "add" if full else "subtract")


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
    loss = fn.gaussian_nll_loss(
        input, target, given, full=bool(full), eps=eps, reduction=mode_of(reduction)
    )
    return labelled(loss, reduction, "add" if full else "multiply")
