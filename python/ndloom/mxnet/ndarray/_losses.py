"""Losses, and the output operators, whose gradient is that of a loss that they never compute."""

# ruff: noqa: N802

import math
from collections.abc import Callable

from ... import _core, _functions
from ..base import MXNetError
from ._indexing import one_hot, positions_of
from ._operator import (
    cast_to,
    filled_like,
    named,
    operator,
    require_choice,
    require_float,
    require_rank,
    require_shape,
    with_backward,
)
from .ndarray import NDArray

__all__ = [
    "CTCLoss", "LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput",
    "MakeLoss", "Softmax", "SoftmaxOutput", "ctc_loss", "make_loss", "smooth_l1",
    "softmax_cross_entropy",
]  # fmt: skip

_Formula = Callable[[NDArray], NDArray]
_NORMALIZATIONS = ("null", "batch", "valid")


@operator
def smooth_l1(data: NDArray, scalar: float = 1) -> NDArray:
    """`(scalar * x) ** 2 / 2` where `|x| < 1 / scalar ** 2`, else `|x| - 0.5 / scalar ** 2`."""
    require_float(data, "smooth_l1")
    beta = scalar**-2 if scalar else math.inf
    return _functions.smooth_l1(data, 0, beta=beta, reduction="none")


@operator
def softmax_cross_entropy(data: NDArray, label: NDArray) -> NDArray:
    """The sum over the rows of a matrix of `-log_softmax(row)[label]`."""
    require_float(data, "softmax_cross_entropy")
    require_shape(data, (label.size, *data.shape[-1:]), "softmax_cross_entropy", "data")
    classes = positions_of(label, data.shape[1], "clip", "softmax_cross_entropy")
    if classes.shape == (len(data), 1):
        classes = _functions.squeeze(classes, 1)
    return _functions.cross_entropy(data, classes, reduction="sum")


@operator
def CTCLoss(
    data: NDArray,
    label: NDArray,
    data_lengths: NDArray | None = None,
    label_lengths: NDArray | None = None,
    use_data_lengths: bool = False,
    use_label_lengths: bool = False,
    blank_label: str = "first",
) -> NDArray:
    """Each sequence's connectionist temporal classification loss, of `(step, batch, class)` logits.

    The blank is the "first" class, and then 0 ends the labels, or the "last", and then -1 does.
    """
    require_choice(blank_label, ("first", "last"), "CTCLoss", "blank_label")
    if use_label_lengths and not use_data_lengths and label_lengths is None:
        data_lengths, label_lengths = None, data_lengths
    if (data_lengths is None) == use_data_lengths or (label_lengths is None) == use_label_lengths:
        raise MXNetError("CTCLoss: each array of lengths goes with its use_ setting")
    classes, is_first = cast_to(label, "int64"), blank_label == "first"
    if label_lengths is None:
        is_label = classes != (0 if is_first else -1)
        label_lengths = _functions.sum(_functions.cumulative_prod(is_label, 1), 1)
    return _functions.ctc_loss(
        _functions.log_softmax(data),
        classes,
        None if data_lengths is None else cast_to(data_lengths, "int64"),
        cast_to(label_lengths, "int64"),
        blank=0 if is_first else data.shape[-1] - 1,
        reduction="none",
    )


ctc_loss = CTCLoss


def _count(marks: NDArray) -> NDArray:
    return _functions.maximum(_functions.sum(marks), 1)


@operator
def MakeLoss(
    data: NDArray, grad_scale: float = 1, valid_thresh: float = 0, normalization: str = "null"
) -> NDArray:
    """A copy whose gradient is `grad_scale`, whatever comes after it.

    `normalization` divides that by the "batch" size, or by the number of "valid" elements, which
    are those above `valid_thresh`.
    """
    require_choice(normalization, _NORMALIZATIONS, "MakeLoss", "normalization")

    def rule(_: NDArray, values: NDArray) -> list[NDArray]:
        gradient = filled_like(
            values, grad_scale / (len(values) if normalization == "batch" else 1)
        )
        return [gradient / _count(values > valid_thresh) if normalization == "valid" else gradient]

    return with_backward("MakeLoss", [data], _core.detach(data).copy(), [data], rule)


@operator
def make_loss(data: NDArray) -> NDArray:
    """A copy whose gradient is one, whatever comes after it."""
    return MakeLoss(data)


