"""Collections of samples."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from .... import data as native
from ...random import Generator, native_generator

__all__ = """
ChainDataset ConcatDataset Dataset IterableDataset StackDataset Subset TensorDataset random_split
""".split()  # noqa: SIM905

T_co = TypeVar("T_co", covariant=True)


class Dataset(Generic[T_co]):
    """Samples by key. A subclass defines `__getitem__`, and usually `__len__`."""

    def __getitem__(self, index: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define __getitem__")

    def __add__(self: Any, other: Any) -> Any:
        return ConcatDataset([self, other])


class IterableDataset(native.IterableDataset, Dataset[T_co]):
    """Samples in a stream. A subclass defines `__iter__`."""

    def __add__(self, other: Any) -> Any:
        return ChainDataset([self, other])


class TensorDataset(native.TensorDataset, Dataset[Any]):
    """Tensors of one length. A sample is a tuple with one row of each."""


class Subset(native.Subset, Dataset[T_co]):
    """The samples of `dataset` at `indices`."""

    def __init__(self, dataset: Any, indices: Sequence[Any]) -> None:
        self.dataset, self.indices = dataset, indices


class ConcatDataset(native.ConcatDataset, Dataset[T_co]):
    """The samples of several data sets, one after another."""

    @property
    def cumulative_sizes(self) -> list[int]:
        return self._starts[1:]


class StackDataset(Dataset[Any]):
    """Data sets of one length, side by side. A sample is a tuple, or by keywords a dictionary."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if (args and kwargs) or len(lengths := {*map(len, (*args, *kwargs.values()))}) != 1:
            raise ValueError(
                "StackDataset: expected data sets of one length, all or none by keyword"
            )
        self.datasets, self._length = args or kwargs, lengths.pop()

    def __getitem__(self, index: Any) -> Any:
        if isinstance(self.datasets, dict):
            return {name: each[index] for name, each in self.datasets.items()}
        return tuple(each[index] for each in self.datasets)

    def __len__(self) -> int:
        return self._length


class ChainDataset(IterableDataset[Any]):
    """Several streams, one after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = datasets

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.datasets)

    def __len__(self) -> int:
        return sum(map(len, self.datasets))


def random_split(
    dataset: Any, lengths: Sequence[float], generator: Generator | None = None
) -> list[Subset[Any]]:
    """Disjoint random subsets, of lengths that sum to that of `dataset`, or fractions to one."""
    parts = native.random_split(dataset, lengths, seed=native_generator(generator))
    return [Subset(dataset, part.indices) for part in parts]
