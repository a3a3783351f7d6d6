"""Lets a dialect's plainest calls skip its Python."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from .. import _core

Function = TypeVar("Function", bound=Callable[..., Any])


def shortcut(
    native: Callable[..., Any],
    positional: int = 1,
    keywords: Mapping[str, str] | None = None,
    packs: bool = False,
    floats_only: bool = False,
    max_rank: int = sys.maxsize,
    required: int = 0,
    sequence: bool = False,
) -> Callable[[Function], Function]:
    """Sends a call to `native` in place of the decorated function, where the two mean the same.

    That takes a first argument that is a tensor with axes, or a sequence that starts with one; at
    most `positional` arguments, and only `keywords`, which are renamed; and as other arguments
    only tensors, Python numbers, None and sequences that are not empty. If `native` raises, the
    decorated function runs after all.

    `packs` turns `f(x, 2, 3)` into `native(x, (2, 3))`. `floats_only` limits the first tensor's
    dtype, and `max_rank` every tensor's rank. `required` asks for that many arguments, none of
    them None, and `sequence` for a sequence as the first.
    """
    renamed = {given: sys.intern(own) for given, own in (keywords or {}).items()}

    def decorate(general: Function) -> Function:
        direct = _core.Shortcut(
            native, general, positional, renamed, packs, floats_only, max_rank, required, sequence
        )
        return cast(Function, functools.update_wrapper(direct, general))

    return decorate
