"""Each density against SciPy's, and its gradients against finite differences."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives
from ndloom import _parts
from scipy import stats
from support import assert_close, sample_on_opencl, to_numpy

POINTS = np.array([-2, -0.5, 0, 0.5, 1, 2, 7, 40, np.nan])
# The parameters, parameters that are invalid, and the logarithm of the density.
FAMILIES = {
    "uniform": ((-1, 2), (2, -1), stats.uniform(-1, 3).logpdf),
    "normal": ((1, 2), (1, -2), stats.norm(1, 2).logpdf),
    "exponential": ((3,), (-3,), stats.expon(scale=1 / 3).logpdf),
    "gamma": ((2.5, 3), (-2.5, 3), stats.gamma(2.5, scale=1 / 3).logpdf),
    "poisson": ((3,), (-3,), stats.poisson(3).logpmf),
    "negative_binomial": ((2.5, 0.25), (2.5, -0.25), stats.nbinom(2.5, 0.25).logpmf),
    "gamma_poisson": ((2, 0.25), (-2, 0.25), stats.nbinom(4, 1 / 1.5).logpmf),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_values_inside_and_outside_the_support(name, device):
    sample_on_opencl(device, name == "gamma")
    parameters, invalid, reference = FAMILIES[name]
    density, x = getattr(_parts, f"{name}_density"), nl.tensor(POINTS, device=device)
    assert_close(density(x, *parameters, log=True), reference(POINTS), 100)
    assert_close(density(x, *parameters), np.exp(reference(POINTS)), 1000)
    assert_close(density(x.astype("float16"), *parameters), np.exp(reference(POINTS)), 1, 1e-4)
    assert nl.isnan(density(x, *invalid)).all()


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", FAMILIES)
def test_gradients(name, order):
    density = getattr(_parts, f"{name}_density")
    parameters = [np.array(float(each)) for each in FAMILIES[name][0]]
    points = np.array([0.5, 1.5])
    check_derivatives(lambda *xs: density(*xs, bounded=False), [points, *parameters], order=order)
    outside = nl.tensor([-3.0, 1], "float64")
    check_derivatives(lambda *xs: density(outside, *xs), parameters, order=order)


def test_an_unbounded_formula_applies_everywhere():
    assert_close(_parts.exponential_density(nl.tensor([-1.0]), 2, True, False), [np.log(2) + 2])
    assert_close(_parts.uniform_density(nl.tensor([9.0]), 0, 4, bounded=False), [0.25])


def test_large_counts_keep_their_digits_in_float32():
    found = _parts.poisson_density(nl.tensor([1e6]), 1e6 + 500)
    assert_close(found, [stats.poisson(1e6 + 500).pmf(1e6)])


def test_dirichlet():
    points, concentrations = np.array([[0.2, 0.3, 0.5], [0.7, 0.2, 0.1]]), np.array([0.5, 1, 3])
    found = _parts.dirichlet_density(nl.tensor(points), nl.tensor(concentrations))
    assert_close(found, stats.dirichlet(concentrations).pdf(points.T), 100)
    check_derivatives(_parts.dirichlet_density, [points, concentrations], order=2)
    assert to_numpy(_parts.dirichlet_density(nl.tensor([-0.5, 1.5]), nl.full(2, 2.0))) == 0
    with pytest.raises(ValueError, match=r"shapes \(2,\) and \(1,\) must end in the same length"):
        _parts.dirichlet_density(nl.ones(2), nl.ones(1))
