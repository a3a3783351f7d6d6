"""New tensors."""
# ruff: noqa: N803

from __future__ import annotations

from typing import Any

from ... import _functions as fn
from ... import _parts
from .. import _target
from .._arguments import Shape, as_ints, as_number, converted
from ..common import dtype as mstype
from ..common.tensor import Tensor
from ..ops import function as f

__all__ = [
    "arange", "array", "asarray", "copy", "empty", "empty_like", "eye", "full", "full_like",
    "identity", "linspace", "logspace", "meshgrid", "ones", "ones_like", "rand", "randint", "randn",
    "tri", "zeros", "zeros_like",
]  # fmt: skip


def dtype_of(dtype: Any) -> mstype.Type | None:
    """The dtype for a name or a type, in which Python's int and float have 32 bits."""
    if dtype is None:
        return None
    if dtype is int or dtype is float:
        return mstype.int32 if dtype is int else mstype.float32
    return mstype.pytype_to_dtype(dtype)


def asarray(a: Any, dtype: Any = None) -> Tensor:
    """`a` as a tensor; itself if it is one already."""
    return converted(a, dtype_of(dtype)) if isinstance(a, Tensor) else Tensor(a, dtype_of(dtype))


def array(obj: Any, dtype: Any = None, copy: bool = True, ndmin: int = 0) -> Tensor:
    """`obj` as a tensor of at least `ndmin` axes."""
    result = asarray(obj, dtype)
    shaped = fn.expand_dims(result, tuple(range(ndmin - result.ndim)))
    return fn.copy(shaped) if copy else shaped


def copy(a: Any) -> Tensor:
    """A tensor with its own copy of the elements."""
    return array(a)


def full(shape: Shape, fill_value: Any, dtype: Any = None) -> Tensor:
    """`fill_value`, broadcast to `shape`."""
    return fn.copy(fn.broadcast_to(asarray(fill_value, dtype), as_ints(shape)))


def zeros(shape: Shape, dtype: Any = mstype.float32) -> Tensor:
    """Zeros."""
    return f.zeros(shape, dtype_of(dtype))


def ones(shape: Shape, dtype: Any = mstype.float32) -> Tensor:
    """Ones."""
    return f.ones(shape, dtype_of(dtype))


def full_like(a: Any, fill_value: Any, dtype: Any = None, shape: Shape | None = None) -> Tensor:
    """`fill_value`, by default in the dtype and shape of `a`."""
    model = asarray(a)
    return full(model.shape if shape is None else shape, fill_value, dtype or model.dtype)


def zeros_like(a: Any, dtype: Any = None, shape: Shape | None = None) -> Tensor:
    """Zeros, by default in the dtype and shape of `a`."""
    return full_like(a, 0, dtype, shape)


def ones_like(a: Any, dtype: Any = None, shape: Shape | None = None) -> Tensor:
    """Ones, by default in the dtype and shape of `a`."""
    return full_like(a, 1, dtype, shape)


empty = zeros
empty_like = zeros_like


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = mstype.float32) -> Tensor:
    """A matrix with ones on its `k`-th diagonal."""
    return _parts.eye(Tensor, N, N if M is None else M, k, dtype_of(dtype), _target.device())


def identity(n: int, dtype: Any = mstype.float32) -> Tensor:
    """The identity matrix."""
    return eye(n, dtype=dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = mstype.float32) -> Tensor:
    """A matrix with ones at and below its `k`-th diagonal."""
    return fn.tril(ones((N, N if M is None else M), dtype), k)


def arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Tensor:
    """The numbers from `start` up to `stop`, which is left out."""
    first, last = (0, start) if stop is None else (start, stop)
    bounds = [as_number(each) for each in (first, last, 1 if step is None else step)]
    kind = dtype_of(dtype) or Tensor(bounds).dtype
    if (bounds[1] - bounds[0]) * bounds[2] < 0:
        return zeros(0, kind)
    return f.arange(*bounds, dtype=kind)


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    """`num` evenly spaced points along a new axis; with `retstep`, also the gap between them."""
    first, last = _parts.broadcast_arrays([Tensor(end, mstype.float64) for end in (start, stop)])
    gap = (last - first) / max(num - endpoint, 1)
    points = first + fn.reshape(f.arange(num), (num, *[1] * first.ndim)) * gap
    if endpoint and num > 1:
        points[-1] = last
    result = converted(fn.moveaxis(points, 0, axis), dtype_of(dtype) or mstype.float32)
    return (result, converted(gap, result.dtype)) if retstep else result


def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Tensor:
    """`base` to the powers that `linspace` gives."""
    powers: Tensor = linspace(start, stop, num, endpoint, dtype=mstype.float64, axis=axis)
    return converted(base**powers, dtype_of(dtype) or mstype.float32)


def meshgrid(*xi: Tensor, sparse: bool = False, indexing: str = "xy") -> list[Tensor]:
    """For each vector, the grid of its coordinates; with `sparse`, not yet broadcast."""
    grids = f.meshgrid(*map(f.ravel, xi), indexing=indexing)
    if not sparse:
        return list(grids)
    varying = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    return [
        grid[tuple(slice(None if axis == kept else 1) for axis in range(len(xi)))]
        for grid, kept in zip(grids, varying, strict=True)
    ]


def rand(*shape: Any, dtype: Any = mstype.float32) -> Tensor:
    """Numbers spread evenly over `[0, 1)`."""
    return f.rand(*shape, dtype=dtype_of(dtype))


def randn(*shape: Any, dtype: Any = mstype.float32) -> Tensor:
    """Standard normal numbers."""
    return f.randn(*shape, dtype=dtype_of(dtype))


def randint(
    minval: int, maxval: int | None = None, shape: Shape | None = None, dtype: Any = mstype.int32
) -> Tensor:
    """Integers spread evenly over `[minval, maxval)`, or from zero up to the only bound."""
    low, high = (0, minval) if maxval is None else (minval, maxval)
    return f.randint(low, high, 1 if shape is None else shape, dtype=dtype_of(dtype))
