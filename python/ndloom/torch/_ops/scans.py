"""Running totals, differences and integrals along a dimension."""

from collections.abc import Callable, Sequence
from typing import Any

from ... import _functions as fn
from ... import _parts
from .. import return_types
from .._tensor import Tensor
from ._arguments import (
    Dims,
    DType,
    Parts,
    along,
    as_inexact,
    at,
    axis_of,
    distinct_axes,
    in_dtype,
    require,
    require_inexact,
    total_dtype,
    widened,
)
from ._forms import FUNCTIONS, alias, both, function, method, named, overwrite


def _running(scan: Callable[..., Tensor], input: Tensor, dim: int, dtype: DType | None) -> Tensor:
    kind = total_dtype(input, dtype)
    result: Tensor = along(lambda x, axis: scan(x, axis, dtype=kind), in_dtype(input, dtype), dim)
    return result


@both
def cumsum(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """The running sum along `dim`. Integers and bools give int64."""
    return _running(fn.cumulative_sum, input, dim, dtype)


@both
def cumprod(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """The running product along `dim`. Integers and bools give int64."""
    return _running(fn.cumulative_prod, input, dim, dtype)


def _offer_in_place(name: str) -> None:
    def scan(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
        require(dtype in (None, input.dtype), "{} cannot become {} in place", input.dtype, dtype)
        return overwrite(input, FUNCTIONS[name], dim, dtype=input.dtype)

    method(named(scan, f"{name}_", f"`{name}`, in place and in the tensor's own dtype."))


_offer_in_place("cumsum")
_offer_in_place("cumprod")


@both
def cummax(input: Tensor, dim: int) -> Parts:
    """The largest element so far along `dim`, and where it last occurred."""
    return return_types.cummax(along(_parts.cumulative_max_with_indices, input, dim))


@both
def cummin(input: Tensor, dim: int) -> Parts:
    """The smallest element so far along `dim`, and where it last occurred."""
    return return_types.cummin(along(_parts.cumulative_min_with_indices, input, dim))


@both
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """`log(cumsum(exp(input)))` along `dim`, without overflow."""
    require_inexact(input, NotImplementedError)
    axis = axis_of(dim, input.ndim)
    totals, covered = fn.copy(widened(input)), 1
    while input.ndim and covered < input.shape[axis]:
        later = fn.logaddexp(
            totals[at(axis, slice(covered, None))], totals[at(axis, slice(-covered))]
        )
        totals = fn.concat([totals[at(axis, slice(covered))], later], axis)
        covered *= 2
    return in_dtype(totals, input.dtype)


@both
def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """The `n`-th differences of neighbours along `dim`, after joining on the two ends."""
    require(input.ndim, "expected at least one dimension")
    if n == 0:
        return fn.copy(input)
    return fn.diff(input, axis=dim, n=n, prepend=prepend, append=append)


def _trapezoids(y: Tensor, x: Tensor | None, dx: float | None, dim: int) -> tuple[Tensor, int]:
    """The area between each two neighbours, and the axis along which they lie."""
    require(x is None or dx is None, "x and dx exclude each other", kind=TypeError)
    axis = axis_of(dim, y.ndim)
    y = as_inexact(y)
    heights = (y[at(axis, slice(1, None))] + y[at(axis, slice(-1))]) / 2
    if x is None:
        return heights * (1 if dx is None else dx), axis
    if x.ndim == 1:
        require(len(x) == y.shape[axis], "x needs {} points, not {}", y.shape[axis], len(x))
        x = fn.reshape(x, (len(x), *[1] * (y.ndim - 1 - axis)))
    return heights * fn.diff(x, axis=axis - y.ndim), axis - y.ndim


@function
def trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """The integral along `dim` by the trapezoid rule, at the points `x` or with spacing `dx`."""
    return fn.sum(*_trapezoids(y, x, dx, dim))


@function
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """The running totals of `trapezoid`."""
    return fn.cumulative_sum(*_trapezoids(y, x, dx, dim))


def _slopes(values: Tensor, spacing: Any, edge_order: int) -> Tensor:
    """Derivatives along the last axis, from the parabola through each three neighbours."""
    count = values.shape[-1]
    require(count > edge_order, "a length of {} is too short for edge_order {}", count, edge_order)
    if isinstance(spacing, Tensor) and spacing.ndim:
        require(spacing.shape == (count,), "expected {} coordinates, not {}", count, spacing.shape)
        steps = fn.diff(spacing)
        before, after = steps[:-1], steps[1:]
        secants = fn.diff(values) / steps
        inner = (secants[..., :-1] * after + secants[..., 1:] * before) / (before + after)
    else:
        before = after = spacing
        secants = fn.diff(values) / spacing
        inner = (values[..., 2:] - values[..., :-2]) / (2 * spacing)
    bend = fn.diff(secants) / (before + after)
    first, last = secants[..., :1], secants[..., -1:]
    if edge_order == 2:
        first, last = first - (bend * before)[..., :1], last + (bend * after)[..., -1:]
    return fn.concat([first, inner, last], -1)


@function
def gradient(input: Tensor, *, spacing: Any = 1, dim: Dims = None, edge_order: int = 1) -> Parts:
    """Estimated derivatives along each of `dim`. `spacing` holds steps or coordinates."""
    require(edge_order in (1, 2), "edge_order must be 1 or 2, not {}", edge_order)
    axes = range(input.ndim) if dim is None else distinct_axes(dim, input.ndim)
    spacings = spacing if isinstance(spacing, Sequence) else [spacing] * len(axes)
    require(len(spacings) == len(axes), "expected {} spacings, not {}", len(axes), len(spacings))
    return tuple(
        fn.moveaxis(_slopes(fn.moveaxis(as_inexact(input), axis, -1), step, edge_order), -1, axis)
        for axis, step in zip(axes, spacings, strict=True)
    )


alias(trapz="trapezoid")
