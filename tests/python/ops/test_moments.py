"""Means, spreads and correlations, also where a careless sum would leave the range."""

import statistics
from fractions import Fraction

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from ndloom import _parts
from support import INTEGERS, assert_close, assert_equal, random_tensor, sample_on_opencl, to_numpy

INF, NAN = np.inf, np.nan
DATA = np.random.default_rng(0).standard_normal((3, 7))
WEIGHTS = np.random.default_rng(1).uniform(0, 2, 7)


@pytest.fixture
def device(device, request):
    sample_on_opencl(device, request.node.name.endswith("-int64]"))
    return device


@pytest.mark.parametrize("size", [2.0**-1000, 1e-200, 1e200, 2.0**1021])
@pytest.mark.parametrize("kind", [1, 1 + 2j])
def test_what_grows_with_the_values_stays_in_range(size, kind, device):
    plain = DATA * kind / 2
    x, weights = nl.tensor(plain * size, device=device), nl.tensor(WEIGHTS, device=device)
    assert_close(nl.std(x, 1), plain.std(1) * size, 8)
    assert_close(nl.nanstd(x, correction=1), plain.std(ddof=1) * size, 8)
    assert_close(nl.nanmean(abs(x)), abs(plain).mean() * size, 8)
    expected = np.average(abs(plain), 1, WEIGHTS) * size
    assert_close(nl.average(abs(x), weights * size, 1), expected, 8)
    assert_close(nl.corrcoef(x), np.corrcoef(plain), 8, 1)


def test_each_slice_has_its_own_scale():
    sizes = np.array([[1e-250], [1], [1e250]])
    assert_close(nl.std(nl.tensor(DATA * sizes), 1), DATA.std(1) * sizes[:, 0], 8)
    assert_close(nl.cov(nl.tensor(DATA * sizes))[0, 2], np.cov(DATA)[0, 2], 32)


def test_a_variance_fits_although_its_squares_do_not(device):
    values = np.zeros(1000)
    values[3] = 1e155
    x, expected = nl.tensor(values, device=device), statistics.pvariance(values.tolist())
    for result in (nl.var(x), nl.nanvar(x), nl.cov(x, correction=0)):
        assert_close(result, expected, 64)


@pytest.mark.parametrize("value", [0.1, 1e200 / 3, 1.7e308])
def test_equal_values_have_no_spread(value):
    x = nl.full(7, value, "float64")
    weights = nl.tensor(WEIGHTS)
    spreads = [nl.var(x), nl.std(x), nl.nanvar(x), nl.cov(x), nl.cov(x, weights=weights)]
    assert [each.item() for each in spreads] == [0] * 5


@pytest.mark.parametrize("size", [1e-200, 1e150])
def test_gradients_stay_in_range(size):
    x, errors = nl.tensor(DATA[0] * size, requires_grad=True), DATA[0] - DATA[0].mean()
    assert_close(nl.gradients(nl.std(x), [x])[0], errors / 7 / DATA[0].std(), 16, 1)
    for variance in (nl.var(x), nl.cov(x, correction=0)):
        assert_close(nl.gradients(variance, [x])[0], 2 / 7 * errors * size, 16, size)


@pytest.mark.parametrize(
    ("dtype", "offset"), [("int64", 2**62), ("int64", -(2**63)), ("uint64", 2**64 - 9)]
)
def test_large_integers_keep_their_differences(dtype, offset, device):
    steps = np.array([[3, 0, 1, 8], [1, 2, 2, 5]])
    x = nl.tensor((steps.astype(object) + offset).tolist(), dtype, device=device)
    assert_close(nl.var(x, 1), steps.var(1))
    assert_close(nl.nanstd(x), steps.std())
    assert_close(nl.cov(x), np.cov(steps))
    assert_close(nl.corrcoef(x), np.corrcoef(steps))


def test_integers_may_span_their_whole_range():
    assert nl.std(nl.tensor([-(2**63), 2**63 - 1])).item() == 2.0**63


