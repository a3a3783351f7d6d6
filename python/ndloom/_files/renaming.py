"""Moving one file over another, on any of fsspec's file systems.

Their `mv` will not do. It reads `[`, `*` and `?` as patterns, moves a file into a folder of the
target's name, and on some stores returns although the server has refused.
"""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any


def _forget(cache: Any, path: str) -> None:
    """Drops the local copy of a file, which a later load would take for the file."""
    cache.pop_from_cache(path)
    if isinstance(copy := cache._check_file(path), str):  # `simplecache` keeps no list of them.
        os.remove(copy)


def _move(system: Any, old: str, new: str) -> None:
    copying_mv = import_module("fsspec").AbstractFileSystem.mv
    if "webhdfs" in system.protocol:
        system._call("RENAME", "put", old, destination=new, renameoptions="OVERWRITE")
    elif system.async_impl or type(system).mv is copying_mv:
        system.cp_file(old, new)
        system.rm_file(old)
    else:
        system.mv(old, new)


def replace(system: Any, old: str, new: str) -> None:
    """Gives the file `old` the name `new`, or raises."""
    if isinstance(system, import_module("fsspec.implementations.dirfs").DirFileSystem):
        replace(system.fs, system._join(old), system._join(new))
    elif isinstance(system, import_module("fsspec.implementations.cached").CachingFileSystem):
        replace(system.fs, old, new)
        _forget(system, old)
        _forget(system, new)
    elif system.isdir(new):
        raise IsADirectoryError("it is a folder")
    else:
        _move(system, old, new)
        system.invalidate_cache()
        if system.exists(old):
            raise OSError("the store would not put the new file in place, so nothing has changed")
