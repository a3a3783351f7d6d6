"""Operators that slide a window over (batch, channel, ...) arrays.

Each gathers its windows into columns, or scatters columns back, and works on those.
"""

# ruff: noqa: N802

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ... import _functions, _parts
from ..base import MXNetError
from ._layers import add_bias
from ._operator import (
    Axes,
    along,
    as_tuple,
    counting,
    filled_like,
    operator,
    require_choice,
    require_count,
    require_float,
    require_rank,
    require_shape,
)
from .ndarray import NDArray

__all__ = ["LRN", "Convolution", "Deconvolution", "Pooling", "UpSampling", "col2im", "im2col"]

_LAYOUTS = (None, "NCW", "NCHW", "NCDHW")


@dataclass(frozen=True)
class _Axis:
    """How the window moves along one axis."""

    length: int
    kernel: int
    stride: int
    dilate: int
    before: int
    after: int

    @property
    def padded(self) -> int:
        return self.before + self.length + self.after

    @property
    def reach(self) -> int:
        return self.dilate * (self.kernel - 1) + 1

    @property
    def stops(self) -> int:
        return (self.padded - self.reach) // self.stride + 1


def _per_axis(value: Axes, default: int, rank: int, title: str) -> tuple[int, ...]:
    listed = as_tuple(value) or (default,) * rank
    if len(listed) != rank or min(listed, default=-1) < default:
        raise MXNetError(f"{title}: expected {rank} numbers of at least {default}, not {value}")
    return listed


def _axes(
    lengths: Sequence[int], kernel: Axes, stride: Axes, dilate: Axes, pad: Axes, title: str
) -> list[_Axis]:
    rank = len(lengths)
    if rank == 0 or len(as_tuple(kernel)) != rank:
        raise MXNetError(
            f"{title}: kernel {kernel} does not fit the spatial shape {tuple(lengths)}"
        )
    sizes = [_per_axis(each, 1, rank, title) for each in (kernel, stride, dilate)]
    pads = _per_axis(pad, 0, rank, title)
    return [_Axis(*each) for each in zip(lengths, *sizes, pads, pads, strict=True)]


def _offsets(data: NDArray, axes: Sequence[_Axis], title: str) -> NDArray:
    """The flat position in the padded image of each (element of the kernel, stop)."""
    rank = len(axes)
    offsets = filled_like(data, 0, (1,), "int64")
    for index, axis in enumerate(axes):
        if axis.stops < 1:
            raise MXNetError(f"{title}: a window of {axis.reach} exceeds a length of {axis.padded}")
        within = along(counting(data, axis.kernel) * axis.dilate, index, 2 * rank)
        starts = along(counting(data, axis.stops) * axis.stride, rank + index, 2 * rank)
        offsets = offsets * axis.padded + within + starts
    return _functions.reshape(offsets, (math.prod(axis.kernel for axis in axes), -1))


def _gather(data: NDArray, axes: Sequence[_Axis], title: str, filler: float = 0) -> NDArray:
    """The windows, with the axes (batch, channel, element of the kernel, stop)."""
    widths = [(0, 0), (0, 0), *((axis.before, axis.after) for axis in axes)]
    padded = _functions.pad(data, widths, value=filler)
    flat = _functions.reshape(padded, (*data.shape[:2], math.prod(padded.shape[2:])))
    return _functions.take(flat, _offsets(data, axes, title), 2)


def _scatter(columns: NDArray, channels: int, axes: Sequence[_Axis], title: str) -> NDArray:
    """The adjoint of `_gather`: adds each window's elements to where they came from."""
    offsets = _functions.reshape(_offsets(columns, axes, title), -1)
    values = _functions.reshape(columns, (len(columns), channels, offsets.size))
    lengths = [axis.padded for axis in axes]
    flat = filled_like(columns, 0, (len(columns), channels, math.prod(lengths)))
    flat = _functions.scatter_add(flat, 2, _functions.broadcast_to(offsets, values.shape), values)
    padded = _functions.reshape(flat, (len(columns), channels, *lengths))
    return padded[(..., *(slice(axis.before, axis.before + axis.length) for axis in axes))]


def _as_images(columns: NDArray, channels: int, axes: Sequence[_Axis]) -> NDArray:
    return _functions.reshape(columns, (len(columns), channels, *(axis.stops for axis in axes)))


@operator
def im2col(
    data: NDArray, kernel: Axes, stride: Axes = (), dilate: Axes = (), pad: Axes = ()
) -> NDArray:
    """Each window as a column: the result has the axes (batch, channel * kernel, stop)."""
    windows = _gather(data, _axes(data.shape[2:], kernel, stride, dilate, pad, "im2col"), "im2col")
    return _functions.reshape(windows, (len(data), -1, windows.shape[-1]))


