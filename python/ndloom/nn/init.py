"""First values for parameters. Each function fills its tensor, unrecorded, and returns it.

Weights have the shape `(outputs, inputs, window...)`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar

from .. import _core, _parts, random
from .._api.tensor import Tensor
from .._parts import fans, gain

__all__ = [
    "constant",
    "dirac",
    "fans",
    "gain",
    "kaiming",
    "normal",
    "orthogonal",
    "truncated_normal",
    "uniform",
    "variance_scaling",
    "xavier",
]

T = TypeVar("T", bound=_core.TensorBase)
Generator = random.Generator | None


def _elements(x: _core.TensorBase) -> Tensor:
    return _core.detach(_core.TensorBase.__new__(Tensor, x))


def _draw(x: T, sampler: Callable[..., Tensor], generator: Generator, *settings: Any) -> T:
    target, stream = _elements(x), (generator or random._default)._stream
    target[...] = sampler(Tensor, target.shape, *settings, target.dtype, target.device, stream)
    return x


def constant(x: T, value: complex) -> T:
    """Every element becomes `value`."""
    _elements(x)[...] = value
    return x


def uniform(x: T, low: float = 0.0, high: float = 1.0, *, generator: Generator = None) -> T:
    """Numbers spread evenly over `[low, high)`."""
    return _draw(x, _parts.uniform, generator, low, high)


def normal(x: T, mean: float = 0.0, std: float = 1.0, *, generator: Generator = None) -> T:
    """Normally distributed numbers."""
    return _draw(x, _parts.normal, generator, mean, std)


def truncated_normal(
    x: T,
    low: float,
    high: float,
    mean: float = 0.0,
    std: float = 1.0,
    *,
    generator: Generator = None,
) -> T:
    """`normal`, but only from `low` to `high`."""
    return _draw(x, _parts.truncated_normal, generator, low, high, mean, std)


def variance_scaling(
    x: T,
    scale: float = 1.0,
    mode: str = "fan_in",
    distribution: str = "truncated_normal",
    *,
    generator: Generator = None,
) -> T:
    """Draws with the variance `scale / fan`.

    `mode` is 'fan_in', 'fan_out' or 'fan_avg'; `distribution` is 'uniform', 'normal' or
    'truncated_normal'.
    """
    return _draw(x, _parts.variance_scaling, generator, scale, mode, distribution)


def xavier(
    x: T, gain: float = 1.0, distribution: str = "uniform", *, generator: Generator = None
) -> T:
    """Glorot's weights, whose variance is `gain**2` over the mean of the fans."""
    return _draw(x, _parts.xavier, generator, gain, distribution)


def kaiming(
    x: T,
    gain: float = math.sqrt(2),
    mode: str = "fan_in",
    distribution: str = "normal",
    *,
    generator: Generator = None,
) -> T:
    """He's weights, whose variance is `gain**2 / fan`. The default gain suits `relu`."""
    return _draw(x, _parts.kaiming, generator, gain, mode, distribution)


def orthogonal(x: T, gain: float = 1.0, *, generator: Generator = None) -> T:
    """`gain` times a random matrix whose rows, or else columns, are orthonormal."""
    return _draw(x, _parts.orthogonal, generator, gain)


def dirac(x: T, groups: int = 1) -> T:
    """Weights with which each group of a convolution passes its inputs through."""
    target = _elements(x)
    target[...] = _parts.dirac(Tensor, target.shape, groups, target.dtype, target.device)
    return x
