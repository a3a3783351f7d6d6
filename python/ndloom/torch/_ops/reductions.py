"""Sums, extremes and norms over dimensions."""

from collections.abc import Callable
from typing import Any

from ... import _functions as fn
from ... import _parts
from ..._foundation.shortcut import Plain
from .. import return_types
from .._dtypes import uint8
from .._tensor import Tensor
from ._arguments import (
    Dims,
    DType,
    Parts,
    as_inexact,
    axis_of,
    distinct_axes,
    in_dtype,
    reduced_axes,
    require,
    require_inexact,
    total_dtype,
)
from ._forms import both, fast, writable

_KEYWORDS = {"axis": "dim axis", "keepdims": "keepdim keepdims"}


@both
@fast(fn.sum, Plain.FLOATS, Plain.AXES, **_KEYWORDS)
def sum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The sum over `dim`, or of everything. Integers and bools give int64."""
    axes = reduced_axes(input, dim)
    return fn.sum(in_dtype(input, dtype), axes, keepdims=keepdim, dtype=total_dtype(input, dtype))


@both
def nansum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """`sum`, with NaN counted as zero."""
    axes = reduced_axes(input, dim)
    return fn.nansum(input, axes, keepdims=keepdim, dtype=total_dtype(input, dtype))


@both
def prod(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The product along `dim`, or of everything. Integers and bools give int64."""
    axes = reduced_axes(input, dim)
    return fn.prod(in_dtype(input, dtype), axes, keepdims=keepdim, dtype=total_dtype(input, dtype))


@both
@fast(fn.mean, Plain.FLOATS, Plain.AXES, **_KEYWORDS)
def mean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The mean over `dim`, or of everything. Integers need a floating-point `dtype`."""
    input = in_dtype(input, dtype)
    require_inexact(input)
    return fn.mean(input, reduced_axes(input, dim), keepdims=keepdim)


@both
def nanmean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """`mean` of the elements that are not NaN."""
    require_inexact(input)
    return fn.nanmean(in_dtype(input, dtype), reduced_axes(input, dim), keepdims=keepdim)


@both
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """`log(sum(exp(input)))` over `dim`, without overflow."""
    return fn.logsumexp(as_inexact(input), reduced_axes(input, dim), keepdims=keepdim)


def occupied_axes(input: Tensor, dim: Dims) -> list[int] | None:
    """`reduced_axes`, for reductions that have no value where there are no elements."""
    axes = reduced_axes(input, dim)
    for axis in axes or ():
        message = "dimension {} of shape {} has no elements"
        require(input.shape[axis], message, axis, input.shape, kind=IndexError)
    return axes


@both
@fast(fn.max, Plain.TENSOR, Plain.AXES, **_KEYWORDS)
def amax(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    """The largest values over `dim`, or of everything. Ties share the gradient."""
    return fn.max(input, occupied_axes(input, dim), keepdims=keepdim)


@both
@fast(fn.min, Plain.TENSOR, Plain.AXES, **_KEYWORDS)
def amin(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    """The smallest values over `dim`, or of everything. Ties share the gradient."""
    return fn.min(input, occupied_axes(input, dim), keepdims=keepdim)


@both
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Parts:
    """`amin` and `amax` together."""
    return return_types.aminmax((amin(input, dim, keepdim), amax(input, dim, keepdim)))


def chosen(
    choose: Callable[..., Parts], input: Tensor, dim: int, keepdim: bool, *more: int
) -> Parts:
    """The values and indices that a native function picks along one dimension."""
    return choose(input, *more, occupied_axes(input, axis_of(dim, input.ndim)), keepdims=keepdim)


def _second_tensor(dim: Any, keepdim: bool, other: Tensor | None) -> Tensor | None:
    """`max` and `min` take a second tensor in the place of `dim`."""
    if other is None and isinstance(dim, Tensor):
        dim, other = None, dim
    if dim is None:
        require(not keepdim, "keepdim needs dim", kind=TypeError)
    else:
        require(other is None, "dim and other exclude each other", kind=TypeError)
    return other


@both
@fast(fn.max, Plain.TENSOR)
def max(
    input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None
) -> Any:
    """The largest element; with `dim`, values and indices; with a second tensor, `maximum`."""
    if (second := _second_tensor(dim, keepdim, other)) is not None:
        return fn.maximum(input, second)
    if dim is None:
        return fn.max(input)
    return return_types.max(chosen(_parts.max_with_indices, input, dim, keepdim))


@both
@fast(fn.min, Plain.TENSOR)
def min(
    input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None
) -> Any:
    """The smallest element; with `dim`, values and indices; with a second tensor, `minimum`."""
    if (second := _second_tensor(dim, keepdim, other)) is not None:
        return fn.minimum(input, second)
    if dim is None:
        return fn.min(input)
    return return_types.min(chosen(_parts.min_with_indices, input, dim, keepdim))


def _searched_axes(input: Tensor, dim: int | None) -> list[int] | None:
    require(dim is not None or input.numel(), "there are no elements", kind=IndexError)
    return occupied_axes(input, dim)


@both
@fast(fn.argmax, Plain.TENSOR, Plain.AXES, **_KEYWORDS)
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """Where the first largest element lies along `dim`, or in the flattened tensor."""
    return fn.argmax(input, _searched_axes(input, dim), keepdims=keepdim)


@both
@fast(fn.argmin, Plain.TENSOR, Plain.AXES, **_KEYWORDS)
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """Where the first smallest element lies along `dim`, or in the flattened tensor."""
    return fn.argmin(input, _searched_axes(input, dim), keepdims=keepdim)


def _truth(reduce: Callable[..., Tensor], input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    axes = None if dim is None else distinct_axes(dim, input.ndim)
    return in_dtype(reduce(input, axes, keepdims=keepdim), uint8 if input.dtype is uint8 else None)


@both
def all(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether no element over `dim` is zero: bools, or uint8 for uint8."""
    return _truth(fn.all, input, dim, keepdim)


