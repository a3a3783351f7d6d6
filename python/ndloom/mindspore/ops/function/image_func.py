"""Convolution, pooling and resizing of (batch, channel, ...) images."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .... import _functions as fn
from .... import _parts
from ..._arguments import as_ints, choose
from ...common.tensor import Tensor

__all__ = [
    "adaptive_avg_pool2d", "adaptive_max_pool2d", "avg_pool2d", "conv1d", "conv2d", "conv3d",
    "interpolate", "max_pool2d",
]  # fmt: skip

Shape = int | Sequence[int]


def per_axis(lengths: Shape, rank: int) -> tuple[int, ...]:
    listed = as_ints(lengths)
    return listed * rank if len(listed) == 1 else listed[-rank:]


def padding_of(
    lengths: Sequence[int],
    pad_mode: str,
    padding: Shape,
    size: Shape,
    stride: Shape,
    dilation: Shape = 1,
) -> dict[str, Any]:
    """The core's widths. "same" leaves a result for each stride; "pad" has one width, or pairs."""
    rank, widths = len(lengths), as_ints(padding)
    if choose("padding", "pad_mode", pad_mode.lower(), "same", "valid", "pad") != "pad" and any(
        widths
    ):
        raise ValueError(f"padding: {padding} needs the pad_mode 'pad', not {pad_mode!r}")
    if pad_mode.lower() == "same":
        window = zip(lengths, *(per_axis(x, rank) for x in (size, stride, dilation)), strict=True)
        totals = [max((n - 1) // s * s + (k - 1) * d + 1 - n, 0) for n, k, s, d in window]
        widths = tuple(width for n in totals for width in (n // 2, n - n // 2))
    if len(widths) == 2 * rank:
        return {"padding": widths[::2], "padding_after": widths[1::2]}
    return {"padding": widths}


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Shape = 1,
    pad_mode: str = "valid",
    padding: Shape = 0,
    dilation: Shape = 1,
    groups: int = 1,
) -> Tensor:
    """The correlation with filters of the shape (outputs, inputs / groups, ...)."""
    size = weight.shape[2:]
    widths = padding_of(input.shape[-len(size) :], pad_mode, padding, size, stride, dilation)
    steps: Any = {"stride": per_axis(stride, len(size)), "dilation": per_axis(dilation, len(size))}
    return fn.conv(input, weight, bias, groups=groups, **steps, **widths)


conv1d = conv3d = conv2d


def max_pool2d(
    x: Tensor,
    kernel_size: Shape,
    stride: Shape | None = None,
    padding: Shape = 0,
    dilation: Shape = 1,
    return_indices: bool = False,
    ceil_mode: bool = False,
) -> Any:
    """The greatest of each window, and perhaps its position within its channel."""
    pool: Any = _parts.max_pool_with_indices if return_indices else fn.max_pool
    found = pool(x, kernel_size, stride, padding, dilation=dilation, ceil_mode=ceil_mode)
    return tuple(found) if return_indices else found


def avg_pool2d(
    input_x: Tensor,
    kernel_size: Shape = 1,
    stride: Shape = 1,
    padding: Shape = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = 0,
) -> Tensor:
    """The mean of each window."""
    widths = padding_of(input_x.shape[2:], "pad", padding, kernel_size, stride)
    counting: Any = {"count_padding": count_include_pad, "divisor": divisor_override or None}
    return fn.avg_pool(input_x, kernel_size, stride, ceil_mode=ceil_mode, **widths, **counting)


def _size(x: Tensor, size: Any) -> list[int]:
    wanted = size if isinstance(size, Sequence) else (size, size)
    return [new or old for new, old in zip(wanted, x.shape[-2:], strict=True)]


def adaptive_avg_pool2d(input: Tensor, output_size: Any) -> Tensor:
    """The means of so many windows. None keeps a length."""
    return fn.adaptive_avg_pool(input, _size(input, output_size))


def adaptive_max_pool2d(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
    """The maxima of so many windows, and perhaps their positions."""
    size = _size(input, output_size)
    if return_indices:
        return tuple(_parts.adaptive_max_pool_with_indices(input, size))
    return fn.adaptive_max_pool(input, size)


def interpolate(
    input: Tensor,
    size: Shape | None = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Tensor:
    """Images of another size."""
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate: give either size or scale_factor")
    if recompute_scale_factor and size is None:
        factors = (
            scale_factor
            if isinstance(scale_factor, Sequence)
            else [scale_factor] * (input.ndim - 2)
        )
        size, scale_factor = (
            [int(n * k) for n, k in zip(input.shape[2:], factors, strict=True)],
            None,
        )
    return fn.interpolate(
        input, size, scale=scale_factor, mode=mode, align_corners=bool(align_corners)
    )
