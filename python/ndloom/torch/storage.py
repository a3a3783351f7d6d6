"""The memory behind tensors."""

from __future__ import annotations

import copy
import mmap
import os
from collections.abc import Iterator
from typing import Any, Self

from .. import _core, _functions, _parts
from . import _device, _dtypes
from ._tensor import Tensor

__all__ = ["TypedStorage", "UntypedStorage"]

_COPIED_AT_ONCE = 8 << 20


class _Storage:
    def __init__(self, source: Any, dtype: _dtypes.dtype, place: _device.DeviceLike | None) -> None:
        if isinstance(source, Tensor):
            self.elements = source
        elif isinstance(source, int):
            self.elements = _parts.empty(Tensor, source, dtype, _device.to_native(place))
        else:
            self.elements = _core.asarray(Tensor, [*source], dtype, _device.to_native(place), True)

    @property
    def device(self) -> _device.device:
        """Where the memory is."""
        return self.elements.device

    @property
    def is_cuda(self) -> bool:
        """Whether the memory is on a GPU."""
        return self.elements.is_cuda

    def size(self) -> int:
        """The number of elements."""
        return len(self.elements)

    __len__ = size

    def element_size(self) -> int:
        """The bytes in one element."""
        return self.elements.element_size()

    def nbytes(self) -> int:
        """The bytes in all the elements."""
        return self.elements.nbytes

    def data_ptr(self) -> int:
        """The address of the first byte. Tensors share memory only if theirs are equal."""
        return int(self.elements.data_ptr())  # type: ignore[attr-defined]

    def tolist(self) -> list[Any]:
        """The elements as Python numbers."""
        return list(_core.tolist(self.elements))

    def clone(self) -> Self:
        """A copy."""
        return type(self)(_functions.copy(self.elements))  # type: ignore[call-arg]

    def to(self, *, device: _device.DeviceLike, non_blocking: bool = False) -> Self:
        """This storage if it is on `device`, else a copy there. `non_blocking` is a hint."""
        moved = _functions.to_device(self.elements, _device.to_native(device))
        return self if moved.device == self.device else type(self)(moved)  # type: ignore[call-arg]

    def cpu(self) -> Self:
        """This storage on the CPU."""
        return self.to(device="cpu")

    def cuda(self, device: _device.DeviceLike | None = None, non_blocking: bool = False) -> Self:
        """This storage on a GPU, by default the current one."""
        return self.to(device="cuda" if device is None else device, non_blocking=non_blocking)

    def copy_(self, source: _Storage) -> Self:
        """Overwrites the elements with those of another storage."""
        self.elements[...] = source.elements
        return self

    def fill_(self, value: Any) -> Self:
        """Sets every element."""
        self.elements[...] = value
        return self

    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            return _core.item(self.elements[index])
        part = copy.copy(self)
        part.elements = self.elements[index]
        return part

    def __setitem__(self, index: int | slice, value: Any) -> None:
        self.elements[index] = value

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def _text(self, details: str) -> str:
        lines = "".join(f" {element}\n" for element in self) or " \n"
        title = f"torch.storage.{type(self).__name__}({details}device={self.device})"
        return f"{lines}[{title} of size {self.size()}]"


class _PrivateFile:
    """A file mapped so that writes stay in this process."""

    def __init__(self, mapping: mmap.mmap) -> None:
        self.mapping = mapping
        self.octets: Tensor = _core.asarray(Tensor, memoryview(mapping), None, None, False)
        # Until then nobody can have written to it.
        self.is_lent = False

    def lend(self, span: range) -> Tensor:
        self.is_lent = True
        return self.octets[span.start : span.stop]

    def copy(self, span: range) -> Tensor:
        """The copy takes the place of the mapped pages, which would otherwise count twice."""
        copied: Tensor = _parts.empty(Tensor, len(span), _dtypes.uint8, "cpu")
        for done in range(0, len(span), _COPIED_AT_ONCE):
            part = span[done : done + _COPIED_AT_ONCE]
            copied[done : done + len(part)] = self.octets[part.start : part.stop]
            if not self.is_lent:
                start = part.start - part.start % mmap.PAGESIZE
                self.mapping.madvise(mmap.MADV_DONTNEED, start, part.stop - start)
        return copied


class UntypedStorage(_Storage):
    """A storage as bytes. Make one from a count of bytes or from their values."""

    is_private_file = False
    # Part of a private file has these, and gets its `elements` only when they are asked for.
    _file: _PrivateFile | None = None
    _span = range(0)

    def __init__(self, source: Any = 0, /, *, device: _device.DeviceLike | None = None) -> None:
        super().__init__(source, _dtypes.uint8, device)

    @classmethod
    def from_file(
        cls, filename: str | os.PathLike[str], shared: bool = False, nbytes: int = 0
    ) -> Self:
        """The first `nbytes` of a file, mapped. Writes reach the file only if `shared`."""
        if nbytes == 0:
            return cls()
        with open(filename, "a+b" if shared else "rb") as file:
            if (size := os.fstat(file.fileno()).st_size) < nbytes:
                if not shared:
                    raise RuntimeError(f"from_file: {filename} has {size} bytes, not {nbytes}")
                file.truncate(nbytes)
            access = mmap.ACCESS_WRITE if shared else mmap.ACCESS_COPY
            mapped = mmap.mmap(file.fileno(), nbytes, access=access)
        if shared:
            return cls(_core.asarray(Tensor, memoryview(mapped), None, None, False))
        return cls._part_of(_PrivateFile(mapped), range(nbytes))

    @classmethod
    def _part_of(cls, file: _PrivateFile, span: range) -> Self:
        part = cls.__new__(cls)
        part._file, part._span, part.is_private_file = file, span, True
        return part

    def __getattr__(self, name: str) -> Any:
        if name != "elements" or self._file is None:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        self.elements = self._file.lend(self._span)
        return self.elements

    def __getstate__(self) -> dict[str, Any]:
        return {"elements": self.elements, "is_private_file": self.is_private_file}

    def __getitem__(self, index: int | slice) -> Any:
        if self._file is not None and isinstance(index, slice) and index.step in (None, 1):
            return self._part_of(self._file, self._span[index])
        return super().__getitem__(index)

    def copied_bytes(self) -> Tensor:
        """A tensor of the bytes, in memory of its own."""
        return _functions.copy(self.elements) if self._file is None else self._file.copy(self._span)

    def untyped(self) -> Self:
        """This storage."""
        return self

    def __repr__(self) -> str:
        return self._text("")


class TypedStorage(_Storage):
    """A storage as elements of one dtype. Make one from a count or from values."""

    def __init__(
        self,
        source: Any = 0,
        /,
        *,
        dtype: _dtypes.dtype | None = None,
        device: _device.DeviceLike | None = None,
    ) -> None:
        super().__init__(source, dtype or _dtypes.get_default_dtype(), device)

    @property
    def dtype(self) -> _dtypes.dtype:
        """The type of the elements."""
        return self.elements.dtype

    def untyped(self) -> UntypedStorage:
        """The same memory as bytes."""
        return UntypedStorage(_parts.reinterpret(self.elements, _dtypes.uint8))

    def __repr__(self) -> str:
        return self._text(f"dtype={self.dtype}, ")
