"""The classes of the dtypes."""

from __future__ import annotations

from typing import Any

from ..._foundation import dtypes as _dtypes

__all__ = ["BFloat", "Bool", "Complex", "Float", "Int", "Number", "Type", "UInt"]

BY_NAME: dict[str, Type] = {}


class Type:
    """The type of a tensor's elements. `native` is ndloom's own dtype of the same name."""

    is_signed = True
    is_floating_point = False
    is_complex = False

    def __init__(self, native: _dtypes.DType) -> None:
        self.native = native
        self.itemsize = native.itemsize
        BY_NAME.setdefault(native.name, self)

    def __str__(self) -> str:
        return f"{type(self).__name__}{8 * self.itemsize}"

    def __repr__(self) -> str:
        return f"mindspore.{self.native.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (self.native.name,)


def named(name: str) -> Type:
    """The dtype that NumPy and ndloom call `name`."""
    return BY_NAME[name]


class Number(Type):
    """A dtype that holds numbers, as all here do."""


class Bool(Number):
    """True or false."""

    is_signed = False

    def __str__(self) -> str:
        return "Bool"


class Int(Number):
    """A signed integer."""


class UInt(Number):
    """An unsigned integer."""

    is_signed = False


class Float(Number):
    """An IEEE floating-point number."""

    is_floating_point = True


class BFloat(Number):
    """The upper half of a float32."""

    is_floating_point = True


class Complex(Number):
    """A pair of floats."""

    is_complex = True
