"""Paths, addresses and file objects, opened for the core to read or write."""

from __future__ import annotations

import errno
import io
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import IO, Any, TypeAlias

from . import remote

File: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes]
StorageOptions: TypeAlias = Mapping[str, Any] | None


class Reader:
    """A seekable file object, from its present position to its end.

    `open_shard` opens a file by its name relative to this one's folder, if there is a folder.
    """

    def __init__(
        self,
        file: IO[bytes],
        name: str,
        open_shard: Callable[[str], Reader | None] = lambda name: None,
    ) -> None:
        self.name = name
        self.open_shard = open_shard
        self._file = file
        self._start = file.tell()
        file.seek(0, os.SEEK_END)
        self.size = max(file.tell() - self._start, 0)

    def read(self, offset: int, count: int) -> bytes:
        """At most `count` bytes from `offset`."""
        self.move_to(offset)
        return self._file.read(min(count, max(self.size - offset, 0)))

    def move_to(self, offset: int) -> None:
        """Leaves the file object at `offset`."""
        self._file.seek(self._start + offset)


class Writer:
    """A file object that is appended to."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name = name
        self._file = file

    def write(self, data: bytes) -> None:
        """Writes all of `data`, though an unbuffered file may take it in parts."""
        count = self._file.write(data)
        while isinstance(self._file, io.RawIOBase) and count != len(data):
            if not count:
                raise BlockingIOError(errno.EAGAIN, "the file takes no more bytes", self.name)
            data = data[count:]
            count = self._file.write(data)


def name_of(file: File) -> str:
    """What messages call a file. Its extension also chooses a format."""
    name = file if isinstance(file, str | bytes | os.PathLike) else getattr(file, "name", None)
    return os.fsdecode(name) if isinstance(name, str | bytes | os.PathLike) else "the file object"


def _is_address(file: File, options: StorageOptions) -> bool:
    if isinstance(file, str) and remote.scheme_of(file) not in (None, "file"):
        return True
    if options:
        raise ValueError(f"storage_options are for remote addresses, and {name_of(file)} is none")
    return False


def _local_path(file: File) -> bytes:
    path = os.fsencode(name_of(file).removeprefix("file://"))
    if b"\0" in path:
        raise ValueError("a path cannot hold a null character; give a file's content as io.BytesIO")
    return path


def _binary_file(file: Any, method: str) -> IO[bytes]:
    if not hasattr(file, method):
        raise TypeError(f"expected a path, an address or a file object, not {type(file).__name__}")
    if isinstance(file, io.TextIOBase):
        raise TypeError(f"the file is open as text: open it with mode '{method[0]}b'")
    return file  # type: ignore[no-any-return]


def _can_seek(file: IO[bytes]) -> bool:
    return file.seekable() if hasattr(file, "seekable") else hasattr(file, "seek")


@contextmanager
def _spooled(source: IO[bytes]) -> Iterator[IO[bytes]]:
    import shutil
    import tempfile

    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(source, copy)
        copy.seek(0)
        yield copy


@contextmanager
def open_source(file: File, options: StorageOptions) -> Iterator[bytes | Reader]:
    """What the core reads `file` through. One that cannot seek goes through a temporary file."""
    with ExitStack() as stack:

        def seekable(source: IO[bytes]) -> IO[bytes]:
            return source if _can_seek(source) else stack.enter_context(_spooled(source))

        if _is_address(file, options):
            read = stack.enter_context(remote.reading(name_of(file), dict(options or {})))
            yield Reader(
                seekable(read(None)), name_of(file), lambda name: Reader(seekable(read(name)), name)
            )
        elif isinstance(file, str | bytes | os.PathLike):
            yield _local_path(file)
        else:
            yield Reader(seekable(_binary_file(file, "read")), name_of(file))


@contextmanager
def open_target(file: File, options: StorageOptions) -> Iterator[bytes | Writer]:
    """What the core writes `file` through. An address changes only if the block succeeds."""
    if _is_address(file, options):
        with remote.replace(name_of(file), dict(options or {})) as target:
            yield Writer(target, name_of(file))
    elif isinstance(file, str | bytes | os.PathLike):
        yield _local_path(file)
    else:
        yield Writer(_binary_file(file, "write"), name_of(file))
        if hasattr(file, "flush"):
            file.flush()
