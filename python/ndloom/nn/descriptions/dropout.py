"""Dropout."""

from __future__ import annotations

from ... import _parts
from .layer import Array, Layer, Spatial


class Dropout(Layer):
    """In training, zeroes each element with probability `p`, and divides the rest by `1 - p`."""

    def __init__(self, p: float = 0.5) -> None:
        self.p = self._share("p", p)

    def _drop(self, x: Array, shared_axes: tuple[int, ...] = ()) -> Array:
        if not self.training or self.p == 0:
            return x
        return _parts.dropout(type(x), x, self.p, shared_axes, self._generator._stream)

    def forward(self, x: Array) -> Array:
        return self._drop(x)


class ChannelDropout(Dropout, Spatial):
    """`Dropout` of whole channels of images."""

    def forward(self, x: Array) -> Array:
        return self._over_batch(self._drop, x, tuple(range(2, 2 + self.dims)))
