"""The tensor class. Its mathematical methods are attached by `_methods`."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self

from ... import _core, _functions, _parts
from ..._foundation import dtypes as _dtypes
from ..._foundation.base import AnyTensor, import_dlpack
from ..._foundation.device import Device
from .. import _target
from .._c_expression.typing import BY_NAME, Type, named
from . import _printing
from . import dtype as mstype

__all__ = ["Tensor", "tensor"]

_ERRORS: dict[str, type[Exception]] = {
    "shape": ValueError,
    "axis": ValueError,
    "index": IndexError,
    "dtype": TypeError,
    "value": ValueError,
    "overflow": OverflowError,
    "zero_division": ZeroDivisionError,
    "device": RuntimeError,
    "out_of_memory": RuntimeError,
    "autograd": RuntimeError,
    "linalg": ValueError,
}
_UNMIXABLE = (_dtypes.uint16, _dtypes.uint32, _dtypes.uint64)
_NUMBER_KINDS: tuple[type, ...] = (bool, int, float, complex)
_DTYPE_OF_KIND = (_dtypes.bool, _dtypes.int64, _dtypes.float32, _dtypes.complex64)


class _Initializer(Protocol):
    def make(self, shape: tuple[int, ...], dtype: Type) -> Tensor: ...


class Tensor(AnyTensor):
    """An array of numbers, made from a number, a list, a tuple, a NumPy array or a tensor.

    Python's ints give int32 where that holds them and its floats give float32. A NumPy array is
    copied and a tensor, of any dialect, is shared; both keep their dtype. Without data, `init`
    fills `shape`. `const_arg` is a hint for MindSpore's compiler, and changes nothing.
    """

    # There are no slots: tensors take attributes, which also keeps each one known to the garbage
    # collector, through which `set_context` finds those to move.

    if TYPE_CHECKING:

        @property
        def dtype(self) -> Type: ...  # type: ignore[override]

        def __getattr__(self, name: str) -> Any: ...

    def __new__(
        cls,
        input_data: Any = None,
        dtype: Type | None = None,
        shape: Sequence[int] | None = None,
        init: _Initializer | None = None,
        const_arg: bool = False,
        device: str | None = None,
    ) -> Self:
        if dtype is not None and not isinstance(dtype, Type):
            raise TypeError(f"Tensor: dtype must be one such as mindspore.float32, not {dtype!r}")
        if device is not None:
            _target.check_named("Tensor", device)
        if shape is None and init is None:
            return _core.TensorBase.__new__(cls, _from_data(input_data, dtype))
        if input_data is not None or shape is None or dtype is None:
            raise ValueError("Tensor: give either input_data, or a shape and a dtype to initialize")
        if init is None:
            return _core.TensorBase.__new__(cls, _parts.zeros(cls, shape, dtype, _target.device()))
        return _core.TensorBase.__new__(cls, init.make(tuple(shape), dtype))

    # NumPy's lowest, so that `array + tensor` is an array.
    __array_priority__ = -1_000_000

    __invert__ = _functions.logical_not

    item = _core.function(_core.item)
    tolist = _core.function(_core.tolist)
    is_contiguous = _core.function(_core.is_contiguous)
    contiguous = _functions.contiguous
    copy = clone = _functions.copy

    @staticmethod
    def from_numpy(array: Any) -> Tensor:
        """A tensor over a NumPy array's memory, if that is row-major and the target is the CPU."""
        if not hasattr(array, "__array_interface__"):
            raise TypeError(f"from_numpy: expected a NumPy array, not a {type(array).__name__}")
        return _functions.contiguous(_core.asarray(Tensor, array, None, _target.device(), None))

    @staticmethod
    def from_dlpack(source: Any) -> Tensor:
        """A tensor over the memory of anything that has `__dlpack__`, if it is on the target."""
        return Tensor(import_dlpack(Tensor, source))

    @property
    def device(self) -> str:  # type: ignore[override]
        """Where the elements live: 'CPU', or 'GPU:' and an index."""
        return str(_core.native_device(self)).upper()

    @property
    def itemsize(self) -> int:
        """The size of one element in bytes."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The size of all elements in bytes."""
        return self.size * self.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The step along each axis, in bytes."""
        return tuple(step * self.itemsize for step in super().strides)

    @property
    def data(self) -> Tensor:
        """The same elements, as a tensor that gradients do not flow through."""
        return _core.detach(self)

    def stride(self, dim: int | None = None) -> list[int] | int:
        """The step along each axis, or along `dim`, in elements."""
        steps = list(super().strides)
        return steps if dim is None else steps[dim]

    def dim(self) -> int:
        """The number of axes."""
        return self.ndim

    ndimension = dim

    def value(self) -> Tensor:
        """The elements as a plain tensor."""
        return _core.TensorBase.__new__(Tensor, self)

    def init_data(self) -> Self:
        """This tensor: its initializer ran when it was made."""
        return self

    def asnumpy(self) -> Any:
        """A NumPy array over the same memory, or a copy of a tensor that lives on a GPU."""
        return self.__array__()

    numpy = asnumpy

    def assign_value(self, value: Tensor) -> Self:
        """Makes this object stand for the elements of `value`, whatever their shape and dtype."""
        _core.rebind(self, Tensor(value))
        return self

    def set_dtype(self, dtype: Type) -> Type:
        """Converts this tensor to `dtype`, and returns that."""
        return self.assign_value(Tensor(self, dtype)).dtype

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return AnyTensor.__array__(_functions.to_device(_core.detach(self), "cpu"), dtype, copy)

    def __index__(self) -> int:
        if self.size != 1:
            raise TypeError(f"a tensor of shape {self.shape} cannot be used as an integer")
        return operator.index(_core.item(self))

    @staticmethod
    def _restore_device(location: str) -> Device:
        return _target.device()  # For `pickle`: every tensor lives on the target.

    def __copy__(self) -> Tensor:
        return _functions.copy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        return self.__copy__()

    def __str__(self) -> str:
        return _printing.as_numpy_prints(self)

    def __repr__(self) -> str:
        return _printing.describe(self)


def tensor(
    input_data: Any = None,
    dtype: Type | None = None,
    shape: Sequence[int] | None = None,
    init: _Initializer | None = None,
    const_arg: bool = False,
    device: str | None = None,
) -> Tensor:
    """A new `Tensor`, from the same arguments."""
    return Tensor(input_data, dtype, shape, init, const_arg, device)


def _from_data(data: Any, dtype: Type | None) -> Tensor:
    if type(data) in _NUMBER_KINDS or isinstance(data, list | tuple):
        found = _with_python_dtype(data) if dtype is None else _with_dtype(data, dtype)
        return _functions.to_device(found, _target.device())
    is_tensor = isinstance(data, _core.TensorBase)
    if not is_tensor and not hasattr(data, "__array_interface__"):
        raise TypeError(
            "Tensor: input_data must be a number, list, tuple, NumPy array or tensor, "
            f"not a {type(data).__name__}"
        )
    return _core.asarray(Tensor, data, dtype, _target.device(), None if is_tensor else True)


def _parse(data: Any, dtype: Type | None) -> Tensor:
    try:
        return _core.asarray(Tensor, data, dtype, None, True)
    except ValueError as ragged:
        raise TypeError(str(ragged)) from None


def _with_dtype(data: Any, dtype: Type) -> Tensor:
    try:
        return _parse(data, dtype)
    except OverflowError:
        return _functions.astype(_parse(data, mstype.int64), dtype)  # Integers wrap around.


def _with_python_dtype(data: Any) -> Tensor:
    if type(data) is int and -(2**31) <= data < 2**31:
        return _parse(data, mstype.int32)
    found = _parse(data, None)
    if found.dtype is mstype.float64:
        return _functions.astype(found, mstype.float32)
    first = data
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if type(first) not in _NUMBER_KINDS:
        return found
    if found.dtype.is_complex:
        return _parse(data, mstype.complex128)
    if found.dtype is not mstype.int64:
        return found
    narrow = _functions.astype(found, mstype.int32)
    return narrow if _functions.all(narrow == found) else found


def _promote(a: _dtypes.DType, b: _dtypes.DType | type) -> _dtypes.DType | None:
    if not isinstance(b, type):
        refused = a is not b and (a in _UNMIXABLE or b in _UNMIXABLE)
        return None if refused else _core.promote_types(a, b)
    kind = _NUMBER_KINDS.index(b)
    if kind <= _NUMBER_KINDS.index(mstype.dtype_to_pytype(named(a.name))):
        return a
    return _dtypes.complex128 if a is _dtypes.float64 else _DTYPE_OF_KIND[kind]


_core.register_dialect(
    Tensor, _ERRORS, dtypes=BY_NAME, promote=_promote, wraps_integers=True, rebinds_in_place=True
)
