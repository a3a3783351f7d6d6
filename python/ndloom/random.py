"""Random tensors, from one stream. For one seed they do not depend on the engine or threads."""

from __future__ import annotations

import operator

from . import _core
from ._creation import ShapeLike, as_leaf
from ._device import DeviceLike
from ._dtypes import DTypeLike
from ._tensor import Tensor

__all__ = ["normal", "seed", "uniform"]


def seed(value: int) -> None:
    """Restarts the stream. A process that never calls this is seeded by the operating system."""
    _core.seed(operator.index(value) % 2**64)


def uniform(
    shape: ShapeLike,
    low: float = 0.0,
    high: float = 1.0,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Numbers spread evenly over `[low, high)`; float32 by default."""
    return as_leaf(_core.uniform(Tensor, shape, low, high, dtype, device), requires_grad)


def normal(
    shape: ShapeLike,
    mean: float = 0.0,
    std: float = 1.0,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Normally distributed numbers; float32 by default."""
    return as_leaf(_core.normal(Tensor, shape, mean, std, dtype, device), requires_grad)
