"""Reading and writing with a choice of classes: what the native calls and the dialects share."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any, NamedTuple, TypeAlias

from .. import _core
from .._foundation.device import Device
from .leaves import Leaf
from .streams import File, Reader, StorageOptions, name_of, open_source, open_target

Progress: TypeAlias = Callable[[int, int], object]

_INNER_MODULES = ("ndloom.", "functools")


class Contents(NamedTuple):
    """A file's value, and what the file says of itself."""

    value: Any
    format: str
    length: int
    has_checksum: bool
    metadata: dict[str, str]
    unknown_names: tuple[str, ...]


def warn(message: str) -> None:
    """Warns on behalf of the line that called ndloom."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith(_INNER_MODULES):
        frame = frame.f_back
        level += 1
    warnings.warn(message, stacklevel=level)


def read(
    file: File,
    revive: Callable[[str, Any, str], Any],
    place: Callable[[str], Device],
    *,
    allow: Callable[[str], bool] = lambda name: False,
    verify: bool = True,
    mmap: bool = False,
    limits: Mapping[str, int] | None = None,
    progress: Progress | None = None,
    storage_options: StorageOptions = None,
) -> Contents:
    """Loads a file, if `allow` accepts each class or function that would become a record.

    A file object is left at the end of what was read.
    """
    with open_source(file, storage_options) as source:
        options = allow, bool(verify), bool(mmap), dict(limits or {})
        contents = Contents(*_core.load_file(source, revive, place, warn, progress, *options))
        if isinstance(source, Reader):
            source.move_to(contents.length)
    return contents


def write(
    file: File,
    value: Any,
    describe: Callable[[Any], Leaf | None],
    format: str | None,
    *,
    metadata: Mapping[str, str] | None = None,
    checksum: bool = False,
    compress: bool = False,
    numpy_shapes: bool = False,
    unannounced_checksum: bool = False,
    progress: Progress | None = None,
    storage_options: StorageOptions = None,
) -> None:
    """Saves a value, by default in the format that the file's extension names."""
    text = dict(metadata or {})
    for key, item in text.items():
        if not isinstance(key, str) or not isinstance(item, str):
            raise TypeError(f"save: metadata maps strings to strings, not {key!r} to {item!r}")
    if not isinstance(format, str | None):
        raise TypeError(f"save: format is a name such as 'pytorch', not {format!r}")
    format = _core.choose_format(name_of(file), format)
    flags = bool(checksum), bool(compress), bool(numpy_shapes), unannounced_checksum
    with open_target(file, storage_options) as target:
        _core.save_file(target, value, describe, format, warn, progress, text, *flags)
