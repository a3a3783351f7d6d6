"""Sizes at which sorts and scans split their work, and accuracy on long data."""

import ndloom as nl
import numpy as np
import pytest
from operations import descending
from support import DTYPES, assert_close, assert_equal, random_tensor, sample_on_opencl, to_numpy


@pytest.mark.parametrize("dtype", DTYPES[:-2])
@pytest.mark.parametrize("shape", [(300_001,), (40, 1000), (2, 5000)])
def test_sorting_is_stable(shape, dtype, device):
    sample_on_opencl(device, dtype in ("int8", "uint64", "float32"))
    nl.set_num_threads(5)
    x = random_tensor(shape, dtype, device)
    x[..., ::3] = x[..., :1]
    if "float" in dtype:
        for start, value in enumerate([np.nan, -np.inf, 0.0, -np.nan, np.inf]):
            x[..., start::50] = value
    values = to_numpy(x)
    assert_equal(nl.argsort(x), np.argsort(values, kind="stable"))
    assert_equal(nl.sort(x, descending=True), np.sort(values)[..., ::-1])
    assert_equal(nl.topk(x, 30).indices, descending(values, -1)[..., :30])
    assert_equal(nl.topk(x, 200, largest=False).values, np.sort(values)[..., :200])


def spread_out(pattern, size):
    values = np.random.default_rng(1).standard_normal(size)
    if pattern == "misleading":
        # The sample's own positions hold all the large values.
        picks = [(0x9E3779B97F4A7C15 * i % 2**64) * size >> 64 for i in range(2000)]
        values[picks] += 1000
    return {
        "negative zeros": np.where(values < 0, -0.0, np.round(values)),
        "narrow with NaN": np.where(values > 1.5, np.nan, 1000 + values / 100),
        "two values": np.sign(values),
        "constant": np.ones(size),
        "ascending": np.arange(size) / 3,
        "every magnitude": values * 10.0 ** np.clip(10 * values[::-1], -37, 37),
    }.get(pattern, values)


