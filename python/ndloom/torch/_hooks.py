"""Handles for taking hooks off again."""

from __future__ import annotations

import itertools
from typing import Any

from . import _graph

_numbers = itertools.count()


class RemovableHandle(_graph.RemovableHandle):
    """Owns the key `id` in some dictionaries of hooks, until `remove` or the end of a `with`."""

    def __init__(self, hooks_dict: dict[int, Any], *, extra_dict: Any = None) -> None:
        others = [extra_dict] if isinstance(extra_dict, dict) else extra_dict or []
        self._tables = [hooks_dict, *others]
        # A table that came from a file may hold any number.
        self.id = next(number for number in _numbers if number not in hooks_dict)

    def remove(self) -> None:
        for table in self._tables:
            table.pop(self.id, None)


def add_hook(
    hooks: dict[int, Any], hook: Any, prepend: bool = False, *marks: tuple[dict[int, bool], bool]
) -> RemovableHandle:
    """`marks` are further tables, each with whether the hook's number goes there too."""
    handle = RemovableHandle(hooks, extra_dict=[table for table, _ in marks])
    entries = (
        [(handle.id, hook), *hooks.items()] if prepend else [*hooks.items(), (handle.id, hook)]
    )
    hooks.clear()
    hooks.update(entries)
    for table, is_marked in marks:
        if is_marked:
            table[handle.id] = True
    return handle
