"""Element types, and how they meet."""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable
from typing import Any

from .. import _core
from .._api import type_info as _type_info
from .._foundation.dtypes import DType, as_dtype

__all__ = """
bfloat16 bool can_cast complex64 complex128 dtype finfo float16 float32 float64 get_default_dtype
iinfo int8 int16 int32 int64 promote_types result_type set_default_dtype uint8 uint16 uint32 uint64
""".split()  # noqa: SIM905

BY_NAME: dict[str, dtype] = {}
_PYTHON_KINDS = (builtins.bool, int, float, complex)
_INTEGER, _FLOAT, _COMPLEX = 1, 2, 3


class dtype(DType):  # noqa: N801
    """The type of a tensor's elements."""

    __slots__ = ("is_complex", "is_floating_point", "is_signed", "level")
    __module__ = "ndloom.torch"

    def __init__(self, name: str) -> None:
        super().__init__(name, as_dtype(name).itemsize)
        self.is_floating_point = "float" in name
        self.is_complex = "complex" in name
        self.is_signed = not name.startswith(("u", "bool"))
        self.level: builtins.int = (
            ("int" in name) + _FLOAT * self.is_floating_point + _COMPLEX * self.is_complex
        )
        BY_NAME[name] = self

    def to_real(self) -> dtype:
        """The dtype of a complex dtype's parts; any other dtype itself."""
        return {complex64: float32, complex128: float64}.get(self, self)

    def to_complex(self) -> dtype:
        """The complex dtype whose parts hold this one."""
        if self.level < _FLOAT:
            raise RuntimeError(f"to_complex: {self} has no complex counterpart")
        return complex128 if self.to_real() is float64 else complex64

    def __eq__(self, other: object) -> builtins.bool:
        return self is other

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)

    def __repr__(self) -> str:
        return f"torch.{self.name}"

    __str__ = __repr__


def _named(name: str) -> dtype:
    return (BY_NAME | ABSENT)[name]


bool = dtype("bool")
uint8 = dtype("uint8")
uint16 = dtype("uint16")
uint32 = dtype("uint32")
uint64 = dtype("uint64")
int8 = dtype("int8")
int16 = dtype("int16")
int32 = dtype("int32")
int64 = dtype("int64")
float16 = dtype("float16")
bfloat16 = dtype("bfloat16")
float32 = dtype("float32")
float64 = dtype("float64")
complex64 = dtype("complex64")
complex128 = dtype("complex128")

ALIASES = {
    "short": int16,
    "int": int32,
    "long": int64,
    "half": float16,
    "float": float32,
    "double": float64,
    "cfloat": complex64,
    "cdouble": complex128,
}


class _AbsentDType(dtype):
    """Libraries name it when they are imported. No tensor has it."""

    def __init__(self, name: str) -> None:
        DType.__init__(self, name, 1)
        self.is_floating_point = self.is_signed = name.startswith("float")
        self.is_complex, self.level = False, _FLOAT if self.is_signed else _INTEGER


ABSENT = {
    name: _AbsentDType(name)
    for name in """
    float4_e2m1fn_x2 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu qint8
    qint32 quint8
    """.split()  # noqa: SIM905
}

_default = float32
# Called when the default dtype changes.
listeners: list[Callable[[], None]] = []


def checked(given: Any, name: str) -> dtype:
    """A `dtype` argument, for which Python's number types may stand."""
    if type(given) is dtype:
        return given
    if isinstance(given, dtype):
        raise NotImplementedError(f"{name}: ndloom has no tensors of {given}")
    if any(given is kind for kind in _PYTHON_KINDS):
        return BY_NAME[as_dtype(given).name]
    raise TypeError(f"{name}: dtype must be a torch.dtype, not {given!r}")


def get_default_dtype() -> dtype:
    """The dtype that Python floats give."""
    return _default


def set_default_dtype(d: dtype, /) -> None:
    """Chooses the dtype that Python floats give, and that quotients of integers have."""
    global _default
    if not checked(d, "set_default_dtype").is_floating_point:
        raise TypeError(f"set_default_dtype: {d} is not a floating-point dtype")
    _default = checked(d, "set_default_dtype")
    for listener in listeners:
        listener()


