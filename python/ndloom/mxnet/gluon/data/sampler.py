"""Orders in which to read a data set."""

from collections.abc import Callable, Iterator
from typing import Any

from .... import data

__all__ = ["BatchSampler", "FilterSampler", "RandomSampler", "Sampler", "SequentialSampler"]


class Sampler:
    """A subclass defines `__iter__` and `__len__`, or else sets `_source` to what has them."""

    _source: Any

    def __iter__(self) -> Iterator[Any]:
        yield from self._source

    def __len__(self) -> int:
        return len(self._source)


class SequentialSampler(Sampler):
    def __init__(self, length: int, start: int = 0) -> None:
        self._source = range(start, start + length)


class RandomSampler(Sampler):
    def __init__(self, length: int) -> None:
        self._source = data.RandomSampler(range(length))


class FilterSampler(Sampler):
    """The indices of the samples that `fn` accepts."""

    def __init__(self, fn: Callable[[Any], Any], dataset: Any) -> None:
        self._source = [index for index in range(len(dataset)) if fn(dataset[index])]


class BatchSampler(Sampler):
    """Lists of indices. A short last one has the fate "keep", "discard" or "rollover"."""

    def __init__(self, sampler: Any, batch_size: int, last_batch: str = "keep") -> None:
        if last_batch not in ("keep", "discard", "rollover"):
            raise ValueError(
                f"last_batch must be 'keep', 'discard' or 'rollover', not {last_batch!r}"
            )
        self._sampler, self._batch_size, self._last_batch = sampler, batch_size, last_batch
        self._prev: list[Any] = []

    def __iter__(self) -> Iterator[Any]:
        carried, self._prev = self._prev, []
        for batch in data.BatchSampler([*carried, *self._sampler], self._batch_size):
            if len(batch) == self._batch_size or self._last_batch == "keep":
                yield batch
            elif self._last_batch == "rollover":
                self._prev = batch

    def __len__(self) -> int:
        count = range(len(self._prev) + len(self._sampler))
        return len(data.BatchSampler(count, self._batch_size, self._last_batch != "keep"))
