"""Batches, and what the iterators over them share."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Sequence
from typing import Any, Self

import numpy

from .. import _core, _functions
from . import ndarray as nd


class DataDesc(namedtuple("DataDesc", ["name", "shape"])):
    """An input's name and shape, with its `dtype` and `layout` beside them."""

    dtype: Any
    layout: str | None

    def __new__(
        cls, name: str, shape: Any, dtype: Any = numpy.float32, layout: str | None = "NCHW"
    ) -> Self:
        described = super().__new__(cls, name, shape)
        described.dtype, described.layout = dtype, layout
        return described

    def __repr__(self) -> str:
        return f"DataDesc[{self.name},{self.shape},{self.dtype},{self.layout}]"

    @staticmethod
    def get_batch_axis(layout: str | None) -> int:
        return 0 if layout is None else layout.find("N")


class DataBatch:
    """Lists of arrays, whose last `pad` samples only fill the batch."""

    def __init__(
        self,
        data: Any,
        label: Any = None,
        pad: int | None = None,
        index: Any = None,
        bucket_key: Any = None,
        provide_data: Any = None,
        provide_label: Any = None,
    ) -> None:
        if not all(isinstance(each, list | tuple | None) for each in (data, label)):
            raise AssertionError("DataBatch: data and label must be lists of arrays")
        self.data, self.label, self.pad, self.index = data, label, pad, index
        self.bucket_key, self.provide_data, self.provide_label = (
            bucket_key,
            provide_data,
            provide_label,
        )

    def __str__(self) -> str:
        data, label = (
            [x.shape for x in each] if each else None for each in (self.data, self.label)
        )
        return f"DataBatch: data shapes: {data} label shapes: {label}"


def _nothing(self: object) -> Any:
    return None


class DataIter:
    """A subclass defines `next`, or else `iter_next` and the methods that get a batch's parts."""

    provide_data: Any
    provide_label: Any

    def __init__(self, batch_size: int = 0) -> None:
        self.batch_size = batch_size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> DataBatch:
        return self.next()

    def reset(self) -> None:
        """Goes back to the start."""

    def next(self) -> DataBatch:
        if not self.iter_next():
            raise StopIteration
        return DataBatch(self.getdata(), self.getlabel(), self.getpad(), self.getindex())

    iter_next = getdata = getlabel = getpad = getindex = _nothing


class SampleIter(DataIter):
    """Batches of `count` numbered samples.

    A short last one is filled from the start ("pad"), dropped ("discard"), or begins the next pass
    ("roll_over").
    """

    def __init__(self, count: int, batch_size: int, shuffle: bool, last_batch_handle: str) -> None:
        if last_batch_handle not in ("pad", "discard", "roll_over") or min(count, batch_size) < 1:
            raise ValueError(
                f"{count} samples make no batches of {batch_size} by {last_batch_handle!r}"
            )
        super().__init__(batch_size)
        self.num_data, self.shuffle, self.last_batch_handle = count, shuffle, last_batch_handle
        self.hard_reset()

    def _read(self, numbers: Sequence[int]) -> tuple[list[nd.NDArray], list[nd.NDArray]]:
        raise NotImplementedError

    def hard_reset(self) -> None:
        """`reset`, and forgets what was to roll over."""
        self._left_over: list[int] = []
        self.reset()

    def reset(self) -> None:
        self._order: Sequence[int] = range(self.num_data)
        if self.shuffle:
            self._order = _core.tolist(nd.shuffle(nd.arange(self.num_data, dtype="int64")))
        self._taken = 0

    def iter_next(self) -> bool:
        carried, start = self._left_over if self._taken == 0 else [], self._taken
        self._taken += self.batch_size - len(carried)
        numbers = [*carried, *self._order[start : self._taken]]
        missing = self.batch_size - len(numbers)
        if self.last_batch_handle == "roll_over" and numbers:
            self._left_over = numbers if missing else []
        if not numbers or (missing and self.last_batch_handle != "pad"):
            return False
        numbers += [self._order[i % self.num_data] for i in range(missing)]
        self._batch, self._pad = self._read(numbers), missing or len(carried)
        return True

    def getdata(self) -> Any:
        return self._batch[0]

    def getlabel(self) -> Any:
        return self._batch[1]

    def getpad(self) -> Any:
        return self._pad


def _named(arrays: Any, default_name: str) -> list[tuple[str, nd.NDArray]]:
    if not isinstance(arrays, dict):
        listed = arrays if isinstance(arrays, list) else [] if arrays is None else [arrays]
        arrays = {
            f"_{i}_{default_name}" if listed[1:] else default_name: x for i, x in enumerate(listed)
        }
    return [(k, x if isinstance(x, nd.NDArray) else nd.array(x)) for k, x in sorted(arrays.items())]


class NDArrayIter(SampleIter):
    """Batches of an array, or of a list or dictionary of them. NumPy's become float32."""

    def __init__(
        self,
        data: Any,
        label: Any = None,
        batch_size: int = 1,
        shuffle: bool = False,
        last_batch_handle: str = "pad",
        data_name: str = "data",
        label_name: str = "softmax_label",
        layout: str = "NCHW",
    ) -> None:
        self.data, self.label = _named(data, data_name), _named(label, label_name)
        counts = {name: len(x) for name, x in self.data + self.label}
        if not self.data or len(set(counts.values())) > 1 or DataDesc.get_batch_axis(layout) != 0:
            raise ValueError(
                f"NDArrayIter: each array needs the same samples on its first axis: {counts}"
            )
        self.provide_data, self.provide_label = (
            [DataDesc(name, (batch_size, *x.shape[1:]), x.dtype, layout) for name, x in each]
            for each in (self.data, self.label)
        )
        super().__init__(len(self.data[0][1]), batch_size, shuffle, last_batch_handle)

    def _read(self, numbers: Sequence[int]) -> tuple[list[nd.NDArray], list[nd.NDArray]]:
        rows = nd.array(numbers, dtype="int64")
        data, label = (
            [_functions.take(x, rows.as_in_context(x.context), 0) for _, x in each]
            for each in (self.data, self.label)
        )
        return data, label
