"""Gluon's settings for the shared loader."""

import itertools
import pickle
from collections.abc import Callable, Iterator
from multiprocessing.pool import ThreadPool
from typing import Any

import numpy

from .... import data
from ... import ndarray as nd
from .sampler import BatchSampler, RandomSampler, SequentialSampler

__all__ = ["DataLoader"]


def default_batchify_fn(samples: Any) -> Any:
    """Stacks the samples; for tuples, each field."""
    if isinstance(samples[0], tuple):
        return list(map(default_batchify_fn, zip(*samples, strict=True)))
    if isinstance(samples[0], nd.NDArray):
        return nd.stack(*samples)
    stacked = numpy.asarray(samples)
    return nd.array(stacked, dtype=stacked.dtype)


default_mp_batchify_fn = default_batchify_fn


class _MultiWorkerIter(Iterator[Any]):
    """Batches from a pool of `multiprocessing`, in order. GluonCV's subclass knows these names."""

    def __init__(
        self,
        worker_pool: Any,
        batchify_fn: Any,
        batch_sampler: Any,
        *,
        worker_fn: Any,
        prefetch: int = 0,
        timeout: float = 120,
        pin_memory: bool = False,
    ) -> None:
        self._worker_pool, self._worker_fn, self._batchify_fn = worker_pool, worker_fn, batchify_fn
        self._iter, self._timeout, self._sent_idx = iter(batch_sampler), timeout, 0
        self._data_buffer: dict[int, Any] = {}
        for _ in range(prefetch):
            self._push_next()

    def _push_next(self) -> None:
        for indices in itertools.islice(self._iter, 1):
            job = self._worker_pool.apply_async(self._worker_fn, (indices, self._batchify_fn))
            self._data_buffer[self._sent_idx] = job
            self._sent_idx += 1

    def __next__(self) -> Any:
        self._push_next()
        if not self._data_buffer:
            raise StopIteration
        batch = self._data_buffer.pop(min(self._data_buffer)).get(self._timeout)
        return batch if isinstance(self._worker_pool, ThreadPool) else pickle.loads(batch)


class DataLoader:
    """Batches, which `num_workers` processes or threads read up to `prefetch` ahead.

    `pin_memory`, `pin_device_id` and `auto_reload` are hints with no effect.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = None,
        shuffle: bool = False,
        sampler: Any = None,
        last_batch: str | None = None,
        batch_sampler: Any = None,
        batchify_fn: Callable[[Any], Any] | None = None,
        num_workers: int = 0,
        pin_memory: bool = False,
        pin_device_id: int = 0,
        prefetch: int | None = None,
        thread_pool: bool = False,
        timeout: float = 120,
        auto_reload: bool = False,
    ) -> None:
        if batch_sampler is None and batch_size is not None and (sampler is None or not shuffle):
            usual = RandomSampler if shuffle else SequentialSampler
            order = usual(len(dataset)) if sampler is None else sampler
            batch_sampler = BatchSampler(order, batch_size, last_batch or "keep")
        elif batch_sampler is None or batch_size or shuffle or sampler is not None or last_batch:
            raise ValueError(
                "DataLoader: give batch_sampler alone, or batch_size with shuffle or sampler"
            )
        self._dataset, self._batch_sampler, self._pin_memory = dataset, batch_sampler, pin_memory
        self._batchify_fn, self._timeout = batchify_fn or default_batchify_fn, timeout
        self._num_workers, self._thread_pool = max(num_workers, 0), thread_pool
        self._prefetch = 2 * self._num_workers if prefetch is None else prefetch
        processes = 0 if thread_pool else self._num_workers
        self._loader = data.DataLoader(
            dataset,
            batch_sampler=batch_sampler,
            collate_fn=self._batchify_fn,
            num_workers=processes,
            prefetch_factor=max(self._prefetch // max(processes, 1), 1),
            persistent_workers=processes > 0,
            timeout=timeout if processes else None,
        )

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        return self._on_threads() if self._thread_pool and self._num_workers else iter(self._loader)

    def _read(self, indices: Any, batchify_fn: Callable[[Any], Any]) -> Any:
        return batchify_fn([self._dataset[index] for index in indices])

    def _on_threads(self) -> Iterator[Any]:
        options: Any = {
            "worker_fn": self._read,
            "prefetch": self._prefetch,
            "timeout": self._timeout,
        }
        with ThreadPool(self._num_workers) as pool:
            yield from _MultiWorkerIter(pool, self._batchify_fn, self._batch_sampler, **options)
