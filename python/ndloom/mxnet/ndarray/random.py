"""Random arrays: `mx.nd.random`.

A sampler's parameters are all numbers or all arrays of one shape. With numbers the result has
`shape`, which defaults to that of `out`, else to `(1,)`. With arrays, each of their elements gives
`shape` draws, in their context. The dtype is float32 by default. `name` means nothing for arrays.
"""

import inspect
import math
from collections.abc import Callable
from typing import Any

from ... import _core, _functions, _parts
from .._placement import device_of, labelled
from .._streams import stream_of
from ..base import MXNetError
from ..context import Context
from . import _distributions
from ._distributions import destination, sampler
from ._operator import (
    as_tuple,
    cast_to,
    deliver,
    named,
    operator,
    require_float,
    require_rank,
)
from .ndarray import NDArray, scalar_type

__all__ = [
    "exponential", "exponential_like", "gamma", "gamma_like", "generalized_negative_binomial",
    "generalized_negative_binomial_like", "multinomial", "negative_binomial",
    "negative_binomial_like", "normal", "normal_like", "poisson", "poisson_like", "randint",
    "randn", "shuffle", "uniform", "uniform_like",
]  # fmt: skip

_Parameter = float | NDArray
_Parameters = tuple[_Parameter, ...]
_SETTINGS = ("shape", "dtype", "ctx")
_INTEGERS = tuple(map(scalar_type, ("int32", "int64")))


@sampler(_distributions.UNIFORM, *_SETTINGS)
def uniform(low: _Parameter = 0, high: _Parameter = 1) -> _Parameters:
    """Draws numbers evenly from `[low, high)`.

    The parameters are numbers, or arrays that each give `shape` draws. `shape` is an int or a
    tuple, and defaults to that of `out`, else to `(1,)`. The dtype is float32 by default.
    """
    return low, high


@sampler(_distributions.NORMAL, *_SETTINGS)
def normal(loc: _Parameter = 0, scale: _Parameter = 1) -> _Parameters:
    """Draws numbers from the normal distribution with mean `loc` and standard deviation `scale`.

    The parameters are numbers, or arrays that each give `shape` draws. `shape` is an int or a
    tuple, and defaults to that of `out`, else to `(1,)`. The dtype is float32 by default.
    """
    return loc, scale


@sampler(_distributions.GAMMA, *_SETTINGS)
def gamma(alpha: _Parameter = 1, beta: _Parameter = 1) -> _Parameters:
    """Draws from the gamma distribution with shape `alpha` and scale `beta`."""
    return alpha, beta


@sampler(_distributions.POISSON, *_SETTINGS)
def poisson(lam: _Parameter = 1) -> _Parameters:
    """Draws counts, as floats, from the Poisson distribution with mean `lam`."""
    return (lam,)


@sampler(_distributions.EXPONENTIAL, *_SETTINGS)
def exponential(scale: _Parameter = 1) -> _Parameters:
    """Draws from the exponential distribution with mean `scale`."""
    return (1 / (cast_to(scale, "float64") if isinstance(scale, NDArray) else scale),)


@sampler(_distributions.NEGATIVE_BINOMIAL, *_SETTINGS)
def negative_binomial(k: _Parameter = 1, p: _Parameter = 1) -> _Parameters:
    """Draws the number of failures before `k` successes, each of which has probability `p`."""
    return k, p


@sampler(_distributions.GENERALIZED_NEGATIVE_BINOMIAL, *_SETTINGS)
def generalized_negative_binomial(mu: _Parameter = 1, alpha: _Parameter = 1) -> _Parameters:
    """Draws negative binomial counts with mean `mu` and variance `mu + alpha * mu ** 2`."""
    return mu, alpha


def randn(*shape: int, loc: _Parameter = 0, scale: _Parameter = 1, **keywords: Any) -> NDArray:
    """`normal`, with the shape given length by length."""
    return normal(loc, scale, shape or None, **keywords)


def randint(
    low: int,
    high: int,
    shape: Any = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """Draws integers evenly from `[low, high)`; int32 by default, or int64."""
    shape, dtype, ctx = destination(shape, dtype, ctx, out, _INTEGERS, "randint")
    draws = _parts.integers(NDArray, shape, low, high, dtype, device_of(ctx), stream_of(ctx))
    delivered: NDArray = deliver(labelled(draws, ctx), out, "randint")
    return delivered


@operator
def sample_multinomial(
    data: NDArray, shape: Any = (), get_prob: bool = False, dtype: Any = "int32"
) -> NDArray | list[NDArray]:
    """Draws `shape` positions from each line of probabilities along the last axis of `data`.

    With `get_prob`, their log-probabilities follow, and have a gradient.
    """
    require_float(data, "multinomial")
    require_rank(data, 1, "multinomial")
    extra = as_tuple(shape)
    lines = _functions.reshape(data, (math.prod(data.shape[:-1]), data.shape[-1]))
    stream = stream_of(data.context)
    chosen = _parts.multinomial(NDArray, _core.detach(lines), math.prod(extra), True, stream)
    result_shape = data.shape[:-1] + extra or (1,)
    draws = _functions.reshape(cast_to(chosen, scalar_type(dtype)), result_shape)
    if not get_prob:
        return draws
    chances = _functions.gather(lines, 1, chosen)
    return [draws, _functions.reshape(_functions.log(chances), result_shape)]


def multinomial(
    data: NDArray,
    shape: Any = (),
    get_prob: bool = False,
    out: Any = None,
    dtype: Any = "int32",
    name: str | None = None,
) -> NDArray | list[NDArray]:
    """`nd.sample_multinomial`: positions drawn with the probabilities along the last axis."""
    return sample_multinomial(data, shape, get_prob, dtype, out=out)


@operator
def shuffle(data: NDArray) -> NDArray:
    """A copy with the slices along the first axis in a random order."""
    require_rank(data, 1, "shuffle")
    return _parts.shuffle(NDArray, data, stream_of(data.context))


def _like(draw: Callable[..., NDArray]) -> Callable[..., NDArray]:
    title = draw.__name__

    @named(f"{title}_like", f"`{title}` with the shape, dtype and context of `data`.")
    def function(data: NDArray, *args: float, **parameters: float) -> NDArray:
        return draw(*args, **parameters, shape=data.shape, dtype=data.dtype, ctx=data.context)

    first = next(iter(inspect.signature(function).parameters.values()))
    shared = (*_SETTINGS, "out", "name")
    own = [each for key, each in inspect.signature(draw).parameters.items() if key not in shared]
    function.__signature__ = inspect.Signature([first, *own])  # type: ignore[attr-defined]
    return operator(function)


@operator
def exponential_like(data: NDArray, lam: float = 1) -> NDArray:
    """Exponential draws at the rate `lam`, with the shape, dtype and context of `data`."""
    if lam <= 0:
        raise MXNetError(f"exponential_like: the rate must be positive, not {lam}")
    return exponential(1 / lam, data.shape, data.dtype, data.context)


uniform_like = _like(uniform)
normal_like = _like(normal)
gamma_like = _like(gamma)
poisson_like = _like(poisson)
negative_binomial_like = _like(negative_binomial)
generalized_negative_binomial_like = _like(generalized_negative_binomial)
