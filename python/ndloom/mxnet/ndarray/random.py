"""Random arrays: `mx.nd.random`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ... import _core, _parts
from ..._creation import ShapeLike
from ..context import Context, device_of
from ._array import NDArray, deliver
from ._creation import dtype_or_float

__all__ = ["normal", "randn", "uniform"]


def _sample(
    sampler: Callable[..., NDArray],
    first: float,
    second: float,
    shape: ShapeLike | None,
    dtype: Any,
    ctx: Context | None,
    out: NDArray | None,
) -> NDArray:
    if out is not None:
        shape = out.shape if shape is None else shape
        dtype = out.dtype if dtype is None else dtype
        ctx = ctx or out.context
    shape = 1 if shape is None or shape == () else shape
    draws = sampler(
        NDArray, shape, first, second, dtype_or_float(dtype), device_of(ctx), _core.DEFAULT_STREAM
    )
    return deliver(draws, out, sampler.__name__)


def uniform(
    low: float = 0,
    high: float = 1,
    shape: ShapeLike | None = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
) -> NDArray:
    """Draws numbers evenly from `[low, high)`.

    `shape` is an int or a tuple, and defaults to that of `out`, else to `(1,)`.
    """
    return _sample(_parts.uniform, low, high, shape, dtype, ctx, out)


def normal(
    loc: float = 0,
    scale: float = 1,
    shape: ShapeLike | None = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
) -> NDArray:
    """Draws numbers from the normal distribution with mean `loc` and standard deviation `scale`.

    `shape` is an int or a tuple, and defaults to that of `out`, else to `(1,)`.
    """
    return _sample(_parts.normal, loc, scale, shape, dtype, ctx, out)


def randn(
    *shape: int,
    loc: float = 0,
    scale: float = 1,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
) -> NDArray:
    """`normal`, with the shape given length by length."""
    return normal(loc, scale, shape or None, dtype, ctx, out)
