"""Operators that rearrange elements. They copy, except for the method `reshape`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ... import _functions
from ..base import MXNetError
from ._array import NDArray, also_method, deliver

__all__ = ["concat", "expand_dims", "flatten", "reshape", "squeeze", "transpose"]

_KEEP, _INFER, _KEEP_REST, _MERGE, _SPLIT = 0, -1, -2, -3, -4


def _expand_codes(source: Sequence[int], codes: Sequence[int]) -> list[int]:
    lengths = iter(source)
    remaining = iter(codes)
    shape: list[int] = []
    for code in remaining:
        if code == _KEEP:
            shape.append(next(lengths))
        elif code == _KEEP_REST:
            shape.extend(lengths)
        elif code == _MERGE:
            shape.append(next(lengths) * next(lengths))
        elif code == _SPLIT:
            whole, first, second = next(lengths), next(remaining), next(remaining)
            first = whole // second if first == _INFER else first
            second = whole // first if second == _INFER else second
            if first * second != whole:
                raise MXNetError(f"reshape: {first} and {second} do not split a length of {whole}")
            shape += (first, second)
        else:
            next(lengths, None)
            shape.append(code)
    return shape


def _resolve_shape(data: NDArray, codes: Any, reverse: bool) -> list[int]:
    listed = list(codes) if isinstance(codes, Sequence) else [codes]
    direction = -1 if reverse else 1
    try:
        return _expand_codes(data.shape[::direction], listed[::direction])[::direction]
    except (StopIteration, ZeroDivisionError):
        raise MXNetError(f"reshape: the codes {codes} do not fit shape {data.shape}") from None


def _reshape_view(
    self: NDArray, *lengths: Any, shape: Any = None, reverse: bool = False
) -> NDArray:
    """A view under another shape, given as a tuple or length by length. See `nd.reshape`.

    A shape with fewer elements views the first ones.
    """
    if (shape is None) == (not lengths):
        raise ValueError("reshape: give the shape either as arguments or as a keyword")
    target = _resolve_shape(self, shape or (lengths[0] if len(lengths) == 1 else lengths), reverse)
    if min(target, default=0) >= 0 and math.prod(target) < self.size:
        return _functions.reshape(_functions.reshape(self, -1)[: math.prod(target)], target)
    return _functions.reshape(self, target)


_reshape_view.__name__ = "reshape"
also_method(_reshape_view)


def reshape(
    data: NDArray, shape: Any, reverse: bool = False, *, out: NDArray | None = None
) -> NDArray:
    """A copy under another shape.

    In `shape`, 0 keeps an axis, -1 infers one, -2 keeps all the rest, -3 merges two, and -4 splits
    one into the next two entries. With `reverse` they are matched from the right.
    """
    return deliver(
        _functions.reshape(data, _resolve_shape(data, shape, reverse), copy=True), out, "reshape"
    )


@also_method
def flatten(data: NDArray, out: NDArray | None = None) -> NDArray:
    """A matrix that keeps the first axis and merges all the others."""
    return reshape(data, (_KEEP, _INFER), out=out)


@also_method
def transpose(
    data: NDArray, axes: Sequence[int] | None = None, out: NDArray | None = None
) -> NDArray:
    """A copy with the axes in the given order, by default reversed."""
    order = axes or range(data.ndim - 1, -1, -1)
    return deliver(_functions.copy(_functions.permute_dims(data, order)), out, "transpose")


@also_method
def expand_dims(data: NDArray, axis: int, out: NDArray | None = None) -> NDArray:
    """A copy with a new axis of length one."""
    return deliver(_functions.copy(_functions.expand_dims(data, axis)), out, "expand_dims")


@also_method
def squeeze(data: NDArray, axis: Any = None, out: NDArray | None = None) -> NDArray:
    """A copy without the given axes of length one, by default without all of them."""
    squeezed = _functions.squeeze(data, axis)
    return deliver(_functions.reshape(squeezed, squeezed.shape or 1, copy=True), out, "squeeze")


def concat(*data: NDArray, dim: int = 1, out: NDArray | None = None) -> NDArray:
    """The arrays joined along the axis `dim`."""
    if not data:
        raise MXNetError("concat: there must be at least one array")
    return deliver(_functions.concat(data, dim), out, "concat")
