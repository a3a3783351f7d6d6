"""The tensor class. The other modules add their functions to it as methods."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self, TypeVar

from .. import _core, _functions, _parts
from .._foundation.base import AnyTensor
from . import _device, _dtypes
from ._errors import ERRORS, blame
from ._layout import strided
from ._size import Size

Function = TypeVar("Function", bound=Callable[..., Any])

_BASE: Any = _core.TensorBase


class Tensor(AnyTensor):
    """A strided array of numbers.

    `Tensor(data)` takes nested lists or an array, and `Tensor(2, 3)` leaves its elements
    uninitialised; both have the default dtype. `torch.tensor` infers the dtype.
    """

    # `_kept_grad` is the gradient of a tensor that is no leaf of a graph. In a tensor that `grad`
    # gave, `_grad_of` is whose it is.
    __slots__ = ("__dict__", "_grad_of", "_kept_grad")
    __module__ = "ndloom.torch"

    shape: Size
    dtype: _dtypes.dtype
    _grad_of: Tensor
    _kept_grad: Tensor | None

    layout = strided
    is_sparse = is_sparse_csr = is_quantized = is_mkldnn = is_mps = is_xla = is_xpu = False
    is_nested = False

    if TYPE_CHECKING:
        # `_typed` defines it, beside the other constructors.
        def __new__(cls, *args: Any, device: _device.DeviceLike | None = None) -> Self: ...

    @property
    def device(self) -> _device.device:  # type: ignore[override]
        """Where the elements live."""
        return _device.from_native(_core.native_device(self))

    @property
    def is_cuda(self) -> bool:
        """Whether the tensor is on a GPU."""
        return _core.native_device(self).kind == "gpu"

    @property
    def is_cpu(self) -> bool:
        """Whether the tensor is on the CPU."""
        return _core.native_device(self).kind == "cpu"

    @property
    def is_meta(self) -> bool:
        """Whether the tensor has a shape and a dtype, but no elements."""
        return _core.native_device(self).kind == "meta"

    def get_device(self) -> int:
        """The index of the tensor's GPU, or -1 on the CPU."""
        return _core.native_device(self).index if self.is_cuda else -1

    def size(self, dim: int | None = None) -> Any:  # type: ignore[override]
        """The shape, or the length of one dimension."""
        return self.shape if dim is None else _entry(self.shape, dim, "size")

    def stride(self, dim: int | None = None) -> Any:
        """The step along each dimension or along one, counted in elements."""
        return self.strides if dim is None else _entry(self.strides, dim, "stride")

    def dim(self) -> int:
        """The number of dimensions."""
        return self.ndim

    def numel(self) -> int:
        """The number of elements."""
        count: int = _BASE.size.__get__(self)
        return count

    ndimension = dim
    nelement = numel

    def element_size(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    itemsize = property(element_size)

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements."""
        return self.numel() * self.dtype.itemsize

    def is_floating_point(self) -> bool:
        """Whether the elements are real floating-point numbers."""
        return self.dtype.is_floating_point

    def is_complex(self) -> bool:
        """Whether the elements are complex."""
        return self.dtype.is_complex

    def is_signed(self) -> bool:
        """Whether the dtype can hold negative numbers."""
        return self.dtype.is_signed

    item = _core.function(_core.item)
    tolist = _core.function(_core.tolist)
    detach = _core.function(_core.detach)

    def _set_requires_grad(self, required: bool) -> None:
        if not isinstance(required, bool):
            raise RuntimeError(f"requires_grad must be a bool, not {type(required).__name__}")
        if required != self.requires_grad:
            gradient = self.grad
            _BASE.requires_grad.__set__(self, required)
            if gradient is not None:
                self.grad = gradient

    requires_grad: Any = property(
        _BASE.requires_grad.__get__,
        _set_requires_grad,
        doc="Whether operations on this tensor are recorded for backward.",
    )

    @property
    def grad(self) -> Tensor | None:
        """The gradient that backward passes have added up, or None."""
        gradient: Tensor | None = _BASE.grad.__get__(self)
        if gradient is None:
            return getattr(self, "_kept_grad", None)
        gradient._grad_of = self
        return gradient

    @grad.setter
    def grad(self, gradient: Tensor | None) -> None:
        if self.requires_grad and self.is_leaf:
            _BASE.grad.__set__(self, gradient)
            gradient = None
        elif gradient is not None and _kind(gradient) != _kind(self):
            raise RuntimeError(f"grad: {_kind(gradient)} does not match its tensor, {_kind(self)}")
        self._kept_grad = gradient

    @grad.deleter
    def grad(self) -> None:
        self.grad = None

    @property
    def data(self) -> Tensor:
        """The same elements outside the graph. Autograd does not notice writes through it."""
        return _core.unwatched_alias(self)

    @data.setter
    def data(self, data: Tensor) -> None:
        if not isinstance(data, Tensor):
            raise TypeError(f"data must be a tensor, not {type(data).__name__}")
        if _core.same_elements(self, data):
            return  # As after `x.data -= step`.
        gradient = self.grad
        _core.replace_data(self, data)
        if gradient is not None and _kind(gradient) == _kind(self):
            self.grad = gradient
        if hasattr(self, "_grad_of"):
            self._grad_of.grad = Tensor(self)

    def __iter__(self) -> Iterator[Self]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d tensor")
        return super().__iter__()

    def __reversed__(self) -> Tensor:
        return _functions.copy(_functions.flip(self, 0)) if self.ndim else self

    def _only_number(self) -> Any:
        if self.numel() != 1:
            raise ValueError(f"a tensor of {self.numel()} elements is not one Python number")
        return _core.item(self)

    def __float__(self) -> float:
        return float(self._only_number())

    def __int__(self) -> int:
        return int(self._only_number())

    def __index__(self) -> int:
        if self.numel() != 1 or self.dtype.is_floating_point or self.dtype.is_complex:
            raise TypeError("only an integer tensor of one element can be used as an integer")
        return int(_core.item(self))

    def __format__(self, spec: str) -> str:
        is_number = self.ndim == 0 and not self.is_meta
        return format(_core.item(self), spec) if is_number else object.__format__(self, spec)


def _kind(x: Tensor) -> str:
    return f"{x.dtype} of size {list(x.shape)} on {x.device}"


def _entry(values: tuple[int, ...], dim: int, name: str) -> int:
    if not -len(values) <= operator.index(dim) < len(values):
        raise IndexError(f"{name}: dimension {dim} is out of range for {len(values)} dimensions")
    return tuple.__getitem__(values, dim)


def also_method(function: Function) -> Function:
    """Makes a function a method of Tensor too."""
    setattr(Tensor, function.__name__, function)
    return function


def assigned(x: Tensor, value: Any, name: str) -> Tensor:
    """`x` after `x[...] = value`, whose errors bear the caller's `name`."""
    try:
        x[...] = value
    except Exception as error:
        blame(error, name)
        raise
    return x


def row_major_strides(shape: tuple[int, ...]) -> list[int]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * max(shape[axis], 1)
    return strides


def whole_storage(x: Tensor) -> Tensor:
    """All of the storage of `x`, as a vector of its dtype that is outside the graph."""
    count = _core.storage_bytes(x) // x.dtype.itemsize
    return _parts.as_strided(_core.detach(x), (count,), (1,), 0)


def resize(x: Tensor, shape: Size) -> None:
    """Lays `x` out anew from its first element, in a larger storage if it must."""
    if shape == x.shape:
        return
    if x.requires_grad:
        raise RuntimeError("resize_: a tensor that requires a gradient cannot be resized")
    storage, offset = whole_storage(x), _core.storage_offset(x)
    if offset + shape.numel() > len(storage):
        if _core.is_shared(x):
            raise RuntimeError("resize_: memory that is shared with another library cannot grow")
        storage = _functions.resize(storage, offset + shape.numel())
    _core.rebind(x, _parts.as_strided(storage, shape, row_major_strides(shape), offset))


def deliver(result: Tensor, out: Tensor | None, name: str) -> Tensor:
    """Handles a function's `out` argument."""
    if out is None:
        return result
    if not isinstance(out, Tensor):
        raise TypeError(f"{name}: out must be a tensor, not {type(out).__name__}")
    if _core.is_grad_enabled() and (result.requires_grad or out.requires_grad):
        raise RuntimeError(f"{name}: out= cannot be used with tensors that require a gradient")
    if not _dtypes.can_cast(result.dtype, out.dtype) or result.device != out.device:
        raise RuntimeError(f"{name}: {_kind(result)} cannot be written to {_kind(out)}")
    resize(out, result.shape)
    out[...] = result
    return out


def _register() -> None:
    _core.register_dialect(
        Tensor,
        ERRORS,
        dtypes=_dtypes.BY_NAME,
        shape_type=Size,
        promote=_dtypes.meet,
        weak_rank_zero=True,
        wraps_integers=True,
        scales_halves_in_float=True,
        forward_steps_only=True,
        selects_before_gathering=True,
        byte_masks=True,
        lists_as_tuples=True,
        assigns_across_devices=True,
    )


_register()
_dtypes.listeners.append(_register)
