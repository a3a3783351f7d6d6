"""Functions that make tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from .. import _core, _parts
from .._foundation.base import import_dlpack
from .._foundation.device import DeviceLike
from .._foundation.dtypes import DTypeLike
from .tensor import Tensor

ShapeLike: TypeAlias = int | Sequence[int]


def as_leaf(x: Tensor, requires_grad: bool) -> Tensor:
    """Applies a creation function's `requires_grad` argument."""
    if requires_grad:
        x.requires_grad = True
    return x


def tensor(
    data: Any,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A copy of a number, nested sequences or an array, which gradients do not flow back from.

    Python numbers give bool, int64, float32 or complex64; an array keeps its dtype.
    """
    return Tensor(data, dtype, device=device, requires_grad=requires_grad)


def asarray(
    data: Any,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Tensor:
    """`data` as a tensor, sharing its memory if possible. `copy` insists on a copy or on none.

    Gradients flow back to `data`, or to the tensors in it.
    """
    return _core.asarray(Tensor, data, dtype, device, copy, records_parts=True)


def from_numpy(array: Any) -> Tensor:
    """A tensor over the array's memory. Raises ValueError where that would take a copy."""
    return _core.asarray(Tensor, array, None, None, False)


def from_dlpack(
    source: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor over the memory of another library's array."""
    return import_dlpack(Tensor, source, device, copy)


def empty(shape: ShapeLike, dtype: DTypeLike = None, *, device: DeviceLike | None = None) -> Tensor:
    """A tensor whose elements are not initialised; float32 by default."""
    return _parts.empty(Tensor, shape, dtype, device)


def zeros(
    shape: ShapeLike,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor of zeros; float32 by default."""
    return as_leaf(_parts.zeros(Tensor, shape, dtype, device), requires_grad)


def ones(
    shape: ShapeLike,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor of ones; float32 by default."""
    return as_leaf(_parts.ones(Tensor, shape, dtype, device), requires_grad)


def full(
    shape: ShapeLike,
    fill_value: complex,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor filled with one number, whose kind chooses the default dtype."""
    return as_leaf(_parts.full(Tensor, shape, fill_value, dtype, device), requires_grad)


def empty_like(x: Tensor, dtype: DTypeLike = None, *, device: DeviceLike | None = None) -> Tensor:
    """`empty` with the shape of `x`, and by default its dtype and device."""
    return empty(x.shape, x.dtype if dtype is None else dtype, device=device or x.device)


def zeros_like(x: Tensor, dtype: DTypeLike = None, *, device: DeviceLike | None = None) -> Tensor:
    """`zeros` with the shape of `x`, and by default its dtype and device."""
    return full_like(x, 0, dtype, device=device)


def ones_like(x: Tensor, dtype: DTypeLike = None, *, device: DeviceLike | None = None) -> Tensor:
    """`ones` with the shape of `x`, and by default its dtype and device."""
    return full_like(x, 1, dtype, device=device)


def full_like(
    x: Tensor, fill_value: complex, dtype: DTypeLike = None, *, device: DeviceLike | None = None
) -> Tensor:
    """`full` with the shape of `x`, and by default its dtype and device."""
    return full(x.shape, fill_value, x.dtype if dtype is None else dtype, device=device or x.device)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
) -> Tensor:
    """`start`, `start + step`, ... up to but without `stop`; with one argument, from zero to it.

    The default dtype is int64 if all three are integers, else float32.
    """
    if stop is None:
        start, stop = 0, start
    return _parts.arange(Tensor, start, stop, step, dtype, device)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> Tensor:
    """`num` evenly spaced values from `start` to `stop`, which is left out unless `endpoint`."""
    return _parts.linspace(Tensor, start, stop, num, endpoint, dtype, device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
) -> Tensor:
    """Ones on the diagonal that lies `k` above the main one, and zeros elsewhere."""
    columns = n_rows if n_cols is None else n_cols
    return _parts.eye(Tensor, n_rows, columns, max(-n_rows, min(k, columns)), dtype, device)
