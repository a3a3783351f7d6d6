"""Operators that cut parts out of an array. They copy."""

import builtins
import itertools
from collections.abc import Sequence
from typing import Any

from ... import _functions
from ..base import MXNetError
from ._operator import Axes, also_method, as_tuple, axis_of, operator
from .ndarray import NDArray

__all__ = ["SliceChannel", "crop", "slice", "slice_axis", "slice_like", "split", "split_v2"]

_ALL = builtins.slice(None)


def _subscript(data: NDArray, begin: Any, end: Any, step: Any) -> tuple[builtins.slice, ...]:
    starts, stops = (each if isinstance(each, Sequence) else (each,) for each in (begin, end))
    steps = as_tuple(step) or (None,) * len(starts)
    if not len(starts) == len(stops) == len(steps) <= data.ndim or 0 in steps:
        raise MXNetError(f"slice: begin={begin}, end={end}, step={step} do not fit {data.shape}")
    return tuple(map(builtins.slice, starts, stops, steps))


def part_along(data: NDArray, axis: int, start: int, stop: int) -> NDArray:
    """A copy of a range of one axis, which is counted from the front."""
    return data[(*(_ALL,) * axis, builtins.slice(start, stop))].copy()


@also_method
@operator
def slice(data: NDArray, begin: Any, end: Any, step: Any = ()) -> NDArray:
    """A copy of `data[begin[0]:end[0]:step[0], ...]`. Any entry may be None."""
    return data[_subscript(data, begin, end, step)].copy()


@also_method
def slice_assign(self: NDArray, rhs: NDArray, begin: Any, end: Any, step: Any) -> NDArray:
    """Writes `rhs` where `slice` would read, and returns this array."""
    self[_subscript(self, begin, end, step)] = rhs
    return self


@also_method
def slice_assign_scalar(self: NDArray, value: float, begin: Any, end: Any, step: Any) -> NDArray:
    """Writes a number where `slice` would read, and returns this array."""
    self[_subscript(self, begin, end, step)] = value
    return self


@also_method
@operator
def slice_axis(data: NDArray, axis: int, begin: int, end: int | None) -> NDArray:
    """A copy of a range of one axis. The range must lie within it, and not be empty."""
    axis = axis_of(data, axis, "slice_axis")
    length = data.shape[axis]
    bounds = (begin, length if end is None else end)
    start, stop = (bound + length if bound < 0 else bound for bound in bounds)
    if not 0 <= start < stop <= length:
        raise MXNetError(f"slice_axis: {begin} to {end} is no range of an axis of length {length}")
    return part_along(data, axis, start, stop)


@also_method
@operator
def slice_like(data: NDArray, shape_like: NDArray, axes: Axes = ()) -> NDArray:
    """A copy cut down to the lengths of `shape_like` on `axes`, by default on all."""
    chosen = [axis_of(data, axis, "slice_like") for axis in as_tuple(axes)]
    fits = bool(chosen) or data.ndim == shape_like.ndim
    key = [_ALL] * data.ndim
    for axis in chosen or range(data.ndim):
        if not fits or axis >= shape_like.ndim or shape_like.shape[axis] > data.shape[axis]:
            raise MXNetError(f"slice_like: {data.shape} cannot be cut down to {shape_like.shape}")
        key[axis] = builtins.slice(shape_like.shape[axis])
    return data[tuple(key)].copy()


def _cut(
    data: NDArray, bounds: Sequence[int], axis: int, squeeze_axis: bool
) -> NDArray | list[NDArray]:
    lengths = [stop - start for start, stop in itertools.pairwise(bounds)]
    parts = _functions.split(data, lengths, axis)
    copies = [(_functions.squeeze(part, axis) if squeeze_axis else part).copy() for part in parts]
    return copies if len(copies) > 1 else copies[0]


@also_method
@operator
def split(
    data: NDArray, num_outputs: int, axis: int = 1, squeeze_axis: bool = False
) -> NDArray | list[NDArray]:
    """A list of `num_outputs` equal parts along `axis`; if that is one, the part itself.

    `squeeze_axis` removes the axis, on which the parts must then have length one.
    """
    length = data.shape[axis_of(data, axis, "split")]
    if num_outputs < 1 or length % num_outputs:
        raise MXNetError(f"split: a length of {length} does not have {num_outputs} equal parts")
    bounds = [length // num_outputs * part for part in range(num_outputs + 1)]
    return _cut(data, bounds, axis, squeeze_axis)


@also_method
def split_v2(
    ary: NDArray,
    indices_or_sections: int | tuple[int, ...],
    axis: int = 0,
    squeeze_axis: bool = False,
) -> NDArray | list[NDArray]:
    """`split` into a number of equal parts, or at a tuple of positions."""
    length = ary.shape[axis_of(ary, axis, "split_v2")]
    if isinstance(indices_or_sections, tuple):
        return _cut(ary, (0, *indices_or_sections, length), axis, squeeze_axis)
    if not isinstance(indices_or_sections, int):
        raise ValueError("split_v2: indices_or_sections must be an int or a tuple of them")
    if indices_or_sections > 0 and length % indices_or_sections:
        raise ValueError(f"split_v2: {length} does not have {indices_or_sections} equal parts")
    return split(ary, indices_or_sections, axis, squeeze_axis)


SliceChannel, crop = split, slice
