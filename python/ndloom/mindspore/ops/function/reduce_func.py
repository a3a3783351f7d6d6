"""Reductions and scans."""

from __future__ import annotations

from collections.abc import Callable

from .... import _functions as fn
from .... import _parts
from ...._foundation.shortcut import Plain, shortcut
from ..._arguments import (
    Axes,
    Operand,
    Pair,
    as_axes,
    converted,
    is_exact,
    require_tensor,
)
from ...common import dtype as mstype
from ...common.tensor import Tensor

__all__ = [
    "all", "amax", "amin", "aminmax", "any", "argmax", "argmin", "count_nonzero", "cummax",
    "cummin", "cumprod", "cumsum", "diff", "logcumsumexp", "logsumexp", "max", "mean", "median",
    "min", "nanmean", "nanmedian", "nanquantile", "nansum", "prod", "quantile", "reduce_max",
    "reduce_mean", "reduce_min", "reduce_sum", "std", "std_mean", "sum", "trapz", "var", "var_mean",
]  # fmt: skip

DType = mstype.Type | None

_SUMMED_AS_INT64 = (mstype.bool_, mstype.uint8, *mstype.int_type)


def _total_dtype(x: Tensor, dtype: DType) -> mstype.Type:
    return dtype or (mstype.int64 if x.dtype in _SUMMED_AS_INT64 else x.dtype)


def _int32(indices: Tensor) -> Tensor:
    return fn.astype(indices, mstype.int32)


@shortcut(fn.sum, Plain.FLOATS, Plain.AXES, axis="dim", keepdims="keepdim")
def sum(input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: DType = None) -> Tensor:
    """The sum along `dim`, or of everything. Small integers and bools are summed as int64."""
    return fn.sum(input, as_axes(input, dim), keepdims=keepdim, dtype=_total_dtype(input, dtype))


def prod(input: Tensor, axis: Axes = None, keep_dims: bool = False, dtype: DType = None) -> Tensor:
    """The product along `axis`, or of everything, in the dtype that `sum` would have."""
    axes = as_axes(input, axis)
    return fn.prod(input, axes, keepdims=keep_dims, dtype=_total_dtype(input, dtype))


@shortcut(fn.mean, Plain.FLOATS, Plain.AXES, axis="axis", keepdims="keep_dims")
def mean(x: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """The mean along `axis`, or of everything. That of integers is truncated to their dtype."""
    axes = as_axes(x, axis)
    if not is_exact(x):
        return fn.mean(x, axes, keepdims=keep_dims)
    if x.dtype is mstype.bool_:
        raise TypeError("mean: bools have no mean in their own dtype; convert them with astype")
    return _parts.truncated_mean(x, axes, keepdims=keep_dims)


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
    return var(input, axis, ddof, keepdims), fn.mean(input, as_axes(input, axis), keepdims=keepdims)


def std_mean(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Pair:
    """The standard deviation and the mean."""
    return std(input, axis, ddof, keepdims), fn.mean(input, as_axes(input, axis), keepdims=keepdims)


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


@shortcut(fn.argmax, Plain.TENSOR, Plain.AXES, axis="dim", keepdims="keepdim")
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """Where the largest element first occurs, along `dim` or among all, as int64."""
    return fn.argmax(input, as_axes(input, dim), keepdims=keepdim)


def argmin(input: Tensor, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """Where the smallest element first occurs, along `axis` or among all, as int32."""
    return _int32(fn.argmin(input, as_axes(input, axis), keepdims=keepdims))


def median(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, ...]:
    """The middle element along `axis`, or the lower of the two, and its index."""
    return _parts.median_with_indices(input, as_axes(input, axis), keepdims=keepdims)


def nanmedian(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, ...]:
    """`median` of the elements that are not NaN."""
    return _parts.nanmedian_with_indices(input, as_axes(input, axis), keepdims=bool(keepdims))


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


def logcumsumexp(input: Tensor, axis: int) -> Tensor:
    """The logarithm of the running sum of exponentials, without overflow."""
    return fn.logcumsumexp(input, axis)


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
    return fn.trapezoid(y, dx if x is None else x, axis=dim)
