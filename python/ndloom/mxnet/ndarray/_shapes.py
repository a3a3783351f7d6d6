"""Operators that rearrange one array. They copy, except for the method `reshape`."""

import math
from collections.abc import Sequence
from typing import Any

from ... import _functions
from ..._foundation.shortcut import Plain, shortcut
from ..base import MXNetError
from ._operator import (
    Axes,
    also_method,
    as_tuple,
    axis_of,
    integers,
    named,
    operator,
)
from .ndarray import NDArray

__all__ = [
    "Flatten", "Reshape", "SwapAxis", "broadcast_axes", "broadcast_axis", "broadcast_like",
    "broadcast_to", "depth_to_space", "expand_dims", "flatten", "flip", "moveaxis", "reshape",
    "reshape_like", "reverse", "shape_array", "size_array", "space_to_depth", "squeeze", "swapaxes",
    "transpose",
]  # fmt: skip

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
            if first * second != whole or first < 0:
                raise MXNetError(f"reshape: {first} and {second} do not split a length of {whole}")
            shape += (first, second)
        else:
            next(lengths, None)
            shape.append(code)
    return shape


def _resolve_shape(data: NDArray, codes: Any, reverse: bool) -> list[int]:
    direction = -1 if reverse else 1
    try:
        return _expand_codes(data.shape[::direction], as_tuple(codes)[::direction])[::direction]
    except (StopIteration, ZeroDivisionError):
        raise MXNetError(f"reshape: the codes {codes} do not fit shape {data.shape}") from None


@also_method
@shortcut(_functions.reshape, Plain.TENSOR, Plain.SHAPE)
@named("reshape", "A view under another shape, given whole or length by length. See `nd.reshape`.")
def _reshape_view(
    self: NDArray, *lengths: Any, shape: Any = None, reverse: bool = False
) -> NDArray:
    if (shape is None) == (not lengths):
        raise AssertionError("reshape: give the shape either as arguments or as a keyword")
    codes = shape if shape is not None else lengths[0] if len(lengths) == 1 else lengths
    target = _resolve_shape(self, codes, reverse)
    known = math.prod(length for length in target if length != _INFER)
    if target.count(_INFER) == 1 and known > 0:
        known *= self.size // known
    # MXNet finds a shape that is too large itself, and leaves one that is too small to Python.
    if 0 <= known < self.size and target.count(_INFER) < 2:
        raise ValueError(f"Cannot reshape array of size {self.size} into shape {codes}")
    return _functions.reshape(self, target)


@operator
def reshape(
    data: NDArray,
    shape: Any = (),
    reverse: bool = False,
    target_shape: Any = (),
    keep_highest: bool = False,
) -> NDArray:
    """A copy under another shape.

    In `shape`, 0 keeps an axis, -1 infers one, -2 keeps all the rest, -3 merges two, and -4 splits
    one into the next two entries. With `reverse` they are matched from the right. In the older
    `target_shape`, 0 infers an axis, and `keep_highest` keeps the first.
    """
    if as_tuple(shape):
        return _functions.reshape(data, _resolve_shape(data, shape, reverse), copy=True)
    target = [length or _INFER for length in as_tuple(target_shape)]
    if not target:
        raise MXNetError("reshape: the shape is missing")
    if keep_highest:
        target[0] = data.shape[0]
    return _functions.reshape(data, target, copy=True)


def _span(array: NDArray, begin: int | None, end: int | None) -> slice:
    start, stop = begin or 0, array.ndim if end is None else end
    start, stop = (each + array.ndim if each < 0 else each for each in (start, stop))
    if not 0 <= start < stop <= array.ndim:
        raise MXNetError(f"reshape_like: {begin} to {end} is no range of axes of {array.shape}")
    return slice(start, stop)


@also_method
@operator
def reshape_like(
    lhs: NDArray,
    rhs: NDArray,
    lhs_begin: int | None = None,
    lhs_end: int | None = None,
    rhs_begin: int | None = None,
    rhs_end: int | None = None,
) -> NDArray:
    """A copy of `lhs` in which a range of its axes has the lengths of a range of those of `rhs`."""
    shape = list(lhs.shape)
    shape[_span(lhs, lhs_begin, lhs_end)] = rhs.shape[_span(rhs, rhs_begin, rhs_end)]
    return _functions.reshape(lhs, shape, copy=True)


def _flattened(data: NDArray) -> NDArray:
    return _functions.reshape(data, (math.prod(data.shape[:1]), math.prod(data.shape[1:])))


@operator
def flatten(data: NDArray) -> NDArray:
    """A matrix that keeps the first axis and merges all the others."""
    return _flattened(data).copy()


@operator
def expand_dims(data: NDArray, axis: int) -> NDArray:
    """A copy with a new axis of length one."""
    return _functions.expand_dims(data, axis).copy()


@operator
def squeeze(data: NDArray, axis: Axes = None) -> NDArray:
    """A copy without the given axes of length one, by default without all of them."""
    return _functions.squeeze(data, axis).copy()


@also_method
@named("flatten", "`nd.flatten`; with `inplace`, a view.")
def _flatten_method(self: NDArray, inplace: bool = False) -> NDArray:
    return _flattened(self) if inplace else flatten(self)


