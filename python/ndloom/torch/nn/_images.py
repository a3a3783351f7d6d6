"""Convolution, patches and resampling."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ... import _functions as fn
from .. import _graph
from .._ops._arguments import require, require_one_dtype
from .._ops._forms import checked, named
from .._ops.neural import require_floats
from .._tensor import Tensor

Lengths = int | Sequence[int]


def over_batch(dims: int, compute: Callable[..., Any], input: Tensor, *args: Any, **kw: Any) -> Any:
    """Calls a function that needs the batch axis, on images with `dims` axes of space."""
    if input.ndim == dims + 2:
        return compute(input, *args, **kw)
    message = "expected {} or {} dimensions, not shape {}"
    require(input.ndim == dims + 1, message, dims + 1, dims + 2, input.shape)
    result = compute(input[None], *args, **kw)
    return result[0] if isinstance(result, Tensor) else tuple(part[0] for part in result)


def _check_filters(dims: int, input: Tensor, weight: Tensor, bias: Tensor | None) -> None:
    if weight.ndim != dims + 2:
        require(False, "the weight must have {} dimensions, not shape {}", dims + 2, weight.shape)
    require_one_dtype(input, weight, weight if bias is None else bias)


def _convolution(dims: int) -> Callable[..., Tensor]:
    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Lengths = 1,
        padding: Lengths | str = 0,
        dilation: Lengths = 1,
        groups: int = 1,
    ) -> Tensor:
        _check_filters(dims, input, weight, bias)
        if padding == "same":
            steps = stride if isinstance(stride, Sequence) else [stride]
            require(set(steps) == {1}, "padding='same' needs a stride of one, not {}", stride)
        result = fn.conv(
            input, weight, bias, stride=stride, padding=padding, dilation=dilation, groups=groups
        )
        return _graph.named(result, "convolution")

    return checked(named(conv, f"conv{dims}d", "Correlates images with the filters `weight`."))


def _transposed_convolution(dims: int) -> Callable[..., Tensor]:
    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Lengths = 1,
        padding: Lengths = 0,
        output_padding: Lengths = 0,
        groups: int = 1,
        dilation: Lengths = 1,
    ) -> Tensor:
        _check_filters(dims, input, weight, bias)
        window: dict[str, Any] = {"stride": stride, "padding": padding, "dilation": dilation}
        result = fn.conv_transpose(
            input, weight, bias, output_padding=output_padding, groups=groups, **window
        )
        return _graph.named(result, "convolution")

    doc = "The gradient of a convolution by its input."
    return checked(named(conv, f"conv_transpose{dims}d", doc))


conv1d, conv2d, conv3d = map(_convolution, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_transposed_convolution, (1, 2, 3))


@checked
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    """`conv1d` of `(time, batch, channels)` with a weight of `(taps, in, out)`."""
    images, filters = fn.permute_dims(input, (1, 2, 0)), fn.permute_dims(weight, (2, 1, 0))
    return fn.copy(fn.permute_dims(conv1d(images, filters, bias, padding=pad), (2, 0, 1)))


@checked
def unfold(
    input: Tensor,
    kernel_size: Lengths,
    dilation: Lengths = 1,
    padding: Lengths = 0,
    stride: Lengths = 1,
) -> Tensor:
    """Each window of two-dimensional images as a column."""
    window = {"stride": stride, "padding": padding, "dilation": dilation}
    return _graph.named(over_batch(2, fn.unfold, input, kernel_size, **window), "im2col")


@checked
def fold(
    input: Tensor,
    output_size: Lengths,
    kernel_size: Lengths,
    dilation: Lengths = 1,
    padding: Lengths = 0,
    stride: Lengths = 1,
) -> Tensor:
    """Adds the columns of `unfold` into images of `output_size`."""
    size = output_size if isinstance(output_size, Sequence) else [output_size] * 2
    window = {"stride": stride, "padding": padding, "dilation": dilation}
    return _graph.named(over_batch(1, fn.fold, input, size, kernel_size, **window), "col2im")


_RANKS = {"linear": 3, "bilinear": 4, "bicubic": 4, "trilinear": 5}


def _for_each_axis(given: Any, input: Tensor, name: str) -> list[Any]:
    listed = list(given) if isinstance(given, Sequence) else [given] * (input.ndim - 2)
    message = "{} {} does not suit shape {}"
    require(len(listed) == input.ndim - 2, message, name, listed, input.shape, kind=ValueError)
    return listed


@checked
def interpolate(
    input: Tensor,
    size: Lengths | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Images of another `size`, or magnified by `scale_factor`."""
    is_known = _RANKS.get(mode) == input.ndim or mode in ("nearest", "nearest-exact", "area")
    message = "the mode {!r} is not defined for shape {}"
    require(is_known and 3 <= input.ndim <= 5, message, mode, input.shape, kind=NotImplementedError)
    for is_valid, complaint in (
        ((size is None) != (scale_factor is None), "give either size or scale_factor"),
        (align_corners is None or mode in _RANKS, "this mode takes no align_corners"),
        (not antialias or _RANKS.get(mode) == 4, "only 'bilinear' and 'bicubic' can antialias"),
        (size is None or not recompute_scale_factor, "recompute_scale_factor needs scale_factor"),
    ):
        require(is_valid, complaint, kind=ValueError)
    scales = None
    if size is None:
        scales = [*map(float, _for_each_axis(scale_factor, input, "scale_factor"))]
        size = [math.floor(n * scale) for n, scale in zip(input.shape[2:], scales, strict=True)]
        if mode == "nearest":  # PyTorch takes a length that is kept, or doubled, at its word.
            axes = zip(size, input.shape[2:], scales, strict=True)
            scales = [new / old if new in (old, 2 * old) else scale for new, old, scale in axes]
    return fn.interpolate(
        input,
        _for_each_axis(size, input, "size"),
        scale=None if recompute_scale_factor or mode == "area" else scales,
        mode=mode,
        align_corners=bool(align_corners),
        antialias=bool(antialias),
    )


def upsample(
    input: Tensor,
    size: Lengths | None = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """The old name of `interpolate`."""
    return interpolate(input, size, scale_factor, mode, align_corners)


def upsample_nearest(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    """`interpolate` in its default mode."""
    return interpolate(input, size, scale_factor)


def upsample_bilinear(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    """Bilinear `interpolate`, with aligned corners."""
    return interpolate(input, size, scale_factor, "bilinear", True)


@checked
def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """Images read at the points of `grid`, whose coordinates run from -1 to 1."""
    is_known = mode in ("bilinear", "nearest", "bicubic")
    is_known &= padding_mode in ("zeros", "border", "reflection")
    require(is_known, "there is no mode {!r} with {!r}", mode, padding_mode, kind=ValueError)
    require_floats(input)
    require_one_dtype(input, grid)
    return fn.grid_sample(
        input, grid, mode=mode, padding_mode=padding_mode, align_corners=bool(align_corners)
    )


@checked
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The grid that applies a batch of matrices to the pixels of images of shape `size`."""
    require(
        theta.is_floating_point(), "theta must hold floats, not {}", theta.dtype, kind=ValueError
    )
    return fn.affine_grid(theta, size, align_corners=bool(align_corners))


@checked
def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    """Divides by a power of the mean square of the `size` nearest channels."""
    require(input.ndim >= 3, "shape {} has no axis of space", input.shape, kind=ValueError)
    return fn.local_response_norm(input, size, alpha=alpha, beta=beta, k=k)
