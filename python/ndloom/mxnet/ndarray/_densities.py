"""Probability densities. `sample` has one more axis than the parameters, which holds the points."""

import math

from ... import _functions
from ..base import MXNetError
from ._operator import filled_like, operator, require_float, require_shape
from .ndarray import NDArray

__all__ = """
random_pdf_dirichlet random_pdf_exponential random_pdf_gamma
random_pdf_generalized_negative_binomial random_pdf_negative_binomial random_pdf_normal
random_pdf_poisson random_pdf_uniform
""".split()  # noqa: SIM905


def _aligned(sample: NDArray, *parameters: NDArray) -> list[NDArray]:
    require_float(sample, "random_pdf")
    shape = parameters[0].shape
    for each in parameters:
        require_shape(each, shape, "random_pdf", "every parameter")
    if sample.shape[: len(shape)] != shape:
        raise MXNetError(f"random_pdf: samples of shape {sample.shape} do not extend {shape}")
    aligned = shape + (1,) * (sample.ndim - len(shape))
    return [_functions.reshape(each, aligned) for each in parameters]


def _density(logarithm: NDArray, is_log: bool) -> NDArray:
    return logarithm if is_log else _functions.exp(logarithm)


@operator
def random_pdf_uniform(
    sample: NDArray, low: NDArray, high: NDArray, is_log: bool = False
) -> NDArray:
    """`1 / (high - low)` for each sample, which as in MXNet is taken to lie within the range."""
    low, high = _aligned(sample, low, high)
    return _density(filled_like(sample, 0) - _functions.log(high - low), is_log)


@operator
def random_pdf_normal(
    sample: NDArray, mu: NDArray, sigma: NDArray, is_log: bool = False
) -> NDArray:
    """The normal density with mean `mu` and standard deviation `sigma`, or its logarithm."""
    mu, sigma = _aligned(sample, mu, sigma)
    exponent = _functions.square((sample - mu) / sigma) / -2
    return _density(exponent - _functions.log(sigma * math.sqrt(math.tau)), is_log)


@operator
def random_pdf_gamma(
    sample: NDArray, alpha: NDArray, beta: NDArray, is_log: bool = False
) -> NDArray:
    """The gamma density with shape `alpha` and rate (not scale) `beta`, or its logarithm."""
    alpha, beta = _aligned(sample, alpha, beta)
    normaliser = alpha * _functions.log(beta) - _functions.lgamma(alpha)
    return _density(normaliser + _functions.xlogy(alpha - 1, sample) - beta * sample, is_log)


@operator
def random_pdf_exponential(sample: NDArray, lam: NDArray, is_log: bool = False) -> NDArray:
    """The exponential density with the rate `lam`, or its logarithm."""
    (lam,) = _aligned(sample, lam)
    return _density(_functions.log(lam) - lam * sample, is_log)


@operator
def random_pdf_poisson(sample: NDArray, lam: NDArray, is_log: bool = False) -> NDArray:
    """The Poisson probability with mean `lam`, or its logarithm."""
    (lam,) = _aligned(sample, lam)
    return _density(_functions.xlogy(sample, lam) - _functions.lgamma(sample + 1) - lam, is_log)


@operator
def random_pdf_negative_binomial(
    sample: NDArray, k: NDArray, p: NDArray, is_log: bool = False
) -> NDArray:
    """The probability of `sample` failures before `k` successes of chance `p`, or its logarithm."""
    k, p = _aligned(sample, k, p)
    orders = _functions.lgamma(sample + k) - _functions.lgamma(sample + 1) - _functions.lgamma(k)
    return _density(orders + k * _functions.log(p) + _functions.xlog1py(sample, -p), is_log)


@operator
def random_pdf_generalized_negative_binomial(
    sample: NDArray, mu: NDArray, alpha: NDArray, is_log: bool = False
) -> NDArray:
    """The negative binomial probability with mean `mu` and dispersion `alpha`, or its logarithm."""
    return random_pdf_negative_binomial(sample, 1 / alpha, 1 / (mu * alpha + 1), is_log)


@operator
def random_pdf_dirichlet(sample: NDArray, alpha: NDArray, is_log: bool = False) -> NDArray:
    """The Dirichlet density of the points along the last axis, or its logarithm."""
    require_float(sample, "random_pdf_dirichlet")
    batch, size = alpha.shape[:-1], alpha.shape[-1:]
    if sample.shape[: len(batch)] != batch or sample.shape[len(batch) :][-1:] != size:
        raise MXNetError(f"random_pdf_dirichlet: shape {sample.shape} does not fit {alpha.shape}")
    alpha = _functions.reshape(alpha, batch + (1,) * (sample.ndim - alpha.ndim) + size)
    terms = _functions.xlogy(alpha - 1, sample) - _functions.lgamma(alpha)
    total = _functions.lgamma(_functions.sum(alpha, -1))
    return _density(_functions.sum(terms, -1) + total, is_log)
