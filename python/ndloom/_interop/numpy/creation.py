"""NumPy's functions that make an array like another, or through `like=`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import _functions as fn
from ..._api import creation as _creation
from ..._api.tensor import Tensor
from .operands import FUNCTIONS, arranged, cast, implements, require, tensor

# These reach us through `like=`, whose device their result takes.
TAKE_LIKE = {"array", "asarray", "asanyarray", "empty", "zeros", "ones", "full", "arange", "eye"}


@implements("full")
def _full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Tensor:
    is_tensor = isinstance(fill_value, Tensor)
    value = (
        cast(fill_value, dtype)
        if is_tensor
        else tensor(np.full(np.shape(fill_value), fill_value, dtype))
    )
    return arranged(fn.broadcast_to(value, shape).copy(), order)


@implements("full_like")
def _full_like(
    a: Tensor,
    fill_value: Any,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
) -> Tensor:
    require(subok=subok)
    shape, dtype = a.shape if shape is None else shape, a.dtype if dtype is None else dtype
    return _full(shape, fill_value, dtype, order).to(a.device)


def _define_filled(name: str, value: int) -> None:
    @implements(name)
    def filled(shape: Any, dtype: Any = None, order: str = "C") -> Tensor:
        return _full(shape, value, np.dtype(dtype), order)

    @implements(f"{name}_like")
    def filled_like(a: Tensor, *more: Any, **options: Any) -> Tensor:
        return _full_like(a, value, *more, **options)


_define_filled("empty", 0)
_define_filled("zeros", 0)
_define_filled("ones", 1)


@implements("array")
def _array(
    object: Any, dtype: Any = None, *, copy: Any = True, order: str | None = "K", ndmin: int = 0
) -> Tensor:
    if isinstance(object, Tensor):
        x = _creation.asarray(object, None if dtype is None else np.dtype(dtype), copy=copy)
    else:
        x = tensor(np.array(object, dtype, copy=True) if copy else np.asarray(object, dtype))
    require(copy=copy is not False or (x is object and order in (None, "K")))
    return arranged(x.reshape((1,) * (ndmin - x.ndim) + x.shape) if x.ndim < ndmin else x, order)


@implements("asarray", "asanyarray")
def _asarray(a: Any, dtype: Any = None, order: str | None = None, *, copy: Any = None) -> Tensor:
    return _array(a, dtype, copy=copy, order=order)


@implements("copy")
def _copy(a: Tensor, order: str = "K") -> Tensor:
    return arranged(a.copy(), order)


@implements("arange")
def _arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Tensor:
    natural = np.result_type(np.int64, start, stop or 0, step)
    require(dtype=dtype is None or natural.kind != "f" or np.dtype(dtype).kind == "f")
    return _creation.arange(start, stop, step, natural if dtype is None else np.dtype(dtype))


@implements("eye")
def _eye(N: int, M: int | None = None, k: int = 0, dtype: Any = float, order: str = "C") -> Tensor:  # noqa: N803
    return arranged(_creation.eye(N, M, k, np.dtype(dtype)), order)


FUNCTIONS["astype"] = lambda x, dtype, /, *, copy=True: x.astype(np.dtype(dtype), copy=copy)
