"""Quantiles, counts, running extremes and totals by group, at special values and large sizes."""

import warnings

import ndloom as nl
import numpy as np
import pytest
from support import LARGE, assert_close, assert_equal, random_tensor, sample_on_opencl, to_numpy

INF, NAN = np.inf, np.nan
HOLED = np.array([[1, NAN, 4, 2], [NAN] * 4, [3, 0, 5, 1]])


def gradient(function, values):
    x = nl.tensor(values, requires_grad=True)
    return nl.gradients(function(x).sum(), [x])[0].tolist()


@pytest.mark.parametrize("axis", [None, 0, 1, (1, 0)])
def test_nan_is_left_out_on_request(axis):
    x, options = nl.tensor(HOLED), {"axis": axis, "keepdims": True}
    with warnings.catch_warnings(action="ignore"):
        for name in ("nansum", "nanprod", "nanmean"):
            assert_close(getattr(nl, name)(x, **options), getattr(np, name)(HOLED, **options))
        assert_close(nl.quantile(x, 0.4, **options), np.quantile(HOLED, 0.4, **options))
        assert_close(
            nl.quantile(x, [0.4, 1], skip_nan=True, **options),
            np.nanquantile(HOLED, [0.4, 1], **options),
        )


def test_nan_gets_no_gradient():
    assert gradient(lambda x: nl.nanmean(x, 1), [[1, NAN, 2], [NAN] * 3]) == [
        [0.5, 0, 0.5],
        [0] * 3,
    ]
    assert gradient(lambda x: nl.quantile(x, 0.25, skip_nan=True), [2, NAN, 1]) == [0.25, 0, 0.75]


def test_quantiles_at_infinities_and_of_nothing():
    x = nl.tensor([-INF, 1, 2, INF, INF])
    assert nl.quantile(x, [0, 0.125, 0.25, 0.5, 0.625, 0.875]).tolist() == [
        -INF,
        -INF,
        1,
        2,
        INF,
        INF,
    ]
    assert_equal(nl.quantile(nl.ones((2, 0)), [0.5], 1), [[NAN, NAN]])


def test_a_tenth_in_float32_names_its_element():
    assert nl.quantile(nl.arange(11.0), nl.tensor(0.1), interpolation="higher").item() == 1


@pytest.mark.parametrize("dtype", ["uint64", "int64", "int8", "float16", "float64"])
def test_long_running_extremes(dtype, device):
    sample_on_opencl(device, dtype == "float64")
    x = random_tensor((LARGE, 2), dtype, device)
    assert_equal(nl.cumulative_max(x, 0), np.maximum.accumulate(to_numpy(x)))
    assert_equal(nl.cumulative_min(x[:, 0]), np.minimum.accumulate(to_numpy(x)[:, 0]))


def test_running_extremes_keep_a_nan():
    values, indices = nl.cumulative_min_with_indices(nl.tensor([2, 2, NAN, 1, NAN]))
    assert_equal(values, [2, 2, NAN, NAN, NAN])
    assert indices.tolist() == [0, 1, 2, 2, 4]


def test_bincount():
    x = random_tensor(LARGE, "uint8")
    assert_equal(nl.bincount(x), np.bincount(to_numpy(x)))
    assert nl.bincount(x[:0], minlength=2).tolist() == [0, 0]
    tenths = nl.full(10**6, 0.1)
    assert_close(nl.bincount(nl.zeros(10**6, "int8"), tenths), [1e5])
    assert nl.bincount(nl.tensor([1, 1]), nl.tensor([100, 100], "int8")).tolist() == [0, 200]