@operator
def col2im(
    data: NDArray,
    output_size: Axes,
    kernel: Axes,
    stride: Axes = (),
    dilate: Axes = (),
    pad: Axes = (),
) -> NDArray:
    """Adds the columns of `im2col` back into images of `output_size`."""
    require_rank(data, 3, "col2im")
    axes = _axes(as_tuple(output_size), kernel, stride, dilate, pad, "col2im")
    size, stops = math.prod(axis.kernel for axis in axes), math.prod(axis.stops for axis in axes)
    channels = data.shape[1] // size
    require_shape(data, (len(data), channels * size, stops), "col2im", "data")
    return _scatter(data, channels, axes, "col2im")


def _check_filters(
    data: NDArray, filters: int, groups: int, layout: str | None, title: str
) -> None:
    require_float(data, title)
    require_rank(data, 3, title)
    require_choice(layout, _LAYOUTS, title, "layout")
    if min(filters, groups) < 1 or filters % groups or data.shape[1] % groups:
        raise MXNetError(
            f"{title}: num_group={groups} must divide num_filter={filters} and the "
            f"{data.shape[1]} channels, and both must be positive"
        )


@operator
def Convolution(
    data: NDArray,
    weight: NDArray,
    bias: NDArray | None = None,
    kernel: Axes = (),
    stride: Axes = (),
    dilate: Axes = (),
    pad: Axes = (),
    num_filter: int = 0,
    num_group: int = 1,
    workspace: int = 1024,
    no_bias: bool = False,
    cudnn_tune: str | None = None,
    cudnn_off: bool = False,
    layout: str | None = None,
) -> NDArray:
    """Correlates `data` with filters of shape (num_filter, channels / num_group, *kernel).

    `workspace`, `cudnn_tune` and `cudnn_off` are hints with no effect.
    """
    title = "Convolution"
    _check_filters(data, num_filter, num_group, layout, title)
    axes = _axes(data.shape[2:], kernel, stride, dilate, pad, title)
    shape = (num_filter, data.shape[1] // num_group, *as_tuple(kernel))
    require_shape(weight, shape, title, "weight")
    filters = _functions.reshape(weight, (num_group, num_filter // num_group, -1))
    windows = _gather(data, axes, title)
    columns = _functions.reshape(windows, (len(data), num_group, -1, windows.shape[-1]))
    result = _as_images(_functions.matmul(filters, columns), num_filter, axes)
    return add_bias(result, bias, no_bias, 1, title)


def _transposed(axis: _Axis, extra: int, target: int) -> _Axis:
    """The axis of the image from which a convolution gives one of length `axis.length`."""
    full = axis.stride * (axis.length - 1) + axis.reach
    before = (full - target + 1) // 2 if target else axis.before
    length = target or full - 2 * before + extra
    if length < 1 or target > full or (not target and extra >= axis.stride):
        raise MXNetError("Deconvolution: pad, adj or target_shape is too large")
    return replace(axis, length=length, before=before, after=max(full - before - length, 0))


@operator
def Deconvolution(
    data: NDArray,
    weight: NDArray,
    bias: NDArray | None = None,
    kernel: Axes = (),
    stride: Axes = (),
    dilate: Axes = (),
    pad: Axes = (),
    adj: Axes = (),
    target_shape: Axes = (),
    num_filter: int = 0,
    num_group: int = 1,
    workspace: int = 512,
    no_bias: bool = True,
    cudnn_tune: str | None = None,
    cudnn_off: bool = False,
    layout: str | None = None,
) -> NDArray:
    """The transpose of `Convolution`, with filters of (channels, num_filter / num_group, *kernel).

    `adj` lengthens the result; `target_shape` chooses `pad` and `adj` instead. `workspace`,
    `cudnn_tune` and `cudnn_off` are hints with no effect.
    """
    title = "Deconvolution"
    _check_filters(data, num_filter, num_group, layout, title)
    given = _axes(data.shape[2:], kernel, stride, dilate, pad, title)
    extras, targets = (_per_axis(each, 0, len(given), title) for each in (adj, target_shape))
    axes = list(map(_transposed, given, extras, targets))
    channels = data.shape[1]
    require_shape(weight, (channels, num_filter // num_group, *as_tuple(kernel)), title, "weight")
    filters = _functions.reshape(weight, (num_group, channels // num_group, -1))
    groups = _functions.reshape(data, (len(data), num_group, channels // num_group, -1))
    result = _scatter(_functions.matmul(filters.mT, groups), num_filter, axes, title)
    return add_bias(result, bias, no_bias, 1, title)


def _window_sizes(
    data: NDArray, axes: Sequence[_Axis], extended: Sequence[_Axis], counts_padding: bool
) -> NDArray:
    """How many elements each window averages. What "full" adds to the padding never counts."""
    if counts_padding:
        extended = [
            replace(longer, length=axis.padded, before=0, after=longer.after - axis.after)
            for axis, longer in zip(axes, extended, strict=True)
        ]
    ones = filled_like(data, 1, (1, 1, *(axis.length for axis in extended)))
    return _functions.maximum(_functions.sum(_gather(ones, extended, "Pooling"), 2), 1)


@operator
def Pooling(
    data: NDArray,
    kernel: Axes = (),
    pool_type: str = "max",
    global_pool: bool = False,
    cudnn_off: bool = False,
    pooling_convention: str = "valid",
    stride: Axes = (),
    pad: Axes = (),
    p_value: int | None = None,
    count_include_pad: bool | None = None,
    layout: str | None = None,
) -> NDArray:
    """The "max", "avg", "sum" or "lp" norm of each window, or with `global_pool` of each image.

    The convention "full" keeps a last window that does not fit, which "valid" drops. Averages count
    the padding unless `count_include_pad` is false. `cudnn_off` is a hint with no effect.
    """
    title = "Pooling"
    require_choice(pool_type, ("max", "avg", "sum", "lp"), title, "pool_type")
    require_choice(pooling_convention, ("valid", "full"), title, "pooling_convention")
    require_choice(layout, _LAYOUTS, title, "layout")
    require_float(data, title)
    if global_pool:
        kernel, stride, pad = data.shape[2:], (), ()
    axes = extended = _axes(data.shape[2:], kernel, stride, (), pad, title)
    if pooling_convention == "full":
        extended = [replace(a, after=a.after + (a.reach - a.padded) % a.stride) for a in axes]
    windows = _gather(data, extended, title, -math.inf if pool_type == "max" else 0)
    if pool_type == "max":
        pooled = _parts.max_with_indices(windows, 2)[0]
    elif pool_type == "lp":
        require_choice(p_value, (1, 2, 3), title, "p_value")
        powers = _functions.sum(windows**p_value, 2)
        pooled = {1: _functions.copy, 2: _functions.sqrt, 3: _functions.cbrt}[p_value or 1](powers)
    else:
        pooled = _functions.sum(windows, 2)
    if pool_type == "avg":
        pooled = pooled / _window_sizes(data, axes, extended, count_include_pad in (None, True))
    return _as_images(pooled, data.shape[1], extended)


@operator
def LRN(
    data: NDArray, alpha: float = 1e-4, beta: float = 0.75, knorm: float = 2, nsize: int = 0
) -> NDArray:
    """Divides by `(knorm + alpha * m) ** beta`; `m` is the mean square of `nsize` near channels."""
    require_rank(data, 2, "LRN")
    if nsize < 1 or nsize % 2 == 0:
        raise MXNetError(f"LRN: nsize must be given, and odd, not {nsize}")
    return _functions.local_response_norm(data, nsize, alpha=alpha, beta=beta, k=knorm)


@operator
def UpSampling(
    *data: NDArray,
    scale: int,
    sample_type: str,
    num_filter: int = 0,
    multi_input_mode: str = "concat",
    num_args: int | None = None,
    workspace: int = 512,
) -> NDArray:
    """Enlarges images `scale` times.

    "nearest" repeats pixels; further arrays are enlarged to the same size, and joined by "concat"
    or "sum". "bilinear" is a `Deconvolution` of each of `num_filter` channels with the weights in
    the second array. `workspace` is a hint with no effect.
    """
    title = "UpSampling"
    require_choice(sample_type, ("nearest", "bilinear"), title, "sample_type")
    require_choice(multi_input_mode, ("concat", "sum"), title, "multi_input_mode")
    if scale < 1 or any(each.ndim != 4 for each in data):
        raise MXNetError(f"{title}: expected arrays of four axes, and a positive scale")
    if sample_type == "bilinear":
        require_count(data, 2, title)
        sizes = {"kernel": 2 * scale - scale % 2, "stride": scale, "pad": scale // 2}
        pairs = {key: (size, size) for key, size in sizes.items()}
        return Deconvolution(*data, num_filter=num_filter, num_group=num_filter, **pairs)
    require_count(data, num_args, title)
    factors = [data[0].shape[2] * scale // each.shape[2] for each in data]
    enlarged = [
        _functions.repeat(_functions.repeat(each, factor, 2), factor, 3)
        for each, factor in zip(data, factors, strict=True)
    ]
    if multi_input_mode == "concat":
        return _functions.concat(enlarged, 1)
    return _functions.sum(_functions.stack(enlarged), 0)
