"""Reading and replacing the elements that indices and masks choose. Nothing here writes."""

from __future__ import annotations

import builtins
from typing import Any

from .... import _functions as fn
from .... import _parts
from ...._api import type_info as _type_info
from ..._arguments import (
    Operand,
    Shape,
    along,
    as_ints,
    as_number,
    as_operand,
    choose,
    from_start,
    require_rank,
    require_tensor,
)
from ...common import dtype as mstype
from ...common.tensor import Tensor
from .array_func import diagonal
from .create_func import zeros

__all__ = [
    "argwhere", "combinations", "diagonal_scatter", "gather", "gather_d", "gather_elements",
    "gather_nd", "index_fill", "index_select", "inplace_add", "inplace_sub", "inplace_update",
    "masked_fill", "masked_select", "narrow", "nonzero", "reverse_sequence", "scatter",
    "scatter_nd", "select", "select_scatter", "slice", "slice_scatter", "strided_slice", "take",
    "tensor_scatter_add", "tensor_scatter_div", "tensor_scatter_elements", "tensor_scatter_max",
    "tensor_scatter_min", "tensor_scatter_mul", "tensor_scatter_sub", "tensor_scatter_update",
    "tensor_slice", "unsorted_segment_max", "unsorted_segment_min", "unsorted_segment_prod",
    "unsorted_segment_sum", "where",
]  # fmt: skip


def _require_mask(operation: str, mask: Any) -> Tensor:
    if as_operand(mask).dtype is not mstype.bool_:
        raise TypeError(f"{operation}: the mask must hold bools, not {as_operand(mask).dtype}")
    return as_operand(mask)


def _replaced(x: Tensor, key: Any, value: Operand) -> Tensor:
    result = fn.copy(x)
    result[key] = value
    return result


def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    """`input` where the condition holds, else `other`."""
    return fn.where(_require_mask("where", condition), input, other)


select = where


