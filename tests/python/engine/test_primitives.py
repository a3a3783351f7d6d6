"""Products, scans, sorts, moves and random numbers wait in the window like the rest."""

import ndloom as nl
import numpy as np
import pytest
from support import assert_equal


@pytest.fixture
def matrix():
    nl.set_engine("fused")
    return nl.tensor(np.arange(600.0 * 600).reshape(600, 600) % 7)


def test_the_planner_sees_a_product_beside_its_consumers(matrix):
    result = nl.relu(matrix @ matrix - 5000)
    assert nl.explain(result).splitlines() == [
        "pass 1 on cpu: 360000 elements, reads 2, writes 1",
        "  t0 = matmul(in0, in0)  [stored]",
        "",
        "pass 2 on cpu: 360000 elements, reads 1, writes 1, tile by tile with pass 1",
        "  t1 = subtract(t0, 5000)",
        "  t2 = relu(t1)  [stored]",
    ]
    values = np.arange(600.0 * 600).reshape(600, 600) % 7
    assert_equal(result, np.maximum(values @ values - 5000, 0))


def test_a_primitive_starts_when_the_next_one_comes(matrix):
    first = matrix @ matrix
    assert nl.explain(first).startswith("pass 1")
    second = nl.sort(matrix)
    assert nl.explain(first).startswith("no passes")
    assert "sort(in0)" in nl.explain(second)


def test_a_dropped_primitive_is_never_computed(matrix):
    with nl.profile() as profile:
        matrix @ matrix
        nl.cumulative_sum(matrix, 0)
        nl.random.normal(10**6)
    assert profile.kernels == []


def test_a_write_comes_after_a_waiting_primitive_that_reads(matrix):
    expected = np.array(matrix.tolist()).cumsum(0)
    totals = nl.cumulative_sum(matrix, 0)
    matrix *= 0
    assert matrix.max().item() == 0
    assert_equal(totals, expected)


def test_a_scatter_keeps_what_a_waiting_fill_writes(matrix):
    filled = nl.full((600, 600), 3.0, "float64")
    filled[nl.arange(0, 600, 2)] = matrix[:300]
    total = (filled + 1).sum()
    del filled
    assert total.item() == matrix[:300].sum().item() + 3 * 180000 + 360000


@pytest.mark.parametrize("shape", [(5,), (70001,), (300, 1, 701), (40000, 3), (3, 0, 2)])
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_nonzero_has_an_output_for_each_axis(shape, share, device):
    mask = np.random.default_rng(0).random(shape) < share
    for chosen in (mask, mask.T):
        found = nl.nonzero(
            nl.tensor(mask, device=device) if chosen is mask else nl.tensor(mask, device=device).T
        )
        for positions, expected in zip(found, np.nonzero(chosen), strict=True):
            assert_equal(positions, expected)


def extra_bytes(compute):
    nl.synchronize()
    nl.reset_peak_memory()
    before = nl.memory_stats()["in_use"]
    result = compute()
    nl.synchronize()
    return result, nl.memory_stats()["peak"] - before


def test_a_mask_costs_what_it_selects():
    x = nl.arange(4_000_000, dtype="float32")
    mask = x % 1000 == 0
    chosen, extra = extra_bytes(lambda: x[mask])
    assert_equal(chosen, np.arange(0, 4_000_000, 1000))
    assert extra < 100_000


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64"])
def test_a_scan_of_bytes_costs_its_result(dtype):
    values = np.random.default_rng(0).integers(-128, 128, 1 << 20, np.int8)
    x = nl.tensor(values)
    totals, extra = extra_bytes(lambda: nl.cumulative_sum(x, dtype=dtype))
    assert_equal(totals, values.cumsum(dtype=dtype))
    assert extra == totals.nbytes
    assert_equal(x, values)