@pytest.mark.parametrize("density", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "bins", [(7,), (4, (-2, 2)), (np.array([-3, -1, 0.5, 1, 9]),), (np.array([-1, 0, 2]),)]
)
def test_histogram(bins, weighted, density):
    values = np.round(to_numpy(random_tensor((30, 20), "float64")) * 2) / 2
    weights = abs(values) + 1 if weighted else None
    ours = [nl.tensor(part) if isinstance(part, np.ndarray) else part for part in bins]
    result = nl.histogram(nl.tensor(values), *ours, weights=weights, density=density)
    expected = np.histogram(values, *bins, weights=weights, density=density)
    for part, wanted in zip(result, expected, strict=True):
        np.testing.assert_allclose(to_numpy(part), wanted, 1e-14, strict=True)


def test_histograms_of_odd_data():
    assert nl.histogram(nl.tensor([NAN, INF, -INF, 1]), 2, (0, 1)).counts.tolist() == [0, 1]
    assert nl.histogram(nl.tensor([3, 3]), 2).edges.tolist() == [2.5, 3, 3.5]
    assert nl.histogram(nl.ones(0), 2).counts.tolist() == [0, 0]
    large = nl.arange(4) + 2**60
    assert nl.histogram(large, large[:3]).counts.tolist() == [1, 2]
    for seed in range(20):
        x = random_tensor(9, "float32", seed=seed)
        assert nl.histogram(x, 7).counts.sum().item() == 9


def test_scatter_reduce_with_nan_zeros_and_ties():
    def into_two(reduce):
        groups = nl.tensor([0, 1, 0, 0])
        return lambda x: nl.scatter_reduce(nl.ones(2), 0, groups, x, reduce, include_self=False)

    assert_equal(into_two("amin")(nl.tensor([1, 2, NAN, 0])), [NAN, 2])
    assert gradient(into_two("amax"), [3.0, 0, 3, 1]) == [0.5, 1, 0.5, 0]
    assert gradient(into_two("prod"), [2, INF, 0, 3]) == [0, 1, 6, 0]
    assert into_two("sum")(5).tolist() == [15, 5]


def test_scatter_reduce_of_many_integers():
    groups, values = random_tensor(LARGE, "uint8") % 5, random_tensor(LARGE, "int8", seed=1)
    for name, reduce in {"amax": np.max, "mean": lambda v: np.floor(np.mean(v))}.items():
        result = nl.scatter_reduce(nl.zeros(5, "int8"), 0, groups, values, name, include_self=False)
        assert_equal(result, [reduce(to_numpy(values)[to_numpy(groups) == i]) for i in range(5)])


def test_runs_of_elements_and_of_slices():
    x = nl.tensor([[1, 1, 2, 1], [1, 1, 2, 2]])
    assert [part.tolist() for part in nl.unique_consecutive(x)] == [
        [1, 2, 1, 2],
        [0, 2, 3, 6],
        [[0, 0, 1, 2], [2, 2, 3, 3]],
        [2, 1, 3, 2],
    ]
    values, _, inverse, counts = nl.unique_consecutive(x, -1)
    assert (values.tolist(), counts.tolist()) == ([[1, 2, 1], [1, 2, 2]], [2, 1, 1])
    assert_equal(values[:, inverse], to_numpy(x))
    assert nl.unique_consecutive(nl.ones((3, 0)), 0).counts.tolist() == [3]
    assert nl.unique_consecutive(nl.ones(0)).counts.tolist() == []


@pytest.mark.parametrize("side", ["left", "right"])
def test_searching_a_batch_of_rows(side):
    rows, wanted = random_tensor((3, 9), "uint8") % 7, random_tensor((3, 4), "uint8", seed=1) % 7
    expected = [
        np.searchsorted(np.sort(row), values, side)
        for row, values in zip(to_numpy(rows), to_numpy(wanted), strict=True)
    ]
    assert_equal(nl.searchsorted(rows, wanted, side=side, sorter=nl.argsort(rows)), expected)


def test_a_slice_of_zeros_has_a_gradient_under_renorm():
    assert gradient(lambda x: nl.renorm(x, 0, 1), [[0.0, 0], [0, 2]]) == [[1, 1], [0.5, 0]]
