"""Operators that reduce over axes. A result keeps its input's dtype, and has at least one axis."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ... import _functions
from ..base import MXNetError
from ._array import NDArray, also_method, deliver

__all__ = ["argmax", "argmin", "max", "mean", "min", "norm", "sum"]

Axis = int | Sequence[int] | None


def _chosen_axes(data: NDArray, axis: Axis, exclude: bool, name: str) -> Axis:
    listed = axis if isinstance(axis, Sequence) else () if axis is None else (axis,)
    if not listed:
        return None
    if not exclude:
        return listed
    if not all(-data.ndim <= entry < data.ndim for entry in listed):
        raise MXNetError(f"{name}: axis {axis} is out of range for shape {data.shape}")
    return [i for i in range(data.ndim) if i not in listed and i - data.ndim not in listed]


def _reduction(name: str, summary: str) -> Callable[..., NDArray]:
    native: Callable[..., NDArray] = getattr(_functions, name)

    def operator(
        data: NDArray,
        axis: Axis = None,
        keepdims: bool = False,
        exclude: bool = False,
        out: NDArray | None = None,
    ) -> NDArray:
        dtype = data.dtype
        # The mean of integers is float32, which would round large ones.
        source = data.astype("float64") if name == "mean" and "int" in dtype.__name__ else data
        result = native(source, _chosen_axes(data, axis, exclude, name), keepdims=bool(keepdims))
        return deliver(_functions.astype(result, dtype, copy=False), out, name)

    operator.__name__ = operator.__qualname__ = name
    operator.__doc__ = f"{summary} over `axis`, or with `exclude` over all the other axes."
    return also_method(operator)


sum = _reduction("sum", "The sum")
mean = _reduction("mean", "The mean")
max = _reduction("max", "The largest element")
min = _reduction("min", "The smallest element")


@also_method
def argmax(
    data: NDArray, axis: int | None = None, keepdims: bool = False, out: NDArray | None = None
) -> NDArray:
    """The position of the first maximum along `axis`, or among all elements."""
    positions = _functions.argmax(data, axis, keepdims=bool(keepdims))
    return deliver(positions.astype(data.dtype), out, "argmax")


@also_method
def argmin(
    data: NDArray, axis: int | None = None, keepdims: bool = False, out: NDArray | None = None
) -> NDArray:
    """The position of the first minimum along `axis`, or among all elements."""
    positions = _functions.argmin(data, axis, keepdims=bool(keepdims))
    return deliver(positions.astype(data.dtype), out, "argmin")


@also_method
def norm(
    data: NDArray,
    ord: int = 2,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    out: NDArray | None = None,
) -> NDArray:
    """The L1 or L2 norm along `axis`, or of all elements."""
    if ord not in (1, 2):
        raise MXNetError(f"norm: ord must be 1 or 2, not {ord}")
    axes = _chosen_axes(data, axis, False, "norm")
    return deliver(_functions.norm(data, axes, ord=ord, keepdims=bool(keepdims)), out, "norm")
