"""Windows that taper a signal."""

from __future__ import annotations

import math

from .... import _functions as fn
from ..._arguments import converted
from ...common import dtype as mstype
from ...common.tensor import Tensor
from .create_func import arange, full

__all__ = ["bartlett_window", "blackman_window", "hamming_window", "hann_window"]

DType = mstype.Type | None


def _fractions(length: int | Tensor, periodic: bool) -> Tensor:
    """How far through the window each sample lies. A lone one is at the peak."""
    count = int(length)
    if count == 1:
        return full(1, 0.5, dtype=mstype.float64)
    return arange(count, dtype=mstype.float64) / (count if periodic else count - 1)


def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DType = None,
) -> Tensor:
    """`alpha` less `beta` times one period of a cosine; `periodic` leaves out the last point."""
    cosine = fn.cos(2 * math.pi * _fractions(window_length, periodic))
    return converted(alpha - beta * cosine, dtype or mstype.float32)


def hann_window(window_length: int, periodic: bool = True, *, dtype: DType = None) -> Tensor:
    """The raised cosine that reaches zero at its ends; float64 by default."""
    return hamming_window(window_length, periodic, 0.5, 0.5, dtype=dtype or mstype.float64)


def blackman_window(
    window_length: int | Tensor, periodic: bool = True, *, dtype: DType = None
) -> Tensor:
    """Blackman's sum of two cosines."""
    phase = 2 * math.pi * _fractions(window_length, periodic)
    return converted(0.42 - fn.cos(phase) / 2 + 0.08 * fn.cos(2 * phase), dtype or mstype.float32)


def bartlett_window(
    window_length: int | Tensor, periodic: bool = True, *, dtype: DType = None
) -> Tensor:
    """A triangle."""
    heights = 1 - fn.abs(2 * _fractions(window_length, periodic) - 1)
    return converted(heights, dtype or mstype.float32)
