"""The loader."""

from __future__ import annotations

import itertools
import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from .arguments import Seed, checked_count, generator_of
from .collation import Collator
from .datasets import Dataset, is_stream
from .pool import Pass, Pool
from .reader import Reader
from .samplers import BatchSampler, RandomSampler, SequentialSampler


def _refuse_beside(reason: str, **given: object) -> None:
    if names := [name for name, is_given in given.items() if is_given]:
        raise ValueError(f"DataLoader: {' and '.join(names)} cannot be used with {reason}")


class DataLoader:
    """The batches of `dataset`. Each loop over it is a new pass.

    The order is the data set's, a random one if `shuffle`, or that of `sampler`; `batch_sampler`
    gives whole lists of indices. `seed` decides the shuffling and the workers' seeds, which by
    default follow `ndloom.random.seed`. `collate_fn` makes a batch of a list of samples, by default
    as `Collator()` does. With `batch_size=None` the samples come one by one.

    `num_workers` processes read ahead, each by at most `prefetch_factor` batches, without changing
    the order. They are made by `start_method` (a name, or a context of `multiprocessing`), first
    call `worker_init_fn(id)`, and end with the pass unless they are `persistent_workers`.
    `timeout` limits the wait for one batch, in seconds.
    """

    def __init__(
        self,
        dataset: Dataset | Iterable[Any],
        batch_size: int | None = 1,
        shuffle: bool = False,
        *,
        drop_last: bool = False,
        seed: Seed = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Sequence[Any]] | None = None,
        collate_fn: Callable[[Any], Any] | None = None,
        num_workers: int = 0,
        prefetch_factor: int = 2,
        persistent_workers: bool = False,
        worker_init_fn: Callable[[int], object] | None = None,
        timeout: float | None = None,
        start_method: str | multiprocessing.context.BaseContext | None = None,
    ) -> None:
        self.dataset: Any
        self.dataset = dataset
        self.generator = generator_of(seed)
        if batch_size is None:
            _refuse_beside("batch_size=None", drop_last=drop_last)
        else:
            batch_size = checked_count("DataLoader", "batch_size", batch_size)
        has_sampler, has_batches = sampler is not None, batch_sampler is not None
        if is_stream(dataset):
            if not hasattr(dataset, "__iter__"):
                raise TypeError(f"DataLoader: a {type(dataset).__name__} is no data set")
            given = {"shuffle": shuffle, "sampler": has_sampler, "batch_sampler": has_batches}
            _refuse_beside("a data set that has no indices", **given)
        elif has_batches:
            given = {"shuffle": shuffle, "sampler": has_sampler, "drop_last": drop_last}
            _refuse_beside("batch_sampler", batch_size=batch_size not in (1, None), **given)
            batch_size = None
        else:
            if sampler is not None:
                _refuse_beside("sampler", shuffle=shuffle)
            elif shuffle:
                sampler = RandomSampler(self.dataset, seed=self.generator)
            else:
                sampler = SequentialSampler(self.dataset)
            if batch_size is not None:
                batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        self.batch_size, self.drop_last = batch_size, drop_last
        self.sampler, self.batch_sampler = sampler, batch_sampler
        is_batched = batch_size is not None or has_batches
        self.collate_fn = Collator() if collate_fn is None and is_batched else collate_fn

        self.num_workers = checked_count("DataLoader", "num_workers", num_workers, least=0)
        self.prefetch_factor = checked_count("DataLoader", "prefetch_factor", prefetch_factor)
        if timeout is not None and not timeout > 0:
            raise ValueError(f"DataLoader: timeout must be positive or None, not {timeout}")
        if self.num_workers == 0:
            _refuse_beside("num_workers=0", timeout=timeout)
        if isinstance(start_method, str):
            if start_method not in (methods := multiprocessing.get_all_start_methods()):
                raise ValueError(f"DataLoader: start_method {start_method!r} is not in {methods}")
            start_method = multiprocessing.get_context(start_method)
        self.persistent_workers, self.worker_init_fn = persistent_workers, worker_init_fn
        self.timeout, self.context = timeout, start_method
        self._idle_pools: list[Pool] = []

    def __len__(self) -> int:
        """The number of batches. A stream that workers share may end in more short ones."""
        keys: Any = self._keys()
        if keys is not None:
            return len(keys)
        return len(BatchSampler(self.dataset, self.batch_size or 1, self.drop_last))

    def __iter__(self) -> Iterator[Any]:
        keys = self._keys()
        reader = Reader(
            self.dataset,
            self.collate_fn,
            is_stream=keys is None,
            is_batched=self.batch_sampler is not None,
            batch_size=self.batch_size,
            drop_last=self.drop_last,
        )
        # Drawn without workers too, so that their number does not change the shuffling.
        seed = self.generator.integers((), 0, 2**62).item()
        if self.num_workers == 0:
            return reader.stream() if keys is None else map(reader.fetch, keys)
        requests = itertools.repeat(None) if keys is None else iter(keys)
        pool = self._take_pool(reader)
        return Pass(pool, self._release, requests, seed, self.prefetch_factor, self.timeout)

    def close(self) -> None:
        """Ends the persistent workers that no pass is using. A later pass starts new ones."""
        while self._idle_pools:
            self._idle_pools.pop().close()

    def _keys(self) -> Iterable[Any] | None:
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def _take_pool(self, reader: Reader) -> Pool:
        if self._idle_pools and (pool := self._idle_pools.pop()).is_open:
            return pool
        # From Python 3.14 the default would need a dataset that pickles, and a guarded program.
        method = multiprocessing.get_start_method(allow_none=True) or "fork"
        context = self.context or multiprocessing.get_context(method)
        return Pool(reader, self.num_workers, self.worker_init_fn, context)

    def _release(self, pool: Pool) -> None:
        if self.persistent_workers and pool.is_open and not self._idle_pools:
            self._idle_pools.append(pool)
        else:
            pool.close()
