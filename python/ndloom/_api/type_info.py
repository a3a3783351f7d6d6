"""Questions about dtypes and about the library, as the array API standard asks them."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from .. import _core
from .._foundation import dtypes as _dtypes
from .._foundation.base import AnyTensor
from .._foundation.device import Device, DeviceLike, as_device, cpu, gpu
from .._foundation.dtypes import DType, DTypeLike, as_dtype

_STANDARD = """
bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128
"""

Kind = DType | str | tuple[DType | str, ...]


class FloatInfo(NamedTuple):
    """The limits of a floating-point dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(value: DTypeLike) -> DType:
    return as_dtype(value.dtype if isinstance(value, AnyTensor) else value)


def finfo(type: DTypeLike, /) -> FloatInfo:
    """The limits of a floating-point dtype or tensor; for a complex one, of its parts."""
    return FloatInfo(*_core.finfo(_dtype_of(type)))


def iinfo(type: DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype or tensor."""
    return IntegerInfo(*_core.iinfo(_dtype_of(type)))


def isdtype(dtype: DType, kind: Kind) -> bool:
    """Whether `dtype` is the given dtype, of the named kind, or either for a member of a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, member) for member in kind)
    if isinstance(kind, str):
        return _core.isdtype(as_dtype(dtype), kind)
    return as_dtype(dtype) is as_dtype(kind)


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype in which these tensors, dtypes and numbers would meet."""
    numbers = (bool, int, float, complex)
    return _core.result_type(
        [x if isinstance(x, numbers) else _dtype_of(x) for x in arrays_and_dtypes]
    )


def can_cast(from_: DTypeLike, to: DTypeLike, /) -> bool:
    """Whether promotion alone leads from one dtype to the other, without a change of kind."""
    return _core.can_cast(_dtype_of(from_), as_dtype(to))


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that all of these broadcast to."""
    return functools.reduce(_core.broadcast_shapes, shapes, ())


class NamespaceInfo:
    """What the library supports."""

    def capabilities(self) -> dict[str, Any]:
        """The optional features."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        """The CPU."""
        return cpu

    def devices(self) -> tuple[Device, ...]:
        """The CPU and every GPU."""
        return (cpu, *map(gpu, range(_core.num_gpus())))

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The dtypes given to plain numbers. They are the same on every device."""
        as_device(device or cpu)
        return {
            "real floating": _dtypes.float32,
            "complex floating": _dtypes.complex64,
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: Kind | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes of a kind, so not the half types. Every device has them all."""
        as_device(device or cpu)
        every = map(as_dtype, _STANDARD.split())
        return {dtype.name: dtype for dtype in every if kind is None or isdtype(dtype, kind)}


def __array_namespace_info__() -> NamespaceInfo:  # noqa: N807
    """An object that says what the library supports."""
    return NamespaceInfo()
