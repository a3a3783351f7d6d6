"""Faults that users have reported against other tensor libraries."""

import functools

import ndloom as nl
import numpy as np
import pytest
from support import DTYPES, run_python

GROWTH_IN_MIB = """
    import resource
    def peak():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    work(1000)
    before = peak()
    print(work(1_000_000), peak() - before < 8)
"""


def test_the_mean_of_a_tall_matrix_does_not_stall(device):
    tall = nl.ones((20_000_000, 3), device=device)
    tall.wait()
    assert tall.mean(0).tolist() == [1, 1, 1]
    assert nl.broadcast_to(tall[0], tall.shape).mean(0).tolist() == [1, 1, 1]


def test_a_sum_of_equal_fractions_does_not_drift(device):
    assert nl.full(1_392_640, 0.1, device=device).sum().item() == pytest.approx(139264, rel=1e-6)


def test_a_float16_mean_does_not_overflow(device):
    mean = nl.ones(70_000, device=device).astype("float16").mean()
    assert (mean.item(), mean.dtype) == (1, nl.float16)


def test_the_deviation_of_two_close_values(device):
    x = nl.tensor([4096.25, 4096.75], device=device)
    assert (x.std().item(), x.std(correction=1).item()) == pytest.approx((0.25, 0.353553), abs=1e-6)


def test_a_negative_nan_sorts_last(device):
    x = nl.tensor(np.array([5, -np.nan, 0], np.float32), device=device)
    np.testing.assert_array_equal(nl.sort(x).tolist(), [0, 5, np.nan])
    assert nl.argsort(x).tolist() == [2, 0, 1]


def test_argmax_finds_nan(device):
    assert nl.tensor([[4, 9, 1], [np.nan, 0, 7]], device=device).argmax(1).tolist() == [1, 0]


def test_adding_its_own_transpose_in_place(device):
    a = nl.tensor([[1.0, 2.0], [3.0, 4.0]], device=device)
    a += a.T
    assert a.tolist() == [[2, 5], [5, 8]]


@pytest.mark.parametrize("depth", [65, 100_000])
def test_lists_nested_past_the_rank_limit(depth):
    def nested(count):
        return functools.reduce(lambda inner, _: [inner], range(count), 1.5)

    assert nl.tensor(nested(64)).shape == (1,) * 64
    with pytest.raises(ValueError, match="nest deeper than the limit of 64"):
        nl.tensor(nested(depth))


def test_a_strided_numpy_slice():
    x = nl.from_numpy(np.arange(8.0).reshape(2, 2, 2)[:, 1])
    assert (x.tolist(), x.dtype) == ([[2, 3], [6, 7]], nl.float64)


def test_big_endian_data():
    swapped = np.array([1.5, -2.0], dtype=">f4")
    with pytest.raises(ValueError, match="byte order"):
        nl.from_numpy(swapped)
    assert nl.tensor(swapped).tolist() == [1.5, -2]


def test_products_over_nothing(device):
    zeros = functools.partial(nl.zeros, device=device)
    assert (zeros(0) @ zeros(0)).item() == 0
    assert (zeros((2, 0)) @ zeros((0, 3))).tolist() == [[0, 0, 0], [0, 0, 0]]


def test_empty_tensors_do_not_leak():
    program = """
    def work(steps):
        return sum(nl.tensor([]).size for _ in range(steps))
    """
    assert run_python(program + GROWTH_IN_MIB) == "0 True"


def test_more_elements_than_32_bits_count():
    x = nl.ones((2**16, 2**15 + 1), "uint8")
    assert x.size == 2_147_549_184
    assert x.numpy()[-1, -1] == 1
    x[-1, -1] = 2
    assert x.argmax().item() == x.size - 1
    del x
    nl.empty_cache()


def test_integer_division_by_zero(device):
    six, zero = nl.tensor([6], device=device), nl.tensor([0], device=device)
    with pytest.raises(ZeroDivisionError, match="floor_divide"):
        six // zero
    assert (six / zero).tolist() == [np.inf]


def test_rounding_an_integer_keeps_it(device):
    assert nl.floor(nl.tensor([2**24 + 1], "int32", device=device)).tolist() == [16777217]


def test_a_forked_child_can_use_threads():
    program = """
    import multiprocessing
    def work():
        assert nl.ones(10**6).astype("float64").sum().item() == 10**6
    work()
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    print(child.exitcode)
    child.kill()
    """
    assert run_python(program, NDLOOM_NUM_THREADS="2") == "0"


@pytest.mark.parametrize("size", [4, 10**6])
def test_a_bad_argument_raises_at_the_call(size):
    with pytest.raises(ValueError, match="normal: the standard deviation -2 is negative"):
        nl.random.normal(size, 0, -2)
    nl.synchronize()
    assert nl.random.normal(size, 3, 0).mean().item() == 3


def test_a_loop_that_never_reads_stays_small():
    nl.reset_peak_memory()
    before = nl.memory_stats()["in_use"]
    total = functools.reduce(lambda c, _: c + nl.ones(10**6), range(10**4), 0)
    assert total[0].item() == 10_000
    assert nl.memory_stats()["peak"] - before < 6 * 4 * 10**6


def test_rebinding_one_tensor_stays_small():
    program = """
    import functools
    def work(steps):
        return functools.reduce(lambda t, _: 0.5 * t + 1, range(steps), nl.zeros(4)).tolist()
    """
    assert run_python(program + GROWTH_IN_MIB) == "[2.0, 2.0, 2.0, 2.0] True"


def test_a_graph_of_a_million_nodes_is_run_and_freed():
    x = nl.ones(1, requires_grad=True)
    y = functools.reduce(lambda y, _: y + 1, range(10**6), x)
    assert y.item() == 10**6 + 1
    del y
    functools.reduce(lambda y, _: nl.abs(y), range(10**6), x).backward(retain_graph=True)
    assert x.grad.item() == 1


@pytest.mark.parametrize("shape", [(500, 60), (5000, 600)])
def test_a_matrix_vector_product_ignores_the_thread_count(shape):
    w, v = nl.random.normal(shape), nl.random.normal(shape[1])
    nl.set_num_threads(1)
    alone = (w @ v).tolist()
    nl.set_num_threads(6)
    assert (w @ v).tolist() == alone


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_can_be_sliced(dtype, device):
    assert nl.ones((2, 3), dtype, device=device)[:][:].shape == (2, 3)
    assert nl.ones((2, 3), dtype).to(device)[1, 1:].tolist() == [1, 1]
