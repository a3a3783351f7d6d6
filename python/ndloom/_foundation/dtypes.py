"""Element types."""

from __future__ import annotations

import builtins
import sys
from typing import Any, TypeAlias

DTypeLike: TypeAlias = Any
"""A `DType`, its name, one of Python's number types, or anything NumPy takes as a dtype."""

_BY_NAME: dict[str, DType] = {}


class DType:
    """The type of a tensor's elements. It compares equal to the NumPy dtype of the same name."""

    __slots__ = ("itemsize", "kind", "name")

    def __init__(self, name: str, itemsize: int) -> None:
        self.name = name
        self.itemsize = itemsize
        # NumPy's letter: 'b', 'i', 'u', 'f' or 'c'. A dialect may classify its dtypes otherwise.
        self.kind: Any = "f" if name == "bfloat16" else name[0]
        _BY_NAME.setdefault(name, self)

    @property
    def dtype(self) -> Any:
        """NumPy's equivalent, which is what lets `numpy.dtype(x.dtype)` work."""
        import numpy

        return numpy.dtype(self.name)

    @property
    def type(self) -> Any:
        """NumPy's scalar type for it, which Dask asks for."""
        return self.dtype.type

    def __eq__(self, other: object) -> builtins.bool:
        if isinstance(other, DType):
            return self is other
        if isinstance(other, str):
            return self.name == other
        return self.name == _numpy_name(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"ndloom.{self.name}"


bool = DType("bool", 1)
int8 = DType("int8", 1)
int16 = DType("int16", 2)
int32 = DType("int32", 4)
int64 = DType("int64", 8)
uint8 = DType("uint8", 1)
uint16 = DType("uint16", 2)
uint32 = DType("uint32", 4)
uint64 = DType("uint64", 8)
float16 = DType("float16", 2)
bfloat16 = DType("bfloat16", 2)
float32 = DType("float32", 4)
float64 = DType("float64", 8)
complex64 = DType("complex64", 8)
complex128 = DType("complex128", 16)

_OF_PYTHON_TYPES: dict[type, DType] = {
    builtins.bool: bool,
    int: int64,
    float: float64,
    complex: complex128,
}


def _numpy_name(value: object) -> str | None:
    # Whoever holds a NumPy dtype has imported NumPy already.
    numpy = sys.modules.get("numpy")
    if numpy is None:
        return None
    is_scalar_type = isinstance(value, type) and issubclass(value, numpy.generic)
    return numpy.dtype(value).name if is_scalar_type or isinstance(value, numpy.dtype) else None


def as_dtype(value: DTypeLike) -> DType:
    """The dtype that `value` stands for."""
    if isinstance(value, DType):
        return _BY_NAME[value.name]  # A dialect's dtypes may derive from this class.
    if isinstance(value, type) and value in _OF_PYTHON_TYPES:
        return _OF_PYTHON_TYPES[value]
    found = _BY_NAME.get(value if isinstance(value, str) else _numpy_name(value) or "")
    if found is None:
        raise TypeError(f"dtype: {value!r} is not one of {', '.join(_BY_NAME)}")
    return found