@also_method
@named("expand_dims", "`nd.expand_dims`; with `inplace`, a view.")
def _expand_dims_method(self: NDArray, axis: int, inplace: bool = False) -> NDArray:
    return _functions.expand_dims(self, axis) if inplace else expand_dims(self, axis)


@also_method
@named("squeeze", "`nd.squeeze`; with `inplace`, a view.")
def _squeeze_method(self: NDArray, axis: Axes = None, inplace: bool = False) -> NDArray:
    return _functions.squeeze(self, axis) if inplace else squeeze(self, axis)


@also_method
@operator
def transpose(data: NDArray, axes: Axes = ()) -> NDArray:
    """A copy with the axes in the given order, by default reversed."""
    return _functions.permute_dims(data, as_tuple(axes) or range(data.ndim)[::-1]).copy()


@also_method
@operator
def swapaxes(data: NDArray, dim1: int = 0, dim2: int = 0) -> NDArray:
    """A copy with two axes exchanged."""
    return _functions.swapaxes(data, dim1, dim2).copy()


def moveaxis(
    tensor: NDArray, source: int | Sequence[int], destination: int | Sequence[int]
) -> NDArray:
    """A copy with the axes `source` at the places `destination`."""
    try:
        return _functions.moveaxis(tensor, source, destination).copy()
    except MXNetError as error:
        raise ValueError(str(error)) from None


@also_method
@operator
def flip(data: NDArray, axis: int | Sequence[int]) -> NDArray:
    """A copy with the order of the elements reversed along `axis`."""
    return _functions.flip(data, as_tuple(axis)).copy()


@operator
def broadcast_to(data: NDArray, shape: Sequence[int]) -> NDArray:
    """A copy whose axes of length one are repeated to fill `shape`, where 0 keeps an axis."""
    lengths = as_tuple(shape)
    if len(lengths) != data.ndim:
        raise MXNetError(f"broadcast_to: {data.shape} and {lengths} differ in their number of axes")
    target = [wanted or length for wanted, length in zip(lengths, data.shape, strict=True)]
    return _functions.broadcast_to(data, target).copy()


@also_method
@named("broadcast_to", "A copy that is repeated to fill `shape`, which may have more axes.")
def _broadcast_to_method(self: NDArray, shape: Sequence[int]) -> NDArray:
    try:
        return _functions.broadcast_to(self, shape).copy()
    except MXNetError as error:
        raise ValueError(str(error)) from None


def _stretched(data: NDArray, axes: Axes, lengths: Sequence[int], title: str) -> NDArray:
    if len(as_tuple(axes)) != len(lengths):
        raise MXNetError(f"{title}: the axes {axes} were given {len(lengths)} lengths")
    shape = list(data.shape)
    for axis, length in zip(as_tuple(axes), lengths, strict=True):
        shape[axis_of(data, axis, title)] = length
    return _functions.broadcast_to(data, shape).copy()


@also_method
@operator
def broadcast_axes(data: NDArray, axis: Axes = (), size: Axes = ()) -> NDArray:
    """A copy in which each of `axis`, of length one, is repeated to its `size`."""
    return _stretched(data, axis, as_tuple(size), "broadcast_axes")


@operator
def broadcast_like(
    lhs: NDArray, rhs: NDArray, lhs_axes: Axes = None, rhs_axes: Axes = None
) -> NDArray:
    """A copy of `lhs` repeated to the shape of `rhs`, or on `lhs_axes` to its `rhs_axes`."""
    if lhs_axes is None and rhs_axes is None:
        return broadcast_to(lhs, rhs.shape)
    if not as_tuple(lhs_axes):
        raise MXNetError(f"broadcast_like: lhs_axes must name at least one axis, not {lhs_axes}")
    lengths = [rhs.shape[axis_of(rhs, axis, "broadcast_like")] for axis in as_tuple(rhs_axes)]
    return _stretched(lhs, lhs_axes, lengths, "broadcast_like")


@also_method
@named("broadcast_like", "A copy that is repeated to fill the shape of `other`.")
def _broadcast_like_method(self: NDArray, other: NDArray) -> NDArray:
    return _broadcast_to_method(self, other.shape)


def _images(data: NDArray, title: str) -> NDArray:
    if data.ndim != 4:
        raise MXNetError(f"{title}: shape {data.shape} is no batch of images")
    return data


@also_method
@operator
def depth_to_space(data: NDArray, block_size: int) -> NDArray:
    """Moves channels of a (batch, channel, height, width) array into square blocks of pixels."""
    return _functions.depth_to_space(_images(data, "depth_to_space"), block_size)


@also_method
@operator
def space_to_depth(data: NDArray, block_size: int) -> NDArray:
    """The inverse of `depth_to_space`."""
    return _functions.space_to_depth(_images(data, "space_to_depth"), block_size)


@also_method
@operator
def shape_array(data: NDArray) -> NDArray:
    """The shape, as an int64 vector."""
    return integers(data, data.shape)


@also_method
@operator
def size_array(data: NDArray) -> NDArray:
    """The number of elements, as an int64 vector of one."""
    return integers(data, [data.size])


Flatten, Reshape, SwapAxis = flatten, reshape, swapaxes
broadcast_axis, reverse = broadcast_axes, flip
