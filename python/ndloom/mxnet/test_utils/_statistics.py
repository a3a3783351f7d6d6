"""Checks of a `generator(count)` of NumPy samples, and random matrices."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy

from ... import _core, _functions
from .. import ndarray as nd

__all__ = [
    "chi_square_check", "gen_buckets_probs_with_ppf", "get_identity_mat", "get_identity_mat_batch",
    "mean_check", "new_matrix_with_real_eigvals_2d", "new_matrix_with_real_eigvals_nd",
    "new_orthonormal_matrix_2d", "new_sym_matrix_with_real_eigvals_2d",
    "new_sym_matrix_with_real_eigvals_nd", "var_check", "verify_generator",
]  # fmt: skip

_Generator = Callable[[int], Any]


def mean_check(generator: _Generator, mu: float, sigma: float, nsamples: int = 10**6) -> bool:
    """Whether the mean is within three standard errors of `mu`."""
    return bool(abs(numpy.mean(generator(nsamples)) - mu) < 3 * sigma / math.sqrt(nsamples))


def var_check(generator: _Generator, sigma: float, nsamples: int = 10**6) -> bool:
    """Whether the variance is within three of a normal one's standard errors of `sigma ** 2`."""
    error = numpy.var(generator(nsamples), ddof=1) / sigma**2 - 1
    return bool(abs(error) < 3 * math.sqrt(2 / (nsamples - 1)))


def gen_buckets_probs_with_ppf(ppf: Callable[[float], float], nbuckets: int) -> tuple[Any, Any]:
    """Equally likely intervals of a quantile function, and their probabilities."""
    edges = (ppf(index / nbuckets) for index in range(nbuckets + 1))
    return list(itertools.pairwise(edges)), [1 / nbuckets] * nbuckets


def chi_square_check(
    generator: _Generator, buckets: Sequence[Any], probs: Sequence[float], nsamples: int = 10**6
) -> tuple[float, Any, Any]:
    """The p-value of the counts in some intervals or at some values; those counts; the expected."""
    samples = numpy.asarray(generator(nsamples))
    hits = (
        (samples >= x[0]) & (samples < x[1]) if numpy.ndim(x) else samples == x for x in buckets
    )
    found, expected = numpy.array([each.sum() for each in hits]), nsamples * numpy.array(probs)
    statistic = nd.array([((found - expected) ** 2 / expected).sum() / 2], dtype="float64")
    return _core.item(_functions.gammaincc((len(buckets) - 1) / 2, statistic)), found, expected


def verify_generator(
    generator: _Generator,
    buckets: Sequence[Any],
    probs: Sequence[float],
    nsamples: int = 10**6,
    nrepeat: int = 5,
    success_rate: float = 0.2,
    alpha: float = 0.05,
) -> list[float]:
    """Asserts that enough of some `chi_square_check`s pass, and returns their p-values."""
    values = [chi_square_check(generator, buckets, probs, nsamples)[0] for _ in range(nrepeat)]
    if sum(value > alpha for value in values) < nrepeat * success_rate:
        raise AssertionError(f"the samples do not have the distribution: the p-values are {values}")
    return values


def get_identity_mat(size: int) -> nd.NDArray:
    """An identity."""
    return nd.eye(size)


def get_identity_mat_batch(size: int) -> nd.NDArray:
    """Two identities."""
    return nd.stack(nd.eye(size), nd.eye(size))


def new_orthonormal_matrix_2d(n: int) -> Any:
    """A random one, as a NumPy array."""
    return numpy.linalg.qr(numpy.random.normal(size=(n, n)))[0]


def new_sym_matrix_with_real_eigvals_nd(shape: Sequence[int]) -> Any:
    """Symmetric matrices along the last two axes."""
    bases = numpy.linalg.qr(numpy.random.normal(size=tuple(shape)))[0]
    values = numpy.random.uniform(-10, 10, (*shape[:-2], 1, shape[-1]))
    return bases * values @ bases.swapaxes(-1, -2)


def new_matrix_with_real_eigvals_nd(shape: Sequence[int]) -> Any:
    """Symmetric matrices, in a basis that is stretched a little."""
    stretch = numpy.random.uniform(1, 2, (*shape[:-1], 1))
    return new_sym_matrix_with_real_eigvals_nd(shape) * stretch / stretch.swapaxes(-1, -2)


def new_sym_matrix_with_real_eigvals_2d(n: int) -> Any:
    """One symmetric matrix."""
    return new_sym_matrix_with_real_eigvals_nd((n, n))


def new_matrix_with_real_eigvals_2d(n: int) -> Any:
    """One such matrix."""
    return new_matrix_with_real_eigvals_nd((n, n))
