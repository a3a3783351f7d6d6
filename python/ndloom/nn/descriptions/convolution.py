"""Convolutions and their transposes."""

from __future__ import annotations

import math

from ... import _functions
from ..._foundation.device import DeviceLike
from ..._foundation.dtypes import DTypeLike
from .layer import Array, Lengths, Slot, Slots, Spatial, within_root_of


class Filters(Spatial):
    weight: Array
    bias: Array

    def _set_channels(self, in_channels: int, out_channels: int, groups: int) -> None:
        self.in_channels = self._count("in_channels", in_channels)
        self.out_channels = self._count("out_channels", out_channels)
        self.groups = self._count("groups", groups)
        self._require(
            in_channels % groups == out_channels % groups == 0,
            f"{in_channels} and {out_channels} channels do not both make {groups} equal groups",
        )

    def _set_window(
        self,
        kernel_size: Lengths,
        stride: Lengths,
        padding: Lengths | str,
        padding_after: Lengths | None,
        dilation: Lengths,
    ) -> None:
        self.kernel_size = self._lengths("kernel_size", kernel_size)
        self.stride = self._lengths("stride", stride)
        self.dilation = self._lengths("dilation", dilation)
        self.padding: tuple[int, ...] | str
        if isinstance(padding, str):
            self.padding = self._choice("padding", padding, "same", "valid")
            self._require(padding_after is None, f"padding_after cannot be used with {padding!r}")
        else:
            self.padding = self._lengths("padding", padding, 0)
        self.padding_after = (
            None if padding_after is None else self._lengths("padding_after", padding_after, 0)
        )

    def _slots(self, rows: int, columns: int, bias: bool) -> Slots:
        shape = (rows, columns // self.groups, *self.kernel_size)
        fill = within_root_of(math.prod(shape[1:]))
        return {
            "weight": Slot(shape, fill),
            "bias": Slot((self.out_channels,), fill) if bias else None,
        }


class Conv(Filters):
    """`ndloom.conv` with trained filters, over images of shape `([batch,] channels, ...)`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Lengths,
        stride: Lengths = 1,
        padding: Lengths | str = 0,
        *,
        padding_after: Lengths | None = None,
        padding_mode: str = "zeros",
        dilation: Lengths = 1,
        groups: int = 1,
        bias: bool = True,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._set_channels(in_channels, out_channels, groups)
        self._set_window(kernel_size, stride, padding, padding_after, dilation)
        modes = ("zeros", "reflect", "replicate", "circular")
        self.padding_mode = self._choice("padding_mode", padding_mode, *modes)
        self._declare(self._slots(self.out_channels, self.in_channels, bias), dtype, device)

    def forward(self, x: Array) -> Array:
        return _functions.conv(
            x,
            self.weight,
            self.bias,
            stride=self.stride,
            padding=self.padding,
            padding_after=self.padding_after or (),
            padding_mode=self.padding_mode,
            dilation=self.dilation,
            groups=self.groups,
        )


class ConvTranspose(Filters):
    """`ndloom.conv_transpose` with trained filters."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Lengths,
        stride: Lengths = 1,
        padding: Lengths | str = 0,
        *,
        padding_after: Lengths | None = None,
        output_padding: Lengths = 0,
        dilation: Lengths = 1,
        groups: int = 1,
        bias: bool = True,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._set_channels(in_channels, out_channels, groups)
        self._set_window(kernel_size, stride, padding, padding_after, dilation)
        self.output_padding = self._lengths("output_padding", output_padding, 0)
        self._declare(self._slots(self.in_channels, self.out_channels, bias), dtype, device)

    def forward(self, x: Array) -> Array:
        return _functions.conv_transpose(
            x,
            self.weight,
            self.bias,
            stride=self.stride,
            padding=self.padding,
            padding_after=self.padding_after or (),
            output_padding=self.output_padding,
            dilation=self.dilation,
            groups=self.groups,
        )
