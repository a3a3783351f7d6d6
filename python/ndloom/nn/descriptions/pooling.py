"""Pooling."""

from __future__ import annotations

from ... import _functions
from .layer import Array, Lengths, Spatial


class _Pool(Spatial):
    def _set_window(
        self, kernel_size: Lengths, stride: Lengths | None, padding: Lengths, ceil_mode: bool
    ) -> None:
        self.kernel_size = self._lengths("kernel_size", kernel_size)
        self.stride = self._lengths("stride", kernel_size if stride is None else stride)
        self.padding = self._lengths("padding", padding, 0)
        self.ceil_mode = ceil_mode


class MaxPool(_Pool):
    """The greatest of each window. `stride` defaults to `kernel_size`."""

    def __init__(
        self,
        kernel_size: Lengths,
        stride: Lengths | None = None,
        padding: Lengths = 0,
        *,
        dilation: Lengths = 1,
        ceil_mode: bool = False,
    ) -> None:
        self._set_window(kernel_size, stride, padding, ceil_mode)
        self.dilation = self._lengths("dilation", dilation)

    def forward(self, x: Array) -> Array:
        window = (self.kernel_size, self.stride, self.padding)
        return self._over_batch(
            _functions.max_pool, x, *window, ceil_mode=self.ceil_mode, dilation=self.dilation
        )


class AvgPool(_Pool):
    """The mean of each window. `stride` defaults to `kernel_size`."""

    def __init__(
        self,
        kernel_size: Lengths,
        stride: Lengths | None = None,
        padding: Lengths = 0,
        *,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        self._set_window(kernel_size, stride, padding, ceil_mode)
        self.count_include_pad = count_include_pad

    def forward(self, x: Array) -> Array:
        return self._over_batch(
            _functions.avg_pool,
            x,
            self.kernel_size,
            self.stride,
            self.padding,
            ceil_mode=self.ceil_mode,
            count_padding=self.count_include_pad,
        )


class _AdaptivePool(Spatial):
    def __init__(self, output_size: Lengths) -> None:
        self.output_size = self._lengths("output_size", output_size)


class AdaptiveMaxPool(_AdaptivePool):
    """The maxima of nearly equal windows, chosen so that images get the lengths `output_size`."""

    def forward(self, x: Array) -> Array:
        return self._over_batch(_functions.adaptive_max_pool, x, self.output_size)


class AdaptiveAvgPool(_AdaptivePool):
    """The means of nearly equal windows, chosen so that images get the lengths `output_size`."""

    def forward(self, x: Array) -> Array:
        return self._over_batch(_functions.adaptive_avg_pool, x, self.output_size)
