"""The samplers under their names in `nd`: `random_` with numbers, `sample_` with arrays."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from ..context import Context
from . import _distributions, random
from ._distributions import draw_with_arrays, draw_with_numbers
from ._operator import named
from .ndarray import NDArray
from .random import sample_multinomial, shuffle  # noqa: F401

__all__ = """
normal random_exponential random_gamma random_generalized_negative_binomial random_negative_binomial
random_normal random_poisson random_randint random_uniform sample_exponential sample_gamma
sample_generalized_negative_binomial sample_multinomial sample_negative_binomial sample_normal
sample_poisson sample_uniform shuffle uniform
""".split()  # noqa: SIM905


def _context_first(sampler: Callable[..., NDArray], count: int) -> Callable[..., NDArray]:
    """`sampler`, which has `count` parameters, with `ctx` before `dtype`."""
    parameters = list(inspect.signature(sampler).parameters.values())
    parameters.insert(count + 1, parameters.pop(count + 2))
    signature = inspect.Signature(parameters)

    @named(f"random_{sampler.__name__}", str(sampler.__doc__))
    def function(*args: Any, **kwargs: Any) -> NDArray:
        if len(args) <= count + 1:
            return sampler(*args, **kwargs)
        return sampler(**signature.bind(*args, **kwargs).arguments)

    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


uniform = random_uniform = _context_first(random.uniform, 2)
normal = random_normal = _context_first(random.normal, 2)
random_gamma = _context_first(random.gamma, 2)
random_poisson = _context_first(random.poisson, 1)
random_negative_binomial = _context_first(random.negative_binomial, 2)
random_generalized_negative_binomial = _context_first(random.generalized_negative_binomial, 2)
random_randint = _context_first(random.randint, 2)


def random_exponential(
    lam: float = 1,
    shape: Any = None,
    ctx: Context | None = None,
    dtype: Any = None,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """Draws from the exponential distribution with the rate `lam`, whose mean is `1 / lam`."""
    return draw_with_numbers(_distributions.EXPONENTIAL, (lam,), shape, dtype, ctx, out)


def sample_uniform(
    low: NDArray,
    high: NDArray,
    shape: Any = (),
    dtype: Any = None,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """`random.uniform` with arrays: each element gives `shape` draws."""
    return draw_with_arrays(_distributions.UNIFORM, (low, high), shape, dtype, out)


def sample_normal(
    mu: NDArray,
    sigma: NDArray,
    shape: Any = (),
    dtype: Any = None,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """`random.normal` with arrays: each element gives `shape` draws."""
    return draw_with_arrays(_distributions.NORMAL, (mu, sigma), shape, dtype, out)


def sample_gamma(
    alpha: NDArray,
    beta: NDArray,
    shape: Any = (),
    dtype: Any = None,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """`random.gamma` with arrays: each element gives `shape` draws."""
    return draw_with_arrays(_distributions.GAMMA, (alpha, beta), shape, dtype, out)


def sample_exponential(
    lam: NDArray,
    shape: Any = (),
    dtype: Any = None,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """`random.exponential` with arrays of rates: each element gives `shape` draws."""
    return draw_with_arrays(_distributions.EXPONENTIAL, (lam,), shape, dtype, out)


def sample_poisson(
    lam: NDArray,
    shape: Any = (),
    dtype: Any = None,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """`random.poisson` with arrays: each element gives `shape` draws."""
    return draw_with_arrays(_distributions.POISSON, (lam,), shape, dtype, out)


def sample_negative_binomial(
    k: NDArray,
    p: NDArray,
    shape: Any = (),
    dtype: Any = None,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """`random.negative_binomial` with arrays: each element gives `shape` draws."""
    return draw_with_arrays(_distributions.NEGATIVE_BINOMIAL, (k, p), shape, dtype, out)


def sample_generalized_negative_binomial(
    mu: NDArray,
    alpha: NDArray,
    shape: Any = (),
    dtype: Any = None,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """`random.generalized_negative_binomial` with arrays: each element gives `shape` draws."""
    return draw_with_arrays(
        _distributions.GENERALIZED_NEGATIVE_BINOMIAL, (mu, alpha), shape, dtype, out
    )
