"""One process's share of a data set."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sized

from .... import data as native
from .sampler import Sampler


class DistributedSampler(Sampler[int]):
    """Every `num_replicas`-th index from the `rank`-th, in an order set by `seed` and the epoch.

    The order is lengthened by its own start, or with `drop_last` cut, to make the shares equal.
    """

    def __init__(
        self,
        dataset: Sized,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        if num_replicas is None or rank is None or not 0 <= rank < num_replicas:
            raise ValueError("DistributedSampler: give num_replicas, and a rank below it")
        self.dataset, self.num_replicas, self.rank = dataset, num_replicas, rank
        self.shuffle, self.seed, self.drop_last, self.epoch = shuffle, seed, drop_last, 0
        self.num_samples = (len(dataset) + (0 if drop_last else num_replicas - 1)) // num_replicas
        self.total_size = self.num_samples * num_replicas

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        shuffled = native.RandomSampler(self.dataset, seed=self.seed + self.epoch)
        order = itertools.cycle(shuffled if self.shuffle else range(len(self.dataset)))
        return itertools.islice(order, self.rank, self.total_size, self.num_replicas)

    def __len__(self) -> int:
        return self.num_samples
