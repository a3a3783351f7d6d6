import itertools

import ndloom as nl
import numpy as np
import pytest
from support import DTYPES, INTEGERS, assert_close, assert_equal, random_tensor, to_numpy, widened


def check(a, b):
    left, right = to_numpy(a), to_numpy(b)
    if a.dtype.name in INTEGERS:
        assert_equal(a @ b, left @ right)
        return
    left, right = widened(left), widened(right)
    assert_close(a @ b, left @ right, ulps=8, scale=np.max(abs(left) @ abs(right), initial=0))


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_every_dtype(dtype, kernels):
    a, b = random_tensor((67, 45), dtype, kernels), random_tensor((45, 70), dtype, kernels, 1)
    check(a, b)
    check(b.T, a.T)
    check(a[:1], b)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "lengths",
    [
        (1, 1, 1),
        (3, 4, 3),
        (7, 64, 16),
        (1, 700, 130),
        (130, 700, 1),
        (200, 300, 10),
        (100, 50, 100),
        (13, 270, 710),
        (301, 530, 277),
    ],
)
def test_layouts(lengths, dtype, kernels):
    m, k, n = lengths

    def layouts(rows, columns, seed):
        yield random_tensor((rows, columns), dtype, kernels, seed)
        yield random_tensor((columns, rows), dtype, kernels, seed).T
        yield random_tensor((rows + 2, columns + 3), dtype, kernels, seed)[2:, 3:]
        yield random_tensor((rows, 2 * columns), dtype, kernels, seed)[::-1, ::2]
        yield nl.broadcast_to(random_tensor(columns, dtype, kernels, seed), (rows, columns))

    for a, b in itertools.product(layouts(m, k, 0), layouts(k, n, 1)):
        check(a, b)


@pytest.mark.parametrize(
    "shapes",
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 4, 5), (5,)),
        ((6, 40, 50), (50, 30)),
        ((40, 50), (6, 50, 30)),
        ((6, 40, 50), (6, 50, 30)),
        ((2, 1, 4, 5), (3, 5, 6)),
        ((0, 4, 5), (5, 6)),
    ],
)
def test_vectors_and_batches(shapes, device):
    check(
        random_tensor(shapes[0], "float32", device), random_tensor(shapes[1], "float32", device, 1)
    )


def test_the_thread_count_changes_no_bit():
    a, b = nl.random.normal((403, 611)), nl.random.normal((611, 517))
    results = set()
    for threads in (1, 2, 5):
        nl.set_num_threads(threads)
        results.add(to_numpy(a @ b).tobytes() + to_numpy(a[0] @ b).tobytes())
    assert len(results) == 1


def test_a_transposed_weights_gradient_has_its_layout_and_is_not_copied():
    x, g = (
        random_tensor((3, 50, 200), "float32", "cpu"),
        random_tensor((3, 50, 300), "float32", "cpu", 1),
    )
    w = nl.ones((300, 200), requires_grad=True)
    y = nl.linear(x, w)
    nl.synchronize()
    with nl.profile() as profile:
        y.backward(g)
    assert [kernel.operations for kernel in profile.kernels] == [["matmul"]]
    assert w.grad.strides == w.strides
    expected = np.einsum("bti,bto->oi", to_numpy(x).astype(float), to_numpy(g))
    np.testing.assert_allclose(to_numpy(w.grad), expected, atol=1e-5 * np.abs(expected).max())


def test_out_may_be_an_operand(device):
    a = nl.arange(4.0, device=device).reshape(2, 2)
    assert nl.matmul(a, a, out=a) is a
    a @= nl.tensor([[0, 1], [1, 0]], device=device)
    assert a.tolist() == [[3, 2], [11, 6]]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("target", nl.simd_targets())
@pytest.mark.parametrize("lengths", [(1, 700, 130), (130, 700, 1), (7, 64, 16), (101, 270, 301)])
def test_half_operands_give_the_bits_of_widened_ones(lengths, target, dtype):
    nl.set_simd_target(target)
    m, k, n = lengths

    def layouts(rows, columns, seed):
        yield random_tensor((rows, columns), dtype, "cpu", seed)
        yield random_tensor((columns, rows), dtype, "cpu", seed).T
        yield random_tensor((rows, 2 * columns), dtype, "cpu", seed)[::-1, ::2]

    for a, b in itertools.product(layouts(m, k, 0), layouts(k, n, 1)):
        a[0, 0], b[-1, -1] = 6e-8, nl.inf
        wide_a, wide_b = (x.astype("float32") for x in (a, b))
        assert_equal(a @ b, to_numpy((a @ b.astype("float32")).astype(dtype)))
        if 1 not in lengths:  # One row's order of summation follows the strides.
            assert_equal(wide_a @ b, to_numpy(wide_a @ wide_b))


@pytest.mark.parametrize("rows", [1, 4])
def test_no_wide_copy_of_a_half_weight_is_made(rows):
    w = nl.ones((2000, 1500), "bfloat16")
    x = nl.ones((rows, 1500), "bfloat16")
    nl.synchronize()
    nl.reset_peak_memory()
    before = nl.memory_stats()["in_use"]
    gradient = nl.grad(lambda x: nl.linear(x, w).sum())(x)
    assert gradient.tolist() == [[2000] * 1500] * rows
    assert nl.memory_stats()["peak"] - before < w.nbytes / 10
