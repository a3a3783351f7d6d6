"""Sorting, selection by rank, sets and searches."""

import math
from typing import Any

from ... import _functions as fn
from ... import _parts
from .. import return_types
from .._dtypes import int32, result_type
from .._tensor import Tensor
from ._arguments import (
    Parts,
    Value,
    along,
    axis_of,
    filled,
    in_dtype,
    require,
    require_rank,
)
from ._forms import both, function
from .reductions import chosen, occupied_axes


@both
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False
) -> Tensor:
    """The indices that sort along `dim`. Every sort is stable, whatever `stable` says."""
    order: Tensor = along(lambda x, axis: fn.argsort(x, axis, descending=descending), input, dim)
    return fn.contiguous(order)


@both
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False
) -> Parts:
    """The values in order along `dim`, and their indices. Every sort is stable."""
    indices = argsort(input, dim, descending)
    values = fn.gather(input, dim, indices) if input.ndim else fn.copy(input)
    return return_types.sort((values, indices))


@both
def msort(input: Tensor) -> Tensor:
    """The values in order along the first dimension."""
    values: Tensor = sort(input, 0)[0]
    return values


@both
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Parts:
    """The `k` most extreme elements along `dim` and their indices, in order even if not asked."""
    parts = along(lambda x, axis: _parts.topk(x, k, axis, largest), input, dim)
    return return_types.topk(map(fn.contiguous, parts))


@both
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Parts:
    """The `k`-th smallest element along `dim`, counting from one, and its index."""
    return return_types.kthvalue(chosen(_parts.kthvalue, input, dim, bool(keepdim), k))


def _whole_median(input: Tensor, keepdim: bool) -> Tensor:
    require(not keepdim, "keepdim needs dim", kind=TypeError)
    if input.numel() == 0:
        require(input.dtype.is_floating_point, "there are no elements")
        return filled(input, (), math.nan)
    middle = _parts.median_with_indices(input)[0]
    if not input.requires_grad:
        return middle
    # Elements that tie share the gradient, as they do for `max`.
    ties = (input == middle) | fn.isnan(input)
    return fn.max(input[ties])


@both
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """The lower middle element of all; with `dim`, values and indices along it."""
    if dim is None:
        return _whole_median(input, keepdim)
    return return_types.median(chosen(_parts.median_with_indices, input, dim, keepdim))


@both
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """`median` of the elements that are not NaN."""
    if dim is None:
        return _whole_median(input[~fn.isnan(input)], keepdim)
    return return_types.nanmedian(chosen(_parts.nanmedian_with_indices, input, dim, bool(keepdim)))


@both
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Parts:
    """The smallest of the most frequent values along `dim`, and where it last occurs."""
    axes = occupied_axes(input, axis_of(dim, input.ndim))
    values, from_end = _parts.mode(fn.flip(input, axes), axes, keepdims=keepdim)
    return return_types.mode((values, (input.shape[dim] - 1 if axes else 0) - from_end))


def _requested(parts: Parts, return_inverse: bool, return_counts: bool) -> Any:
    wanted = zip(parts, (True, False, return_inverse, return_counts), strict=True)
    kept = tuple(part for part, is_wanted in wanted if is_wanted)
    return kept if len(kept) > 1 else kept[0]


@both
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along `dim`, in order even if that is not asked.

    It can add the indices that rebuild `input` from them, and how often each occurs.
    """
    found = _parts.unique_all(input) if dim is None else _parts.unique_slices(input, dim)
    return _requested(found, return_inverse, return_counts)


@both
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """`unique`, but it merges only equal neighbours, and does not sort."""
    return _requested(_parts.unique_consecutive(input, dim), return_inverse, return_counts)


@function
def searchsorted(
    sorted_sequence: Tensor,
    input: Value,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each of `input` would go in the last dimension: to the left or right of its equals."""
    require(side in (None, "left", "right"), "side is 'left' or 'right', not {!r}", side)
    require(side != "left" or not right, "side and right contradict each other")
    right = right or side == "right"
    rows = in_dtype(sorted_sequence, result_type(sorted_sequence, input))
    if isinstance(input, Tensor) and rows.dtype.is_floating_point:
        input = in_dtype(input, rows.dtype)
    places = fn.searchsorted(rows, input, side="right" if right else "left", sorter=sorter)
    return in_dtype(places, int32 if out_int32 else None)


@function
def bucketize(
    input: Value, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    """The bucket between the ascending `boundaries` into which each element falls."""
    require_rank(boundaries, 1, "boundaries")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)
