"""Special functions against SciPy, and the small formulas that guard special values."""

import math

import ndloom as nl
import numpy as np
import pytest
from scipy import special
from support import FLOATS, assert_close, assert_equal, random_tensor, to_numpy

INF, NAN = np.inf, np.nan


def spread(*ranges):
    generator = np.random.default_rng(0)
    return np.concatenate([generator.uniform(low, high, 1000) for low, high in ranges])


TINY = 10 ** spread((-37, 0), (-6, 0))
# Each function's reference, its arguments, and the size below which only absolute error counts.
FUNCTIONS = {
    "erfc": (np.vectorize(math.erfc), spread((-6, 9), (9, 26)), 1e-38),
    "erfinv": (special.erfinv, np.concatenate([spread((-1, 1)), TINY, 1 - TINY, TINY - 1]), 0),
    "erfcinv": (special.erfcinv, np.concatenate([spread((0, 2)), TINY, TINY**8, 2 - TINY]), 0),
    "gamma": (special.gamma, np.concatenate([spread((-30, 30)), TINY, -TINY]), 0),
    "lgamma": (special.gammaln, np.concatenate([spread((-2, 200)), TINY, 0.001 / TINY]), 1),
    "digamma": (special.digamma, np.concatenate([spread((0, 30)), TINY, 1 / TINY]), 1),
}
CORNERS = {
    "erfc": {0: 1, INF: 0, -INF: 2},
    "erfinv": {0: 0, 1: INF, -1: -INF, 1.5: NAN, -INF: NAN},
    "erfcinv": {0: INF, 1: 0, 2: -INF, -1: NAN, 3: NAN},
    "gamma": {0: INF, 1: 1, 5: 24, -1: NAN, 200: INF, INF: INF, -INF: NAN},
    "lgamma": {0: INF, 1: 0, 2: 0, -3: INF, INF: INF, -INF: INF},
    "digamma": {0: -INF, -2: NAN, INF: INF, -INF: NAN},
    "logit": {0: -INF, 0.5: 0, 1: INF, 2: NAN, -1: NAN},
    "sinc": {0: 1, 1: 0, -2: 0, 4096: 0},
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_values(dtype, kernels):
    inputs = {name: nl.tensor(x, dtype).to(kernels) for name, (_, x, _) in FUNCTIONS.items()}
    for name, (reference, _, scale) in FUNCTIONS.items():
        expected = reference(to_numpy(inputs[name]).astype(float))
        ulps = 4 if dtype == "float32" else 16
        assert_close(getattr(nl, name)(inputs[name]), expected, ulps, scale, name)


@pytest.mark.parametrize("name", CORNERS)
def test_corners(name, kernels):
    corners = {**CORNERS[name], NAN: NAN}
    for dtype in FLOATS if kernels == "cpu" else ["float32"]:
        result = getattr(nl, name)(nl.tensor(list(corners), dtype).to(kernels))
        assert result.dtype == dtype
        assert_equal(result, list(corners.values()))


def test_polygamma(device):
    orders, x = np.arange(8.0)[:, None], np.concatenate([spread((0, 40)), TINY**0.1])
    result = nl.polygamma(nl.tensor(orders, device=device), nl.tensor(x, device=device))
    assert_close(result[1:], special.polygamma(orders[1:], x), 16)
    assert_close(result[0], special.digamma(x), 16, 1)


@pytest.mark.parametrize("order", [0, 1, 2, 3])
def test_polygamma_below_zero_follows_its_recurrence(order):
    x = np.round(spread((-20, 0)) * 1024) / 1024 + 2**-11
    steps = (-1) ** order * math.factorial(order) * (x[:, None] + np.arange(21)) ** -(order + 1.0)
    expected = special.polygamma(order, x + 21) - steps.sum(1)
    error = to_numpy(nl.polygamma(order, nl.tensor(x))) - expected
    assert np.all(abs(error) <= 16 * 2**-52 * abs(steps).sum(1))


def test_polygamma_at_poles_and_without_an_order():
    assert_equal(nl.polygamma(nl.tensor([[1], [2]]), nl.tensor([0, -3.0])), [[INF] * 2, [-INF] * 2])
    assert_equal(nl.polygamma(nl.tensor([-1, 0.5, 171, NAN]), 2), [NAN] * 4)


def test_products_with_logarithms():
    values = np.array([0, 1, -1, 0.5, -3, INF, NAN])
    a, b = nl.tensor(values[:, None]), nl.tensor(values)
    assert_close(nl.xlogy(a, b), special.xlogy(values[:, None], values))
    assert_close(nl.xlog1py(a, b), special.xlog1py(values[:, None], values))
    assert not nl.signbit(nl.xlogy(0, nl.tensor(0.5)))
    p = nl.tensor([0.0, 1.0], requires_grad=True)
    assert nl.gradients(nl.xlogy(p, p).sum(), [p])[0].tolist() == [0, 1]


def test_logit_and_sinc_keep_their_digits():
    p = (0.5 + spread((-1e-3, 1e-3))).astype(np.float32)
    assert_close(nl.logit(nl.tensor(p)), special.logit(p.astype(float)))
    assert_close(nl.logit(nl.tensor([0.0, 2.0]), 0.25), [-math.log(3), math.log(3)])
    assert_close(nl.sinc(nl.tensor([1e6 + 0.5])), [1 / (math.pi * (1e6 + 0.5))])
    x = nl.tensor([0, 1e-9], "float64", requires_grad=True)
    (slope,) = nl.gradients(nl.sinc(x).sum(), [x], create_graph=True)
    assert_close(slope, [0, -1e-9 * math.pi**2 / 3])
    assert_close(nl.gradients(slope.sum(), [x])[0], [-(math.pi**2) / 3] * 2)


def test_lerp_is_exact_at_both_ends():
    start, end = nl.tensor([1e8, 0.1]), nl.tensor([0.3, 1e8])
    assert_equal(nl.lerp(start, end, 0), to_numpy(start))
    assert_equal(nl.lerp(start, end, 1), to_numpy(end))


@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_to_num(dtype):
    x = nl.tensor([NAN, INF, -INF, 2], dtype)
    assert nl.nan_to_num(x).tolist() == [0, nl.finfo(x.dtype).max, nl.finfo(x.dtype).min, 2]
    assert nl.nan_to_num(x, INF, 1, NAN).tolist()[:2] == [INF, 1]


def test_nan_to_num_of_other_kinds():
    assert nl.nan_to_num(nl.tensor([complex(NAN, INF), 1j]), 2, 3).tolist() == [2 + 3j, 1j]
    assert nl.nan_to_num(nl.tensor([2**62 + 1])).tolist() == [2**62 + 1]


@pytest.mark.parametrize("equal_nan", [False, True])
def test_isclose(equal_nan):
    values = np.array([0, 1e-9, 1, 1.05, 1.105, -1, INF, -INF, NAN, 1 + 0.05j])
    for x in (values, values.real):
        assert_equal(
            nl.isclose(nl.tensor(x[:, None]), nl.tensor(x), rtol=0.1, equal_nan=equal_nan),
            np.isclose(x[:, None], x, rtol=0.1, equal_nan=equal_nan),
        )


def test_isclose_does_not_round_or_wrap_integers():
    assert not nl.isclose(nl.tensor(2**60 + 1), 2**60, rtol=0)
    assert not nl.isclose(nl.tensor(127, "int8"), nl.tensor(-128, "int8"), atol=2)
    assert nl.isclose(nl.tensor(3, "uint8"), nl.tensor(4, "uint8"), atol=1)
    assert nl.isclose(nl.tensor([0, 255], "uint8"), -1, atol=1).tolist() == [True, False]


@pytest.mark.parametrize("name", ["fmax", "fmin", "logaddexp2"])
def test_pairs_of_special_values(name):
    values = np.array([3, -2000, 2000, INF, -INF, NAN])
    with np.errstate(invalid="ignore"):
        expected = getattr(np, name)(values[:, None], values)
    assert_equal(getattr(nl, name)(nl.tensor(values[:, None]), nl.tensor(values)), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_ldexp_over_the_whole_range(dtype):
    info = np.finfo(dtype)
    values = np.array([0, 1.1, -info.max, info.smallest_subnormal, info.tiny * 1.7, INF], dtype)
    exponents = np.arange(-4000, 4000)[:, None]
    with np.errstate(over="ignore"):
        assert_equal(nl.ldexp(nl.tensor(values), exponents), np.ldexp(values, exponents))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint64"])
def test_divisors_and_multiples(dtype):
    a, b = (to_numpy(random_tensor(500, dtype, seed=seed)) for seed in range(2))
    a[:2] = b[1:3] = 0
    assert_equal(nl.gcd(nl.tensor(a), nl.tensor(b)), np.gcd(a, b))
    assert_equal(nl.lcm(nl.tensor(a // 16 % 9), 6), np.lcm(a // 16 % 9, 6))


@pytest.mark.parametrize("decimals", [-3, -1, 0, 2])
def test_round_decimals(decimals):
    values = np.concatenate([spread((-5000, 5000)), [25, 35, 0.125, -INF, NAN]])
    assert_equal(nl.round_decimals(nl.tensor(values), decimals), np.round(values, decimals))
    integers = [2**62 + 1, -25, -35, 14, 1500, 2501]
    rounded = nl.round_decimals(nl.tensor(integers), decimals)
    assert rounded.tolist() == [round(value, decimals) for value in integers]


def test_round_decimals_beyond_the_range():
    x = nl.tensor([0, 2.5, 2.0**127], requires_grad=True)
    assert nl.round_decimals(x, 400).tolist() == nl.round_decimals(x, 5).tolist() == x.tolist()
    assert nl.round_decimals(x, -400).tolist() == [0, 0, 0]
    assert nl.gradients(nl.round_decimals(x, 400).sum(), [x])[0].tolist() == [0, 0, 0]
