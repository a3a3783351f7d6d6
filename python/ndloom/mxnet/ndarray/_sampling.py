"""The samplers under their names in `nd`: `random_` with numbers, `sample_` with arrays."""

import inspect
from collections.abc import Callable
from typing import Any

from ..context import Context
from . import _distributions, random
from ._distributions import Distribution, sampler
from ._operator import named
from .ndarray import NDArray
from .random import sample_multinomial, shuffle

__all__ = [
    "normal", "random_exponential", "random_gamma", "random_generalized_negative_binomial",
    "random_negative_binomial", "random_normal", "random_poisson", "random_randint",
    "random_uniform", "sample_exponential", "sample_gamma", "sample_generalized_negative_binomial",
    "sample_multinomial", "sample_negative_binomial", "sample_normal", "sample_poisson",
    "sample_uniform", "shuffle", "uniform",
]  # fmt: skip

_CONTEXT_FIRST = ("shape", "ctx", "dtype")


def _of_numbers(family: Distribution) -> Callable[..., NDArray]:
    """The sampler of `nd.random`, with `ctx` before `dtype`."""
    function = sampler(family, *_CONTEXT_FIRST)(getattr(random, family.name).__wrapped__)
    return named(f"random_{family.name}", str(function.__doc__))(function)


def _of_arrays(family: Distribution, *names: str) -> Callable[..., NDArray]:
    summary = f"`random_{family.name}` with arrays, each of whose elements gives `shape` draws."

    @named(f"sample_{family.name}", summary)
    def parameters_of(**given: NDArray) -> list[NDArray]:
        if not all(isinstance(given.get(name), NDArray) for name in names):
            raise AssertionError(f"sample_{family.name}: expected an NDArray for each of {names}")
        return [given[name] for name in names]

    own = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    parameters_of.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    return sampler(family, "shape", "dtype")(parameters_of)


@sampler(_distributions.EXPONENTIAL, *_CONTEXT_FIRST)
def random_exponential(lam: float = 1) -> tuple[float]:
    """Draws from the exponential distribution with the rate `lam`, whose mean is `1 / lam`."""
    return (lam,)


def random_randint(
    low: int,
    high: int,
    shape: Any = None,
    ctx: Context | None = None,
    dtype: Any = None,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """`random.randint`, with `ctx` before `dtype`."""
    return random.randint(low, high, shape, dtype, ctx, out, name)


uniform = random_uniform = _of_numbers(_distributions.UNIFORM)
normal = random_normal = _of_numbers(_distributions.NORMAL)
random_gamma = _of_numbers(_distributions.GAMMA)
random_poisson = _of_numbers(_distributions.POISSON)
random_negative_binomial = _of_numbers(_distributions.NEGATIVE_BINOMIAL)
random_generalized_negative_binomial = _of_numbers(_distributions.GENERALIZED_NEGATIVE_BINOMIAL)

sample_uniform = _of_arrays(_distributions.UNIFORM, "low", "high")
sample_normal = _of_arrays(_distributions.NORMAL, "mu", "sigma")
sample_gamma = _of_arrays(_distributions.GAMMA, "alpha", "beta")
sample_exponential = _of_arrays(_distributions.EXPONENTIAL, "lam")
sample_poisson = _of_arrays(_distributions.POISSON, "lam")
sample_negative_binomial = _of_arrays(_distributions.NEGATIVE_BINOMIAL, "k", "p")
sample_generalized_negative_binomial = _of_arrays(
    _distributions.GENERALIZED_NEGATIVE_BINOMIAL, "mu", "alpha"
)
