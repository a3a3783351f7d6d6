"""Probability densities. `sample` has one more axis than the parameters, which holds the points.

As in MXNet, each formula applies even to points that the distribution never gives.
"""

from collections.abc import Callable

from ... import _functions, _parts
from ..base import MXNetError
from ._operator import describe, operator, require_float, require_shape
from .ndarray import NDArray

__all__ = [
    "random_pdf_dirichlet", "random_pdf_exponential", "random_pdf_gamma",
    "random_pdf_generalized_negative_binomial", "random_pdf_negative_binomial", "random_pdf_normal",
    "random_pdf_poisson", "random_pdf_uniform",
]  # fmt: skip


def _require_dtype_of(sample: NDArray, parameter: NDArray) -> None:
    require_float(sample, "random_pdf")
    if parameter.dtype != sample.dtype:
        raise MXNetError(f"random_pdf: {describe(parameter)} lacks the dtype of {describe(sample)}")


def _density(
    density: Callable[..., NDArray], is_log: bool, sample: NDArray, *parameters: NDArray
) -> NDArray:
    shape = parameters[0].shape
    for each in parameters:
        require_shape(each, shape, "random_pdf", "every parameter")
        _require_dtype_of(sample, each)
    if sample.shape[: len(shape)] != shape:
        raise MXNetError(f"random_pdf: samples of shape {sample.shape} do not extend {shape}")
    aligned = shape + (1,) * (sample.ndim - len(shape))
    columns = [_functions.reshape(each, aligned) for each in parameters]
    return density(sample, *columns, bool(is_log), bounded=False)


@operator
def random_pdf_uniform(
    sample: NDArray, low: NDArray, high: NDArray, is_log: bool = False
) -> NDArray:
    """`1 / (high - low)` for each sample, which as in MXNet is taken to lie within the range."""
    return _density(_parts.uniform_density, is_log, sample, low, high)


@operator
def random_pdf_normal(
    sample: NDArray, mu: NDArray, sigma: NDArray, is_log: bool = False
) -> NDArray:
    """The normal density with mean `mu` and standard deviation `sigma`, or its logarithm."""
    return _density(_parts.normal_density, is_log, sample, mu, sigma)


@operator
def random_pdf_gamma(
    sample: NDArray, alpha: NDArray, beta: NDArray, is_log: bool = False
) -> NDArray:
    """The gamma density with shape `alpha` and rate (not scale) `beta`, or its logarithm."""
    return _density(_parts.gamma_density, is_log, sample, alpha, beta)


@operator
def random_pdf_exponential(sample: NDArray, lam: NDArray, is_log: bool = False) -> NDArray:
    """The exponential density with the rate `lam`, or its logarithm."""
    return _density(_parts.exponential_density, is_log, sample, lam)


@operator
def random_pdf_poisson(sample: NDArray, lam: NDArray, is_log: bool = False) -> NDArray:
    """The Poisson probability with mean `lam`, or its logarithm."""
    return _density(_parts.poisson_density, is_log, sample, lam)


@operator
def random_pdf_negative_binomial(
    sample: NDArray, k: NDArray, p: NDArray, is_log: bool = False
) -> NDArray:
    """The probability of `sample` failures before `k` successes of chance `p`, or its logarithm."""
    return _density(_parts.negative_binomial_density, is_log, sample, k, p)


@operator
def random_pdf_generalized_negative_binomial(
    sample: NDArray, mu: NDArray, alpha: NDArray, is_log: bool = False
) -> NDArray:
    """The negative binomial probability with mean `mu` and dispersion `alpha`, or its logarithm."""
    return _density(_parts.gamma_poisson_density, is_log, sample, mu, alpha)


@operator
def random_pdf_dirichlet(sample: NDArray, alpha: NDArray, is_log: bool = False) -> NDArray:
    """The Dirichlet density of the points along the last axis, or its logarithm."""
    _require_dtype_of(sample, alpha)
    batch, size = alpha.shape[:-1], alpha.shape[-1:]
    if sample.shape[: len(batch)] != batch or sample.shape[len(batch) :][-1:] != size:
        raise MXNetError(f"random_pdf_dirichlet: shape {sample.shape} does not fit {alpha.shape}")
    alpha = _functions.reshape(alpha, batch + (1,) * (sample.ndim - alpha.ndim) + size)
    return _parts.dirichlet_density(sample, alpha, bool(is_log), bounded=False)