def masked_fill(input_x: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """`input_x` with `value` where the mask holds."""
    return fn.where(_require_mask("masked_fill", mask), Tensor(value, input_x.dtype), input_x)


def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """A vector of the elements where the mask holds. The two broadcast."""
    elements, chosen = _parts.broadcast_arrays((input, _require_mask("masked_select", mask)))
    return elements[chosen]


def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The index of each element that is not zero: as rows, or as one vector for each axis."""
    positions = fn.nonzero(require_rank("nonzero", input, 1))
    return positions if as_tuple else fn.stack(positions, 1)


def argwhere(input: Tensor) -> Any:
    """The index of each element that is not zero, as rows."""
    return nonzero(input)


def narrow(input: Tensor, axis: int, start: int, length: int) -> Tensor:
    """A view of `length` slices along `axis`, from `start` on."""
    axis = from_start("narrow", axis, input.ndim)
    first = start + input.shape[axis] if start < 0 else start
    if not 0 <= first <= first + length <= input.shape[axis]:
        raise ValueError(f"narrow: {length} from {start} on leave axis {axis} of {input.shape}")
    return input[along(axis, builtins.slice(first, first + length))]


def slice(input_x: Tensor, begin: Shape, size: Shape) -> Tensor:
    """A copy of the block of shape `size` that starts at `begin`; -1 reaches an axis's end."""
    starts, lengths = as_ints(begin), as_ints(size)
    if not len(starts) == len(lengths) == require_tensor("slice", input_x).ndim:
        raise ValueError(f"slice: {starts} and {lengths} do not fit shape {input_x.shape}")
    for axis, (start, length) in enumerate(zip(starts, lengths, strict=True)):
        rest = input_x.shape[axis] - start if start >= 0 else -start
        input_x = narrow(input_x, axis, start, rest if length == -1 else length)
    return fn.copy(input_x)


tensor_slice = slice


def strided_slice(
    input_x: Tensor,
    begin: Shape,
    end: Shape,
    strides: Shape,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Tensor:
    """A copy of `input_x[begin:end:strides, ...]`.

    Bit `i` of the masks, in their order, makes entry `i` of that subscript open at its start, open
    at its end, an ellipsis, a new axis or the single index `begin[i]`.
    """
    key: list[Any] = []
    entries = zip(as_ints(begin), as_ints(end), as_ints(strides), strict=True)
    for position, (start, stop, step) in enumerate(entries):
        bit = 1 << position
        if bit & (ellipsis_mask | new_axis_mask):
            key.append(... if bit & ellipsis_mask else None)
        elif bit & shrink_axis_mask:
            key.append(start)
        else:
            ends = None if bit & begin_mask else start, None if bit & end_mask else stop
            key.append(builtins.slice(*ends, step))
    return fn.copy(require_tensor("strided_slice", input_x)[tuple(key)])


def gather(input_params: Tensor, input_indices: Tensor, axis: int, batch_dims: int = 0) -> Tensor:
    """The slices at the indices along `axis`. The first `batch_dims` axes of both go together."""
    indices = require_tensor("gather", input_indices)
    axis = from_start("gather", as_number(axis), require_tensor("gather", input_params).ndim)
    batch = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    if batch == 0:
        return fn.take(input_params, indices, axis)
    lengths = input_params.shape
    if not 0 < batch <= axis or lengths[:batch] != indices.shape[:batch]:
        raise ValueError(
            f"gather: {lengths} and {indices.shape} share no {batch_dims} axes before axis {axis}"
        )
    flat = (*lengths[:batch], *[1] * (axis - batch), -1, *[1] * (len(lengths) - axis - 1))
    taken = fn.take_along_axis(input_params, fn.reshape(indices, flat), axis)
    return fn.reshape(taken, (*lengths[:axis], *indices.shape[batch:], *lengths[axis + 1 :]))


def index_select(input: Tensor, axis: int, index: Tensor) -> Tensor:
    """The slices along `axis` that a vector of indices names."""
    return fn.take(input, require_rank("index_select", index, 1, 1), axis)


def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements at positions counted in row-major order."""
    return fn.take(input, index)


def gather_elements(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """Each line along `dim`, read at the matching line of `index`."""
    return fn.gather(input, dim, index)


def gather_d(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """Each line along `dim`, read at the matching line of `index`."""
    return fn.gather(x, dim, index)


def gather_nd(input_x: Tensor, indices: Tensor) -> Tensor:
    """The slices whose positions along the first axes lie in the last axis of `indices`."""
    return fn.gather_nd(input_x, indices)


def scatter(input: Tensor, axis: int, index: Tensor, src: Operand) -> Tensor:
    """A copy with `src` where `gather_elements` would read."""
    return fn.scatter(input, axis, index, src)


def tensor_scatter_elements(
    input_x: Tensor, indices: Tensor, updates: Tensor, axis: int = 0, reduction: str = "none"
) -> Tensor:
    """`scatter`, which with the reduction 'add' adds instead of replacing."""
    adds = choose("tensor_scatter_elements", "reduction", reduction, "none", "add") == "add"
    return (fn.scatter_add if adds else fn.scatter)(input_x, axis, indices, updates)


def scatter_nd(indices: Tensor, updates: Tensor, shape: Shape) -> Tensor:
    """Zeros of `shape`, with `updates` added where `gather_nd` would read."""
    return fn.scatter_nd_add(zeros(shape, updates.dtype), indices, updates)


def _combined(x: Tensor, indices: Tensor, updates: Tensor, reduction: str) -> Tensor:
    """`x` with `updates` reduced into the elements that `gather_nd` would read."""
    return fn.scatter_nd_into(fn.copy(x), indices, updates, reduce=reduction)


def tensor_scatter_update(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy with `updates` where `gather_nd` would read."""
    return fn.scatter_nd(input_x, indices, updates)


def tensor_scatter_add(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy with `updates` added where `gather_nd` would read, once for each repeat."""
    return fn.scatter_nd_add(input_x, indices, updates)


def tensor_scatter_sub(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy with `updates` subtracted where `gather_nd` would read."""
    return fn.scatter_nd_add(input_x, indices, -updates)


def tensor_scatter_mul(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy multiplied by `updates` where `gather_nd` would read."""
    return _combined(input_x, indices, updates, "prod")


def tensor_scatter_div(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy divided by `updates` where `gather_nd` would read."""
    return _combined(input_x, indices, updates, "divide")


def tensor_scatter_max(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy raised to at least `updates` where `gather_nd` would read."""
    return _combined(input_x, indices, updates, "amax")


def tensor_scatter_min(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy lowered to at most `updates` where `gather_nd` would read."""
    return _combined(input_x, indices, updates, "amin")


def index_fill(x: Tensor, axis: int, index: Tensor, value: Operand) -> Tensor:
    """A copy with `value` in the slices along `axis` that `index` names."""
    return _replaced(x, along(from_start("index_fill", as_number(axis), x.ndim), index), value)


def select_scatter(input: Tensor, src: Tensor, axis: int, index: int) -> Tensor:
    """A copy with `src` as one slice along `axis`."""
    return _replaced(input, along(from_start("select_scatter", axis, input.ndim), index), src)


def slice_scatter(
    input: Tensor,
    src: Tensor,
    axis: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Tensor:
    """A copy with `src` as the slices `start:end:step` along `axis`."""
    axis = from_start("slice_scatter", axis, input.ndim)
    return _replaced(input, along(axis, builtins.slice(start, end, step)), src)


def diagonal_scatter(
    input: Tensor, src: Operand, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    """A copy with `src` as a diagonal."""
    result = fn.copy(input)
    diagonal(result, offset, dim1, dim2)[...] = src
    return result


def _segments(x: Tensor, ids: Tensor, count: int, reduction: str, start: float | None) -> Tensor:
    return fn.segment_reduce(x, ids, as_number(count), reduction, initial=start)


def _limits(x: Tensor) -> Any:
    describe = _type_info.finfo if x.dtype.is_floating_point else _type_info.iinfo
    return describe(x.dtype.native)


def unsorted_segment_sum(input_x: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """For each id, the sum of the slices that have it."""
    return _segments(input_x, segment_ids, num_segments, "sum", None)


def unsorted_segment_prod(x: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """For each id, the product of the slices that have it."""
    return _segments(x, segment_ids, num_segments, "prod", None)


def unsorted_segment_max(x: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """For each id, the maximum of the slices that have it, else the dtype's lowest number."""
    return _segments(x, segment_ids, num_segments, "amax", _limits(x).min)


def unsorted_segment_min(x: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """For each id, the minimum of the slices that have it, else the dtype's highest number."""
    return _segments(x, segment_ids, num_segments, "amin", _limits(x).max)


def reverse_sequence(x: Tensor, seq_lengths: Tensor, seq_dim: int, batch_dim: int = 0) -> Tensor:
    """For each slice along `batch_dim`, its first `seq_lengths` along `seq_dim` reversed."""
    return fn.reverse_sequence(x, seq_lengths, seq_dim, batch_dim)


def inplace_update(x: Tensor, v: Tensor, indices: Shape) -> Tensor:
    """Despite its name, a copy with `v` as the rows that `indices` names."""
    return tensor_scatter_update(x, Tensor(as_ints(indices))[:, None], v)


def inplace_add(x: Tensor, v: Tensor, indices: Shape) -> Tensor:
    """Despite its name, a copy with `v` added to the rows that `indices` names."""
    return tensor_scatter_add(x, Tensor(as_ints(indices))[:, None], v)


def inplace_sub(x: Tensor, v: Tensor, indices: Shape) -> Tensor:
    """Despite its name, a copy with `v` subtracted from the rows that `indices` names."""
    return inplace_add(x, -v, indices)


def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """Every way to choose `r` of a vector's elements, as rows."""
    vector = require_tensor("combinations", input)
    return fn.combinations(vector, r, with_replacement=bool(with_replacement))
