"""Windows that taper a signal."""

from __future__ import annotations

from collections.abc import Callable

from .... import _parts
from ... import _target
from ..._arguments import converted
from ...common import dtype as mstype
from ...common.tensor import Tensor

__all__ = ["bartlett_window", "blackman_window", "hamming_window", "hann_window"]

DType = mstype.Type | None


def _window(
    make: Callable[..., Tensor], length: int | Tensor, periodic: bool, dtype: DType, *shape: float
) -> Tensor:
    exact = make(Tensor, int(length), bool(periodic), mstype.float64, _target.device(), *shape)
    return converted(exact, dtype or mstype.float32)


def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DType = None,
) -> Tensor:
    """`alpha` less `beta` times one period of a cosine; `periodic` leaves out the last point."""
    return _window(_parts.hamming_window, window_length, periodic, dtype, alpha, beta)


def hann_window(window_length: int, periodic: bool = True, *, dtype: DType = None) -> Tensor:
    """The raised cosine that reaches zero at its ends; float64 by default."""
    return _window(_parts.hann_window, window_length, periodic, dtype or mstype.float64)


def blackman_window(
    window_length: int | Tensor, periodic: bool = True, *, dtype: DType = None
) -> Tensor:
    """Blackman's sum of two cosines."""
    return _window(_parts.blackman_window, window_length, periodic, dtype)


def bartlett_window(
    window_length: int | Tensor, periodic: bool = True, *, dtype: DType = None
) -> Tensor:
    """A triangle."""
    return _window(_parts.bartlett_window, window_length, periodic, dtype)
