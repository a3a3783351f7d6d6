"""Requests to compile, which eager execution already meets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

__all__ = ["jit", "jit_class", "ms_function", "mutable"]

Marked = TypeVar("Marked")


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Callable[..., Any]:
    """`function` itself, or a decorator that returns it: operations fuse as they run.

    The options tune MindSpore's compiler, and cannot change a result.
    """
    if function is not None and not callable(function):
        raise TypeError(f"jit: expected a function, not {function!r}")
    return jit if function is None else function


ms_function = jit


def jit_class(cls: Marked) -> Marked:
    """The class itself, as any class can be used inside `jit`."""
    return cls


def mutable(input_data: Marked, dynamic_len: bool = False) -> Marked:
    """`input_data` itself: nothing is compiled in as a constant, nor is any length."""
    return input_data
