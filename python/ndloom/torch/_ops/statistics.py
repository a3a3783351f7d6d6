"""Spread, quantiles and histograms."""

from collections.abc import Callable, Sequence
from typing import Any

from ... import _functions as fn
from ... import _parts
from .. import _graph, return_types
from .._dtypes import float32, float64
from .._tensor import Tensor
from ._arguments import (
    Parts,
    Value,
    in_dtype,
    reduced_axes,
    require,
    require_inexact,
    require_one_dtype,
    require_rank,
)
from ._forms import both, function, named
from .pointwise import unrounded


def _offer_spread(name: str, native: Callable[..., Tensor], what: str, with_mean: bool) -> None:
    def spread(
        input: Tensor,
        dim: Any = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Any:
        require_inexact(input)
        if isinstance(dim, bool) and unbiased is None:
            dim, unbiased = None, dim
        if correction is None:
            correction = 1 if unbiased is None else int(unbiased)
        else:
            require(unbiased is None, "unbiased and correction exclude each other", kind=TypeError)
        axes = reduced_axes(input, dim)
        result = native(input, axes, keepdims=keepdim, correction=correction)
        return (result, fn.mean(input, axes, keepdims=keepdim)) if with_mean else result

    doc = f"{what} over `dim`. The divisor is the count less `correction`, by default one."
    (function if with_mean else both)(named(spread, name, doc))


_offer_spread("var", fn.var, "The variance", False)
_offer_spread("std", fn.std, "The standard deviation", False)
_offer_spread("var_mean", fn.var, "The variance and the mean", True)
_offer_spread("std_mean", fn.std, "The standard deviation and the mean", True)


def _offer_quantile(name: str, doc: str, skip_nan: bool) -> None:
    def quantile(
        input: Tensor,
        q: Value,
        dim: int | None = None,
        keepdim: bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        require(input.dtype in (float32, float64), "not defined for {}", input.dtype)
        require(input.numel(), "there are no elements")
        if isinstance(q, Tensor):
            require(q.ndim <= 1, "q must be a number or a vector, not of shape {}", q.shape)
            require_one_dtype(input, q)
        axes = reduced_axes(input, dim)
        return fn.quantile(
            input, q, axes, keepdims=keepdim, interpolation=interpolation, skip_nan=skip_nan
        )

    both(named(quantile, name, doc))


_offer_quantile("quantile", "The values below which the fractions `q` of elements lie.", False)
_offer_quantile("nanquantile", "`quantile` of the elements that are not NaN.", True)


@both
def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariances of the rows. The weights count each column, or say how much it matters."""
    rows = unrounded(input)
    result = fn.cov(rows, correction=correction, frequencies=fweights, weights=aweights)
    return fn.squeeze(result)


@both
def corrcoef(input: Tensor) -> Tensor:
    """Pearson's correlation between each two rows."""
    result = fn.squeeze(fn.corrcoef(unrounded(input)))
    return _graph.named(result, "clamp" if result.ndim else "divide")


@both
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer from zero up occurs, or the sum of its weights."""
    require_rank(input, 1)
    if weights is not None and weights.dtype is not float32:
        weights = in_dtype(weights, float64)
    return fn.bincount(input, weights, minlength)


@both
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """The counts in equal bins from `min` to `max`, or over the data if those are equal."""
    require_inexact(input, NotImplementedError)
    low, high = float(min), float(max)
    if low == high and input.numel():
        low, high = float(fn.min(input.detach())), float(fn.max(input.detach()))
    if low == high:
        low, high = low - 1, high + 1
    return in_dtype(_parts.histogram(input, bins, low, high, None, False)[0], input.dtype)


@both
def histogram(
    input: Tensor,
    bins: int | Tensor = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Parts:
    """The counts in `bins` equal bins, or between the edges `bins`, and those edges."""
    require_inexact(input, NotImplementedError)
    if isinstance(bins, Tensor):
        require(range is None, "range and edges exclude each other", kind=TypeError)
        require_one_dtype(input, bins)
        counts, edges = _parts.histogram_with_edges(input, bins, weight, density), fn.copy(bins)
    else:
        low, high = (None, None) if range is None else range
        counts, edges = _parts.histogram(input, bins, low, high, weight, density)
    return return_types.histogram((in_dtype(counts, input.dtype), in_dtype(edges, input.dtype)))
