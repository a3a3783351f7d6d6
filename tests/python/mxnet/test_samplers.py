"""The samplers against SciPy's distributions."""

import ndloom.mxnet as mx
import numpy as np
import pytest
from ndloom.mxnet import autograd, nd
from scipy import stats

COUNT = 20_000
# Each sampler of nd.random, its parameters, and the distribution that they mean.
FAMILIES = [
    ("uniform", (-1, 3), stats.uniform(-1, 4)),
    ("normal", (3, 2), stats.norm(3, 2)),
    ("gamma", (0.7, 2), stats.gamma(0.7, scale=2)),
    ("exponential", (4,), stats.expon(scale=4)),
    ("poisson", (3.5,), stats.poisson(3.5)),
    ("negative_binomial", (3, 0.4), stats.nbinom(3, 0.4)),
    ("generalized_negative_binomial", (2, 0.5), stats.nbinom(2, 0.5)),
    ("generalized_negative_binomial", (2, 0), stats.poisson(2)),
]


def assert_follows(draws, distribution):
    """Kolmogorov's distance at the quantiles, which suits counts too. 0.015 is 1 in 4,000."""
    points = distribution.ppf(np.linspace(0.01, 0.99, 50))
    found = np.searchsorted(np.sort(draws.asnumpy().ravel()), points, side="right") / draws.size
    assert np.abs(found - distribution.cdf(points)).max() < 0.015


@pytest.mark.parametrize(("name", "parameters", "distribution"), FAMILIES)
def test_numbers_and_arrays_choose_the_same_distribution(name, parameters, distribution):
    sampler = getattr(nd.random, name)
    assert_follows(sampler(*parameters, shape=COUNT), distribution)
    assert_follows(sampler(*(nd.array([x]) for x in parameters), shape=COUNT), distribution)


@pytest.mark.parametrize(("name", "parameters", "distribution"), FAMILIES)
def test_the_operators_spellings(name, parameters, distribution):
    if name == "exponential":
        parameters = (1 / parameters[0],)  # These take the rate, not the mean.
    assert_follows(getattr(nd, f"random_{name}")(*parameters, COUNT), distribution)
    assert_follows(getattr(nd.random, f"{name}_like")(nd.empty(COUNT), *parameters), distribution)
    arrays = [nd.array([x]) for x in parameters]
    assert_follows(getattr(nd, f"sample_{name}")(*arrays, COUNT), distribution)


def test_each_element_has_its_own_parameters():
    draws = nd.sample_normal(nd.array([0, 10]), nd.array([1, 3]), shape=COUNT)
    assert_follows(draws[0], stats.norm(0, 1))
    assert_follows(draws[1], stats.norm(10, 3))


def test_integers_and_categories():
    assert_follows(nd.random.randint(-2, 5, COUNT), stats.randint(-2, 5))
    draws = nd.random.multinomial(nd.array([[0.1, 0.2, 0.7], [0.5, 0.5, 0]]), COUNT)
    assert_follows(draws[0], stats.rv_discrete(values=([0, 1, 2], [0.1, 0.2, 0.7])))
    assert_follows(draws[1], stats.randint(0, 2))


def test_shuffle_moves_whole_rows():
    rows = nd.shuffle(nd.arange(100, repeat=2).reshape(100, 2)).asnumpy()
    assert sorted(rows[:, 0]) == list(range(100)) != list(rows[:, 0])
    np.testing.assert_array_equal(rows[:, 0], rows[:, 1])


def test_dropout_and_random_slopes_in_training_mode():
    x = -nd.ones(COUNT)
    x.attach_grad()
    with autograd.record():
        dropped = nd.Dropout(x, p=0.2)
        leaked, slopes = nd.LeakyReLU(x, act_type="rrelu", lower_bound=0.1, upper_bound=0.3)
    dropped.backward()
    assert_follows(dropped != 0, stats.bernoulli(0.8))
    np.testing.assert_array_equal(x.grad.asnumpy(), -dropped.asnumpy())
    assert_follows(-leaked, stats.uniform(0.1, 0.2))
    np.testing.assert_array_equal(slopes.asnumpy(), -leaked.asnumpy())


@pytest.mark.parametrize(
    "draw",
    [
        lambda: nd.random.normal(0, -2, shape=(4,)),
        lambda: nd.random.randint(1, 1),
        lambda: nd.random.exponential(-1),
        lambda: nd.random.negative_binomial(1, 1.5),
        lambda: nd.random.gamma(nd.array([1, -1]), nd.ones(2)),
        lambda: nd.sample_uniform(nd.ones(2), nd.zeros(2)),
        lambda: nd.random.multinomial(nd.array([-1, 2])),
    ],
)
def test_bad_parameters_raise_at_the_call_and_leave_the_engine_working(draw):
    with pytest.raises(mx.MXNetError):
        draw()
    nd.waitall()
    assert nd.ones(2).sum().asscalar() == 2
