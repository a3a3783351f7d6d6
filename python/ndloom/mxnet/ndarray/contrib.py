"""The operators of `mx.nd.contrib`."""

import math
from collections.abc import Callable
from typing import Any

from ... import _core, _functions
from ..base import MXNetError
from ._boxes import bipartite_matching, box_decode, box_encode, box_iou, box_nms
from ._indexing import positions_of
from ._layers import SyncBatchNorm
from ._losses import CTCLoss, ctc_loss
from ._multibox import MultiBoxDetection, MultiBoxPrior, MultiBoxTarget
from ._operator import (
    Axes,
    along,
    as_tuple,
    axis_of,
    cast_to,
    counting,
    operator,
    require_rank,
    require_shape,
    with_backward,
)
from ._spatial import AdaptiveAvgPooling2D, BilinearResize2D, ROIAlign
from .ndarray import NDArray

__all__ = [
    "AdaptiveAvgPooling2D", "BilinearResize2D", "CTCLoss", "MultiBoxDetection", "MultiBoxPrior",
    "MultiBoxTarget", "ROIAlign", "SyncBatchNorm", "arange_like", "bipartite_matching",
    "boolean_mask", "box_decode", "box_encode", "box_iou", "box_nms", "box_non_maximum_suppression",
    "cond", "ctc_loss", "div_sqrt_dim", "foreach", "gradientmultiplier", "index_array",
    "index_copy", "isfinite", "isinf", "isnan", "quadratic", "round_ste", "sign_ste",
]  # fmt: skip

box_non_maximum_suppression = box_nms


@operator
def isnan(data: NDArray) -> NDArray:
    """1 where an element is NaN, else 0."""
    return _functions.isnan(data)


@operator
def isinf(data: NDArray) -> NDArray:
    """1 where an element is infinite, else 0."""
    return _functions.isinf(data)


@operator
def isfinite(data: NDArray) -> NDArray:
    """1 where an element is neither infinite nor NaN, else 0."""
    return _functions.isfinite(data)


@operator
def quadratic(data: NDArray, a: float = 0, b: float = 0, c: float = 0) -> NDArray:
    """`a * x ** 2 + b * x + c`."""
    return (data * a + b) * data + c


@operator
def div_sqrt_dim(data: NDArray) -> NDArray:
    """Divides by the square root of the length of the last axis."""
    require_rank(data, 1, "div_sqrt_dim")
    return data / math.sqrt(data.shape[-1])


def _passing_gradient(
    data: NDArray, formula: Callable[[NDArray], NDArray], factor: float
) -> NDArray:
    result = formula(_core.detach(data))
    return with_backward(formula.__name__, [data], result, (), lambda g: [g * factor])


@operator
def gradientmultiplier(data: NDArray, scalar: float = 1) -> NDArray:
    """A copy that multiplies the gradient by `scalar` on its way back."""
    return _passing_gradient(data, _functions.copy, scalar)


@operator
def round_ste(data: NDArray) -> NDArray:
    """`round`, through which the gradient passes unchanged."""
    return _passing_gradient(data, _functions.round_half_away, 1)


@operator
def sign_ste(data: NDArray) -> NDArray:
    """`sign`, through which the gradient passes unchanged."""
    return _passing_gradient(data, _functions.sign, 1)


@operator
def boolean_mask(data: NDArray, index: NDArray, axis: int = 0) -> NDArray:
    """The slices along `axis` for which the vector `index` is not zero."""
    require_shape(
        index, (data.shape[axis_of(data, axis, "boolean_mask")],), "boolean_mask", "index"
    )
    return _functions.take(data, _functions.nonzero(index)[0], axis)


@operator
def index_copy(old_tensor: NDArray, index_vector: NDArray, new_tensor: NDArray) -> NDArray:
    """A copy of `old_tensor` with the rows of `new_tensor` at `index_vector`."""
    require_shape(
        new_tensor, (index_vector.size, *old_tensor.shape[1:]), "index_copy", "new_tensor"
    )
    rows = positions_of(index_vector, len(old_tensor), "raise", "index_copy")
    return _functions.scatter_nd(old_tensor, _functions.reshape(rows, (-1, 1)), new_tensor)


@operator
def index_array(data: NDArray, axes: Axes = None) -> NDArray:
    """The int64 coordinates of each element on `axes`, by default all, along a new last axis."""
    chosen = [axis_of(data, axis, "index_array") for axis in as_tuple(axes)] or range(data.ndim)
    lines = [along(counting(data, data.shape[axis]), axis, data.ndim) for axis in chosen]
    return _functions.stack([_functions.broadcast_to(line, data.shape) for line in lines], -1)


@operator
def arange_like(
    data: NDArray, start: float = 0, step: float = 1, repeat: int = 1, axis: int | None = None
) -> NDArray:
    """Evenly spaced values, each `repeat` times, in the shape of `data` or of one of its axes."""
    if repeat < 1:
        raise MXNetError(f"arange_like: repeat must be positive, not {repeat}")
    shape = data.shape if axis is None else (data.shape[axis_of(data, axis, "arange_like")],)
    values = cast_to(counting(data, math.prod(shape)) / repeat, "float64") * step + start
    return _functions.reshape(cast_to(values, data.dtype), shape)


def cond(pred: NDArray, then_func: Callable[[], Any], else_func: Callable[[], Any]) -> Any:
    """Calls `then_func` if the one element of `pred` is not zero, else `else_func`."""
    return then_func() if pred else else_func()


def foreach(body: Callable[[Any, Any], tuple[Any, Any]], data: Any, init_states: Any) -> Any:
    """Runs `output, states = body(row, states)` over the rows of an array, or of a list of arrays.

    Returns the outputs stacked, and the last states.
    """
    is_single = isinstance(data, NDArray)
    outputs, states = [], init_states
    for rows in zip(*([data] if is_single else data), strict=True):
        output, states = body(rows[0] if is_single else list(rows), states)
        outputs.append(output)
    if outputs and isinstance(outputs[0], NDArray):
        return _functions.stack(outputs), states
    return [_functions.stack(steps) for steps in zip(*outputs, strict=True)], states
