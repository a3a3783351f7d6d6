"""Operators that read and write where arrays of indices say. Indices may have any dtype."""

from collections.abc import Sequence
from typing import Any

from ... import _core, _functions, _parts
from ..base import MXNetError
from ._operator import (
    also_method,
    as_tuple,
    axis_of,
    cast_to,
    deliver,
    filled_like,
    operator,
    require_choice,
    require_rank,
    require_shape,
)
from .ndarray import NDArray, scalar_type

__all__ = [
    "batch_take", "choose_element_0index", "fill_element_0index", "gather_nd", "one_hot",
    "onehot_encode", "pick", "ravel_multi_index", "scatter_nd", "take", "unravel_index",
]  # fmt: skip


def positions_of(indices: NDArray, length: int, mode: str, title: str) -> NDArray:
    """`indices` as int64 below `length`. Others "clip" to the ends, "wrap" around, or "raise"."""
    require_choice(mode, ("clip", "wrap", "raise"), title, "mode")
    positions = cast_to(indices, "int64")
    if length == 0 and indices.size:
        raise MXNetError(f"{title}: an axis of length zero has nothing to choose")
    if mode == "wrap":
        return positions % length
    clipped = _functions.clamp(positions, 0, length - 1)
    if mode == "raise" and _core.item(_functions.any(clipped != positions)):
        raise MXNetError(f"{title}: an index is out of range for a length of {length}")
    return clipped


@also_method
@operator
def take(a: NDArray, indices: NDArray, axis: int = 0, mode: str = "clip") -> NDArray:
    """The slices along `axis` at `indices`, which "clip", "wrap" or "raise" when out of range."""
    length = a.shape[axis_of(a, axis, "take")]
    return _functions.take(a, positions_of(indices, length, mode, "take"), axis)


@also_method
@operator
def pick(
    data: NDArray, index: NDArray, axis: int = -1, keepdims: bool = False, mode: str = "clip"
) -> NDArray:
    """One element from each line along `axis`, at its `index`, which may "clip" or "wrap"."""
    require_choice(mode, ("clip", "wrap"), "pick", "mode")
    axis = axis_of(data, axis, "pick")
    before, after = data.shape[:axis], data.shape[axis + 1 :]
    if index.shape != (*before, 1, *after):
        require_shape(index, before + after, "pick", "index")
    positions = positions_of(index, data.shape[axis], mode, "pick")
    picked = _functions.gather(data, axis, _functions.reshape(positions, (*before, 1, *after)))
    return picked if keepdims else _functions.squeeze(picked, axis)


@operator
def batch_take(a: NDArray, indices: NDArray) -> NDArray:
    """`a[i, indices[i]]` for each row of a matrix."""
    require_shape(a, (indices.size, *a.shape[-1:]), "batch_take", "a")
    return _functions.reshape(pick(a, _functions.reshape(indices, -1)), indices.shape)


@operator
def fill_element_0index(lhs: NDArray, mhs: NDArray, rhs: NDArray) -> NDArray:
    """A copy of the matrix `lhs` with `mhs[i]` at `[i, rhs[i]]`."""
    title = "fill_element_0index"
    require_shape(lhs, (rhs.size, *lhs.shape[-1:]), title, "lhs")
    require_shape(mhs, rhs.shape, title, "mhs")
    columns = _functions.reshape(positions_of(rhs, lhs.shape[1], "raise", title), (-1, 1))
    return _functions.scatter(lhs, 1, columns, _functions.reshape(mhs, (-1, 1)))


@also_method
@operator
def one_hot(
    indices: NDArray, depth: int, on_value: float = 1, off_value: float = 0, dtype: Any = "float32"
) -> NDArray:
    """A new last axis of length `depth`, with `on_value` at each index that is in range."""
    hits = _parts.one_hot_mask(cast_to(indices, "int64"), int(depth))
    return _functions.where(
        hits, filled_like(indices, on_value, (1,), scalar_type(dtype)), off_value
    )


def onehot_encode(indices: NDArray, out: NDArray) -> NDArray:
    """Writes `one_hot` of a vector into the matrix `out`."""
    encoded = one_hot(indices, out.shape[-1], dtype=out.dtype)
    written: NDArray = deliver(encoded, out, "onehot_encode")
    return written


def _points(indices: NDArray, title: str) -> NDArray:
    require_rank(indices, 2, title)
    return _functions.moveaxis(cast_to(indices, "int64"), 0, -1)


@operator
def gather_nd(data: NDArray, indices: NDArray) -> NDArray:
    """`data[indices[0], indices[1], ...]`: a row of `indices` for each axis that is chosen."""
    return _functions.gather_nd(data, _points(indices, "gather_nd"))


@operator
def scatter_nd(data: NDArray, indices: NDArray, shape: Sequence[int]) -> NDArray:
    """Zeros of `shape`, with `data` written where `gather_nd` would read."""
    points, lengths = _points(indices, "scatter_nd"), as_tuple(shape)
    require_shape(data, indices.shape[1:] + lengths[len(indices) :], "scatter_nd", "data")
    return _functions.scatter_nd(filled_like(data, 0, lengths), points, data)


@operator
def ravel_multi_index(data: NDArray, shape: Sequence[int]) -> NDArray:
    """The row-major position in `shape` of each column of coordinates. `shape[0]` may be -1."""
    require_rank(data, 2, "ravel_multi_index")
    rows = _functions.unstack(cast_to(data, "int64"))
    return cast_to(_functions.ravel_multi_index(rows, as_tuple(shape), checked=False), data.dtype)


@operator
def unravel_index(data: NDArray, shape: Sequence[int]) -> NDArray:
    """The coordinates in `shape` of each row-major position, along a new first axis."""
    positions = cast_to(data, "int64")
    # MXNet never wraps the first coordinate, and rounds those of a negative position toward zero.
    unbounded = [2**62, *as_tuple(shape)[1:]]
    rows = _functions.unravel_index(_functions.abs(positions), unbounded, checked=False)
    return cast_to(_functions.stack(rows) * _functions.sign(positions), data.dtype)


choose_element_0index = pick
