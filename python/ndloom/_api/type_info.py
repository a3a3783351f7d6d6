"""Questions about dtypes and about the library, as the array API standard asks them."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from .. import _core
from .._foundation import dtypes as _dtypes
from .._foundation.base import AnyTensor
from .._foundation.device import Device, DeviceLike, as_device, cpu, gpu
from .._foundation.dtypes import DType, DTypeLike, as_dtype

_SIGNED = (_dtypes.int8, _dtypes.int16, _dtypes.int32, _dtypes.int64)
_UNSIGNED = (_dtypes.uint8, _dtypes.uint16, _dtypes.uint32, _dtypes.uint64)
_HALVES = (_dtypes.float16, _dtypes.bfloat16)
_REAL = (*_HALVES, _dtypes.float32, _dtypes.float64)
_COMPLEX = (_dtypes.complex64, _dtypes.complex128)
_KINDS: dict[str, tuple[DType, ...]] = {
    "bool": (_dtypes.bool,),
    "signed integer": _SIGNED,
    "unsigned integer": _UNSIGNED,
    "integral": _SIGNED + _UNSIGNED,
    "real floating": _REAL,
    "complex floating": _COMPLEX,
    "numeric": _SIGNED + _UNSIGNED + _REAL + _COMPLEX,
}
# Bits in the fraction, and the largest exponent.
_FORMATS = dict(zip(_REAL, [(10, 15), (7, 127), (23, 127), (52, 1023)], strict=True))
_PARTS = dict(zip(_COMPLEX, _REAL[2:], strict=True))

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
    dtype = _PARTS.get(_dtype_of(type), _dtype_of(type))
    if dtype not in _FORMATS:
        raise ValueError(f"finfo: {dtype} is not a floating-point dtype")
    fraction, exponent = _FORMATS[dtype]
    eps = 2.0**-fraction
    largest = (2 - eps) * 2.0**exponent
    return FloatInfo(8 * dtype.itemsize, eps, largest, -largest, 2.0 ** (1 - exponent), dtype)


def iinfo(type: DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype or tensor."""
    dtype = _dtype_of(type)
    if dtype not in _KINDS["integral"]:
        raise ValueError(f"iinfo: {dtype} is not an integer dtype")
    bits = 8 * dtype.itemsize
    least = -(2 ** (bits - 1)) if dtype in _SIGNED else 0
    return IntegerInfo(bits, least + 2**bits - 1, least, dtype)


def isdtype(dtype: DType, kind: Kind) -> bool:
    """Whether `dtype` is the given dtype, of the named kind, or either for a member of a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, member) for member in kind)
    if isinstance(kind, str) and kind not in _KINDS:
        raise ValueError(f"isdtype: {kind!r} is not one of {', '.join(map(repr, _KINDS))}")
    return as_dtype(dtype) in (_KINDS[kind] if isinstance(kind, str) else (as_dtype(kind),))


def _level(dtype: DType) -> int:
    return (dtype is not _dtypes.bool) + (dtype in _REAL) + 2 * (dtype in _COMPLEX)


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype in which these tensors, dtypes and numbers would meet."""
    number_types = (bool, int, float, complex)
    dtypes = [_dtype_of(x) for x in arrays_and_dtypes if not isinstance(x, number_types)]
    if not dtypes:
        raise ValueError("result_type: there must be at least one tensor or dtype")
    result = functools.reduce(_core.promote_types, dtypes)
    defaults = (_dtypes.bool, _dtypes.int64, _dtypes.float32, _dtypes.complex64)
    for value in arrays_and_dtypes:
        level = next((i for i, kind in enumerate(number_types) if isinstance(value, kind)), 0)
        if level > _level(result):
            result = _core.promote_types(result, defaults[level])
    return result


def can_cast(from_: DTypeLike, to: DTypeLike, /) -> bool:
    """Whether promotion alone leads from one dtype to the other, without a change of kind."""
    source, target = _dtype_of(from_), as_dtype(to)
    if min(_level(source), 2) != min(_level(target), 2):
        return False
    if _dtypes.uint64 in (source, target) and (source in _SIGNED or target in _SIGNED):
        return False
    return _core.promote_types(source, target) is target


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
        every = (dtype for dtype in (_dtypes.bool, *_KINDS["numeric"]) if dtype not in _HALVES)
        return {dtype.name: dtype for dtype in every if kind is None or isdtype(dtype, kind)}


def __array_namespace_info__() -> NamespaceInfo:  # noqa: N807
    """An object that says what the library supports."""
    return NamespaceInfo()
