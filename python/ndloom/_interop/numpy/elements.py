"""NumPy's elementwise functions that are not ufuncs, and its ways to pick elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import _functions as fn
from ..._api.creation import zeros_like
from ..._api.tensor import Tensor
from .operands import (
    axes_of,
    cast,
    deliver,
    implements,
    inexact,
    is_weak,
    kind,
    promoted,
    require,
    tensor,
    tensors,
)


@implements("where")
def _where(condition: Any, /, *choices: Any) -> Any:
    if not choices:
        return _nonzero(condition)
    if len(choices) != 2:
        raise ValueError("where: give both x and y, or neither")
    condition = tensors(condition, *choices)[0]
    a, b = (x.to(condition.device) for x in promoted(*choices))
    return fn.where(cast(condition, bool), a, b)


@implements("nonzero")
def _nonzero(a: Tensor) -> tuple[Tensor, ...]:
    return tuple(fn.nonzero(a))


@implements("flatnonzero")
def _flatnonzero(a: Tensor) -> Tensor:
    return fn.nonzero(a.reshape(-1))[0]


@implements("argwhere")
def _argwhere(a: Tensor) -> Tensor:
    return fn.stack(fn.nonzero(a), 1)


@implements("clip")
def _clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
    **options: Any,
) -> Any:
    if (a_min is not None or a_max is not None) and (min is not None or max is not None):
        raise ValueError("clip: give a_min and a_max, or min and max")
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    x = tensor(a)
    # A missing bound becomes `x` itself, which changes neither a value nor the dtype.
    x, low, high = promoted(x, x if low is None else low, x if high is None else high)
    raised: Any = fn.maximum(x, low)
    return np.minimum(raised, raised if a_max is None and max is None else high, out=out, **options)


@implements("round", "around")
def _round(a: Any, decimals: int = 0, out: Any = None) -> Any:
    x = tensor(a)
    require(a=kind(x) != "b", decimals=kind(x) != "c" or decimals == 0)
    return deliver(fn.round_decimals(x, decimals) if decimals else fn.round(x), out)


@implements("real")
def _real(val: Tensor) -> Tensor:
    return fn.real(val) if kind(val) == "c" else val


@implements("imag")
def _imag(val: Tensor) -> Tensor:
    return fn.imag(val) if kind(val) == "c" else zeros_like(val)


@implements("isclose")
def _isclose(
    a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    a, b = promoted(a, b if is_weak(b) else inexact(tensors(a, b)[1]))
    return fn.isclose(inexact(a), inexact(b), rtol=rtol, atol=atol, equal_nan=equal_nan)


@implements("nan_to_num")
def _nan_to_num(
    x: Tensor, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    return deliver(fn.nan_to_num(x, nan, posinf, neginf), None if copy else x)


@implements("isin")
def _isin(
    element: Any,
    test_elements: Any,
    assume_unique: bool = False,  # A promise, which we do not need.
    invert: bool = False,
) -> Tensor:
    values, candidates = promoted(*tensors(element, test_elements))
    return fn.isin(values, candidates, invert=invert)


@implements("diff")
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Tensor:
    if n < 0:
        raise ValueError(f"diff: the order must not be negative, but is {n}")
    x = tensor(a)
    if n == 0:
        return x
    edge = list(x.shape)
    edge[axis] = 1
    pieces = [tensor(piece, x) for piece in (prepend, x, append) if piece is not None]
    pieces = [piece if piece.ndim else fn.broadcast_to(piece, edge) for piece in pieces]
    return fn.diff(fn.concat(promoted(*pieces), axis), axis=axis, n=n)


@implements("take")
def _take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: str = "raise") -> Any:
    require(mode=mode in ("raise", "wrap", "clip"))
    x, positions = tensors(a, indices)
    x, axis = (x.reshape(-1), 0) if axis is None else (x, axis)
    casting = "same_kind" if positions.size else "unsafe"  # An empty list has a float dtype.
    (positions,) = promoted(positions, dtype=np.int64, casting=casting)
    (axis,) = axes_of(x, axis)
    rows = x.shape[axis]
    if mode != "raise":
        positions = positions % rows if mode == "wrap" else fn.clip(positions, 0, rows - 1)
    taken = fn.take(x, positions.reshape(-1), axis)
    return deliver(taken.reshape(x.shape[:axis] + positions.shape + x.shape[axis + 1 :]), out)


@implements("take_along_axis")
def _take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Tensor:
    x, positions = tensors(arr, indices)
    return fn.take_along_axis(x.reshape(-1) if axis is None else x, positions, axis or 0)


@implements("copyto")
def _copyto(dst: Any, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    if is_weak(src):
        src = np.asarray(src, np.result_type(np.dtype(dst.dtype), src))
    source = tensors(src, dst)[0]
    deliver(fn.broadcast_to(source, dst.shape), dst, casting, where)
