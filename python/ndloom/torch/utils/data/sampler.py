"""Orders in which to read a data set."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar

from .... import data as native
from ....data.arguments import checked_count
from ..._creation import as_tensor
from ..._dtypes import float64
from ...random import Generator, native_generator

__all__ = """
BatchSampler RandomSampler Sampler SequentialSampler SubsetRandomSampler WeightedRandomSampler
""".split()  # noqa: SIM905

T_co = TypeVar("T_co", covariant=True)


class Sampler(Generic[T_co]):
    """A subclass defines `__iter__`, and usually `__len__`."""

    def __init__(self, data_source: Sized | None = None) -> None:
        """Older programs pass their data set, which only a subclass has use for."""

    def __iter__(self) -> Iterator[T_co]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")


class SequentialSampler(Sampler[int]):
    """Every index, in order."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """`num_samples` indices, by default as many as there are samples, drawn anew for each pass."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Generator | None = None,
    ) -> None:
        self.data_source, self.replacement = data_source, replacement
        self._num_samples, self.generator = num_samples, generator
        checked_count("RandomSampler", "num_samples", self.num_samples)

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        seed = native_generator(self.generator)
        return iter(native.RandomSampler(self.data_source, self.replacement, len(self), seed=seed))

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    """The given indices, in a new random order for each pass."""

    def __init__(self, indices: Sequence[int], generator: Generator | None = None) -> None:
        self.indices, self.generator = indices, generator

    def __iter__(self) -> Iterator[int]:
        order = native.RandomSampler(self.indices, seed=native_generator(self.generator))
        return (self.indices[place] for place in order)

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, drawn in proportion to `weights`."""

    def __init__(
        self,
        weights: Any,
        num_samples: int,
        replacement: bool = True,
        generator: Generator | None = None,
    ) -> None:
        self.weights: Any = as_tensor(weights, dtype=float64)
        self.num_samples = checked_count("WeightedRandomSampler", "num_samples", num_samples)
        self.replacement, self.generator = replacement, generator

    def __iter__(self) -> Iterator[int]:
        seed = native_generator(self.generator)
        return iter(
            native.WeightedRandomSampler(self.weights, len(self), self.replacement, seed=seed)
        )

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(native.BatchSampler, Sampler[list[Any]]):
    """What `sampler` gives, in lists of `batch_size`."""