def test_what_has_no_weight_costs_no_digits():
    x, weights = (
        nl.tensor([1e300, 1, 2, 4], "float64"),
        nl.tensor([0, 1e300, 1e300, 1e300], "float64"),
    )
    assert_close(nl.cov(x, weights=weights), np.var([1, 2, 4], ddof=1))
    assert_close(_parts.masked_var(x, weights), np.var([1, 2, 4]))


def test_a_quantile_between_huge_neighbours():
    x = nl.tensor([-1.6e308, 1.6e308], "float64")
    assert_close(nl.quantile(x, nl.tensor([0.25, 0.5, 1], "float64")), [-8e307, 0, 1.6e308])


@pytest.mark.parametrize("axis", [None, 0, (0, 2), -1])
def test_spreads_that_leave_elements_out(axis, device):
    values = np.random.default_rng(2).standard_normal((6, 3, 8))
    mask = np.arange(values.size).reshape(values.shape) % 5 != 0
    holes = nl.tensor(np.where(mask, values, NAN), device=device)
    chosen = nl.tensor(mask, device=device)
    expected = values.var(axis, where=mask, ddof=1, keepdims=True)
    assert_close(nl.nanvar(holes, axis, correction=1, keepdims=True), expected, 8)
    assert_close(_parts.masked_std(holes, chosen, axis), values.std(axis, where=mask), 8)
    assert_close(_parts.masked_mean(holes, chosen, axis), values.mean(axis, where=mask), 8, 1)
    about_one = _parts.masked_var(holes, chosen, axis, centre=nl.ones((), device=device))
    assert_close(about_one, ((values - 1) ** 2).mean(axis, where=mask), 8)


def test_too_few_elements_give_nan():
    x = nl.tensor([[NAN, NAN], [1, NAN], [1, INF]], "float64")
    assert_equal(nl.nanvar(x, 1), [NAN, 0, NAN])
    assert_equal(nl.nanstd(x, 1, correction=1), [NAN] * 3)
    assert_equal(nl.nanvar(x[:, :0], 1), [NAN] * 3)


def test_average(device):
    x, weights = nl.tensor(DATA, device=device), nl.tensor(WEIGHTS, device=device)
    assert_close(nl.average(x.T, weights, 0), np.average(DATA, 1, WEIGHTS), 8, 1)
    assert_close(nl.average(x, x * x, keepdims=True), [[np.average(DATA, None, DATA**2)]], 8, 1)
    halves = nl.average(nl.full(4, 6e4, "float16").to(device), nl.arange(4).to(device))
    assert (halves.dtype, halves.item()) == (nl.float16, 6e4)
    with pytest.raises(ValueError, match=r"average: the weights of shape \(7, 1\)"):
        nl.average(x, weights, 0)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_the_truncated_mean_is_exact(dtype, device):
    x = random_tensor((20, 7), dtype, device)
    result = _parts.truncated_mean(x, 1)
    assert result.dtype == dtype
    assert result.tolist() == [int(Fraction(sum(row), 7)) for row in to_numpy(x).tolist()]


HOLES = nl.tensor([[0, NAN, 0, 0], [NAN, 0, 0, 0]], "float64")
DIFFERENTIABLE = {
    "nanvar": lambda x, w: nl.nanvar(x * w + HOLES, 1),
    "nanstd": lambda x, w: nl.nanstd(x * w + HOLES, correction=1),
    "centre": lambda x, w: _parts.masked_std(x, HOLES == 0, 1, centre=w),
    "average": lambda x, w: nl.average(x, w, 1),
    "corrcoef": lambda x, w: nl.corrcoef(x * w)[0, 1],
    "cov": lambda x, w: nl.cov(x, weights=w),
}


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_derivatives(name, order):
    check_derivatives(DIFFERENTIABLE[name], draw([(2, 4), (4,)], "float64"), order=order)