def _regression(name: str, link: _Formula, slope: _Formula, summary: str) -> Callable[..., NDArray]:
    @named(name, f"{summary}, times `grad_scale` over the number of outputs for each sample.")
    def function(data: NDArray, label: NDArray, grad_scale: float = 1) -> NDArray:
        require_float(data, name)
        if label.size != data.size or label.shape[:1] != data.shape[:1]:
            raise MXNetError(f"{name}: labels of shape {label.shape} do not fit {data.shape}")
        scale = grad_scale / math.prod(data.shape[1:])

        def rule(_: NDArray, predicted: NDArray, wanted: NDArray) -> list[NDArray]:
            return [slope(predicted - _functions.reshape(wanted, predicted.shape)) * scale]

        result = link(_core.detach(data))
        return with_backward(name, [data], result, [result, label], rule)

    return operator(function)


LinearRegressionOutput = _regression(
    "LinearRegressionOutput",
    _functions.copy,
    _functions.positive,
    "A copy whose gradient is `data - label`",
)
MAERegressionOutput = _regression(
    "MAERegressionOutput",
    _functions.copy,
    _functions.sign,
    "A copy whose gradient is `sign(data - label)`",
)
LogisticRegressionOutput = _regression(
    "LogisticRegressionOutput",
    _functions.sigmoid,
    _functions.positive,
    "`sigmoid(data)`, whose gradient is `sigmoid(data) - label`",
)


def _by_class(data: NDArray, multi_output: bool, preserve_shape: bool) -> NDArray:
    """A view with the axes (sample, class, position)."""
    if multi_output:
        return _functions.reshape(data, (*data.shape[:2], -1))
    return _functions.reshape(
        data, (-1, data.shape[-1], 1) if preserve_shape else (len(data), -1, 1)
    )


@operator
def SoftmaxOutput(
    data: NDArray,
    label: NDArray,
    grad_scale: float = 1,
    ignore_label: float = -1,
    multi_output: bool = False,
    use_ignore: bool = False,
    preserve_shape: bool = False,
    normalization: str = "null",
    out_grad: bool = False,
    smooth_alpha: float = 0,
) -> NDArray:
    """Softmax, whose gradient is that of the cross entropy with `label`, times `grad_scale`.

    The classes are all axes but the first; axis 1 with `multi_output`; or the last with
    `preserve_shape`. `label` holds classes, or probabilities in the shape of `data`.
    `normalization` divides by the "batch" size or the number of "valid" labels, `use_ignore` skips
    `ignore_label`, `smooth_alpha` moves weight to the wrong classes, and `out_grad` multiplies by
    the incoming gradient.
    """
    require_choice(normalization, _NORMALIZATIONS, "SoftmaxOutput", "normalization")
    require_float(data, "SoftmaxOutput")
    require_rank(data, 2, "SoftmaxOutput")
    logits = _by_class(_core.detach(data), multi_output, preserve_shape)
    samples, classes, places = logits.shape
    if label.shape != data.shape and label.size != samples * places:
        raise MXNetError(f"SoftmaxOutput: labels of shape {label.shape} do not fit {data.shape}")

    def errors(shares: NDArray, wanted: NDArray) -> NDArray:
        if wanted.shape == shares.shape:
            return shares - wanted
        wanted = _functions.reshape(wanted, (samples, places))
        wrong = smooth_alpha / max(classes - 1, 1)
        targets = one_hot(wanted, classes, 1 - smooth_alpha, wrong, shares.dtype).mT
        kept = wanted != ignore_label if use_ignore else filled_like(wanted, 1)
        difference = _by_class(shares, multi_output, preserve_shape) - targets
        difference = _functions.reshape(difference * _functions.expand_dims(kept, 1), shares.shape)
        if normalization == "valid":
            return difference / _count(kept)
        return difference / (places * (samples if normalization == "batch" else 1))

    def rule(g: NDArray, shares: NDArray, wanted: NDArray) -> list[NDArray]:
        gradient = errors(shares, wanted) * grad_scale
        return [gradient * g if out_grad else gradient]

    result = _functions.reshape(_functions.softmax(logits, 1), data.shape)
    return with_backward("SoftmaxOutput", [data], result, [result, label], rule)


Softmax = SoftmaxOutput
