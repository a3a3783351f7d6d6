"""Reductions, scans and order."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from .... import _functions as fn
from .... import _parts
from ...._shortcut import shortcut
from ... import _target
from ..._arguments import (
    Axes,
    Operand,
    Pair,
    along,
    as_axes,
    choose,
    converted,
    from_start,
    inexact,
    is_exact,
    require_rank,
    require_tensor,
)
from ...common import dtype as mstype
from ...common.tensor import Tensor

__all__ = [
    "all", "amax", "amin", "aminmax", "any", "argmax", "argmin", "argsort", "bincount", "bucketize",
    "count_nonzero", "cummax", "cummin", "cumprod", "cumsum", "diff", "histc", "intopk",
    "logsumexp", "max", "mean", "median", "min", "msort", "nanmean", "nanquantile", "nansum",
    "prod", "quantile", "reduce_max", "reduce_mean", "reduce_min", "reduce_sum", "searchsorted",
    "sort", "std", "std_mean", "sum", "top_k", "topk", "trapz", "unique", "unique_consecutive",
    "var", "var_mean",
]  # fmt: skip

DType = mstype.Type | None

_SUMMED_AS_INT64 = (mstype.bool_, mstype.uint8, *mstype.int_type)


def _total_dtype(x: Tensor, dtype: DType) -> mstype.Type:
    return dtype or (mstype.int64 if x.dtype in _SUMMED_AS_INT64 else x.dtype)


def _int32(indices: Tensor) -> Tensor:
    return fn.astype(indices, mstype.int32)


@shortcut(fn.sum, positional=2, keywords={"dim": "axis", "keepdim": "keepdims"}, floats_only=True)
def sum(input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: DType = None) -> Tensor:
    """The sum along `dim`, or of everything. Small integers and bools are summed as int64."""
    return fn.sum(input, as_axes(input, dim), keepdims=keepdim, dtype=_total_dtype(input, dtype))


def prod(input: Tensor, axis: Axes = None, keep_dims: bool = False, dtype: DType = None) -> Tensor:
    """The product along `axis`, or of everything, in the dtype that `sum` would have."""
    axes = as_axes(input, axis)
    return fn.prod(input, axes, keepdims=keep_dims, dtype=_total_dtype(input, dtype))


@shortcut(
    fn.mean, positional=2, keywords={"axis": "axis", "keep_dims": "keepdims"}, floats_only=True
)
def mean(x: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """The mean along `axis`, or of everything. That of integers is truncated to their dtype."""
    axes = as_axes(x, axis)
    if not is_exact(x):
        return fn.mean(x, axes, keepdims=keep_dims)
    if x.dtype is mstype.bool_:
        raise TypeError("mean: bools have no mean in their own dtype; convert them with astype")
    total = fn.sum(x, axes, keepdims=keep_dims)
    count = x.size if axes is None else math.prod(x.shape[each] for each in axes)
    return converted(fn.trunc_divide(total, count), x.dtype)


def all(input: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """Whether every element along `axis` is not zero."""
    return fn.all(input, as_axes(input, axis), keepdims=keep_dims)


def any(input: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """Whether some element along `axis` is not zero."""
    return fn.any(input, as_axes(input, axis), keepdims=keep_dims)


def reduce_sum(x: Tensor, axis: Axes = ()) -> Tensor:
    """The sum along `axis`, in the dtype of `x`."""
    return sum(x, axis, dtype=require_tensor("reduce_sum", x).dtype)


reduce_mean = mean


def count_nonzero(
    x: Tensor, axis: Axes = (), keep_dims: bool = False, dtype: DType = mstype.int32
) -> Tensor:
    """How many elements along `axis` are not zero."""
    counts = fn.count_nonzero(x, as_axes(x, axis), keepdims=keep_dims)
    return converted(counts, dtype or mstype.int32)


def nansum(
    input: Tensor, axis: Axes = None, keepdims: bool = False, *, dtype: DType = None
) -> Tensor:
    """The sum with NaN counted as zero."""
    axes = as_axes(input, axis)
    return fn.nansum(input, axes, keepdims=keepdims, dtype=_total_dtype(input, dtype))


def nanmean(
    input: Tensor, axis: Axes = None, keepdims: bool = False, *, dtype: DType = None
) -> Tensor:
    """The mean of the elements that are not NaN."""
    return converted(fn.nanmean(input, as_axes(input, axis), keepdims=keepdims), dtype)


def logsumexp(input: Tensor, dim: Axes, keepdim: bool = False) -> Tensor:
    """The logarithm of the sum of exponentials, without overflow."""
    return fn.logsumexp(input, as_axes(input, dim), keepdims=keepdim)


def var(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The variance, which divides by the count less `ddof`."""
    return fn.var(input, as_axes(input, axis), keepdims=keepdims, correction=int(ddof))


