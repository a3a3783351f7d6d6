"""Each sampler against its distribution in SciPy."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives
from ndloom import _core, _parts
from scipy import stats
from support import FLOATS, assert_close, assert_equal, sample_on_opencl, to_numpy

DRAWS = 30_000
INF = np.inf


def columns(sampler, parameters, device="cpu"):
    """Draws for all parameters in one call, so that they are interleaved."""
    row = nl.tensor(parameters, "float64", device=device)
    return zip(
        parameters, to_numpy(sampler(nl.broadcast_to(row, (DRAWS, len(row))))).T, strict=True
    )


def assert_follows(draws, distribution):
    assert stats.kstest(draws, distribution.cdf).pvalue > 0.001, distribution.args


def test_exponential():
    for rate, draws in columns(nl.random.exponential, [0.01, 3]):
        assert_follows(draws, stats.expon(0, 1 / rate))
    rates = nl.tensor([0.5, 4.0], requires_grad=True)
    draws = nl.random.exponential(rates)
    assert_close(nl.gradients(draws.sum(), [rates])[0], -to_numpy(draws / rates))


def test_gamma(device):
    sample_on_opencl(device, False)
    for shape, draws in columns(nl.random.standard_gamma, [0.05, 0.9, 1, 2.5, 300, 1e15], device):
        assert_follows(draws, stats.gamma(shape) if shape < 1e9 else stats.norm(shape, shape**0.5))


def test_poisson(device):
    sample_on_opencl(device, False)
    jitter = np.random.default_rng(0).random(DRAWS)
    for rate, draws in columns(nl.random.poisson, [0.05, 3, 9.99, 10, 47.5, 1e4, 1e9], device):
        # Spreading each count over its own step of the distribution function makes it uniform.
        below, upto = stats.poisson.cdf([draws - 1, draws], rate)
        assert_equal(nl.frac(nl.tensor(draws)), np.zeros(DRAWS))
        assert_follows(below + jitter * (upto - below), stats.uniform())


@pytest.mark.parametrize(
    ("low", "high"),
    [(-2, 2), (-INF, INF), (-INF, 0.5), (1.5, 3), (-7, -6), (8, INF), (-60.01, -60), (0, 1e-9)],
)
def test_truncated_normal(low, high):
    draws = to_numpy(nl.random.truncated_normal(DRAWS, 1 + 2 * low, 1 + 2 * high, 1, 2, "float64"))
    assert 1 + 2 * low <= draws.min() <= draws.max() <= 1 + 2 * high
    assert_follows(draws, stats.truncnorm(low, high, 1, 2))


@pytest.mark.parametrize("name", ["exponential", "standard_gamma", "poisson"])
def test_shapes_and_dtypes(name):
    for dtype, shape in zip([*FLOATS, "int8"], [(), (2, 0), (3,), (2, 3), (1,)], strict=True):
        draws = getattr(nl.random, name)(nl.full(shape, 20, dtype))
        assert (draws.shape, draws.dtype) == (shape, "float32" if dtype == "int8" else dtype)


def test_parameters_at_their_limits():
    assert nl.random.standard_gamma(nl.tensor([0.0, -0.0])).tolist() == [0, 0]
    assert nl.random.poisson(nl.zeros(2)).tolist() == [0, 0]
    assert nl.random.exponential(nl.tensor([INF])).tolist() == [0]
    assert nl.random.truncated_normal(2, 50, 50).tolist() == [50, 50]


def test_dropout(device):
    x = nl.ones((DRAWS, 3), device=device, requires_grad=True)
    dropped = nl.random.dropout(x, 0.75, shared_axes=-1)
    values = to_numpy(dropped)
    assert set(map(tuple, values)) == {(0, 0, 0), (4, 4, 4)}
    assert stats.binomtest(int(np.count_nonzero(values[:, 0])), DRAWS, 0.25).pvalue > 0.001
    assert_equal(nl.gradients(dropped.sum(), [x])[0], values)


def test_dropout_of_nothing_and_of_everything():
    x = nl.arange(1.0, 100)
    assert_equal(nl.random.dropout(x, 0), to_numpy(x))
    assert_equal(nl.random.dropout(x, 1), np.zeros(99))
    assert len(set(nl.random.dropout(nl.ones(99)).tolist())) == 2


@pytest.mark.parametrize("seed", [None, 2**64 - 1])
def test_a_state_repeats_the_draws_that_follow_it(seed):
    first, second = nl.random.Generator(seed), nl.random.Generator(1)
    for _ in range(2):
        second.set_state(first.get_state())
        rates = nl.full(50, 12.0)
        assert first.poisson(rates).tolist() == second.poisson(rates).tolist()
    assert first.get_state() == second.get_state()


def draw(name, shape, *parameters, dtype="float64", device=None):
    return getattr(_parts, name)(nl.Tensor, shape, *parameters, dtype, device, _core.DEFAULT_STREAM)


TRANSFORMS = [
    ("log_normal", (1, 0.5), stats.lognorm(0.5, 0, np.e)),
    ("cauchy", (3, 2), stats.cauchy(3, 2)),
    ("uniform_between", (-1, 3), stats.uniform(-1, 4)),
    ("uniform_between", (3, -1), stats.uniform(-1, 4)),
    ("normal_around", (3, 2), stats.norm(3, 2)),
    ("laplace", (3, 2), stats.laplace(3, 2)),
    ("gamma", (0.5, 2), stats.gamma(0.5, 0, 2)),
    ("beta", (0.5, 3), stats.beta(0.5, 3)),
    ("geometric", (0.3,), stats.geom(0.3)),
    ("negative_binomial", (2.5, 0.25), stats.nbinom(2.5, 0.25)),
    ("gamma_poisson", (2, 0.25), stats.nbinom(4, 1 / 1.5)),
    ("gamma_poisson", (2, 0), stats.poisson(2)),
]


@pytest.mark.parametrize(("name", "parameters", "distribution"), TRANSFORMS)
def test_transformed_draws(name, parameters, distribution, device):
    sample_on_opencl(device, name == "laplace")
    draws = to_numpy(draw(name, DRAWS, *parameters, device=device))
    if hasattr(distribution, "pmf"):
        jitter = np.random.default_rng(0).random(DRAWS)
        assert_follows(distribution.cdf(draws) - jitter * distribution.pmf(draws), stats.uniform())
    else:
        assert_follows(draws, distribution)


@pytest.mark.parametrize(("name", "parameters"), [case[:2] for case in TRANSFORMS])
def test_transformed_draws_round_once(name, parameters):
    single = draw(name, (20, 3), *parameters, dtype="float32")
    nl.random.seed(0)
    assert_equal(
        draw(name, (20, 3), *parameters, dtype="float16"), to_numpy(single.astype("float16"))
    )
    assert [draw(name, shape, *parameters).shape for shape in [(), (2, 0)]] == [(), (2, 0)]


def test_complex_draws():
    normal = to_numpy(draw("complex_normal", DRAWS, 1, 2, dtype="complex128"))
    uniform = to_numpy(draw("complex_uniform", DRAWS, 1, 3, dtype="complex128"))
    for draws, distribution in ((normal, stats.norm(1, 2**0.5)), (uniform, stats.uniform(1, 2))):
        assert_follows(draws.real, distribution)
        assert_follows(draws.imag, distribution)
        assert stats.pearsonr(draws.real, draws.imag).pvalue > 0.001


@pytest.mark.parametrize("name", ["normal_around", "laplace", "uniform_between", "gamma"])
def test_parameters_broadcast_and_have_gradients(name):
    def seeded(*parameters):
        nl.random.seed(0)
        return draw(name, (2, 1, 1), *([1.5] if name == "gamma" else []), *parameters)

    arrays = [np.array([[0.5], [1]]), np.array([2.0, 3, 4])][name == "gamma" :]
    assert seeded(*map(nl.tensor, arrays)).shape == (2, len(arrays), 3)
    check_derivatives(seeded, arrays)


def test_transformed_draws_at_their_limits():
    assert draw("uniform_between", 500, nl.ones(1), 1.01, dtype="float16").max() < 1.0095
    assert nl.isfinite(draw("uniform_between", 50, -3e38, 3e38, dtype="float32")).all()
    # Both gamma draws would underflow.
    assert abs(draw("beta", DRAWS, 1e-5, 3e-5).mean().item() - 0.25) < 0.01
    assert draw("geometric", 2, 1, dtype="int8").tolist() == [1, 1]
    assert draw("laplace", 2, nl.zeros(2, "float64"), 1, dtype="float32").dtype == "float64"


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("log_normal", (0, -1), "standard deviation -1"),
        ("cauchy", (0, 0), "scale 0"),
        ("geometric", (0,), "p is 0"),
        ("gamma", (1, nl.tensor([1.0, -2])), "scales .* one is -2"),
        ("beta", (1, 0), "above zero, but one is 0"),
        ("negative_binomial", (1, 1.5), "one is 1.5"),
        ("gamma_poisson", (INF, 1), "one is inf"),
        ("laplace", (nl.ones(3), 1), r"\(2,\) and \(3,\)"),
    ],
)
def test_bad_parameters_leave_the_stream_where_it_was(name, parameters, message):
    state = nl.random.get_state()
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        draw(name, 2, *parameters)
    assert nl.random.get_state() == state