@pytest.mark.parametrize("target", nl.simd_targets())
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "pattern",
    [
        "negative zeros",
        "narrow with NaN",
        "two values",
        "constant",
        "ascending",
        "every magnitude",
        "misleading",
    ],
)
def test_order_does_not_rely_on_an_even_spread(pattern, dtype, target):
    nl.set_simd_target(target)
    for size in (511, 512, 4099, 70_001):
        values = spread_out(pattern, size).astype(dtype)
        x, order = nl.tensor(values), np.argsort(values, kind="stable")
        assert_equal(nl.argsort(x), order)
        assert_equal(nl.sort(x), values[order])
        assert_equal(nl.signbit(nl.sort(x)), np.signbit(values[order]))
        assert_equal(nl.median(x), np.median(values.astype(float)).astype(dtype))
        largest = descending(values, 0)
        for count in (1, 20, size // 8, size // 2):
            assert_equal(nl.topk(x, count).indices, largest[:count])
            assert_equal(nl.topk(x, count, largest=False).indices, order[:count])


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint64"])
def test_medians_of_many_rows(dtype):
    x = random_tensor((9, 70_001), dtype)
    assert_equal(nl.median_with_indices(x, 1).values, np.sort(to_numpy(x))[:, 35_000])


def test_the_two_zeros_keep_their_order(device):
    x = nl.tensor([0.0, -0.0, -1, 0.0, -0.0], device=device)
    assert nl.signbit(nl.sort(x)).tolist() == [True, False, True, False, True]


@pytest.mark.parametrize("size", [100_000, 100_001])
@pytest.mark.parametrize("pattern", ["random", "sorted", "constant", "periodic"])
def test_long_medians(pattern, size):
    values = {
        "random": np.random.default_rng(0).standard_normal(size),
        "sorted": np.arange(size, dtype=float),
        "constant": np.ones(size),
        "periodic": np.arange(size) % 7.0,
    }[pattern]
    assert nl.median(nl.tensor(values)).item() == np.median(values)
    values[5] = np.nan
    assert np.isnan(nl.median(nl.tensor(values)).item())
    assert nl.median_with_indices(nl.tensor(values)).indices.item() == 5


def test_order_over_several_axes():
    x = random_tensor((4, 3, 5), "float64")
    values = to_numpy(x)
    assert_equal(nl.median(x, (0, 2), keepdims=True), np.median(values, (0, 2), keepdims=True))
    assert_equal(nl.max_with_indices(x, (2, 0)).indices, to_numpy(x.argmax((0, 2))))


@pytest.mark.parametrize(
    "shape", [(300_001,), (70_000, 3), (3, 70_000), (300, 1100), (2, 200, 700)]
)
def test_long_scans(shape, device):
    whole = random_tensor(shape, "int64", device) | 1
    real = 1 + random_tensor(shape, "float32", device) / 1000
    for axis in range(len(shape)):
        assert_equal(nl.cumulative_sum(whole, axis), np.cumsum(to_numpy(whole), axis))
        assert_equal(nl.cumulative_prod(whole, axis), np.cumprod(to_numpy(whole), axis))
        assert_close(nl.cumulative_sum(real, axis), np.cumsum(to_numpy(real), axis, float), ulps=1)
        assert_close(nl.prod(real, axis), np.prod(to_numpy(real), axis, float), ulps=1)


@pytest.mark.parametrize("shape", [(1_000_000,), (3, 400_001), (2, 6 << 16), (11, 1000)])
def test_a_scan_ignores_the_thread_count(shape):
    x = nl.random.normal(shape, dtype="float64")
    results = set()
    for threads in (1, 2, 5):
        nl.set_num_threads(threads)
        results.add(to_numpy(nl.cumulative_sum(x, -1)).tobytes())
    assert len(results) == 1
    assert_close(nl.cumulative_sum(x, -1), np.cumsum(to_numpy(x), -1), scale=1e6)


@pytest.mark.parametrize("offset", [0, 10_000])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((50_000_000,), 0), ((12_500_000, 4), 0), ((4, 12_500_000), 1), ((5000, 10_000), 0)],
)
def test_statistics_of_fifty_million_values(shape, axis, offset):
    x = nl.random.uniform(shape, offset, offset + 1)
    values = to_numpy(x).astype(float)
    np.testing.assert_allclose(x.sum(axis), values.sum(axis), rtol=1e-6)
    np.testing.assert_allclose(x.mean(axis), values.mean(axis), rtol=1e-6)
    np.testing.assert_allclose(x.norm(axis), np.linalg.norm(values, axis=axis), rtol=1e-6)
    np.testing.assert_allclose(x.var(axis), values.var(axis), rtol=1e-6)


def test_exponentials_do_not_overflow(device):
    x = nl.tensor([[1000, 1000, -np.inf], [-np.inf] * 3], device=device)
    assert nl.softmax(x[0]).tolist() == [0.5, 0.5, 0]
    assert_close(nl.log_softmax(x[0]), [-np.log(2), -np.log(2), -np.inf])
    assert_close(nl.logsumexp(x, 1), [1000 + np.log(2), -np.inf])
    assert nl.logsumexp(x[:0]).item() == -np.inf


@pytest.mark.parametrize("count", [0, 1, 16, 17])
@pytest.mark.parametrize("dtypes", [("int64", "int64"), ("float32", "int8"), ("uint8", "int32")])
def test_isin_with_few_and_many_candidates(count, dtypes):
    tested = np.arange(40).reshape(5, 8).astype(dtypes[0])
    known = np.random.default_rng(count).integers(-5, 60, count).astype(dtypes[1])
    for invert in (False, True):
        found = nl.isin(nl.tensor(tested), nl.tensor(known), invert=invert)
        assert_equal(found, np.isin(tested, known, invert=invert))
    values = nl.tensor([np.nan, -0.0, 1])
    assert nl.isin(values, nl.tensor([np.nan, 0] + [5] * count)).tolist() == [False, True, False]