def std(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The square root of `var`."""
    return fn.std(input, as_axes(input, axis), keepdims=keepdims, correction=int(ddof))


def var_mean(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Pair:
    """The variance and the mean."""
    return var(input, axis, ddof, keepdims), mean(inexact(input), axis, keepdims)


def std_mean(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Pair:
    """The standard deviation and the mean."""
    return std(input, axis, ddof, keepdims), mean(inexact(input), axis, keepdims)


def _candidates(
    limit: Callable[..., Tensor], x: Tensor, initial: Operand | None, where: Tensor | bool | None
) -> Tensor:
    """`x` with `initial` wherever that is more extreme or `where` leaves an element out."""
    require_tensor(limit.__name__, x)
    is_masked = where is not None and where is not True
    if initial is None:
        if is_masked:
            raise ValueError(f"{limit.__name__}: `where` needs an `initial` value to fall back on")
        return x
    start = Tensor(initial, x.dtype)
    return limit(fn.where(Tensor(where), x, start) if is_masked else x, start)


def amax(
    input: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> Tensor:
    """The largest of `initial` and the elements along `axis` that `where` admits."""
    admitted = _candidates(fn.maximum, input, initial, where)
    return fn.max(admitted, as_axes(input, axis), keepdims=keepdims)


def amin(
    input: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> Tensor:
    """The smallest of `initial` and the elements along `axis` that `where` admits."""
    admitted = _candidates(fn.minimum, input, initial, where)
    return fn.min(admitted, as_axes(input, axis), keepdims=keepdims)


reduce_max = amax
reduce_min = amin


def aminmax(input: Tensor, *, axis: Axes = 0, keepdims: bool = False) -> Pair:
    """The smallest and the largest elements along `axis`."""
    return amin(input, axis, keepdims), amax(input, axis, keepdims)


def max(
    input: Tensor,
    axis: int | None = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> tuple[Tensor, ...]:
    """`amax`, and where along `axis` it first occurs; with no axis, that index is always zero."""
    admitted = _candidates(fn.maximum, input, initial, where)
    if axis is None:
        return fn.max(admitted, keepdims=keepdims), Tensor(0, mstype.int64)
    return _parts.max_with_indices(admitted, as_axes(input, axis), keepdims=keepdims)


def min(
    input: Tensor,
    axis: int | None = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> tuple[Tensor, ...]:
    """`amin`, and where along `axis` it first occurs; with no axis, that index is always zero."""
    admitted = _candidates(fn.minimum, input, initial, where)
    if axis is None:
        return fn.min(admitted, keepdims=keepdims), Tensor(0, mstype.int64)
    return _parts.min_with_indices(admitted, as_axes(input, axis), keepdims=keepdims)


@shortcut(fn.argmax, positional=2, keywords={"dim": "axis", "keepdim": "keepdims"})
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """Where the largest element first occurs, along `dim` or among all, as int64."""
    return fn.argmax(input, as_axes(input, dim), keepdims=keepdim)


def argmin(input: Tensor, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """Where the smallest element first occurs, along `axis` or among all, as int32."""
    return _int32(fn.argmin(input, as_axes(input, axis), keepdims=keepdims))


def median(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, ...]:
    """The middle element along `axis`, or the lower of the two, and its index."""
    return _parts.median_with_indices(input, as_axes(input, axis), keepdims=keepdims)


def quantile(input: Tensor, q: Operand, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The values below which the fractions `q` of the elements lie, interpolated linearly."""
    return fn.quantile(input, q, as_axes(input, axis), keepdims=keepdims)


def nanquantile(
    input: Tensor, q: Operand, axis: int | None = None, keepdims: bool = False
) -> Tensor:
    """`quantile` of the elements that are not NaN."""
    return fn.quantile(input, q, as_axes(input, axis), keepdims=keepdims, skip_nan=True)


def cumsum(x: Tensor, axis: int, dtype: DType = None) -> Tensor:
    """The running sum along `axis`, in the dtype of `x` by default."""
    return fn.cumulative_sum(x, axis, dtype=dtype or require_tensor("cumsum", x).dtype)


def cumprod(input: Tensor, dim: int, dtype: DType = None) -> Tensor:
    """The running product along `dim`, in the dtype that `prod` would have."""
    return fn.cumulative_prod(input, dim, dtype=_total_dtype(input, dtype))


def cummax(input: Tensor, axis: int) -> tuple[Tensor, ...]:
    """The running maximum along `axis`, and the int64 index at which each last occurred."""
    return _parts.cumulative_max_with_indices(input, axis)


def cummin(input: Tensor, axis: int) -> Pair:
    """The running minimum along `axis`, and the int32 index at which each last occurred."""
    values, indices = _parts.cumulative_min_with_indices(input, axis)
    return values, _int32(indices)


def diff(
    x: Tensor,
    n: int = 1,
    axis: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """The `n`-th differences of neighbours along `axis`."""
    return fn.diff(x, axis=axis, n=n, prepend=prepend, append=append)


def trapz(y: Tensor, x: Tensor | None = None, *, dx: float = 1.0, dim: int = -1) -> Tensor:
    """The integral along `dim` by the trapezoid rule, over the points `x` or in steps of `dx`."""
    heights = fn.moveaxis(inexact(y), dim, -1)
    widths = dx if x is None else fn.diff(x if x.ndim == 1 else fn.moveaxis(x, dim, -1))
    return fn.sum((heights[..., 1:] + heights[..., :-1]) * widths, -1) / 2


def sort(input_x: Tensor, axis: int = -1, descending: bool = False) -> Pair:
    """The elements in order along `axis`, and their int32 indices. Equal ones keep their order."""
    order = fn.argsort(input_x, axis, descending=descending)
    return fn.take_along_axis(input_x, order, axis), _int32(order)


def argsort(input: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """The indices that `sort` gives."""
    return _int32(fn.argsort(input, axis, descending=descending))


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
    return values, _int32(indices)


def top_k(input_x: Tensor, k: int, sorted: bool = True) -> Pair:
    """`topk` along the last axis."""
    return topk(input_x, k, sorted=sorted)


def intopk(x1: Tensor, x2: Tensor, k: int) -> Tensor:
    """For each row of scores, whether fewer than `k` exceed the score of the class in `x2`."""
    score = fn.take_along_axis(require_rank("intopk", x1, 2, 2), x2[:, None], 1)
    return fn.sum(x1 > score, 1) < k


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

    def search(rows: Tensor, wanted: Any, order: Any) -> Tensor:
        if rows.ndim <= 1:
            return fn.searchsorted(rows, wanted, side=side, sorter=order)
        orders = [None] * len(rows) if order is None else order
        return fn.stack([search(*each) for each in zip(rows, wanted, orders, strict=True)])

    return converted(search(sorted_sequence, values, sorter), mstype.int32 if out_int32 else None)


def bucketize(input: Tensor, boundaries: list[float], *, right: bool = False) -> Tensor:
    """For each element, how many `boundaries` lie below it; with `right`, or at it."""
    edges = Tensor(boundaries, inexact(input).dtype)
    return searchsorted(edges, input, out_int32=True, right=right)


def unique(input: Tensor) -> Pair:
    """The distinct elements in order of first occurrence, and each element's place among them."""
    values, firsts, places, _ = _parts.unique_all(fn.reshape(input, -1))
    order = fn.argsort(firsts)
    indices = fn.reshape(fn.argsort(order)[places], input.shape)
    return values[order], converted(indices, None if input.dtype is mstype.int64 else mstype.int32)


def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Tensor | tuple[Tensor, ...]:
    """One of each run of equal elements, or of equal slices along `dim`.

    On request, also each element's run and the length of each run.
    """
    axis = 0 if dim is None else from_start("unique_consecutive", dim, input.ndim)
    source = fn.reshape(input, -1) if dim is None else input
    starts = _parts.ones(Tensor, source.shape[axis], mstype.bool_, _target.device())
    differs = source[along(axis, slice(1, None))] != source[along(axis, slice(None, -1))]
    starts[1:] = fn.any(differs, [other for other in range(source.ndim) if other != axis])
    runs = fn.cumulative_sum(starts, dtype=mstype.int64) - 1
    extras = [fn.reshape(runs, input.shape if dim is None else -1)] if return_inverse else []
    extras += [fn.bincount(runs)] if return_counts else []
    values = source[along(axis, starts)]
    return (values, *extras) if extras else values


def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each non-negative integer occurs, or the sum of its `weights`."""
    return inexact(fn.bincount(input, weights, minlength))


def histc(input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0) -> Tensor:
    """Counts in `bins` equal intervals from `min` to `max`; if those are equal, over the data."""
    low, high = (None, None) if min == max else (min, max)
    return converted(_parts.histogram(input, bins, low, high, None, False)[0], input.dtype)
