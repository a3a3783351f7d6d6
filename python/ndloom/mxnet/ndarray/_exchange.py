"""Arrays that share memory with other libraries."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakValueDictionary

import numpy

from ... import _core
from ..._foundation.base import import_dlpack
from ._operator import also_method
from .ndarray import NDArray, scalar_type

__all__ = ["from_dlpack", "from_numpy", "to_dlpack_for_read", "to_dlpack_for_write"]

# The NumPy arrays that `from_numpy` made read-only, by their ids. Their memory is still writable.
_frozen: WeakValueDictionary[int, Any] = WeakValueDictionary()


@contextmanager
def _thawed(array: Any) -> Iterator[None]:
    """Undoes for a while what `from_numpy` did to an array, or to the one that it is a view of."""
    chain = [array.base, array] if id(array.base) in _frozen else [array] * (id(array) in _frozen)
    locked = [each for each in chain if not each.flags.writeable]
    try:
        with suppress(ValueError):  # Its owner has since locked the memory.
            for each in locked:
                each.flags.writeable = True
        yield
    finally:
        for each in locked:
            each.flags.writeable = False


def from_numpy(ndarray: Any, zero_copy: bool = True, array_cls: type[NDArray] = NDArray) -> NDArray:
    """An array over the memory of a row-major NumPy array, which becomes read-only.

    With `zero_copy=False` it is a copy of any NumPy array, in its dtype.
    """
    if not isinstance(ndarray, numpy.ndarray):
        raise TypeError(f"from_numpy: expected a NumPy array, not {type(ndarray).__name__}")
    if zero_copy and not ndarray.flags.c_contiguous:
        raise ValueError("from_numpy: only a C-contiguous array can be shared; use zero_copy=False")
    dtype = scalar_type(ndarray.dtype)
    with _thawed(ndarray):
        result = _core.asarray(array_cls, ndarray, dtype, "cpu", not zero_copy)
        if zero_copy and ndarray.flags.writeable:
            _frozen[id(ndarray)] = ndarray
            ndarray.flags.writeable = False
    return result if type(result) is array_cls else array_cls(result)


def from_dlpack(dlpack: Any) -> NDArray:
    """An array over the memory of a DLPack capsule, or of anything that has `__dlpack__`."""
    is_capsule = type(dlpack).__name__ == "PyCapsule"
    shared = _core.from_capsule(NDArray, dlpack) if is_capsule else import_dlpack(NDArray, dlpack)
    if not _core.is_contiguous(shared):
        raise ValueError(f"from_dlpack: strides {shared.strides} are not row-major")
    return shared


@also_method
def to_dlpack_for_read(data: NDArray) -> Any:
    """A DLPack capsule over the array's memory, once all pending work on it has finished."""
    return _core.detach(data).__dlpack__()


@also_method
def to_dlpack_for_write(data: NDArray) -> Any:
    """A DLPack capsule through which the array's memory may be written."""
    return to_dlpack_for_read(data)
