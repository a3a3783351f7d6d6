"""Where rows come from.

A source with indices is shuffled, unless `shuffle` or `sampler` is given.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy

from ... import _functions, data
from ..._dialect import pictures
from .._arguments import choose
from ._pipeline import Columns, Dataset, Row, as_row, listed, require_hints
from ._samplers import RandomSampler, Sampler, SequentialSampler
from .vision import Decode

__all__ = [
    "Cifar10Dataset", "FashionMnistDataset", "GeneratorDataset", "ImageFolderDataset",
    "MnistDataset", "NumpySlicesDataset",
]  # fmt: skip


class _Computed:
    def __init__(self, count: int, read: Callable[[int], Any]) -> None:
        self._count, self._read = count, read

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Any:
        return self._read(index)


class GeneratorDataset(Dataset):
    """The rows of something with indices, of an iterable, or of a function that gives one.

    `num_parallel_workers` processes read a source with indices.
    """

    def __init__(
        self,
        source: Any,
        column_names: Columns = None,
        *,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        **hints: Any,
    ) -> None:
        require_hints(hints)
        if not column_names or (num_shards is None) != (shard_id is None):
            raise ValueError("a data set needs column_names, and a shard_id with its num_shards")
        self.source, self._limit = source, num_samples or None
        self._shard, self._workers = (shard_id or 0, num_shards or 1), num_parallel_workers or 1
        self._has_indices = hasattr(source, "__getitem__") and hasattr(source, "__len__")
        if sampler is not None and (shuffle is not None or not self._has_indices):
            raise RuntimeError("a sampler needs a source with indices, and replaces shuffle")
        self._shuffles = sampler is None and shuffle is not False
        self._sampler = SequentialSampler() if sampler is None else sampler
        super().__init__(
            listed(column_names),
            self._read,
            (lambda: len(self._places_in_source()[: self._limit])) if self._has_indices else None,
        )

    def _places_in_source(self) -> list[int]:
        """Shards are cut before shuffling, so that they stay apart, and filled to one size."""
        sampler, (first, step) = self._sampler, self._shard
        order = list(
            sampler._indices(len(self.source)) if isinstance(sampler, Sampler) else sampler
        )
        return [*order, *order[: -len(order) % step]][first::step]

    def _items(self, places: Sequence[int]) -> Iterable[Any]:
        if self._shuffles:
            places = [places[i] for i in RandomSampler()._indices(len(places))]
        workers = self._workers if self._workers > 1 else 0
        return data.DataLoader(
            self.source, None, sampler=places[: self._limit], num_workers=workers
        )

    def _rows_of(self, items: Iterable[Any]) -> Iterator[Row]:
        width = len(self.column_names)
        return (as_row(tuple(x) if isinstance(x, list) and width > 1 else x, width) for x in items)

    def _read(self) -> Iterator[Row]:
        if self._has_indices:
            return self._rows_of(self._items(self._places_in_source()))
        stream = self.source() if callable(self.source) else self.source
        return self._rows_of(
            itertools.islice(
                itertools.islice(stream, self._shard[0], None, self._shard[1]), self._limit
            )
        )

    def _chosen(self, places: Sequence[int]) -> Dataset:
        if not self._has_indices:
            return super()._chosen(places)
        order = self._places_in_source()
        own = [order[place] for place in places]
        return self._then(lambda: self._rows_of(self._items(own)), own.__len__)


class NumpySlicesDataset(GeneratorDataset):
    """The rows of an array, or of a tuple or dictionary of them."""

    def __init__(self, data: Any, column_names: Columns = None, **options: Any) -> None:
        given = (
            data.values()
            if isinstance(data, Mapping)
            else data
            if isinstance(data, tuple)
            else [data]
        )
        arrays = as_row(tuple(given), len(given))
        if len(lengths := set(map(len, arrays))) != 1:
            raise ValueError(f"NumpySlicesDataset: the columns have the lengths {sorted(lengths)}")
        usual = (
            list(data) if isinstance(data, Mapping) else [f"column_{i}" for i in range(len(arrays))]
        )
        source = _Computed(len(arrays[0]), lambda index: tuple(x[index] for x in arrays))
        super().__init__(source, column_names or usual, **options)


def _labelled(images: Any, labels: Any) -> dict[str, Any]:
    return {"image": images.numpy(), "label": labels.astype("uint32").numpy()}


def _found(folder: Any, usage: str | None, patterns: Mapping[str, str]) -> list[Path]:
    chosen = choose("dataset", "usage", usage or "all", "all", *patterns)
    paths = [
        x
        for key, each in patterns.items()
        if chosen in (key, "all")
        for x in sorted(Path(folder).glob(each))
    ]
    if not paths:
        raise ValueError(
            f"{folder} has no file like {' or '.join(patterns.values())} for {chosen!r}"
        )
    return paths


class MnistDataset(NumpySlicesDataset):
    """The `image` and `label` in MNIST's unpacked files, for "train", "test" or "all"."""

    def __init__(self, dataset_dir: Any, usage: str | None = None, **options: Any) -> None:
        paths = _found(
            dataset_dir,
            usage,
            {"test": "t10k-images*idx3-ubyte", "train": "train-images*idx3-ubyte"},
        )
        of_labels = [
            x.with_name(x.name.replace("images", "labels").replace("idx3", "idx1")) for x in paths
        ]
        images, labels = (
            _functions.concat(list(map(pictures.read_idx, x))) for x in (paths, of_labels)
        )
        super().__init__(
            _labelled(images[..., None], labels), None, **options | {"num_parallel_workers": 1}
        )


class FashionMnistDataset(MnistDataset):
    """Its files have the same names."""


class Cifar10Dataset(NumpySlicesDataset):
    """The like, from CIFAR-10's binary files."""

    def __init__(self, dataset_dir: Any, usage: str | None = None, **options: Any) -> None:
        paths = _found(dataset_dir, usage, {"train": "data_batch*.bin", "test": "test_batch*.bin"})
        images, labels = pictures.read_cifar(paths, 1)
        super().__init__(
            _labelled(images, labels[:, 0]), None, **options | {"num_parallel_workers": 1}
        )


class ImageFolderDataset(GeneratorDataset):
    """Each file's bytes, or with `decode` its pixels, and the number of its folder."""

    def __init__(
        self,
        dataset_dir: Any,
        *,
        extensions: list[str] | None = None,
        class_indexing: Mapping[str, int] | None = None,
        decode: bool = False,
        **options: Any,
    ) -> None:
        folders = pictures.files_by_folder(Path(dataset_dir), extensions)
        classes = dict(class_indexing or {name: label for label, name in enumerate(folders)})
        files = [
            (path, classes[name])
            for name, paths in folders.items()
            if name in classes
            for path in paths
        ]
        if not files:
            raise ValueError(f"{dataset_dir} has no folder with such files")

        def read(index: int) -> Row:
            content = numpy.fromfile(files[index][0], numpy.uint8)
            return Decode()(content) if decode else content, numpy.int32(files[index][1])

        super().__init__(_Computed(len(files), read), ["image", "label"], **options)
        self._classes = classes
