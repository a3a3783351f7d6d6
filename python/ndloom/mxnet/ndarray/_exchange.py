"""Arrays that share memory with other libraries."""

from typing import Any

import numpy

from ... import _core
from ..._foundation.base import import_dlpack
from ._operator import also_method
from .ndarray import NDArray, scalar_type

__all__ = ["from_dlpack", "from_numpy", "to_dlpack_for_read", "to_dlpack_for_write"]


def from_numpy(ndarray: Any, zero_copy: bool = True, array_cls: type[NDArray] = NDArray) -> NDArray:
    """An array over the memory of a row-major NumPy array, which becomes read-only.

    With `zero_copy=False` it is a copy of any NumPy array, in its dtype.
    """
    if not isinstance(ndarray, numpy.ndarray):
        raise TypeError(f"from_numpy: expected a NumPy array, not {type(ndarray).__name__}")
    if zero_copy and not ndarray.flags.c_contiguous:
        raise ValueError("from_numpy: only a C-contiguous array can be shared; use zero_copy=False")
    result = _core.asarray(array_cls, ndarray, scalar_type(ndarray.dtype), "cpu", not zero_copy)
    if zero_copy:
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
