"""Pairs of a `(height, width, channel)` image and its label, or `transform` of the two."""

import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ....._dialect import pictures
from .... import image, recordio
from ....base import data_dir
from ....ndarray import NDArray
from ...utils import _get_repo_file_url, download
from ..dataset import Dataset, RecordFileDataset

__all__ = [
    "CIFAR10", "CIFAR100", "MNIST", "FashionMNIST", "ImageFolderDataset", "ImageRecordDataset",
]  # fmt: skip

_Transform = Callable[[Any, Any], Any] | None


def _sample(transform: _Transform, picture: NDArray, label: Any) -> Any:
    return (picture, label) if transform is None else transform(picture, label)


class _Published(Dataset):
    """Its files are fetched into `root` unless they are there."""

    _folder: str

    def __init__(self, root: Any = None, train: bool = True, transform: _Transform = None) -> None:
        self._root = Path(root or Path(data_dir(), "datasets", self._folder)).expanduser()
        images, labels = self._read(train)
        if len(images) != len(labels):
            raise ValueError(f"{self._root} has {len(images)} images and {len(labels)} labels")
        self._data, self._label = NDArray(images), labels.astype("int32").numpy().copy()
        self._transform = transform

    def _read(self, train: bool) -> tuple[Any, Any]:
        raise NotImplementedError

    def _fetched(self, name: str) -> Path:
        return Path(
            download(
                _get_repo_file_url(f"gluon/dataset/{self._folder}", name), str(self._root / name)
            )
        )

    def __len__(self) -> int:
        return len(self._label)

    def __getitem__(self, idx: Any) -> Any:
        return _sample(self._transform, self._data[idx], self._label[idx])


class MNIST(_Published):
    """LeCun, Cortes and Burges's handwritten digits."""

    _folder = "mnist"

    def _read(self, train: bool) -> tuple[Any, Any]:
        names = (
            f"{'train' if train else 't10k'}-{x}-ubyte.gz" for x in ("images-idx3", "labels-idx1")
        )
        images, labels = (pictures.read_idx(self._fetched(name)) for name in names)
        return images[..., None], labels


class FashionMNIST(MNIST):
    """Zalando's clothes, in MNIST's form."""

    _folder = "fashion-mnist"


class CIFAR10(_Published):
    """Krizhevsky's small photographs, in ten classes."""

    _folder, _archive, _label_count, _label_column = "cifar10", "cifar-10-binary.tar.gz", 1, 0

    def _names(self, train: bool) -> list[str]:
        return [f"data_batch_{n}.bin" for n in range(1, 6)] if train else ["test_batch.bin"]

    def _read(self, train: bool) -> tuple[Any, Any]:
        paths = {name: self._root / name for name in self._names(train)}
        if not all(path.exists() for path in paths.values()):
            with tarfile.open(self._fetched(self._archive)) as archive:
                for member in archive:
                    if (path := paths.get(Path(member.name).name)) and (
                        file := archive.extractfile(member)
                    ):
                        path.write_bytes(file.read())
        images, labels = pictures.read_cifar(list(paths.values()), self._label_count)
        return images, labels[:, self._label_column]


class CIFAR100(CIFAR10):
    """The like in twenty classes, or with `fine_label` in a hundred."""

    _folder, _archive, _label_count = "cifar100", "cifar-100-binary.tar.gz", 2

    def __init__(
        self, root: Any = None, fine_label: bool = False, *args: Any, **kwargs: Any
    ) -> None:
        self._label_column = int(fine_label)
        super().__init__(root, *args, **kwargs)

    def _names(self, train: bool) -> list[str]:
        return ["train.bin" if train else "test.bin"]


class ImageRecordDataset(RecordFileDataset):
    """The images of a `.rec` file: in colour, or with `flag=0` in gray."""

    def __init__(self, filename: str, flag: int = 1, transform: _Transform = None) -> None:
        super().__init__(filename)
        self._flag, self._transform = flag, transform

    def __getitem__(self, idx: Any) -> Any:
        header, content = recordio.unpack(super().__getitem__(idx))
        return _sample(self._transform, image.imdecode(content, self._flag), header.label)


class ImageFolderDataset(Dataset):
    """A folder for each class. `synsets` has their names, and `items` each file and its label."""

    def __init__(self, root: Any, flag: int = 1, transform: _Transform = None) -> None:
        found = pictures.files_by_folder(Path(root).expanduser(), [".jpg", ".jpeg", ".png"])
        self.synsets, self._flag, self._transform = list(found), flag, transform
        self.items = [
            (str(path), label) for label, paths in enumerate(found.values()) for path in paths
        ]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, idx: Any) -> Any:
        path, label = self.items[idx]
        return _sample(self._transform, image.imread(path, self._flag), label)
