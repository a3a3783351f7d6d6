"""Collections of samples that are read by index."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

from .... import data
from ...ndarray import NDArray
from ...recordio import MXIndexedRecordIO
from .sampler import FilterSampler

__all__ = ["ArrayDataset", "Dataset", "RecordFileDataset", "SimpleDataset"]


def _on_first(function: Callable[[Any], Any], first: Any, *others: Any) -> Any:
    return (function(first), *others) if others else function(first)


class Dataset:
    """A subclass defines `__getitem__` and `__len__`."""

    def __getitem__(self, idx: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")

    def sample(self, sampler: Any) -> Dataset:
        return SimpleDataset(data.Subset(self, list(sampler)))

    def filter(self, fn: Callable[[Any], Any]) -> Dataset:
        return self.sample(FilterSampler(fn, self))

    def take(self, count: int | None) -> Dataset:
        return self.sample(range(len(self))[:count])

    def shard(self, num_shards: int, index: int) -> Dataset:
        """One of some nearly equal runs of samples."""
        if not 0 <= index < num_shards:
            raise AssertionError(f"there is no shard {index} of {num_shards}")
        share, rest = divmod(len(self), num_shards)
        return self.sample(range(*(i * share + min(i, rest) for i in (index, index + 1))))

    def transform(self, fn: Callable[..., Any], lazy: bool = True) -> Dataset:
        """`fn` of each sample, whose fields are its arguments: at each reading, or else now."""
        changed = _Transformed(self, fn)
        return changed if lazy else SimpleDataset([changed[i] for i in range(len(self))])

    def transform_first(self, fn: Callable[[Any], Any], lazy: bool = True) -> Dataset:
        return self.transform(functools.partial(_on_first, fn), lazy)


class SimpleDataset(Dataset):
    """Anything that has a length and indices."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, idx: Any) -> Any:
        return self._data[idx]


class _Transformed(SimpleDataset):
    def __init__(self, source: Dataset, fn: Callable[..., Any]) -> None:
        super().__init__(source)
        self._fn = fn

    def __getitem__(self, idx: Any) -> Any:
        sample = self._data[idx]
        return self._fn(*sample) if isinstance(sample, tuple) else self._fn(sample)


class ArrayDataset(Dataset):
    """The rows of some arrays, side by side. A vector gives NumPy's numbers."""

    def __init__(self, *args: Any) -> None:
        if len({len(each) for each in args}) != 1:
            raise AssertionError(f"ArrayDataset: the lengths {list(map(len, args))} are not one")
        self._data = [x.asnumpy() if isinstance(x, NDArray) and x.ndim == 1 else x for x in args]

    def __len__(self) -> int:
        return len(self._data[0])

    def __getitem__(self, idx: Any) -> Any:
        return tuple(x[idx] for x in self._data) if self._data[1:] else self._data[0][idx]


class RecordFileDataset(Dataset):
    """The records of a `.rec` file, with its `.idx` file beside it."""

    def __init__(self, filename: str) -> None:
        self.filename, self.idx_file = filename, f"{os.path.splitext(filename)[0]}.idx"
        self._record = MXIndexedRecordIO(self.idx_file, filename, "r")

    def __len__(self) -> int:
        return len(self._record.keys)

    def __getitem__(self, idx: Any) -> Any:
        return self._record.read_idx(self._record.keys[idx])
