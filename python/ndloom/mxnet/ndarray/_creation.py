"""Operators that make arrays."""

from __future__ import annotations

from typing import Any

import numpy

from ... import _core, _functions, _parts
from ..._creation import ShapeLike
from ..._dtypes import DType, as_dtype, float32
from ..context import Context, device_of
from ._array import NDArray, deliver

__all__ = [
    "arange",
    "array",
    "empty",
    "full",
    "ones",
    "ones_like",
    "waitall",
    "zeros",
    "zeros_like",
]


def dtype_or_float(dtype: Any) -> DType:
    return float32 if dtype is None else as_dtype(numpy.dtype(dtype))


def array(source_array: Any, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    """A copy of nested lists or of an array.

    The dtype is float32 unless it is given or the source is an NDArray.
    """
    if isinstance(source_array, NDArray):
        dtype = source_array.dtype if dtype is None else dtype
        source_array = source_array.detach()
    return _core.asarray(NDArray, source_array, dtype_or_float(dtype), device_of(ctx), True)


def empty(shape: ShapeLike, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    """An array whose elements are not initialised."""
    return _parts.empty(NDArray, shape, dtype_or_float(dtype), device_of(ctx))


def zeros(
    shape: ShapeLike, ctx: Context | None = None, dtype: Any = None, *, out: NDArray | None = None
) -> NDArray:
    """An array of zeros; float32 by default."""
    return deliver(
        _parts.zeros(NDArray, shape, dtype_or_float(dtype), device_of(ctx)), out, "zeros"
    )


def ones(
    shape: ShapeLike, ctx: Context | None = None, dtype: Any = None, *, out: NDArray | None = None
) -> NDArray:
    """An array of ones; float32 by default."""
    return deliver(_parts.ones(NDArray, shape, dtype_or_float(dtype), device_of(ctx)), out, "ones")


def full(
    shape: ShapeLike,
    val: float,
    ctx: Context | None = None,
    dtype: Any = None,
    out: NDArray | None = None,
) -> NDArray:
    """An array filled with `val`; float32 by default."""
    filled = _parts.full(NDArray, shape, val, dtype_or_float(dtype), device_of(ctx))
    return deliver(filled, out, "full")


def zeros_like(data: NDArray, out: NDArray | None = None) -> NDArray:
    """An array of zeros with the shape, dtype and context of `data`."""
    return deliver(data.zeros_like(), out, "zeros_like")


def ones_like(data: NDArray, out: NDArray | None = None) -> NDArray:
    """An array of ones with the shape, dtype and context of `data`."""
    return deliver(data.ones_like(), out, "ones_like")


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    *,
    ctx: Context | None = None,
    dtype: Any = None,
) -> NDArray:
    """Evenly spaced values up to but without `stop`, each `repeat` times; float32 by default."""
    if stop is None:
        start, stop = 0, start
    whole_step = int(step) if float(step).is_integer() else step  # Keeps large integers exact.
    values = _parts.arange(NDArray, start, stop, whole_step, dtype_or_float(dtype), device_of(ctx))
    if repeat == 1:
        return values
    repeated = _functions.broadcast_to(_functions.expand_dims(values, 1), (values.size, repeat))
    return _functions.reshape(repeated, repeated.size, copy=True)


def waitall() -> None:
    """Waits for all pending work."""
    _core.synchronize(NDArray)
