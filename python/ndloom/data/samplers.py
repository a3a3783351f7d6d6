"""Orders in which to read a data set. Any iterable of indices is a sampler too."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any

from .._api.tensor import Tensor
from .arguments import Seed, checked_count, generator_of


class SequentialSampler:
    """Every index, in order."""

    def __init__(self, dataset: Sized) -> None:
        self.dataset = dataset

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self.dataset)))

    def __len__(self) -> int:
        return len(self.dataset)


class RandomSampler:
    """`num_samples` indices, by default as many as there are samples, drawn anew for each pass.

    Without `replacement`, none comes again before all have come.
    """

    def __init__(
        self,
        dataset: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        *,
        seed: Seed = None,
    ) -> None:
        if num_samples is not None:
            num_samples = checked_count("RandomSampler", "num_samples", num_samples)
        self.dataset = dataset
        self.replacement = replacement
        self.num_samples = num_samples
        self.generator = generator_of(seed)

    def __iter__(self) -> Iterator[int]:
        total, count = len(self.dataset), len(self)
        if total == 0 and count > 0:
            raise ValueError(f"RandomSampler: cannot draw {count} samples from an empty data set")
        order: list[int] = []
        if self.replacement and count > 0:
            order = self.generator.integers(count, 0, total).tolist()
        while len(order) < count:
            order += self.generator.permutation(total)[: count - len(order)].tolist()
        return iter(order)

    def __len__(self) -> int:
        return len(self.dataset) if self.num_samples is None else self.num_samples


class WeightedRandomSampler:
    """`num_samples` indices, drawn in proportion to `weights`."""

    def __init__(
        self,
        weights: Sequence[float] | Tensor,
        num_samples: int,
        replacement: bool = True,
        *,
        seed: Seed = None,
    ) -> None:
        self.weights = Tensor(weights, "float64", device="cpu")
        if self.weights.ndim != 1:
            raise ValueError(
                f"WeightedRandomSampler: weights must be a vector, not shape {self.weights.shape}"
            )
        self.num_samples = checked_count("WeightedRandomSampler", "num_samples", num_samples)
        self.replacement = replacement
        self.generator = generator_of(seed)

    def __iter__(self) -> Iterator[int]:
        draws = self.generator.multinomial(self.weights, len(self), replacement=self.replacement)
        order: list[int] = draws.tolist()
        return iter(order)

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler:
    """What `sampler` gives, in lists of `batch_size`. `drop_last` leaves out a shorter last one."""

    def __init__(self, sampler: Iterable[Any], batch_size: int, drop_last: bool = False) -> None:
        self.sampler = sampler
        self.batch_size = checked_count("BatchSampler", "batch_size", batch_size)
        self.drop_last = drop_last

    def __iter__(self) -> Iterator[list[Any]]:
        items, size = iter(self.sampler), self.batch_size
        batches: Iterator[list[Any]] = iter(lambda: list(itertools.islice(items, size)), [])
        return filter(lambda batch: len(batch) == size, batches) if self.drop_last else batches

    def __len__(self) -> int:
        full, rest = divmod(len(self.sampler), self.batch_size)  # type: ignore[arg-type]
        return full + (rest > 0 and not self.drop_last)
