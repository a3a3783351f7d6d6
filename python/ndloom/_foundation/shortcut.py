"""Lets a dialect's plainest calls skip its Python."""

import enum
import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from .. import _core

Function = TypeVar("Function", bound=Callable[..., Any])


class Plain(enum.IntEnum):
    """The arguments on which a dialect's function and a native one cannot differ.

    The extension module numbers them in the same order.
    """

    TENSOR = 0
    """A tensor that has axes and elements."""
    FLOATS = 1
    """Such a tensor of real floats."""
    MATRIX = 2
    """Floats with one or two axes."""
    ROWS = 3
    """Floats in row-major order."""
    TENSORS = 4
    """A list or tuple of such tensors, of one dtype and rank."""
    OPERAND = 5
    """Any tensor, or a Python number."""
    WIDTH = 6
    """In second place, a list or tuple of the first tensor's last length. It means the axis -1."""
    ROW = 7
    """A vector of that length and dtype, None, or nothing."""
    FLOAT = 8
    """A Python float, or nothing."""
    AXIS = 9
    """One axis of the first tensor."""
    INTS = 10
    """An int, or a list or tuple of some."""
    AXES = 11
    """Different axes of the first tensor, or nothing."""
    ORDER = 12
    """All the axes of the first tensor: in a list or tuple, or one by one."""
    SHAPE = 13
    """Likewise, lengths that hold the first tensor's elements. One may be -1."""


def shortcut(
    native: Callable[..., Any], *kinds: Plain, axis: str = "", keepdims: str = ""
) -> Callable[[Function], Function]:
    """Sends a call whose arguments are of `kinds` to `native`, and any other to the function.

    `axis` and `keepdims` list the function's own spellings of those keywords of `native`. Only one
    of the two functions ever runs, so its errors are the call's.
    """

    spellings = [tuple(map(sys.intern, names.split())) for names in (axis, keepdims)]

    def decorate(general: Function) -> Function:
        direct = _core.Shortcut(native, general, bytes(kinds), *spellings)
        return cast(Function, functools.update_wrapper(direct, general))

    return decorate
