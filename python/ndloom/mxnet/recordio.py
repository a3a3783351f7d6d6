"""`.rec` files, which hold byte strings, and the labelled images that they are used for."""

from __future__ import annotations

import numbers
import os
import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy

from .._dialect import pictures
from .base import MXNetError

__all__ = [
    "IRHeader", "MXIndexedRecordIO", "MXRecordIO", "pack", "pack_img", "unpack", "unpack_img",
]  # fmt: skip

# Each part has this mark, then a word with its length and its place in the record. A record is cut
# into parts wherever it holds the mark at a multiple of four bytes.
_MARK = struct.pack("<I", 0xCED7230A)
_LENGTH_BITS = 29
_WHOLE, _FIRST, _MIDDLE, _LAST = range(4)
_HEADER = struct.Struct("<IfQQ")


def _parts_of(record: bytes) -> list[bytes]:
    parts, start, at = [], 0, -1
    while (at := record.find(_MARK, at + 1)) >= 0:
        if at % 4 == 0:
            parts.append(record[start:at])
            start = at + 4
    return [*parts, record[start:]]


class MXRecordIO:
    """Reads a file in order if `flag` is "r", and writes one if it is "w"."""

    def __init__(self, uri: str, flag: str) -> None:
        self.uri, self.flag, self.writable, self.is_open = os.fspath(uri), flag, flag == "w", False
        if flag not in ("r", "w"):
            raise ValueError(f"the flag must be 'r' or 'w', not {flag!r}")
        self.open()

    def open(self) -> None:
        try:
            self._file = open(self.uri, f"{self.flag}b")  # noqa: SIM115
        except OSError as error:
            raise MXNetError(str(error)) from error
        self._position, self.is_open = 0, True

    def close(self) -> None:
        if self.is_open:
            self._file.close()
        self.is_open = False

    def __del__(self) -> None:
        self.close()

    def reset(self) -> None:
        """Starts again. A file that is being written is emptied."""
        self.close()
        self.open()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.writable:
            raise TypeError("a record file that is being written cannot be pickled")
        return type(self), (self.uri, self.flag)

    def tell(self) -> int:
        return self._position

    def write(self, buf: bytes) -> None:
        if len(buf) >> _LENGTH_BITS:
            raise MXNetError(f"a record holds less than 512 MiB, not {len(buf)} bytes")
        parts = _parts_of(bytes(buf))
        places = [_FIRST, *[_MIDDLE] * (len(parts) - 2), _LAST] if parts[1:] else [_WHOLE]
        for place, part in zip(places, parts, strict=True):
            word = struct.pack("<I", place << _LENGTH_BITS | len(part))
            self._position += self._file.write(_MARK + word + part + bytes(-len(part) % 4))

    def _read_at(self, position: int) -> tuple[bytes | None, int]:
        """The record and its end. Forked workers and threads share the file, but not a position."""
        parts: list[bytes] = []
        while (head := os.pread(self._file.fileno(), 8, position)) or parts:
            place, length = divmod(int.from_bytes(head[4:], "little"), 1 << _LENGTH_BITS)
            if (
                len(head) < 8
                or head[:4] != _MARK
                or place > _LAST
                or (place > _FIRST) != bool(parts)
            ):
                raise MXNetError(f"{self.uri}: no record starts at byte {position}")
            parts.append(os.pread(self._file.fileno(), length, position + 8))
            if len(parts[-1]) < length:
                raise MXNetError(f"{self.uri} ends within the record at byte {position}")
            position += 8 + length + -length % 4
            if place in (_WHOLE, _LAST):
                return _MARK.join(parts), position
        return None, position

    def read(self) -> bytes | None:
        """The next record, or None after the last."""
        record, self._position = self._read_at(self._position)
        return record


class MXIndexedRecordIO(MXRecordIO):
    """With a text file that lists each record's key and position."""

    def __init__(self, idx_path: str, uri: str, flag: str, key_type: Any = int) -> None:
        self.idx_path, self.key_type = os.fspath(idx_path), key_type
        super().__init__(uri, flag)

    def open(self) -> None:
        self.idx: dict[Any, int] = {}
        text = "" if self.writable else Path(self.idx_path).read_text("utf-8-sig")
        for number, line in enumerate(text.splitlines(), 1):
            try:
                if line.strip():
                    key, position = line.rsplit(None, 1)
                    self.idx[self.key_type(key)] = int(position)
            except ValueError as error:
                raise MXNetError(
                    f"{self.idx_path}: line {number} is no key and position"
                ) from error
        self.keys = list(self.idx)
        super().open()
        self._index = open(self.idx_path, "w", encoding="utf-8") if self.writable else None  # noqa: SIM115

    def close(self) -> None:
        if self.is_open and self._index:
            self._index.close()
        super().close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.idx_path, *super().__reduce__()[1], self.key_type)

    def seek(self, idx: Any) -> None:
        self._position = self.idx[idx]

    def read_idx(self, idx: Any) -> bytes:
        record, self._position = self._read_at(self.idx[idx])
        if record is None:
            raise MXNetError(f"{self.uri} ends before the record {idx!r}")
        return record

    def write_idx(self, idx: Any, buf: bytes) -> None:
        key, position = self.key_type(idx), self.tell()
        self.write(buf)
        print(key, position, sep="\t", file=self._index)
        self.idx[key] = position
        self.keys.append(key)


class IRHeader(NamedTuple):
    """A label is a number, or an array whose length `flag` holds."""

    flag: int
    label: Any
    id: int
    id2: int


def pack(header: Any, s: bytes) -> bytes:
    """The record for a header and some content."""
    _, label, *ids = header
    if isinstance(label, numbers.Number):
        return _HEADER.pack(0, label, *ids) + s
    labels = numpy.asarray(label, "<f4")
    return _HEADER.pack(labels.size, 0, *ids) + labels.tobytes() + s


def unpack(s: bytes) -> tuple[IRHeader, bytes]:
    """A record's header and content."""
    header = IRHeader(*_HEADER.unpack_from(s.ljust(_HEADER.size)))
    if len(s) < (end := _HEADER.size + 4 * header.flag):
        raise MXNetError(f"a record of {len(s)} bytes is too short for its header")
    if header.flag:
        header = header._replace(label=numpy.frombuffer(s, "<f4", header.flag, _HEADER.size))
    return header, s[end:]


def _other_order(pixels: Any) -> Any:
    """Between RGB and OpenCV's BGR. One channel has no axis."""
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    return (
        pixels[..., [2, 1, 0, 3][:channels]] if channels > 1 else pixels.reshape(pixels.shape[:2])
    )


def pack_img(header: Any, img: Any, quality: int = 95, img_fmt: str = ".jpg") -> bytes:
    """`pack` for a BGR NumPy image. A PNG's `quality` is its level of compression."""
    option = (
        {"compress_level": min(quality, 9)} if img_fmt.lower() == ".png" else {"quality": quality}
    )
    pixels = _other_order(numpy.asarray(img)).clip(0, 255).round().astype("uint8")
    return pack(header, pictures.encode(pixels, img_fmt, **option))


def unpack_img(s: bytes, iscolor: int = -1) -> tuple[IRHeader, Any]:
    """`unpack`, with a NumPy image: BGR for 1, gray for 0, and as it was stored for -1."""
    header, content = unpack(s)
    mode = {1: "RGB", 0: "L", -1: None}[iscolor]
    return header, _other_order(pictures.decode(content, mode, iscolor >= 0).numpy())
