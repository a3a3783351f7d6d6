"""The classes that MXNet's pickles of sparse arrays name. Such an array loads as a dense one."""

from .ndarray import NDArray

__all__ = ["CSRNDArray", "RowSparseNDArray"]


class _Densified:
    def __new__(cls, handle: None = None) -> NDArray:  # type: ignore[misc]
        return NDArray(handle)


class CSRNDArray(_Densified):
    """Compressed sparse rows. No array has this class."""


class RowSparseNDArray(_Densified):
    """Chosen rows of an array. No array has this class."""
