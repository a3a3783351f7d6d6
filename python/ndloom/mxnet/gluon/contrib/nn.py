"""Branches, and some further layers."""

from collections.abc import Sequence
from typing import Any

from ... import ndarray as nd
from ..block import HybridBlock
from ..nn import BatchNorm, HybridSequential, Sequential

__all__ = ["Concurrent", "HybridConcurrent", "Identity", "PixelShuffle2D", "SyncBatchNorm"]


class Concurrent(Sequential):
    """Gives one input to each block, and joins the results along `axis`."""

    def __init__(self, axis: int = -1, prefix: str | None = None, params: Any = None) -> None:
        super().__init__(prefix, params)
        self.axis = axis

    def forward(self, x: Any) -> Any:
        return nd.concat(*(block(x) for block in self._children.values()), dim=self.axis)


class HybridConcurrent(HybridSequential):
    """A `Concurrent` that can become a graph."""

    def __init__(self, axis: int = -1, prefix: str | None = None, params: Any = None) -> None:
        super().__init__(prefix, params)
        self.axis = axis

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.concat(*(block(x) for block in self._children.values()), dim=self.axis)


class Identity(HybridBlock):
    """Its input."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return x


class SyncBatchNorm(BatchNorm):
    """`BatchNorm`. Training it on several devices raises."""

    def __init__(
        self, in_channels: int = 0, num_devices: int | None = None, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(1, *args, **{"in_channels": in_channels, **kwargs})
        del self._kwargs["axis"]
        self._kwargs.update(ndev=num_devices or 1, key=self.prefix)

    def hybrid_forward(self, F: Any, *args: Any, **vectors: Any) -> Any:
        return F.contrib.SyncBatchNorm(*args, *vectors.values(), name="fwd", **self._kwargs)


class PixelShuffle2D(HybridBlock):
    """Spreads groups of channels over blocks of `factor` pixels."""

    def __init__(self, factor: int | Sequence[int]) -> None:
        super().__init__()
        self._factors = tuple(factor) if isinstance(factor, Sequence) else (factor, factor)

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        down, across = self._factors
        blocks = x.reshape((0, -4, -1, down * across, -2)).reshape((0, 0, -4, down, across, -2))
        return blocks.transpose((0, 1, 4, 2, 5, 3)).reshape((0, 0, -3, -3))
