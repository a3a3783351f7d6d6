"""`ufunc.reduce` and `ufunc.accumulate`, and the functions that NumPy defines by them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _functions as fn
from ..._api.creation import full
from ..._api.tensor import Tensor
from .operands import axes_of, cast, deliver, implements, kind, mask, require, single, tensor
from .ufuncs import KERNELS

_REDUCTIONS: dict[str, Callable[..., Tensor]] = {
    "add": fn.sum,
    "multiply": fn.prod,
    "maximum": fn.max,
    "minimum": fn.min,
    "logical_and": fn.all,
    "logical_or": fn.any,
}
_SCANS: dict[str, Callable[..., Tensor]] = {
    "add": fn.cumulative_sum,
    "multiply": fn.cumulative_prod,
    "maximum": fn.cumulative_max,
    "minimum": fn.cumulative_min,
    "logaddexp": fn.logcumsumexp,
}
# Their operands may be grouped in any way, so a logarithmic number of passes folds them.
_ASSOCIATIVE = {
    *_REDUCTIONS,
    *("bitwise_and", "bitwise_or", "bitwise_xor", "logical_xor", "fmax", "fmin", "gcd", "hypot"),
    *("logaddexp", "logaddexp2"),
}


def _in_loop_dtype(ufunc: Any, x: Tensor, dtype: Any, out: Any) -> Tensor:
    require(ufunc=ufunc.__name__ in _ASSOCIATIVE)
    out = single(out)
    given = (None if out is None else np.dtype(out.dtype), x.dtype.dtype, None)
    fixed = {} if dtype is None else {"signature": (np.dtype(dtype), None, None)}
    return cast(x, ufunc.resolve_dtypes(given, casting="unsafe", reduction=True, **fixed)[0])


def _by_halves(kernel: Callable[..., Tensor], x: Tensor, axes: tuple[int, ...]) -> Tensor:
    kept = [length for axis, length in enumerate(x.shape) if axis not in axes]
    count = math.prod(x.shape[axis] for axis in axes)
    rows = fn.moveaxis(x, axes, tuple(range(len(axes)))).reshape((count, *kept))
    while len(rows) > 1:
        half = len(rows) // 2
        rows = fn.concat([kernel(rows[:half], rows[half : 2 * half]), rows[2 * half :]])
    return rows[0].copy()


def reduce(
    ufunc: Any,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    """`ufunc.reduce`."""
    name = ufunc.__name__
    x = _in_loop_dtype(ufunc, tensor(array), dtype, out)
    axes = () if x.ndim == 0 and axis in (0, -1) else axes_of(x, axis)
    is_empty = any(x.shape[each] == 0 for each in axes)
    start = None
    if initial is not None:
        start = cast(initial, x.dtype) if isinstance(initial, Tensor) else None
        start = tensor(np.asarray(initial, x.dtype), x) if start is None else start
    identity = None if ufunc.identity is None else cast(tensor(ufunc.identity, x), x.dtype)
    # A ufunc with no identity is an extreme, which meeting `start` twice does not change.
    neutral = start if identity is None else identity
    if neutral is None and is_empty:
        raise ValueError(f"zero-size array to reduction operation {name}, which has no identity")
    if where is not True:
        if neutral is None:
            raise ValueError(f"{name} has no identity, so 'where' needs 'initial'")
        x = fn.where(fn.broadcast_to(mask(where, x), x.shape), x, neutral)
    kept = [length for each, length in enumerate(x.shape) if each not in axes]
    if is_empty and neutral is not None:
        result = fn.broadcast_to(neutral, kept).copy()
    elif name in _REDUCTIONS and axes:
        result = cast(_REDUCTIONS[name](x, axes), x.dtype)
    else:
        result = _by_halves(KERNELS[name], x, axes)
        start = identity if start is None else start
    if start is not None:
        result = KERNELS[name](start, result)
    if keepdims:
        result = result.reshape([1 if each in axes else n for each, n in enumerate(x.shape)])
    return deliver(result, out, "unsafe")


def accumulate(ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None) -> Any:
    """`ufunc.accumulate`."""
    name = ufunc.__name__
    x = _in_loop_dtype(ufunc, tensor(array), dtype, out)
    axes = axes_of(x, axis)
    if len(axes) != 1:
        raise ValueError(f"accumulate works along one axis, not {len(axes)}")
    if name in _SCANS:
        return deliver(cast(_SCANS[name](x, axes[0]), x.dtype), out, "unsafe")
    rows, reach = fn.moveaxis(x, axes[0], 0).copy(), 1
    while reach < len(rows):
        rows = fn.concat([rows[:reach], KERNELS[name](rows[:-reach], rows[reach:])])
        reach *= 2
    return deliver(fn.moveaxis(rows, 0, axes[0]), out, "unsafe")


def _without_nan(x: Tensor, replacement: Any) -> Tensor:
    if replacement is None or kind(x) not in "fc":
        return x
    return fn.where(fn.isnan(x), full((), replacement, x.dtype, device=x.device), x)


def _define_total(name: str, ufunc: Any, nan: int | None) -> None:
    @implements(name)
    def total(a: Any, axis: Any = None, *more: Any, **options: Any) -> Any:
        return reduce(ufunc, _without_nan(tensor(a), nan), axis, *more, **options)

    @implements(name.replace("sum", "cumsum").replace("prod", "cumprod"))
    def running(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> Any:
        x = _without_nan(tensor(a), nan)
        flat = axis is None or x.ndim == 0
        return accumulate(ufunc, x.reshape(-1) if flat else x, axis or 0, dtype, out)


def _define_extreme(ufunc: Any, *names: str, dtype: Any = None) -> None:
    @implements(*names)
    def extreme(a: Any, axis: Any = None, out: Any = None, *more: Any, **options: Any) -> Any:
        return reduce(ufunc, a, axis, dtype, out, *more, **options)


_define_total("sum", np.add, None)
_define_total("prod", np.multiply, None)
_define_total("nansum", np.add, 0)
_define_total("nanprod", np.multiply, 1)
_define_extreme(np.maximum, "max", "amax")
_define_extreme(np.minimum, "min", "amin")
_define_extreme(np.fmax, "nanmax")
_define_extreme(np.fmin, "nanmin")
_define_extreme(np.logical_and, "all", dtype=bool)
_define_extreme(np.logical_or, "any", dtype=bool)
