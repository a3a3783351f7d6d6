"""Operators that slide a window over (batch, channel, ...) arrays."""

# ruff: noqa: N802

from collections.abc import Sequence
from typing import Any

from ... import _functions
from ..base import MXNetError
from ._layers import add_bias
from ._operator import (
    Axes,
    as_tuple,
    describe,
    operator,
    require_choice,
    require_count,
    require_float,
    require_rank,
    require_shape,
)
from .ndarray import NDArray

__all__ = [
    "LRN", "Convolution", "Convolution_v1", "Deconvolution", "Pooling", "Pooling_v1", "UpSampling",
    "col2im", "im2col",
]  # fmt: skip

_LAYOUTS = (None, "NCW", "NCHW", "NCDHW")
# With more, the core convolves the windows as columns.
_MOST_CONVOLVED_AXES = 3


def _per_axis(value: Axes, default: int, rank: int, title: str) -> tuple[int, ...]:
    listed = as_tuple(value) or (default,) * rank
    if len(listed) != rank or min(listed, default=-1) < default:
        raise MXNetError(f"{title}: expected {rank} numbers of at least {default}, not {value}")
    return listed


def _window(
    lengths: Sequence[int], kernel: Axes, stride: Axes, dilate: Axes, pad: Axes, title: str
) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The window's size, and the core's options for how it moves."""
    rank = len(lengths)
    if rank == 0 or len(as_tuple(kernel)) != rank:
        raise MXNetError(
            f"{title}: kernel {kernel} does not fit the spatial shape {tuple(lengths)}"
        )
    return _per_axis(kernel, 1, rank, title), {
        "stride": _per_axis(stride, 1, rank, title),
        "dilation": _per_axis(dilate, 1, rank, title),
        "padding": _per_axis(pad, 0, rank, title),
    }


@operator
def im2col(
    data: NDArray, kernel: Axes, stride: Axes = (), dilate: Axes = (), pad: Axes = ()
) -> NDArray:
    """Each window as a column: the result has the axes (batch, channel * kernel, stop)."""
    size, options = _window(data.shape[2:], kernel, stride, dilate, pad, "im2col")
    return _functions.unfold(data, size, **options)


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
    size, options = _window(as_tuple(output_size), kernel, stride, dilate, pad, "col2im")
    return _functions.fold(data, as_tuple(output_size), size, **options)


def _check_filters(
    data: NDArray, weight: NDArray, filters: int, groups: int, layout: str | None, title: str
) -> None:
    require_float(data, title)
    require_rank(data, 3, title)
    if weight.dtype != data.dtype:
        raise MXNetError(f"{title}: the data is {describe(data)}, the weight {describe(weight)}")
    require_choice(layout, _LAYOUTS, title, "layout")
    if min(filters, groups) < 1 or filters % groups or data.shape[1] % groups:
        raise MXNetError(
            f"{title}: num_group={groups} must divide num_filter={filters} and the "
            f"{data.shape[1]} channels, and both must be positive"
        )


def _as_pointwise(weight: NDArray) -> NDArray:
    return _functions.reshape(weight, (len(weight), -1, 1))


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
    _check_filters(data, weight, num_filter, num_group, layout, title)
    size, options = _window(data.shape[2:], kernel, stride, dilate, pad, title)
    require_shape(weight, (num_filter, data.shape[1] // num_group, *size), title, "weight")
    if len(size) <= _MOST_CONVOLVED_AXES and 0 not in data.shape[2:]:
        result = _functions.conv(data, weight, groups=num_group, **options)
    else:
        columns = _functions.unfold(data, size, **options)
        flat = _functions.conv(columns, _as_pointwise(weight), groups=num_group)
        moves = zip(data.shape[2:], size, *options.values(), strict=True)
        stops = [(n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, s, d, p in moves]
        result = _functions.reshape(flat, (len(data), num_filter, *stops))
    return add_bias(result, bias, no_bias, 1, title)


def _trimming(
    length: int, size: int, stride: int, dilate: int, pad: int, extra: int, target: int
) -> tuple[int, int, int, int]:
    """What a transposed convolution cuts from an axis's start and end and adds, and its length."""
    full = stride * (length - 1) + dilate * (size - 1) + 1
    if target > full or (not target and (extra >= stride or full + extra <= 2 * pad)):
        raise MXNetError("Deconvolution: pad, adj or target_shape is too large")
    if target:
        return (full - target + 1) // 2, (full - target) // 2, 0, full
    return pad, pad, extra, full + extra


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
    _check_filters(data, weight, num_filter, num_group, layout, title)
    size, options = _window(data.shape[2:], kernel, stride, dilate, pad, title)
    require_shape(weight, (data.shape[1], num_filter // num_group, *size), title, "weight")
    extras, targets = (_per_axis(each, 0, len(size), title) for each in (adj, target_shape))
    trims = map(_trimming, data.shape[2:], size, *options.values(), extras, targets)
    before, after, added, uncut = zip(*trims, strict=True)
    del options["padding"]
    if len(size) <= _MOST_CONVOLVED_AXES:
        options.update(padding=before, padding_after=after, output_padding=added)
        result = _functions.conv_transpose(data, weight, groups=num_group, **options)
    else:
        flat = _functions.reshape(data, (*data.shape[:2], -1))
        columns = _functions.conv_transpose(flat, _as_pointwise(weight), groups=num_group)
        kept = [slice(start, -cut or None) for start, cut in zip(before, after, strict=True)]
        result = _functions.fold(columns, uncut, size, **options)[(..., *kept)]
    return add_bias(result, bias, no_bias, 1, title)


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
    size, options = _window(data.shape[2:], kernel, stride, (), pad, title)
    del options["dilation"]
    options["ceil_mode"] = options["keep_empty"] = pooling_convention == "full"
    if pool_type == "max":
        return _functions.max_pool(data, size, **options)
    if pool_type == "lp":
        require_choice(p_value, (1, 2, 3), title, "p_value")
        return _functions.lp_pool(data, size, p=float(p_value or 1), **options)
    if pool_type == "sum":
        return _functions.avg_pool(data, size, divisor=1, **options)
    counts_padding = count_include_pad in (None, True)
    return _functions.avg_pool(data, size, count_padding=counts_padding, **options)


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
        _functions.interpolate(each, [n * factor for n in each.shape[2:]], mode="nearest-exact")
        for each, factor in zip(data, factors, strict=True)
    ]
    if multi_input_mode == "concat":
        return _functions.concat(enlarged, 1)
    return _functions.sum(_functions.stack(enlarged), 0)


Convolution_v1, Pooling_v1 = Convolution, Pooling
