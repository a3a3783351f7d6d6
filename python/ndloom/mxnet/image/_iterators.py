"""Batches of images, from record files or from lists of files."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy

from ... import _functions
from .. import ndarray as nd
from .. import recordio
from .._iteration import DataDesc, SampleIter
from ..base import MXNetError
from ..ndarray._files import read_bytes
from . import _augmenters, image


def _listed_in(file: str) -> dict[int, tuple[list[float], str]]:
    """Each line of a `.lst` file is a key, labels and a path, with tabs between them."""
    entries = {}
    for number, line in enumerate(Path(file).read_text("utf-8-sig").splitlines(), 1):
        try:
            if line.strip():
                key, *labels, path = line.strip().split("\t")
                entries[int(key)] = (list(map(float, labels)), path)
        except ValueError as error:
            raise MXNetError(f"{file}: line {number} is no key, labels and path") from error
    return entries


class ImageIter(SampleIter):
    """The images of a record file or a list, changed by `aug_list` or by `CreateAugmenter`'s."""

    _map: Any = map

    def __init__(
        self,
        batch_size: int,
        data_shape: Sequence[int],
        label_width: int = 1,
        path_imgrec: str | None = None,
        path_imglist: str | None = None,
        path_root: str | None = None,
        path_imgidx: str | None = None,
        shuffle: bool = False,
        part_index: int = 0,
        num_parts: int = 1,
        aug_list: Sequence[Any] | None = None,
        imglist: Sequence[Any] | None = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: Any = "float32",
        last_batch_handle: str = "pad",
        **kwargs: Any,
    ) -> None:
        if len(data_shape) != 3 or data_shape[0] not in (1, 3) or not 0 <= part_index < num_parts:
            raise ValueError(
                f"cannot give part {part_index} of {num_parts} in the shape {data_shape}"
            )
        given = {i: (each[:-1], each[-1]) for i, each in enumerate(imglist or ())}
        self._listed, self._root = (
            _listed_in(path_imglist) if path_imglist else given,
            path_root or "",
        )
        self._records = recordio.MXRecordIO(path_imgrec, "r") if path_imgrec else None
        keys = self._positions(path_imgidx) if self._records else list(self._listed)
        share = len(keys) // num_parts
        self._keys = keys[part_index * share :][:share]
        self.data_shape, self.label_width, self.dtype = tuple(data_shape), label_width, dtype
        self.auglist = (
            _augmenters.CreateAugmenter(data_shape, **kwargs) if aug_list is None else aug_list
        )
        label_shape = (batch_size, label_width) if label_width > 1 else (batch_size,)
        self.provide_data = [DataDesc(data_name, (batch_size, *data_shape))]
        self.provide_label = [DataDesc(label_name, label_shape, dtype)]
        super().__init__(len(self._keys), batch_size, shuffle, last_batch_handle)

    def _positions(self, index: str | None) -> list[int]:
        assert self._records is not None
        if index:
            return list(recordio.MXIndexedRecordIO(index, self._records.uri, "r").idx.values())
        return [0, *(self._records.tell() for _ in iter(self._records.read, None))][:-1]

    def augmentation_transform(self, data: nd.NDArray) -> Any:
        return _augmenters.SequentialAug(self.auglist)(data)

    def _sample(self, number: int) -> tuple[nd.NDArray, Any]:
        key = self._keys[number]
        if self._records:
            header, content = recordio.unpack(self._records._read_at(key)[0] or b"")
            label = self._listed[header.id][0] if self._listed else header.label
        else:
            label, path = self._listed[key]
            content = read_bytes(os.path.join(self._root, path))
        picture = self.augmentation_transform(image.imdecode(content, self.data_shape[0] == 3))
        if numpy.size(label) != self.label_width:
            raise MXNetError(
                f"sample {number} has {numpy.size(label)} labels, not {self.label_width}"
            )
        return _functions.moveaxis(picture, 2, 0), numpy.ravel(label)

    def _read(self, numbers: Sequence[int]) -> tuple[list[nd.NDArray], list[nd.NDArray]]:
        pictures, labels = zip(*self._map(self._sample, numbers), strict=True)
        label = nd.array(numpy.array(labels), dtype=self.dtype).reshape(self.provide_label[0].shape)
        return [nd.stack(*pictures).astype("float32", copy=False)], [label]


class ImageRecordIter(ImageIter):
    """`ImageIter` under the names of the compiled iterator. `prefetch_buffer` is a hint."""

    def __init__(
        self,
        *,
        batch_size: int,
        data_shape: Sequence[int],
        resize: int = -1,
        rand_crop: bool = False,
        random_resized_crop: bool = False,
        rand_mirror: bool = False,
        mirror: bool = False,
        scale: float = 1,
        inter_method: int = 1,
        preprocess_threads: int = 4,
        prefetch_buffer: int = 4,
        **kwargs: Any,
    ) -> None:
        mean, std = (
            [kwargs.pop(f"{kind}_{colour}", usual) for colour in "rgb"][: data_shape[0]]
            for kind, usual in (("mean", 0), ("std", 1))
        )
        jitter = {
            key: kwargs.pop(key, 0) for key in ("brightness", "contrast", "saturation", "pca_noise")
        }
        crops = (resize, rand_crop, random_resized_crop, rand_mirror)
        steps = _augmenters.CreateAugmenter(
            data_shape, *crops, mean, [x / scale for x in std], inter_method=inter_method, **jitter
        )
        if unknown := kwargs.keys() - {*ImageIter.__init__.__code__.co_varnames}:
            raise MXNetError(f"ImageRecordIter: {min(unknown)} is not supported")
        steps += [_augmenters.HorizontalFlipAug(1)] * bool(mirror)
        self._map = ThreadPoolExecutor(preprocess_threads).map
        super().__init__(batch_size, data_shape, aug_list=steps, **kwargs)
