"""Methods that give a tensor in another dtype, on another device, or to another library."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _core, _functions
from .._foundation.base import AnyTensor
from . import _dtypes, _layout
from ._device import DeviceLike, to_native
from ._layout import copy_in_format, has_format, preserve_format
from ._tensor import Tensor, also_method
from ._typed import find_type, type_name


def _in_format(x: Tensor, wanted: _layout.memory_format | None) -> Tensor:
    if wanted is None or wanted is preserve_format or has_format(x, wanted):
        return x
    return copy_in_format(x, wanted)


def _cast(x: Tensor, dtype: _dtypes.dtype) -> Tensor:
    if x.dtype.is_complex and not dtype.is_complex and dtype is not _dtypes.bool:
        x = _functions.real(x)
    elif x.dtype.is_floating_point and dtype.level == _dtypes.int8.level and dtype.itemsize < 4:
        x = _functions.astype(x, _dtypes.int64)  # PyTorch wraps these, where the core clamps.
    return _functions.astype(x, dtype, copy=False)


@also_method
def to(
    self: Tensor,
    *args: Any,
    device: DeviceLike | None = None,
    dtype: _dtypes.dtype | None = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: _layout.memory_format | None = None,
) -> Tensor:
    """The tensor in a dtype, on a device, or both, or with those of another tensor.

    It is this tensor itself if nothing changes, unless `copy` is set. `non_blocking` is a hint.
    """
    is_plain = dtype is None and device is None and memory_format is None and not copy
    if is_plain and len(args) == 1 and isinstance(args[0], _dtypes.dtype):
        return _cast(self, _dtypes.checked(args[0], "to"))
    flags = [argument for argument in args if isinstance(argument, bool)]
    for argument in args[: len(args) - len(flags)]:
        if isinstance(argument, Tensor):
            device, dtype = argument.device, argument.dtype
        elif isinstance(argument, _dtypes.dtype | type):
            dtype = _dtypes.checked(argument, "to")
        elif argument is not None:
            device = argument
    result = self if dtype is None else _cast(self, _dtypes.checked(dtype, "to"))
    if device is not None:
        result = _functions.to_device(result, to_native(device))
    result = _in_format(result, memory_format)
    return _functions.positive(self) if result is self and (copy or any(flags[1:])) else result


@also_method
def cpu(self: Tensor, memory_format: _layout.memory_format = preserve_format) -> Tensor:
    """This tensor if it is on the CPU, else a copy there."""
    return _in_format(_functions.to_device(self, "cpu"), memory_format)


@also_method
def cuda(
    self: Tensor,
    device: DeviceLike | None = None,
    non_blocking: bool = False,
    memory_format: _layout.memory_format = preserve_format,
) -> Tensor:
    """This tensor if it is on the GPU, by default the current one, else a copy there."""
    place = to_native("cuda" if device is None else device)
    if place.kind != "gpu":
        raise RuntimeError(f"cuda: {device} is not a cuda device")
    return _in_format(_functions.to_device(self, place), memory_format)


def _type(self: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    """The name of the tensor's type; or the tensor in a dtype, or a type such as `LongTensor`."""
    if dtype is None:
        return type_name(self)
    if isinstance(dtype, _dtypes.dtype):
        return _cast(self, dtype)
    wanted = find_type(dtype)
    moved = self if wanted.is_cuda == self.is_cuda else (cuda if wanted.is_cuda else cpu)(self)
    return _cast(moved, wanted.dtype)


_type.__name__ = "type"
also_method(_type)


@also_method
def type_as(self: Tensor, other: Tensor) -> Tensor:
    """The tensor with the dtype and device of `other`."""
    return to(self, other)


def _cast_method(name: str, dtype: _dtypes.dtype) -> Callable[..., Tensor]:
    def method(self: Tensor, memory_format: _layout.memory_format = preserve_format) -> Tensor:
        return _in_format(_cast(self, dtype), memory_format)

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"The tensor in {dtype}; itself if it has that dtype."
    return method


_OTHER_CASTS = {"byte": "uint8", "char": "int8", "bool": "bool", "bfloat16": "bfloat16"}
for _name, _own in _OTHER_CASTS.items():
    also_method(_cast_method(_name, _dtypes.BY_NAME[_own]))
for _name, _dtype in _dtypes.ALIASES.items():
    also_method(_cast_method(_name, _dtype))


@also_method
def __array__(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Any:  # noqa: N807
    if self.requires_grad and _core.is_grad_enabled():
        raise RuntimeError("numpy: the tensor requires a gradient; use tensor.detach().numpy()")
    if not self.is_cpu or self.dtype is _dtypes.bfloat16:
        raise TypeError(f"numpy: NumPy cannot hold {self.dtype} on {self.device}; convert it first")
    return AnyTensor.__array__(_core.detach(self), dtype, copy)


@also_method
def __array_wrap__(self: Tensor, array: Any, *context: Any) -> Tensor:  # noqa: N807
    return _core.asarray(Tensor, array, None, None, None)


@also_method
def numpy(self: Tensor, *, force: bool = False) -> Any:
    """A NumPy array over the same memory. With `force`, of any tensor, as a copy if need be."""
    return __array__(cpu(_core.detach(self)) if force else self)


@also_method
def apply_(self: Tensor, callable: Callable[[Any], Any]) -> Tensor:
    """Replaces each element with what a Python function makes of it."""
    return map_(self, self, lambda element, _: callable(element))


@also_method
def map_(self: Tensor, other: Tensor, callable: Callable[[Any, Any], Any]) -> Tensor:
    """Replaces each element with what a Python function makes of it and of that of `other`."""
    if self.requires_grad or other.requires_grad:
        raise RuntimeError("a Python function cannot be applied to a tensor that needs a gradient")
    both = (self, _functions.broadcast_to(other, self.shape))
    results = [*map(callable, *(_core.tolist(_functions.reshape(x, -1)) for x in both))]
    flat = _core.asarray(Tensor, results, self.dtype, None, None)
    self[...] = _functions.reshape(flat, self.shape)
    return self
