"""Data sets that are made of others."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy

from ... import data
from ..common.tensor import Tensor
from .config import draws
from .transforms import Compose

Row = tuple[Any, ...]
Columns = str | Sequence[str] | None
_HINTS = {"python_multiprocessing", "max_rowsize", "cache", "offload"}


def listed(names: Columns) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def as_row(values: Any, width: int) -> Row:
    parts = values if isinstance(values, tuple) else (values,)
    if len(parts) != width:
        raise RuntimeError(f"a row has {len(parts)} values for {width} columns")
    return tuple(
        x.asnumpy() if isinstance(x, Tensor) else x if hasattr(x, "convert") else numpy.asarray(x)
        for x in parts
    )


def require_hints(options: dict[str, Any]) -> None:
    if unknown := [
        key for key, value in options.items() if key not in _HINTS and value is not None
    ]:
        raise TypeError(f"the option {unknown[0]} is not supported")


def _stacked(name: str, values: Sequence[Any]) -> Any:
    if len(shapes := {x.shape for x in values}) > 1:
        raise RuntimeError(f"batch: the column {name} has the shapes {sorted(shapes)}")
    return numpy.stack(values)


class _Passes(Iterator[Any]):
    """An iterator that starts its data set again once it has ended."""

    def __init__(self, start: Callable[[], Iterator[Any]], count: int) -> None:
        self._start, self._left = start, count
        self._rows: Iterator[Any] | None = None

    def __next__(self) -> Any:
        if self._rows is None:
            if self._left == 0:
                raise RuntimeError("the iterator has given all of its num_epochs")
            self._rows, self._left = self._start(), self._left - 1
        try:
            return next(self._rows)
        except StopIteration:
            self._rows = None
            raise


class Dataset:
    """Each step runs as its rows are asked for, so its `num_parallel_workers` is a hint."""

    def __init__(
        self,
        columns: Sequence[str],
        rows: Callable[[], Iterable[Row]],
        size: Callable[[], int] | None = None,
        source: Dataset | None = None,
    ) -> None:
        self.column_names, self._rows = list(columns), rows
        self._size = functools.cache(size or (lambda: sum(1 for _ in rows())))
        self._batch_size: int = 1 if source is None else source._batch_size
        self._repeats: int = 1 if source is None else source._repeats
        self._classes: dict[str, int] = {} if source is None else source._classes

    def _then(
        self, rows: Callable[[], Iterable[Row]], size: Any = None, columns: Columns = None
    ) -> Dataset:
        return Dataset(listed(columns) or self.column_names, rows, size, self)

    def _places(self, names: Columns) -> list[int]:
        if unknown := [name for name in listed(names) if name not in self.column_names]:
            raise RuntimeError(f"the column {unknown[0]!r} is none of {self.column_names}")
        return [self.column_names.index(name) for name in listed(names)]

    def get_dataset_size(self) -> int:
        return self._size()

    __len__ = get_dataset_size

    def get_col_names(self) -> list[str]:
        return self.column_names

    def get_batch_size(self) -> int:
        return self._batch_size

    def get_repeat_count(self) -> int:
        return self._repeats

    def get_class_indexing(self) -> dict[str, int]:
        return self._classes

    def num_classes(self) -> int | None:
        return len(self._classes) or None

    def output_shapes(self) -> list[list[int]]:
        return [list(x.shape) for x in next(iter(self._rows()))]

    def output_types(self) -> list[Any]:
        return [x.dtype for x in next(iter(self._rows()))]

    def map(
        self,
        operations: Any,
        input_columns: Columns = None,
        output_columns: Columns = None,
        num_parallel_workers: int | None = None,
        **hints: Any,
    ) -> Dataset:
        """Applies a function, or several, to some columns; by default to the first."""
        require_hints(hints)
        places, change = self._places(input_columns) or [0], Compose(operations)
        names = listed(output_columns) or [self.column_names[place] for place in places]

        def arranged(old: Sequence[Any], new: Sequence[Any]) -> Row:
            if len(new) != len(places):
                return (*new, *(x for place, x in enumerate(old) if place not in places))
            return tuple(
                new[places.index(place)] if place in places else x for place, x in enumerate(old)
            )

        def changed(row: Row) -> Row:
            results = as_row(change(*(row[place] for place in places)), len(names))
            return arranged(row, results)

        return self._then(
            lambda: map(changed, self._rows()), self._size, arranged(self.column_names, names)
        )

    def batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        **hints: Any,
    ) -> Dataset:
        require_hints(hints)
        data.BatchSampler((), batch_size)

        def batches() -> Iterator[Row]:
            for rows in data.BatchSampler(self._rows(), batch_size, drop_remainder):
                yield tuple(map(_stacked, self.column_names, zip(*rows, strict=True)))

        result = self._then(
            batches, lambda: len(data.BatchSampler(range(len(self)), batch_size, drop_remainder))
        )
        result._batch_size = batch_size
        return result

    def shuffle(self, buffer_size: int) -> Dataset:
        """Draws each row from the next `buffer_size`."""
        if buffer_size < 2:
            raise ValueError(f"shuffle: buffer_size must be at least 2, not {buffer_size}")

        def shuffled() -> Iterator[Row]:
            rows = iter(self._rows())
            held = list(itertools.islice(rows, buffer_size))
            while held:
                place = draws().randrange(len(held))
                held[place], held[-1] = held[-1], held[place]
                yield held.pop()
                held += itertools.islice(rows, 1)

        return self._then(shuffled, self._size)

    def repeat(self, count: int | None = None) -> Dataset:
        """So many passes, or by default endlessly many."""
        times = -1 if count is None else count

        def rows() -> Iterator[Row]:
            for _ in itertools.count() if times < 0 else range(times):
                yield from self._rows()

        result = self._then(rows, lambda: len(self) * max(times, 1))
        result._repeats = times * self._repeats
        return result

    def _sliced(self, start: int, stop: int | None) -> Dataset:
        return self._then(
            lambda: itertools.islice(self._rows(), start, stop),
            lambda: len(range(len(self))[start:stop]),
        )

    def take(self, count: int = -1) -> Dataset:
        return self._then(lambda: itertools.islice(self._rows(), None if count < 0 else count))

    def skip(self, count: int) -> Dataset:
        return self._sliced(count, None)

    def filter(
        self,
        predicate: Callable[..., Any],
        input_columns: Columns = None,
        num_parallel_workers: int | None = None,
    ) -> Dataset:
        places = self._places(input_columns or self.column_names)
        return self._then(
            lambda: (row for row in self._rows() if predicate(*(row[i] for i in places)))
        )

    def project(self, columns: Columns) -> Dataset:
        places = self._places(columns)
        return self._then(
            lambda: (tuple(row[i] for i in places) for row in self._rows()), self._size, columns
        )

    def rename(self, input_columns: Columns, output_columns: Columns) -> Dataset:
        names = dict(zip(self._places(input_columns), listed(output_columns), strict=True))
        return self._then(
            self._rows, self._size, [names.get(i, x) for i, x in enumerate(self.column_names)]
        )

    def concat(self, datasets: Any) -> Dataset:
        parts = [self, *(datasets if isinstance(datasets, list) else [datasets])]
        if any(part.column_names != self.column_names for part in parts):
            raise RuntimeError("concat: the data sets have different columns")
        return self._then(
            lambda: (row for part in parts for row in part._rows()), lambda: sum(map(len, parts))
        )

    __add__ = concat

    def zip(self, datasets: Any) -> Dataset:
        return zipped([self, *(datasets if isinstance(datasets, tuple) else [datasets])])

    def _chosen(self, places: Sequence[int]) -> Dataset:
        """Passes may differ in their order, so the parts share the rows of one."""
        return self._then(lambda: map(self._one_pass.__getitem__, places), places.__len__)

    @functools.cached_property
    def _one_pass(self) -> list[Row]:
        return list(self._rows())

    def split(self, sizes: Sequence[float], randomize: bool = True) -> tuple[Dataset, ...]:
        """Parts with so many rows, or shares. Unless this is a source, they are held in memory."""
        total = len(self)
        counts = [round(x * total) if isinstance(x, float) else x for x in sizes]
        if abs(sum(sizes) - (1 if isinstance(sizes[0], float) else total)) > 1e-6:
            raise ValueError(f"split: {sizes} does not add up to all {total} rows")
        counts[0] += total - sum(counts)
        order = draws().sample(range(total), total) if randomize else range(total)
        edges = itertools.pairwise([0, *itertools.accumulate(counts)])
        return tuple(self._chosen(order[start:stop]) for start, stop in edges)

    def create_tuple_iterator(
        self,
        columns: Columns = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = True,
    ) -> Iterator[list[Any]]:
        """Each row as a list of tensors, or of arrays; they are always copies."""
        source = self.project(columns) if columns else self

        def converted(value: Any) -> Any:
            array = numpy.array(value)
            return array if output_numpy or array.dtype.kind in "SU" else Tensor.from_numpy(array)

        return _Passes(lambda: (list(map(converted, row)) for row in source._rows()), num_epochs)

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = True
    ) -> Iterator[dict[str, Any]]:
        rows = self.create_tuple_iterator(None, -1, output_numpy)
        return _Passes(
            lambda: (dict(zip(self.column_names, row, strict=True)) for row in rows), num_epochs
        )

    def __iter__(self) -> Iterator[list[Any]]:
        return self.create_tuple_iterator()


def zipped(datasets: Sequence[Dataset]) -> Dataset:
    """The columns of all, until the shortest ends."""

    def rows() -> Iterator[Row]:
        for parts in zip(*(each._rows() for each in datasets), strict=False):
            yield functools.reduce(operator.add, parts)

    return Dataset(
        [name for each in datasets for name in each.column_names],
        rows,
        lambda: min(map(len, datasets)),
    )
