"""NumPy's means, spreads, orders and counts."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _functions as fn
from ... import _parts
from ..._api.tensor import Tensor
from ..._api.tuples import unique_all
from .operands import (
    axes_of,
    cast,
    deliver,
    implements,
    inexact,
    kind,
    mask,
    promoted,
    require,
    tensor,
    tensors,
)


def _averaged(a: Any, dtype: Any, where: Any, skips_nan: bool) -> tuple[Tensor, Tensor | None]:
    """The values in the dtype of their mean, and which of them count if not all do."""
    require(dtype=dtype is None or np.dtype(dtype).kind in "fc")
    x = inexact(cast(tensor(a), dtype))
    counted = None if where is True else fn.broadcast_to(mask(where, x), x.shape)
    if skips_nan:
        counted = ~fn.isnan(x) if counted is None else counted & ~fn.isnan(x)
    return x, counted


def _widened(x: Tensor) -> Tensor:
    return cast(x, np.complex128 if kind(x) == "c" else np.float64)


def _define_mean(name: str, skips_nan: bool) -> None:
    @implements(name)
    def mean(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        where: Any = True,
    ) -> Any:
        x, counted = _averaged(a, dtype, where, skips_nan)
        axes = axes_of(x, axis)
        if counted is None:
            return deliver(x.mean(axes, keepdims=keepdims), out)
        return deliver(_parts.masked_mean(x, counted, axes, keepdims=keepdims), out)


def _define_spread(name: str, skips_nan: bool, is_root: bool) -> None:
    @implements(name)
    def spread(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Any = True,
        mean: Any = None,
        correction: float | None = None,
    ) -> Any:
        if correction is not None and ddof != 0:
            raise ValueError(f"{name}: give ddof or correction, not both")
        ddof = ddof if correction is None else correction
        is_complex = kind(tensor(a)) == "c"
        require(dtype=dtype is None or is_complex == (np.dtype(dtype).kind == "c"))
        x, counted = _averaged(a, dtype, where, skips_nan)
        axes = axes_of(x, axis)
        is_plain = counted is None and mean is None and not is_complex
        if is_plain and 0 <= ddof < math.prod(x.shape[each] for each in axes):
            native = fn.std if is_root else fn.var
            return deliver(native(x, axes, keepdims=keepdims, correction=ddof), out)
        counted = fn.broadcast_to(tensor(True, x), x.shape) if counted is None else counted
        measure = functools.partial(
            _parts.masked_std if is_root else _parts.masked_var,
            x,
            counted,
            axes,
            keepdims=keepdims,
            centre=None if mean is None else tensor(mean, x),
        )
        result = measure(correction=ddof)
        if ddof > 0 and not skips_nan:
            # With no freedom left, NumPy divides by zero.
            is_free = counted.sum(axes, keepdims=keepdims) > ddof
            result = fn.where(is_free, result, measure().detach() / 0)
        return deliver(cast(result, dtype), out)


def _define_position(name: str, native: Callable[..., Tensor]) -> None:
    @implements(name)
    def position(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Any:
        return deliver(native(tensor(a), axis, keepdims=keepdims), out)


def _define_quantile(name: str, whole: int, skips_nan: bool) -> None:
    @implements(name)
    def quantile(
        a: Any,
        q: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: bool = False,  # A permission, which we do not need.
        method: str = "linear",
        keepdims: bool = False,
    ) -> Any:
        require(method=method in ("linear", "lower", "higher", "nearest", "midpoint"))
        x = tensor(a)
        sample = np.zeros(q.shape, q.dtype.dtype) if isinstance(q, Tensor) else q
        dtype = getattr(np, name)(np.ones(1, x.dtype.dtype), sample, method=method).dtype
        # Large integers would not survive being picked as float64.
        require(method=dtype.kind == "f" or x.dtype.itemsize < 8)
        shares = _widened(tensor(q, x)) / whole
        result = fn.quantile(
            _widened(x), shares, axis, keepdims=keepdims, interpolation=method, skip_nan=skips_nan
        )
        return deliver(cast(result, dtype), out)


for _prefix in ("", "nan"):
    _define_mean(f"{_prefix}mean", bool(_prefix))
    _define_spread(f"{_prefix}var", bool(_prefix), is_root=False)
    _define_spread(f"{_prefix}std", bool(_prefix), is_root=True)
    _define_quantile(f"{_prefix}quantile", 1, bool(_prefix))
    _define_quantile(f"{_prefix}percentile", 100, bool(_prefix))
_define_position("argmax", fn.argmax)
_define_position("argmin", fn.argmin)


@implements("median")
def _median(
    a: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,  # A permission, which we do not need.
    keepdims: bool = False,
) -> Any:
    return deliver(fn.median(inexact(tensor(a)), axis, keepdims=keepdims), out)


@implements("ptp")
def _ptp(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
    options: dict[str, Any] = {"axis": axis, "keepdims": keepdims}
    return np.subtract(np.max(a, **options), np.min(a, **options), out)


@implements("count_nonzero")
def _count_nonzero(a: Tensor, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return fn.count_nonzero(a, axis, keepdims=keepdims)


def _define_sort(name: str, native: Callable[..., Tensor]) -> None:
    @implements(name)
    def sort(
        a: Any, axis: Any = -1, kind: Any = None, order: Any = None, *, stable: Any = None
    ) -> Tensor:
        # A stable sort is a right answer for every kind.
        kinds = (None, "quicksort", "mergesort", "heapsort", "stable")
        require(order=order is None, kind=kind in kinds)
        return native(a.reshape(-1), 0) if axis is None else native(a, axis)


_define_sort("sort", fn.sort)
_define_sort("argsort", fn.argsort)


@implements("searchsorted")
def _searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Tensor:
    row, values = promoted(*tensors(a, v))
    require(a=row.ndim == 1)
    order = None if sorter is None else tensor(sorter, row)
    return fn.searchsorted(row, values, side=side, sorter=order)


@implements("unique")
def _unique(
    ar: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: None = None,
    *,
    equal_nan: bool = True,
) -> Any:
    require(axis=axis is None)
    values, indices, inverse, counts = unique_all(ar)
    nans = int(fn.isnan(values).sum()) if equal_nan else 0
    if nans > 1:
        # They sort last, each as a value of its own.
        last = len(values) - nans
        values, indices, counts = values[: last + 1], indices[: last + 1], counts[: last + 1]
        inverse, counts[last] = fn.minimum(inverse, last), nans
    extras = zip(
        (indices, inverse, counts), (return_index, return_inverse, return_counts), strict=True
    )
    wanted = [part for part, is_wanted in extras if is_wanted]
    return (values, *wanted) if wanted else values


@implements("bincount")
def _bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Tensor:
    if weights is None:
        return fn.bincount(tensor(x), None, minlength)
    bins, amounts = tensors(x, weights)
    return fn.bincount(bins, promoted(amounts, dtype=np.float64)[0], minlength)
