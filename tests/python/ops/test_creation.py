from fractions import Fraction

import ndloom as nl
import numpy as np
import pytest
from scipy import stats
from support import DTYPES, FLOATS, LARGE, assert_close, assert_equal, to_numpy


@pytest.mark.parametrize("dtype", DTYPES)
def test_fills(dtype, device):
    for size in (3, LARGE):
        x = nl.ones((size, 1), dtype, device=device)
        assert (x.dtype, x.device) == (dtype, device)
        assert_equal(x, np.ones((size, 1)))
        assert_equal(nl.zeros_like(x), np.zeros((size, 1)))
    assert nl.empty_like(x).shape == x.shape


@pytest.mark.parametrize(
    "arguments", [(5,), (2, 11, 3), (5, -5, -2), (3, 3), (4, 1), (LARGE,), (0, 1, 0.1), (1.5, -9)]
)
def test_arange(arguments, device):
    x = nl.arange(*arguments, device=device)
    expected = np.arange(*arguments)
    if expected.dtype.kind == "i":
        assert x.dtype == nl.int64
        assert_equal(x, expected)
    else:
        assert x.dtype == nl.float32
        assert_close(x, expected, ulps=0.5)


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (True, "bool", ()),
        ([[1, True]], "int64", (1, 2)),
        ((1, 2.5), "float32", (2,)),
        ([1j], "complex64", (1,)),
        ([[], []], "float32", (2, 0)),
        (range(3), "int64", (3,)),
        ([np.zeros(2), np.ones(2)], "float64", (2, 2)),
        ([np.int16(1), 2], "int16", (2,)),
        (np.float64(0.1), "float64", ()),
    ],
)
def test_python_data(data, dtype, shape):
    x = nl.tensor(data)
    assert (x.dtype, x.shape) == (dtype, shape)
    assert_equal(x, np.array(data))


def test_a_seed_repeats_whatever_the_engine_and_threads():
    draws = set()
    for engine, threads in [("sync", 1), ("fused", 2), ("fused", 5)]:
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        nl.random.seed(7)
        first, second = nl.random.normal(LARGE), nl.random.uniform(5)
        draws.add(to_numpy(second).tobytes() + to_numpy(first).tobytes())
    assert len(draws) == 1
    nl.random.seed(8)
    assert nl.random.normal(5).tolist() != first[:5].tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_target_and_device_draws_the_same(dtype, kernels):
    def draw(device):
        nl.random.seed(2**63 + 5)
        uniform = nl.random.uniform(LARGE, -2, 3, dtype, device=device)
        return to_numpy(uniform), to_numpy(nl.random.normal(LARGE, 1, 2, dtype, device=device))

    uniform, normal = draw(kernels)
    nl.set_simd_target(nl.simd_targets()[-1])
    expected_uniform, expected_normal = draw("cpu")
    np.testing.assert_array_equal(uniform, expected_uniform)
    np.testing.assert_allclose(normal, expected_normal, rtol=0, atol=1e-5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_distributions(dtype):
    uniform = to_numpy(nl.random.uniform(200_000, -2, 3, dtype))
    normal = to_numpy(nl.random.normal(200_000, 1, 2, dtype))
    assert stats.kstest(uniform, stats.uniform(-2, 5).cdf).pvalue > 0.01
    assert stats.kstest(normal, stats.norm(1, 2).cdf).pvalue > 0.01
    assert abs(np.corrcoef(normal[:-1], normal[1:])[0, 1]) < 0.01


@pytest.mark.parametrize("dtype", FLOATS)
def test_uniform_never_reaches_its_upper_bound(dtype):
    x = nl.random.uniform(300_000, 100, 101, dtype)
    assert (x.min().item() >= 100, x.max().item() < 101, x.dtype) == (True, True, dtype)


@pytest.mark.parametrize(
    "arguments", [(0, 1, 11), (2, -3, 1), (5, 5, 0), (-1e308, 1e308, 3), (1j, 2, 4)]
)
@pytest.mark.parametrize("endpoint", [True, False])
def test_linspace(arguments, endpoint):
    start, stop, count = arguments
    x = nl.linspace(*arguments, "complex128" if start == 1j else "float64", endpoint=endpoint)
    expected = 2 * np.linspace(start / 2, stop / 2, count, endpoint=endpoint)
    assert_close(x, expected, scale=abs(stop))
    assert not endpoint or count < 2 or (x[0].item(), x[-1].item()) == (start, stop)


@pytest.mark.parametrize("k", [0, 2, -1, 2**63])
def test_eye(k, device):
    assert_equal(nl.eye(3, 4, k, device=device), np.eye(3, 4, k))


@pytest.mark.parametrize(
    ("arguments", "dtype", "expected"),
    [
        ((-1.5e308, 1.6e308, 1e308), "float64", [-1.5e308, -0.5e308, 0.5e308, 1.5e308]),
        ((0, 1e-300, 1e300), "float64", [0]),
        ((2, 3, np.inf), "float64", [2]),
        ((2**53 + 1, 2**53 + 4, 1.0), "int64", [2**53 + 1, 2**53 + 2, 2**53 + 3]),
        ((2**60 + 1, 2**60 + 3, 0.75), "int64", [2**60 + 1, 2**60 + 1, 2**60 + 2]),
        ((-(2**60) - 1, -(2**60), 0.75), "int64", [-(2**60) - 1, -(2**60)]),
        ((2**64 - 2, 2**64, 1), "uint64", [2**64 - 2, 2**64 - 1]),
        ((2**63, 2**63 + 2**62 + 1, 2**62), "float32", [2.0**63, 1.5 * 2.0**63]),
        ((2**70, 2**70 + 2, 1), "float64", [2.0**70] * 2),
        ((0, 2**70 + 1, 2**69), "float64", [0, 2.0**69, 2.0**70]),
    ],
)
def test_ranges_with_huge_bounds(arguments, dtype, expected, device):
    found = nl.arange(*arguments, dtype, device=device).tolist()
    assert found == (expected if "int" in dtype else pytest.approx(expected, rel=1e-15))


@pytest.mark.parametrize("endpoint", [True, False])
@pytest.mark.parametrize("count", [1, 2, 5, 12])
@pytest.mark.parametrize(
    ("start", "stop", "dtype"),
    [
        (2**53 + 1, 2**53 + 5, "int64"),
        (-(2**63), 2**63 - 1, "int64"),
        (2**63 - 1, -(2**63), "int64"),
        (-(2**60), -(2**60) - 7, "int64"),
        (2**64 - 1, 3, "uint64"),
    ],
)
def test_linspace_keeps_large_integers(start, stop, dtype, count, endpoint, device):
    steps = max(count - endpoint, 1)
    expected = [int(start + Fraction((stop - start) * i, steps)) for i in range(count)]
    found = nl.linspace(start, stop, count, dtype, endpoint=endpoint, device=device)
    assert found.tolist() == expected


def test_only_the_values_of_a_range_must_fit():
    assert nl.linspace(0, 256, 4, "uint8", endpoint=False).tolist() == [0, 64, 128, 192]
    with pytest.raises(OverflowError, match="256"):
        nl.linspace(0, 256, 4, "uint8")
    with pytest.raises(OverflowError, match="linspace"):
        nl.linspace(0, 2**63, 4, "int64")
