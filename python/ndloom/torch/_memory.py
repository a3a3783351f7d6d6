"""Methods that show or change where and how a tensor's elements lie."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import _core, _functions, _parts
from .._foundation.shortcut import Plain, shortcut
from . import _layout
from ._layout import contiguous_format, copy_in_format, has_format, preserve_format
from ._size import Size, given_size
from ._tensor import Tensor, also_method, assigned, resize, row_major_strides, whole_storage
from .storage import TypedStorage, UntypedStorage

__all__ = ["clone", "fill_", "resize_as_", "zero_"]


@also_method
@shortcut(_functions.positive, Plain.TENSOR)
def clone(input: Tensor, *, memory_format: _layout.memory_format = preserve_format) -> Tensor:
    """A copy, through which gradients flow back."""
    return copy_in_format(input, memory_format)


@also_method
@shortcut(_core.is_contiguous, Plain.TENSOR)
def is_contiguous(self: Tensor, memory_format: _layout.memory_format = contiguous_format) -> bool:
    """Whether the elements lie in the given order, with no gaps."""
    return has_format(self, memory_format)


@also_method
@shortcut(_functions.contiguous, Plain.TENSOR)
def contiguous(self: Tensor, memory_format: _layout.memory_format = contiguous_format) -> Tensor:
    """This tensor if it `is_contiguous`, else a copy that is."""
    return self if has_format(self, memory_format) else copy_in_format(self, memory_format)


@also_method
def copy_(self: Tensor, other: Any, non_blocking: bool = False) -> Tensor:
    """Overwrites the elements with `other`, of any dtype and device. `non_blocking` is a hint."""
    if isinstance(other, Tensor) and other.ndim > self.ndim:
        raise RuntimeError(f"copy_: size {list(other.shape)} does not fit {list(self.shape)}")
    drops_imaginary = isinstance(other, Tensor) and other.is_complex() and not self.is_complex()
    return assigned(self, _functions.real(other) if drops_imaginary else other, "copy_")


@also_method
def fill_(input: Tensor, value: Any) -> Tensor:
    """Sets every element to a number."""
    if getattr(value, "ndim", 0) > 0:
        raise RuntimeError(f"fill_: the value must have no dimensions, not {value.ndim}")
    return assigned(input, value, "fill_")


@also_method
def zero_(input: Tensor) -> Tensor:
    """Sets every element to zero."""
    return assigned(input, 0, "zero_")


@also_method
def resize_(self: Tensor, *lengths: Any, size: Sequence[int] | None = None) -> Tensor:
    """Gives the tensor any size, reading its storage in order. New elements are arbitrary."""
    given = given_size(lengths, size, "resize_")
    resize(self, Size(given if isinstance(given, Sequence) else [given]))
    return self


@also_method
def resize_as_(input: Tensor, the_template: Tensor) -> Tensor:
    """`resize_` to the size of another tensor."""
    resize(input, the_template.shape)
    return input


@also_method
def set_(
    self: Tensor,
    source: Tensor | TypedStorage | UntypedStorage | None = None,
    storage_offset: int = 0,
    size: Sequence[int] | None = None,
    stride: Sequence[int] | None = None,
) -> Tensor:
    """Makes this tensor a view of another or of a storage; with no argument, empty."""
    if self.requires_grad and _core.is_grad_enabled():
        raise RuntimeError("set_: a tensor that requires a gradient cannot change while recording")
    if source is None:
        elements = _parts.empty(Tensor, 0, self.dtype, self.device)
    elif isinstance(source, UntypedStorage):
        elements = _parts.reinterpret(source.elements, self.dtype)
    else:
        elements = source if isinstance(source, Tensor) else source.elements
    if elements.dtype is not self.dtype:
        raise RuntimeError(f"set_: a tensor of {self.dtype} cannot view {elements.dtype}")
    if size is not None:
        steps = row_major_strides(Size(size)) if stride is None else stride
        start = _core.storage_offset(elements) + storage_offset
        elements = _parts.as_strided(elements, size, steps, start)
    elif storage_offset or stride is not None:
        raise TypeError("set_: storage_offset and stride need a size")
    _core.replace_data(self, elements)
    return self


@also_method
def storage(self: Tensor) -> TypedStorage:
    """All the memory that this tensor is a view of, as elements of its dtype."""
    return TypedStorage(whole_storage(self))


@also_method
def untyped_storage(self: Tensor) -> UntypedStorage:
    """All the memory that this tensor is a view of, as bytes."""
    return storage(self).untyped()


@also_method
def storage_offset(self: Tensor) -> int:
    """How many elements of the storage come before this tensor's first."""
    return _core.storage_offset(self)


@also_method
def data_ptr(self: Tensor) -> int:
    """The address of the first element. Write through `numpy()`, which the engine knows about."""
    if self.numel() == 0 or self.is_meta:
        return 0
    return _core.storage_address(self) + storage_offset(self) * self.element_size()


@also_method
def is_set_to(self: Tensor, tensor: Tensor) -> bool:
    """Whether both are the same elements in the same arrangement."""
    return _core.same_elements(self, tensor)


@also_method
def pin_memory(self: Tensor) -> Tensor:
    """A copy on the CPU. ndloom does not lock its pages."""
    if self.is_cuda:
        raise RuntimeError("pin_memory: the tensor must be on the cpu")
    return clone(self)


@also_method
def is_pinned(self: Tensor) -> bool:
    """False: no memory is pinned."""
    return False


setattr(Tensor, "_base", property(_core.base_of, doc="The tensor that this is a view of, or None."))  # noqa: B010


@also_method
def to_dense(self: Tensor) -> Tensor:
    """This tensor, since none is sparse."""
    return self
