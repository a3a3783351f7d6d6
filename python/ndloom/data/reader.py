"""Reading batches, in the caller's process or in a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .collation import Collator
from .datasets import gather_columns, without_subsets
from .samplers import BatchSampler


@dataclass
class Reader:
    """All that a worker needs of a loader. Only a stream uses `batch_size` and `drop_last`."""

    dataset: Any
    collate: Callable[[Any], Any] | None
    is_stream: bool
    is_batched: bool
    batch_size: int | None
    drop_last: bool

    def stream(self) -> Iterator[Any]:
        """The batches of a data set that has no indices."""
        if self.batch_size is None:
            return map(self.fetch, self.dataset)
        return map(self.fetch, BatchSampler(self.dataset, self.batch_size, self.drop_last))

    def fetch(self, key: Any) -> Any:
        """The batch for a list of indices, the sample for one, or what a stream gave, collated."""
        try:
            if self.is_stream:
                return self._collate(key)
            return self._batch_at(key) if self.is_batched else self._collate(self.dataset[key])
        except StopIteration as error:
            # It would pass for the end of the data.
            raise RuntimeError("DataLoader: reading a sample raised StopIteration") from error

    def _batch_at(self, indices: Any) -> Any:
        dataset, indices = without_subsets(self.dataset, indices)
        if type(self.collate) is Collator and (columns := gather_columns(dataset, indices)):
            return self.collate.from_columns(columns)
        if read_many := getattr(dataset, "__getitems__", None):
            return self._collate(read_many(indices))
        return self._collate([dataset[index] for index in indices])

    def _collate(self, samples: Any) -> Any:
        return samples if self.collate is None else self.collate(samples)
