"""The loader, which is `ndloom.data`'s under PyTorch's arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from .... import data as native
from ...._api.trees import map_leaves
from ....data import get_worker_info
from ..._creation import as_tensor
from ..._dtypes import float64
from ..._tensor import Tensor
from ...random import Generator, native_generator
from .dataset import IterableDataset
from .sampler import BatchSampler, RandomSampler, SequentialSampler

__all__ = ["DataLoader", "default_collate", "default_convert", "get_worker_info"]

T_co = TypeVar("T_co", covariant=True)

default_collate = native.Collator(
    Tensor, float_dtype=float64, tuples_as_lists=True, mismatch=RuntimeError
)


def default_convert(data: Any) -> Any:
    """A sample with tensors in the place of NumPy's numbers and arrays of them."""

    def convert(x: Any) -> Any:
        return as_tensor(x) if hasattr(x, "__array_struct__") and x.dtype.kind in "biufc" else x

    return map_leaves(convert, list(data) if type(data) is tuple else data)


class DataLoader(Generic[T_co]):
    """The batches of `dataset`. Each loop over it is a new pass.

    `pin_memory`, `pin_memory_device` and `in_order` are hints: batches always come in order.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        multiprocessing_context: Any = None,
        generator: Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        if num_workers == 0 and (prefetch_factor is not None or persistent_workers):
            raise ValueError("DataLoader: prefetch_factor and persistent_workers need num_workers")
        self.dataset, self.num_workers, self.timeout = dataset, num_workers, timeout
        self.pin_memory, self.pin_memory_device, self.in_order = (
            pin_memory,
            pin_memory_device,
            in_order,
        )
        self.worker_init_fn, self.multiprocessing_context = worker_init_fn, multiprocessing_context
        self.generator, self.persistent_workers = generator, persistent_workers
        self.prefetch_factor = 2 if prefetch_factor is None and num_workers else prefetch_factor
        is_batched = batch_size is not None or batch_sampler is not None
        self.collate_fn = collate_fn or (default_collate if is_batched else default_convert)
        self._idle_pools: list[Any] = []
        checked = self._native(batch_size, bool(shuffle), drop_last, sampler, batch_sampler)
        self.batch_size, self.drop_last = checked.batch_size, drop_last
        if sampler is None and not isinstance(dataset, IterableDataset):
            sampler = (
                RandomSampler(dataset, generator=generator)
                if shuffle
                else SequentialSampler(dataset)
            )
        if self.batch_size is not None:
            batch_sampler = BatchSampler(
                dataset if sampler is None else sampler, self.batch_size, drop_last
            )
        self.sampler, self.batch_sampler = sampler, batch_sampler

    def _native(
        self,
        batch_size: int | None,
        shuffle: bool,
        drop_last: bool,
        sampler: Any,
        batch_sampler: Any,
    ) -> native.DataLoader:
        loader = native.DataLoader(
            self.dataset,
            batch_size,
            shuffle,
            drop_last=drop_last,
            seed=native_generator(self.generator),
            sampler=sampler,
            batch_sampler=batch_sampler,
            collate_fn=self.collate_fn,
            num_workers=self.num_workers,
            prefetch_factor=2 if self.prefetch_factor is None else self.prefetch_factor,
            persistent_workers=self.persistent_workers,
            worker_init_fn=self.worker_init_fn,
            timeout=self.timeout or None,
            start_method=self.multiprocessing_context,
        )
        loader._idle_pools = self._idle_pools
        return loader

    def _as_set_now(self) -> native.DataLoader:
        """Programs and libraries change a loader's attributes after it is made."""
        if isinstance(self.dataset, IterableDataset):
            return self._native(self.batch_size, False, self.drop_last, None, None)
        sampler = self.sampler if self.batch_sampler is None else None
        return self._native(None, False, False, sampler, self.batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._as_set_now())

    def __len__(self) -> int:
        return len(self._as_set_now())
