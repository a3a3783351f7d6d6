"""A function applied along an axis."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...._dialect.vmap import map_slices

__all__ = ["vmap"]


def _as_tuples(result: Any) -> Any:
    return tuple(map(_as_tuples, result)) if isinstance(result, list | tuple) else result


def vmap(fn: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """A function that calls `fn` on each slice along `in_axes`, and stacks along `out_axes`.

    Both may give an axis for each argument or result; None leaves that one whole.
    """

    def mapped(*args: Any) -> Any:
        return map_slices(lambda *each: _as_tuples(fn(*each)), args, in_axes, out_axes, TypeError)

    return mapped
