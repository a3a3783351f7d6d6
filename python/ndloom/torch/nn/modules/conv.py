"""Convolutions and their transposes."""

from __future__ import annotations

import math
from typing import Any

from ....nn.descriptions import convolution
from .. import functional as F
from ._bases import Described
from .lazy import Deferred
from .linear import fill_evenly
from .utils import _ntuple, _reverse_repeat_tuple

__all__ = [
    f"{lazy}Conv{form}{dims}d"
    for lazy in ("", "Lazy")
    for form in ("", "Transpose")
    for dims in "123"
]


class _ConvNd(Described, convolution.Filters):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any,
        padding: Any,
        dilation: Any,
        transposed: bool,
        output_padding: Any,
        groups: int,
        bias: bool,
        padding_mode: str,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        each = _ntuple(getattr(self, "dims", 1))
        self._set_channels(in_channels, out_channels, groups)
        self.kernel_size, self.stride, self.dilation = (
            each(kernel_size),
            each(stride),
            each(dilation),
        )
        self.transposed, self.output_padding = transposed, each(output_padding)
        modes = ("zeros",) if transposed else ("zeros", "reflect", "replicate", "circular")
        self.padding_mode = self._choice("padding_mode", padding_mode, *modes)
        if isinstance(padding, str):
            self.padding = self._choice("padding", padding, "same", "valid")
            self._require(
                padding == "valid" or {*self.stride} == {1}, "'same' needs a stride of one"
            )
            axes = zip(self.kernel_size[::-1], self.dilation[::-1], strict=True)
            totals = [(size - 1) * step * (padding == "same") for size, step in axes]
            widths: Any = [width for n in totals for width in (n // 2, n - n // 2)]
        else:
            self.padding = each(padding)
            widths = _reverse_repeat_tuple(self.padding, 2)
        self._reversed_padding_repeated_twice = widths
        channels = (in_channels, out_channels) if transposed else (out_channels, in_channels)
        self._declare(self._slots(*channels, bias), dtype, device)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        fill_evenly(math.prod(self.weight.shape[1:]), self.weight, self.bias)

    def extra_repr(self) -> str:
        usual = {"padding": 0, "dilation": 1, "output_padding": 0}
        unusual = [name for name, n in usual.items() if {*getattr(self, name)} != {n}]
        words = ["=in_channels", "=out_channels", "kernel_size", "stride", *unusual]
        words += ["groups?1", "bias?True", "padding_mode?zeros"]
        return ", ".join(filter(None, map(self._show, words)))


class _Conv(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        window = (kernel_size, stride, padding, dilation, False, 0)
        super().__init__(
            in_channels, out_channels, *window, groups, bias, padding_mode, device, dtype
        )

    def _conv_forward(self, input: Any, weight: Any, bias: Any) -> Any:
        padding: Any = self.padding
        if self.padding_mode != "zeros":
            input, padding = (
                F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode),
                0,
            )
        convolve = (F.conv1d, F.conv2d, F.conv3d)[weight.ndim - 3]
        return convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Any) -> Any:
        return self._conv_forward(input, self.weight, self.bias)


class _ConvTransposeNd(_ConvNd):
    def _output_padding(
        self,
        input: Any,
        output_size: Any,
        stride: Any,
        padding: Any,
        kernel_size: Any,
        num_spatial_dims: int,
        dilation: Any = None,
    ) -> list[int]:
        """What lengthens the result to `output_size`, if that is given."""
        if output_size is None:
            return list(self.output_padding)
        dims = num_spatial_dims
        axes = zip(
            input.shape[-dims:], stride, padding, kernel_size, dilation or [1] * dims, strict=True
        )
        least = [(n - 1) * s - 2 * p + (k - 1) * d + 1 for n, s, p, k, d in axes]
        extra = [wanted - n for wanted, n in zip(output_size[-dims:], least, strict=True)]
        fits = all(0 <= more < step for more, step in zip(extra, stride, strict=True))
        self._require(fits, f"output_size {output_size} is not within a stride above {least}")
        return extra


class _ConvTranspose(_ConvTransposeNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Any = 1,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        window = (kernel_size, stride, padding, dilation, True, output_padding)
        super().__init__(
            in_channels, out_channels, *window, groups, bias, padding_mode, device, dtype
        )

    def forward(self, input: Any, output_size: Any = None) -> Any:
        window = (self.stride, self.padding)
        extra = self._output_padding(
            input, output_size, *window, self.kernel_size, self.dims, self.dilation
        )
        convolve = (F.conv_transpose1d, F.conv_transpose2d, F.conv_transpose3d)[self.dims - 1]
        return convolve(input, self.weight, self.bias, *window, extra, self.groups, self.dilation)


class _LazyConv(Deferred):
    def _least_width(self, args: Any, kwargs: Any) -> int:
        return int(args[5] if len(args) > 5 else kwargs.get("groups", 1))

    def _width_of(self: Any, input: Any) -> int:
        channels = int(input.shape[-1 - self.dims])
        self._set_channels(channels, self.out_channels, self.groups)
        return channels

    def _shape_for(self: Any, name: str, shape: tuple[int, ...], width: int) -> tuple[int, ...]:
        if name == "bias":
            return shape
        return (
            (width, *shape[1:]) if self.transposed else (shape[0], width // self.groups, *shape[2:])
        )


class Conv1d(_Conv):
    dims = 1


class Conv2d(_Conv):
    dims = 2


class Conv3d(_Conv):
    dims = 3


class ConvTranspose1d(_ConvTranspose):
    dims = 1


class ConvTranspose2d(_ConvTranspose):
    dims = 2


class ConvTranspose3d(_ConvTranspose):
    dims = 3


class LazyConv1d(_LazyConv, Conv1d, width="in_channels"): ...


class LazyConv2d(_LazyConv, Conv2d, width="in_channels"): ...


class LazyConv3d(_LazyConv, Conv3d, width="in_channels"): ...


class LazyConvTranspose1d(_LazyConv, ConvTranspose1d, width="in_channels"): ...


class LazyConvTranspose2d(_LazyConv, ConvTranspose2d, width="in_channels"): ...


class LazyConvTranspose3d(_LazyConv, ConvTranspose3d, width="in_channels"): ...
