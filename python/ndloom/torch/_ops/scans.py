"""Running totals, differences and integrals along a dimension."""

from collections.abc import Callable, Sequence
from typing import Any

from ... import _functions as fn
from ... import _parts
from .. import _graph, return_types
from .._tensor import Tensor
from ._arguments import (
    Dims,
    DType,
    Parts,
    Value,
    along,
    distinct_axes,
    in_dtype,
    require,
    require_inexact,
    total_dtype,
)
from ._forms import FUNCTIONS, alias, both, function, method, named, overwrite
from .pointwise import unrounded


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
    result: Tensor = along(fn.logcumsumexp, input, dim)
    return result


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


def _spacing(x: Tensor | None, dx: float | None) -> Value:
    require(x is None or dx is None, "x and dx exclude each other", kind=TypeError)
    require(x is None or x.ndim, "x needs at least one dimension", kind=IndexError)
    if isinstance(dx, Tensor):  # With an axis, the core would take it for the points.
        return fn.reshape(dx, ())
    return x if x is not None else 1 if dx is None else dx


@function
def trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """The integral along `dim` by the trapezoid rule, at the points `x` or with spacing `dx`."""
    return fn.trapezoid(unrounded(y), _spacing(x, dx), axis=dim)


@function
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """The running totals of `trapezoid`."""
    totals = fn.cumulative_trapezoid(unrounded(y), _spacing(x, dx), axis=dim)
    return _graph.named(totals, "cumsum")


@function
def gradient(input: Tensor, *, spacing: Any = 1, dim: Dims = None, edge_order: int = 1) -> Parts:
    """Estimated derivatives along each of `dim`. `spacing` holds steps or coordinates."""
    require(edge_order in (1, 2), "edge_order must be 1 or 2, not {}", edge_order)
    axes = range(input.ndim) if dim is None else distinct_axes(dim, input.ndim)
    spacings = spacing if isinstance(spacing, Sequence) else [spacing] * len(axes)
    require(len(spacings) == len(axes), "expected {} spacings, not {}", len(axes), len(spacings))
    require(all(getattr(step, "ndim", 0) < 2 for step in spacings), "coordinates must be vectors")
    return tuple(
        fn.gradient(unrounded(input), step, axis=axis, edge_order=edge_order)
        for axis, step in zip(axes, spacings, strict=True)
    )


alias(trapz="trapezoid")
