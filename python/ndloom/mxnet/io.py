"""Iterators over batches, for `Module`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy

from .._dialect import pictures
from . import ndarray as nd
from ._iteration import DataBatch, DataDesc, DataIter, NDArrayIter
from .image._iterators import ImageRecordIter

__all__ = [
    "CSVIter", "DataBatch", "DataDesc", "DataIter", "ImageRecordIter", "MNISTIter", "NDArrayIter",
    "PrefetchingIter", "ResizeIter",
]  # fmt: skip


class CSVIter(NDArrayIter):
    """A sample for each line of numbers. Without a file of labels, they are zeros."""

    def __init__(
        self,
        *,
        data_csv: str,
        data_shape: Sequence[int],
        batch_size: int,
        label_csv: str | None = None,
        label_shape: Sequence[int] = (1,),
        dtype: Any = "float32",
        **names: str,
    ) -> None:
        def read(file: str, shape: Sequence[int]) -> nd.NDArray:
            rows = numpy.loadtxt(
                file, dtype, delimiter=",", ndmin=2, encoding="utf-8-sig", quotechar='"'
            )
            return nd.array(rows.reshape(len(rows), *shape), dtype=dtype)

        data, shape = read(data_csv, data_shape), () if tuple(label_shape) == (1,) else label_shape
        label = read(label_csv, shape) if label_csv else nd.zeros((len(data), *shape), dtype=dtype)
        super().__init__(data, label, batch_size, False, "pad", **names)


class MNISTIter(NDArrayIter):
    """Whole batches of MNIST's files, as shares of 256. `silent` has nothing to silence."""

    def __init__(
        self,
        *,
        image: str = "train-images-idx3-ubyte",
        label: str = "train-labels-idx1-ubyte",
        batch_size: int = 128,
        shuffle: bool = True,
        flat: bool = False,
        silent: bool = False,
    ) -> None:
        images, labels = (
            nd.NDArray(pictures.read_idx(Path(x))).astype("float32") for x in (image, label)
        )
        images = (images.flatten() if flat else images.expand_dims(1)) / 256
        super().__init__(images, labels, batch_size, shuffle, "discard")


class ResizeIter(DataIter):
    """`size` batches in each pass, from an iterator that starts again when it runs out."""

    def __init__(self, data_iter: Any, size: int, reset_internal: bool = True) -> None:
        super().__init__(data_iter.batch_size)
        self.data_iter, self.size, self.reset_internal, self.cur = (
            data_iter,
            size,
            reset_internal,
            0,
        )
        self.provide_data, self.provide_label = data_iter.provide_data, data_iter.provide_label

    def reset(self) -> None:
        self.cur = 0
        if self.reset_internal:
            self.data_iter.reset()

    def next(self) -> Any:
        if self.cur == self.size:
            raise StopIteration
        self.cur += 1
        if (batch := next(self.data_iter, None)) is not None:
            return batch
        self.data_iter.reset()
        return next(self.data_iter)


class PrefetchingIter(DataIter):
    """Joins the batches of some iterators, and reads the next on another thread."""

    def __init__(
        self,
        iters: Any,
        rename_data: Sequence[Mapping[str, str]] | None = None,
        rename_label: Sequence[Mapping[str, str]] | None = None,
    ) -> None:
        self.iters = iters if isinstance(iters, list) else [iters]
        self.provide_data, self.provide_label = (
            [
                DataDesc(names[i][x[0]], x[1], getattr(x, "dtype", numpy.float32)) if names else x
                for i, each in enumerate(self.iters)
                for x in getattr(each, kind)
            ]
            for kind, names in (("provide_data", rename_data), ("provide_label", rename_label))
        )
        super().__init__(self.provide_data[0][1][0])
        self._thread = ThreadPoolExecutor(1)
        self._read_ahead()

    def _read_ahead(self) -> None:
        self._ahead = self._thread.submit(lambda: [next(each, None) for each in self.iters])

    def reset(self) -> None:
        self._ahead.result()
        for each in self.iters:
            each.reset()
        self._read_ahead()

    def next(self) -> DataBatch:
        batches: Any = self._ahead.result()
        if not any(batches):
            raise StopIteration
        if not all(batches):
            raise AssertionError("PrefetchingIter: the iterators have different numbers of batches")
        self._read_ahead()
        data, label = (
            [x for b in batches for x in getattr(b, kind) or ()] for kind in ("data", "label")
        )
        return DataBatch(data, label, batches[0].pad, batches[0].index)
