"""Convolution and pooling. `pad_mode` is "same", "valid", or "pad" for `padding`."""

# ruff: noqa: N802

from __future__ import annotations

from typing import Any

from ... import _functions as fn
from ...nn.descriptions import convolution
from .._arguments import choose
from ..common import dtype as mstype
from ..common.tensor import Tensor
from ..ops import function as f
from ..ops.function.image_func import Shape, padding_of, per_axis
from ._bases import Described, cell_of

__all__ = [
    "AdaptiveAvgPool1d", "AdaptiveAvgPool2d", "AdaptiveMaxPool2d", "AvgPool1d", "AvgPool2d",
    "AvgPool3d", "Conv1d", "Conv2d", "Conv2dTranspose", "Conv3d", "MaxPool1d", "MaxPool2d",
    "MaxPool3d",
]  # fmt: skip


def require_channels_first(data_format: str) -> None:
    choose("nn", "data_format", data_format, "NCHW", "NCDHW")


class Conv2d(Described, convolution.Filters):
    """`ops.conv2d` with trained filters."""

    dims = 2
    _shown = "in_channels out_channels kernel_size stride pad_mode padding dilation group has_bias"
    _description: Any = convolution.Conv

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Shape,
        stride: Shape = 1,
        pad_mode: str = "same",
        padding: Any = 0,
        dilation: Shape = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Any = None,
        bias_init: Any = None,
        data_format: str = "NCHW",
        dtype: Any = mstype.float32,
    ) -> None:
        require_channels_first(data_format)
        padding_of([1] * self.dims, pad_mode, padding, 1, 1)
        options = {"dilation": dilation, "groups": group, "bias": has_bias, "dtype": dtype}
        inits = {"weight": weight_init, "bias": bias_init}
        self._build(
            self._description,
            in_channels,
            out_channels,
            kernel_size,
            stride,
            inits=inits,
            **options,
        )
        self.pad_mode, self.padding, self.group, self.has_bias = pad_mode, padding, group, has_bias

    def construct(self, x: Tensor) -> Tensor:
        weight, bias = self._converted("weight", "bias")
        padding: Any = self.padding
        return f.conv2d(
            x, weight, bias, self.stride, self.pad_mode, padding, self.dilation, self.group
        )


class Conv3d(Conv2d):
    """The like, over three axes."""

    dims = 3


class Conv1d(Conv2d):
    """The like, over one axis. Its filters have a further axis of length one."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        stride: int = 1,
        pad_mode: str = "same",
        padding: int = 0,
        dilation: int = 1,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if isinstance(weight := kwargs.get("weight_init"), Tensor) and weight.ndim == 3:
            kwargs["weight_init"] = fn.expand_dims(weight, 2)
        window = ((1, kernel_size), (1, stride), pad_mode, (0, padding), (1, dilation))
        super().__init__(in_channels, out_channels, *window, *args, **kwargs)

    def construct(self, x: Tensor) -> Tensor:
        return fn.squeeze(super().construct(fn.expand_dims(x, 2)), 2)


class Conv2dTranspose(Conv2d):
    """The transpose of `Conv2d`.

    "same" gives `stride` times the size; `output_padding` adds zeros.
    """

    _description = convolution.ConvTranspose

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Shape,
        stride: Shape = 1,
        pad_mode: str = "same",
        padding: Any = 0,
        output_padding: Shape = 0,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            in_channels, out_channels, kernel_size, stride, pad_mode, padding, *args, **kwargs
        )
        self.output_padding = per_axis(output_padding, 2)

    def construct(self, x: Tensor) -> Tensor:
        window, (weight, bias) = (
            (self.kernel_size, self.stride, self.dilation),
            self._converted("weight", "bias"),
        )
        padding: Any = self.padding
        widths = padding_of(
            [n * s for n, s in zip(x.shape[2:], self.stride, strict=True)],
            self.pad_mode,
            padding,
            *window,
        )
        # Where the windows leave gaps, MindSpore's result has one after the last too.
        gaps = [max(s - (k - 1) * d - 1, 0) for k, s, d in zip(*window, strict=True)]
        extra = 0 if self.pad_mode == "pad" else gaps
        options = {"stride": self.stride, "dilation": self.dilation, "groups": self.group, **widths}
        result = fn.conv_transpose(x, weight, bias, output_padding=extra, **options)
        down, across = self.output_padding
        return f.pad(result, (0, across, 0, down)) if down or across else result


def _max_pool(
    x: Tensor,
    /,
    kernel_size: Shape = 1,
    stride: Shape = 1,
    pad_mode: str = "valid",
    padding: Shape = 0,
    dilation: Shape = 1,
    return_indices: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
) -> Any:
    """The greatest of each window."""
    require_channels_first(data_format)
    if pad_mode == "pad":
        return f.max_pool2d(x, kernel_size, stride, padding, dilation, return_indices, ceil_mode)
    if dilation != 1 or return_indices or ceil_mode:
        raise ValueError("MaxPool: dilation, return_indices and ceil_mode need the pad_mode 'pad'")
    return fn.max_pool(
        x, kernel_size, stride, **padding_of(x.shape[2:], pad_mode, padding, kernel_size, stride)
    )


def _avg_pool(
    x: Tensor,
    /,
    kernel_size: Shape = 1,
    stride: Shape = 1,
    pad_mode: str = "valid",
    padding: Shape = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
    data_format: str = "NCHW",
) -> Tensor:
    """The mean of each window. The padding of "same" does not count."""
    require_channels_first(data_format)
    widths = padding_of(x.shape[2:], pad_mode, padding, kernel_size, stride)
    counting: Any = {
        "count_padding": count_include_pad and pad_mode == "pad",
        "divisor": divisor_override,
    }
    return fn.avg_pool(x, kernel_size, stride, ceil_mode=ceil_mode, **widths, **counting)


MaxPool1d, MaxPool2d, MaxPool3d = (cell_of(_max_pool, f"MaxPool{rank}d") for rank in (1, 2, 3))
AvgPool1d, AvgPool2d, AvgPool3d = (cell_of(_avg_pool, f"AvgPool{rank}d") for rank in (1, 2, 3))


@cell_of
def AdaptiveAvgPool1d(x: Tensor, /, output_size: int) -> Tensor:
    """The means of so many windows."""
    return fn.adaptive_avg_pool(x, output_size)


@cell_of
def AdaptiveAvgPool2d(x: Tensor, /, output_size: Any) -> Tensor:
    """`ops.adaptive_avg_pool2d`."""
    return f.adaptive_avg_pool2d(x, output_size)


@cell_of
def AdaptiveMaxPool2d(x: Tensor, /, output_size: Any, return_indices: bool = False) -> Any:
    """`ops.adaptive_max_pool2d`."""
    return f.adaptive_max_pool2d(x, output_size, return_indices)