def of_python_kind(kind: type) -> dtype:
    """The dtype that a number of this Python type gives."""
    return (bool, int64, _default, _default.to_complex())[_PYTHON_KINDS.index(kind)]


def _with_weaker(strong: dtype, weak: dtype) -> dtype:
    if weak.level <= strong.level:
        return strong
    return strong.to_complex() if strong.is_floating_point else weak


def meet(first: DType, second: DType | type) -> dtype | None:
    """The dtype in which one meets another or a Python number; None if there is none."""
    own = BY_NAME[first.name]
    if isinstance(second, type):
        return _with_weaker(own, of_python_kind(second))
    other = BY_NAME[second.name]
    is_wide_unsigned = {own, other} & {uint16, uint32, uint64}
    if is_wide_unsigned and own is not other and _FLOAT not in (own.level, other.level):
        return None
    return BY_NAME[_core.promote_types(own, other).name]


def promote_types(type1: dtype, type2: dtype) -> dtype:
    """The smallest dtype of the higher kind that holds both."""
    found = meet(checked(type1, "promote_types"), checked(type2, "promote_types"))
    if found is None:
        raise RuntimeError(f"promote_types: {type1} and {type2} do not meet")
    return found


def _strength_and_dtype(value: Any) -> tuple[int, dtype]:
    if isinstance(value, _core.TensorBase):
        return 2 if value.ndim else 1, BY_NAME[_core.native_dtype(value).name]
    for kind in _PYTHON_KINDS:
        if isinstance(value, kind):
            return 0, of_python_kind(kind)
    if getattr(value, "ndim", None) == 0:
        return _strength_and_dtype(value.item())  # One of NumPy's scalars.
    raise TypeError(f"result_type: expected a tensor or a number, not {type(value).__name__}")


def result_type(tensor: Any, other: Any) -> dtype:
    """The dtype of arithmetic on two tensors or numbers."""
    weak, strong = sorted(map(_strength_and_dtype, (tensor, other)), key=lambda pair: pair[0])
    return (promote_types if weak[0] == strong[0] else _with_weaker)(strong[1], weak[1])


def can_cast(from_: dtype, to: dtype) -> builtins.bool:
    """Whether a result of one dtype may be written to the other: its kind must not be lower."""
    return checked(from_, "can_cast").level <= checked(to, "can_cast").level


# The largest value, the step at one, and the smallest normal value.
_FLOAT8_LIMITS = {"float8_e4m3fn": (448.0, 2**-3, 2**-6), "float8_e5m2": (57344.0, 2**-2, 2**-14)}


class finfo:  # noqa: N801
    """The limits of a floating-point dtype; by default, of the default one."""

    __module__ = "ndloom.torch"

    def __init__(self, type: dtype | None = None) -> None:
        if isinstance(type, _AbsentDType) and type.name in _FLOAT8_LIMITS:
            self.max, self.eps, self.tiny = _FLOAT8_LIMITS[type.name]
            self.min, self.smallest_normal = -self.max, self.tiny
            self.bits, self.resolution, self.dtype = 8, 1.0, type.name
            return
        chosen = _default if type is None else checked(type, "finfo")
        if chosen.level < _FLOAT:
            raise TypeError(f"finfo: {chosen} is not a floating-point dtype; use iinfo")
        self.bits, self.eps, self.max, self.min, self.tiny, parts = _type_info.finfo(chosen)
        self.smallest_normal = self.tiny
        self.resolution = 10.0 ** -math.floor(-math.log10(self.eps))
        self.dtype = parts.name

    def __repr__(self) -> str:
        names = ("resolution", "min", "max", "eps", "smallest_normal", "tiny")
        limits = ", ".join(f"{name}={getattr(self, name):g}" for name in names)
        return f"finfo({limits}, dtype={self.dtype})"


class iinfo:  # noqa: N801
    """The limits of an integer dtype."""

    __module__ = "ndloom.torch"

    def __init__(self, type: dtype) -> None:
        chosen = checked(type, "iinfo")
        if chosen.level != _INTEGER:
            raise TypeError(f"iinfo: {chosen} is not an integer dtype")
        self.bits, self.max, self.min, _ = _type_info.iinfo(chosen)
        self.dtype = chosen.name

    def __repr__(self) -> str:
        return f"iinfo(min={self.min}, max={self.max}, dtype={self.dtype})"