@both
def any(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether some element over `dim` is not zero: bools, or uint8 for uint8."""
    return _truth(fn.any, input, dim, keepdim)


@both
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """How many elements over `dim` are not zero."""
    return fn.count_nonzero(input, reduced_axes(input, dim))


def vector_norm(input: Tensor, order: float, dim: Dims, keepdim: bool) -> Tensor:
    """The norm of the elements over `dim`, taken as one vector."""
    require_inexact(input)
    return fn.norm(input, reduced_axes(input, dim), keepdims=keepdim, ord=order)


def matrix_norm(input: Tensor, order: float | str, dim: Dims, keepdim: bool) -> Tensor:
    """The norm of each matrix that the two dimensions `dim` span."""
    require_inexact(input)
    require(input.ndim >= 2, "shape {} is no matrix", input.shape)
    axes = reduced_axes(input, dim) or list(range(input.ndim))
    require(len(axes) == 2, "a matrix norm needs two dimensions, not {}", axes)
    result = _parts.matrix_norm(fn.moveaxis(input, axes, (-2, -1)), False, order)
    return fn.expand_dims(result, axes) if keepdim else result


@both
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    dtype: DType | None = None,
) -> Tensor:
    """The `p`-norm of the elements over `dim` as one vector, or with 'nuc' the nuclear norm."""
    input = in_dtype(input, dtype)
    if p is None or p == "fro":
        p = 2
    if isinstance(p, str):
        return matrix_norm(input, p, dim, keepdim)
    return vector_norm(input, p, dim, keepdim)


@both
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of `input - other`."""
    return vector_norm(input - other, p, None, False)


@writable
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """`input`, with each slice along `dim` scaled down if its `p`-norm is above `maxnorm`."""
    require(input.ndim >= 2, "expected at least two dimensions, not shape {}", input.shape)
    require(p > 0 and maxnorm >= 0, "p must be positive and maxnorm not negative")
    require_inexact(input)
    return fn.renorm(input, dim, maxnorm, ord=p, eps=1e-7)
