import ndloom as nl
import numpy as np
import pytest
from scipy import stats
from support import INTEGERS, assert_equal, to_numpy

DRAWS = 60_000


def assert_distributed(draws, weights):
    counts = np.bincount(draws.ravel(), minlength=len(weights))
    weights = np.array(weights, float)
    assert not counts[weights == 0].any()
    assert (
        stats.chisquare(
            counts[weights > 0], draws.size * weights[weights > 0] / weights.sum()
        ).pvalue
        > 0.001
    )


@pytest.mark.parametrize("target", nl.simd_targets())
def test_normal_draws_are_the_box_muller_transform_of_uniform_ones(target):
    nl.set_simd_target(target)
    uniform = np.array(nl.random.Generator(3).uniform((50_000, 2))).astype(float)
    radius, angle = np.sqrt(-2 * np.log(1 - uniform[:, :1])), 2 * np.pi * uniform[:, 1]
    normal = np.array(nl.random.Generator(3).normal((50_000, 2)))
    expected = np.stack([np.cos(angle), np.sin(angle)], 1)
    np.testing.assert_allclose(normal / radius, expected, rtol=5e-7, atol=1e-15)


def test_generators_are_independent():
    first, second = nl.random.Generator(5), nl.random.Generator(5)
    expected = first.normal(4).tolist()
    nl.random.seed(5)
    first.uniform(100)
    assert second.normal(4).tolist() == nl.random.normal(4).tolist() == expected
    first.seed(5)
    assert first.normal(4).tolist() == expected
    assert nl.random.Generator().normal(4).tolist() != nl.random.Generator().normal(4).tolist()


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_are_even_over_any_range(dtype):
    info = np.iinfo(dtype)
    low = max(info.min, -3)
    draws = nl.random.integers(DRAWS, low, low + 7, dtype)
    assert draws.dtype == dtype
    assert_distributed(to_numpy(draws).astype(int) - low, [1] * 7)
    quarter = 2 ** (info.bits - 2)
    wide = nl.random.integers(DRAWS, info.min, info.min + 3 * quarter, dtype).tolist()
    assert_distributed(np.array([(value - info.min) // quarter for value in wide]), [1, 1, 1])


def test_integer_draws_are_the_same_everywhere(kernels):
    def draw(device):
        generator = nl.random.Generator(9)
        return nl.concat(
            [
                generator.integers(5000, -(2**62), 2**63 - 5, device=device),
                generator.permutation(100, device=device),
            ]
        )

    result = to_numpy(draw(kernels))
    nl.set_simd_target(nl.simd_targets()[-1])
    assert_equal(draw("cpu"), result)


def test_permutations():
    assert sorted(nl.random.permutation(1000).tolist()) == list(range(1000))
    orders = [nl.random.permutation(3).tolist() for _ in range(3000)]
    assert_distributed(np.array([2 * a + (b > c) for a, b, c in orders]), [1] * 6)
    assert sorted(nl.random.permutation(nl.arange(6).reshape(3, 2)).tolist()) == [
        [0, 1],
        [2, 3],
        [4, 5],
    ]


def test_bernoulli(device):
    draws = nl.random.bernoulli(nl.broadcast_to(nl.tensor([0, 0.3, 1], device=device), (DRAWS, 3)))
    assert to_numpy(draws).mean(0) == pytest.approx([0, 0.3, 1], rel=0.03)


def test_multinomial(device):
    weights = [[0, 1, 2, 0, 5], [3, 0, 0, 1, 0]]
    draws = to_numpy(nl.random.multinomial(nl.tensor(weights, device=device), DRAWS))
    for row, own in zip(draws, weights, strict=True):
        assert_distributed(row, own)


def test_multinomial_without_replacement():
    weights = nl.broadcast_to(nl.tensor([1, 0, 1, 2]), (DRAWS, 4))
    draws = to_numpy(nl.random.multinomial(weights, 3, replacement=False))
    assert (np.sort(draws) == [0, 2, 3]).all()
    assert_distributed(draws[:, 0], [1, 0, 1, 2])
    assert_distributed(draws[draws[:, 0] == 0, 1], [0, 0, 1, 2])
