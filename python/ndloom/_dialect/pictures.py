"""Image files, and the files of the classic vision data sets."""

from __future__ import annotations

import gzip
import io
import math
import struct
import zlib
from pathlib import Path
from typing import Any

from .. import _core, _functions
from .._api.tensor import Tensor

_CIFAR_IMAGE = (3, 32, 32)


def _pillow() -> Any:
    try:
        import PIL.ImageOps
    except ImportError as error:
        raise ImportError("reading and writing images needs Pillow: pip install pillow") from error
    return PIL


def decode(content: Any, mode: str | None, upright: bool = True) -> Tensor:
    """`(height, width, channel)` bytes in one of Pillow's modes, or in the image's own."""
    pillow = _pillow()
    try:
        image = pillow.Image.open(io.BytesIO(content))
        image = pillow.ImageOps.exif_transpose(image) if upright else image
        if image.mode.startswith("I;16"):
            image = image.convert("I").point(lambda level: level / 256).convert("L")
        image = image.convert(mode or (image.mode if image.mode in ("L", "RGBA") else "RGB"))
    except (OSError, SyntaxError, pillow.Image.DecompressionBombError) as error:
        raise ValueError(f"the bytes are no whole image: {error}") from error
    return _of_bytes(image.tobytes(), (image.height, image.width, -1))


def encode(pixels: Any, extension: str, **options: Any) -> bytes:
    """A file of the format that `extension` names, for a NumPy image."""
    pillow = _pillow()
    format = pillow.Image.registered_extensions()[extension.lower()]
    pillow.Image.fromarray(pixels).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def _of_bytes(content: bytes, shape: tuple[int, ...]) -> Tensor:
    return _functions.reshape(_core.asarray(Tensor, memoryview(content), None, None, True), shape)


def read_idx(path: Path) -> Tensor:
    """An array of bytes in MNIST's format, compressed if the name ends in `.gz`."""
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        start, rank = struct.unpack_from(">3sB", content)
        shape = struct.unpack_from(f">{rank}I", content, 4)
    except (struct.error, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is no whole IDX file: {error}") from error
    if start != b"\0\0\x08" or len(content) != 4 + 4 * rank + math.prod(shape):
        raise ValueError(f"{path} is no whole IDX file of bytes")
    return _of_bytes(content[4 + 4 * rank :], shape)


def read_cifar(paths: list[Path], label_count: int) -> tuple[Tensor, Tensor]:
    """The `(height, width, channel)` images of CIFAR's binary files, and their rows of labels."""
    width, parts = label_count + math.prod(_CIFAR_IMAGE), []
    for path in paths:
        if len(content := path.read_bytes()) % width or not content:
            raise ValueError(f"{path} does not hold whole CIFAR records of {width} bytes")
        parts.append(_of_bytes(content, (-1, width)))
    rows = _functions.concat(parts)
    images = _functions.reshape(rows[:, label_count:], (-1, *_CIFAR_IMAGE))
    return _functions.contiguous(_functions.moveaxis(images, 1, -1)), rows[:, :label_count]


def files_by_folder(root: Path, extensions: list[str] | None) -> dict[str, list[Path]]:
    """The files of each subfolder, in the order of their names. Hidden ones are left out."""

    def visible(folder: Path) -> list[Path]:
        return sorted(each for each in folder.iterdir() if not each.name.startswith("."))

    def is_wanted(path: Path) -> bool:
        return path.is_file() and (
            not extensions or path.suffix.lower() in map(str.lower, extensions)
        )

    return {x.name: list(filter(is_wanted, visible(x))) for x in visible(root) if x.is_dir()}
