"""The dtypes, and how they correspond to Python's and NumPy's."""

from __future__ import annotations

import builtins
from typing import Any

from ..._foundation import dtypes as _dtypes
from .._c_expression.typing import BFloat, Bool, Complex, Float, Int, Type, UInt, named

__all__ = [
    "Type", "bfloat16", "bool", "bool_", "byte", "cdouble", "cfloat", "complex64", "complex128",
    "double", "dtype_to_nptype", "dtype_to_pytype", "float", "float16", "float32", "float64",
    "half", "int", "int8", "int16", "int32", "int64", "intc", "intp", "long", "pytype_to_dtype",
    "short", "single", "ubyte", "uint8", "uint16", "uint32", "uint64", "uintc", "uintp", "ushort",
]  # fmt: skip

bool_ = bool = Bool(_dtypes.bool)
int8 = byte = Int(_dtypes.int8)
int16 = short = Int(_dtypes.int16)
int32 = intc = int = Int(_dtypes.int32)
int64 = intp = long = Int(_dtypes.int64)
uint8 = ubyte = UInt(_dtypes.uint8)
uint16 = ushort = UInt(_dtypes.uint16)
uint32 = uintc = UInt(_dtypes.uint32)
uint64 = uintp = UInt(_dtypes.uint64)
float16 = half = Float(_dtypes.float16)
float32 = single = float = Float(_dtypes.float32)
float64 = double = Float(_dtypes.float64)
bfloat16 = BFloat(_dtypes.bfloat16)
complex64 = cfloat = Complex(_dtypes.complex64)
complex128 = cdouble = Complex(_dtypes.complex128)

int_type = (int8, int16, int32, int64)
uint_type = (uint8, uint16, uint32, uint64)
float_type = (float16, float32, float64, bfloat16)
complex_type = (complex64, complex128)
number_type = (*int_type, *uint_type, *float_type, *complex_type)
all_types = (bool_, *number_type)


def pytype_to_dtype(obj: Any) -> Type:
    """The dtype for a Python number type, a NumPy dtype or a dtype's name."""
    return obj if isinstance(obj, Type) else named(_dtypes.as_dtype(obj).name)


def dtype_to_nptype(type_: Type) -> Any:
    """NumPy's scalar type for a dtype."""
    return type_.native.dtype.type


def dtype_to_pytype(type_: Type) -> type:
    """The Python number type that holds an element of a dtype."""
    if type_.is_floating_point:
        return builtins.float
    if type_.is_complex:
        return complex
    return builtins.bool if type_ is bool_ else builtins.int


def type_size_in_bytes(dtype: Type) -> builtins.int:
    """The size of one element."""
    return dtype.itemsize
