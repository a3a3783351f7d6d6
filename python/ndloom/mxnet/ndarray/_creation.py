"""Functions that make arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy

from ... import _core, _functions, _parts
from ..._api.creation import ShapeLike
from .._placement import device_of, labelled, resolve
from ..base import MXNetError
from ..context import Context
from ._operator import deliver
from .ndarray import NDArray, require_dense, scalar_type

__all__ = ["arange", "array", "empty", "eye", "full", "linspace", "ones", "waitall", "zeros"]


def _create(
    native: Callable[..., NDArray],
    arguments: Sequence[Any],
    ctx: Context | None,
    dtype: Any,
    out: NDArray | None = None,
) -> NDArray:
    ctx = resolve(ctx) if out is None else out.context
    new = labelled(native(NDArray, *arguments, scalar_type(dtype), device_of(ctx)), ctx)
    delivered: NDArray = new if out is None else deliver(new, out, native.__name__)
    return delivered


def _holds_recorded(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return any(map(_holds_recorded, data))
    return isinstance(data, _core.TensorBase) and data.requires_grad


def array(source_array: Any, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    """A copy of nested lists or of an array, in `ctx` or else the current context.

    The dtype is float32 unless it is given or the source is an NDArray.
    """
    ctx = resolve(ctx)
    if isinstance(source_array, NDArray):
        dtype = source_array.dtype if dtype is None else dtype
    dtype = scalar_type(dtype)
    if not isinstance(source_array, _core.TensorBase):
        if _core.is_scoped_recording() and _holds_recorded(source_array):
            raise TypeError(
                "source_array must be array like object: a list of NDArrays would lose their "
                "gradients; use nd.stack"
            )
        # NumPy reads whatever MXNet's users pass: ranges, data frames, images, strings of digits.
        try:
            source_array = numpy.asarray(source_array)
            if source_array.dtype.kind not in "biuf" or not source_array.dtype.isnative:
                source_array = source_array.astype(dtype)
        except (TypeError, ValueError) as error:
            raise TypeError(f"source_array must be array like object: {error}") from None
    copied = _core.asarray(NDArray, source_array, dtype, device_of(ctx), True)
    return labelled(_functions.contiguous(copied), ctx)


def empty(
    shape: ShapeLike, ctx: Context | None = None, dtype: Any = None, stype: str | None = None
) -> NDArray:
    """An array whose elements are not initialised; float32 by default."""
    require_dense(stype, "empty")
    return _create(_parts.empty, (shape,), ctx, dtype)


def zeros(
    shape: ShapeLike,
    ctx: Context | None = None,
    dtype: Any = None,
    stype: str | None = None,
    *,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """An array of zeros; float32 by default. `name` has no meaning for arrays."""
    require_dense(stype, "zeros")
    return _create(_parts.zeros, (shape,), ctx, dtype, out)


def ones(
    shape: ShapeLike,
    ctx: Context | None = None,
    dtype: Any = None,
    *,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """An array of ones; float32 by default. `name` has no meaning for arrays."""
    return _create(_parts.ones, (shape,), ctx, dtype, out)


def full(
    shape: ShapeLike,
    val: Any,
    ctx: Context | None = None,
    dtype: Any = numpy.float32,
    out: NDArray | None = None,
) -> NDArray:
    """An array filled with `val`, a number or an array. With `out`, that is filled instead."""
    filled = empty(shape, ctx, dtype) if out is None else out
    filled[...] = val
    return filled


def eye(
    N: int,  # noqa: N803
    M: int = 0,  # noqa: N803
    k: int = 0,
    ctx: Context | None = None,
    dtype: Any = None,
    *,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """An `N` by `M` matrix, square if `M` is 0, with ones on the `k`-th diagonal.

    `name` has no meaning for arrays.
    """
    return _create(_parts.eye, (N, M or N, k), ctx, dtype, out)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    infer_range: bool | None = None,
    ctx: Context | None = None,
    dtype: Any = numpy.float32,
) -> NDArray:
    """Evenly spaced values up to but without `stop`, each `repeat` times; float32 by default."""
    if infer_range:
        raise MXNetError("arange: infer_range needs a symbolic program")
    if stop is None:
        start, stop = 0, start
    if not (start < stop if step > 0 else start > stop) or step == 0 or repeat < 1:
        raise MXNetError(
            f"arange: start={start}, stop={stop}, step={step}, repeat={repeat} give no elements"
        )
    whole_step = int(step) if float(step).is_integer() else step  # Keeps large integers exact.
    values = _create(_parts.arange, (start, stop, whole_step), ctx, dtype)
    return values if repeat == 1 else _functions.repeat(values, repeat)


def linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    ctx: Context | None = None,
    dtype: Any = numpy.float32,
) -> NDArray:
    """`num` evenly spaced values from `start` to `stop`, which `endpoint=False` leaves out."""
    return _create(_parts.linspace, (start, stop, num, bool(endpoint)), ctx, dtype)


def waitall() -> None:
    """Waits for all pending work."""
    _core.synchronize(NDArray)
