"""Sorting, searching and counting."""

from __future__ import annotations

import math
from typing import Any

from .... import _functions as fn
from .... import _parts
from ..._arguments import (
    Operand,
    Pair,
    as_operand,
    choose,
    converted,
    inexact,
    require_rank,
)
from ...common import dtype as mstype
from ...common.tensor import Tensor

__all__ = [
    "argsort", "bincount", "bucketize", "histc", "intopk", "msort", "searchsorted", "sort", "top_k",
    "topk", "unique", "unique_consecutive",
]  # fmt: skip


def sort(input_x: Tensor, axis: int = -1, descending: bool = False) -> Pair:
    """The elements in order along `axis`, and their int32 indices. Equal ones keep their order."""
    order = fn.argsort(input_x, axis, descending=descending)
    return fn.take_along_axis(input_x, order, axis), converted(order, mstype.int32)


def argsort(input: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """The indices that `sort` gives."""
    return converted(fn.argsort(input, axis, descending=descending), mstype.int32)


def msort(input: Tensor) -> Tensor:
    """The elements in order along the first axis."""
    return fn.sort(input, 0)


def topk(
    input: Tensor, k: int, dim: int | None = None, largest: bool = True, sorted: bool = True
) -> Pair:
    """The `k` largest or smallest along `dim` or the last axis, and their int32 indices.

    They are in order even if `sorted` does not ask for it.
    """
    values, indices = _parts.topk(input, int(k), -1 if dim is None else dim, largest)
    return values, converted(indices, mstype.int32)


def top_k(input_x: Tensor, k: int, sorted: bool = True) -> Pair:
    """`topk` along the last axis."""
    return topk(input_x, k, sorted=sorted)


def intopk(x1: Tensor, x2: Tensor, k: int) -> Tensor:
    """For each row of scores, whether fewer than `k` exceed the score of the class in `x2`."""
    return _parts.in_top_k(require_rank("intopk", x1, 2, 2), x2, k)


def searchsorted(
    sorted_sequence: Tensor,
    values: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where `values` would go in the matching rows of `sorted_sequence`."""
    choose("searchsorted", "side", side, None, "right", *([] if right else ["left"]))
    side = side or ("right" if right else "left")
    wanted: Any = as_operand(values) if isinstance(values, list | tuple) else values
    batch, shape = sorted_sequence.shape[:-1], getattr(wanted, "shape", ())
    if batch and len(shape) != sorted_sequence.ndim and shape[: len(batch)] == batch:
        # The values of each row may have any shape.
        rows = fn.reshape(wanted, (*batch, math.prod(shape[len(batch) :])))
        places = fn.reshape(fn.searchsorted(sorted_sequence, rows, side=side, sorter=sorter), shape)
    else:
        places = fn.searchsorted(sorted_sequence, values, side=side, sorter=sorter)
    return converted(places, mstype.int32 if out_int32 else None)


def bucketize(input: Tensor, boundaries: list[float], *, right: bool = False) -> Tensor:
    """For each element, how many `boundaries` lie below it; with `right`, or at it."""
    edges = Tensor(boundaries, inexact(input).dtype)
    return searchsorted(edges, input, out_int32=True, right=right)


def unique(input: Tensor) -> Pair:
    """The distinct elements in order of first occurrence, and each element's place among them."""
    values, _, places, _ = _parts.unique_unsorted(input)
    return values, converted(places, None if input.dtype is mstype.int64 else mstype.int32)


def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Tensor | tuple[Tensor, ...]:
    """One of each run of equal elements, or of equal slices along `dim`.

    On request, also each element's run and the length of each run.
    """
    values, _, runs, counts = _parts.unique_consecutive(input, dim)
    extras = [part for part, wanted in ((runs, return_inverse), (counts, return_counts)) if wanted]
    return (values, *extras) if extras else values


def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each non-negative integer occurs, or the sum of its `weights`."""
    return inexact(fn.bincount(input, weights, minlength))


def histc(input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0) -> Tensor:
    """Counts in `bins` equal intervals from `min` to `max`; if those are equal, over the data."""
    low, high = (None, None) if min == max else (min, max)
    return converted(_parts.histogram(input, bins, low, high, None, False)[0], input.dtype)
