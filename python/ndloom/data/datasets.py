"""Collections of samples."""

from __future__ import annotations

import bisect
import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from .. import _core, _functions
from .._api.tensor import Tensor
from .._foundation.dtypes import int64
from .arguments import Seed, generator_of


class Dataset(Protocol):
    """Samples by position. Anything with these two methods serves, a list too.

    One that reads many samples faster than one by one may add `__getitems__(indices)`.
    """

    def __getitem__(self, index: Any, /) -> Any: ...
    def __len__(self) -> int: ...


class IterableDataset:
    """Samples in a stream. Anything that has `__iter__` and no `__getitem__` serves as well.

    Each worker reads a copy of its own, so it picks its share by `get_worker_info()`.
    """

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")


class TensorDataset:
    """Tensors or arrays of one length. A sample is a tuple with one row of each."""

    def __init__(self, *tensors: Any) -> None:
        self.tensors = tuple(
            x if isinstance(x, _core.TensorBase) else _core.asarray(Tensor, x, None, None, None)
            for x in tensors
        )
        shapes = [tuple(x.shape) for x in self.tensors]
        if () in shapes or len({shape[0] for shape in shapes}) != 1:
            raise ValueError(f"TensorDataset: expected tensors of one length, not shapes {shapes}")

    def __getitem__(self, index: Any) -> tuple[Any, ...]:
        return tuple(x[index] for x in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


class Subset:
    """The samples of `dataset` at `indices`."""

    def __init__(self, dataset: Dataset, indices: Sequence[Any] | Tensor) -> None:
        self.dataset = dataset
        self.indices = _core.tolist(indices) if isinstance(indices, _core.TensorBase) else indices

    def __getitem__(self, index: int) -> Any:
        return self.dataset[self.indices[index]]

    def __len__(self) -> int:
        return len(self.indices)


class ConcatDataset:
    """The samples of several data sets, one after another."""

    def __init__(self, datasets: Iterable[Dataset]) -> None:
        self.datasets = list(datasets)
        self._starts = [0, *itertools.accumulate(map(len, self.datasets))]

    def __getitem__(self, index: int) -> Any:
        if not -len(self) <= index < len(self):
            raise IndexError(f"ConcatDataset: index {index} is not among {len(self)} samples")
        position = operator.index(index) % len(self)
        part = bisect.bisect_right(self._starts, position) - 1
        return self.datasets[part][position - self._starts[part]]

    def __len__(self) -> int:
        return self._starts[-1]


def random_split(dataset: Dataset, lengths: Sequence[float], *, seed: Seed = None) -> list[Subset]:
    """Disjoint random subsets, of lengths that sum to that of `dataset`, or fractions to one.

    Samples that the fractions leave over go to the first subsets.
    """
    total = len(dataset)
    if all(hasattr(length, "__index__") for length in lengths) and sum(lengths) == total:
        counts = [int(length) for length in lengths]
    elif math.isclose(sum(lengths), 1):
        counts = [math.floor(total * share) for share in lengths]
        takers = itertools.cycle(part for part, share in enumerate(lengths) if share > 0)
        for part in itertools.islice(takers, max(total - sum(counts), 0)):
            counts[part] += 1
    else:
        raise ValueError(f"random_split: {list(lengths)} sum neither to {total} samples nor to 1")
    if min(lengths, default=0) < 0:
        raise ValueError(f"random_split: {list(lengths)} has a negative length")
    order = generator_of(seed).permutation(total).tolist()
    bounds = itertools.pairwise([0, *itertools.accumulate(counts)])
    return [Subset(dataset, order[start:stop]) for start, stop in bounds]


def is_stream(dataset: Any) -> bool:
    return isinstance(dataset, IterableDataset) or not hasattr(dataset, "__getitem__")


def _reads_as(dataset: Any, cls: type[Dataset]) -> bool:
    """False for a subclass that reads in its own way, to transform its samples for instance."""
    return type(dataset).__getitem__ is cls.__getitem__ and not hasattr(dataset, "__getitems__")


def without_subsets(dataset: Any, indices: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
    """The data set that really holds these samples, and their indices there."""
    while _reads_as(dataset, Subset):
        dataset, indices = dataset.dataset, [dataset.indices[index] for index in indices]
    return dataset, indices


def gather_columns(dataset: Any, indices: Sequence[Any]) -> list[Tensor] | None:
    """The rows at `indices` by one gather from each tensor, if `dataset` is plain tensors."""
    if not _reads_as(dataset, TensorDataset):
        return None
    rows = _core.asarray(Tensor, indices, None, None, None)
    if rows.dtype is not int64 or rows.ndim != 1:
        return None
    columns = (_core.TensorBase.__new__(Tensor, x) for x in dataset.tensors)
    return [_functions.take(x, rows.to(x.device), 0) for x in columns]
