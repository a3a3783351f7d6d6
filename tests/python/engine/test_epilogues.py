"""The elementwise work after a product or a convolution runs on its tiles, and changes no bit."""

import ndloom as nl
import numpy as np
import pytest
from support import CAP_ADDRESS_SPACE, random_tensor, run_capped, to_numpy


def residual(x, w, b, skip):
    return [nl.relu(x @ w + b + skip)]


def kept_product(x, w, b, skip):
    product = x @ w
    return [product, nl.tanh(product) * b]


def two_results(x, w, b, skip):
    product = x @ w
    return [product + b, product * skip, product > 0]


def in_place(x, w, b, skip):
    product = x @ w
    product += skip
    product *= b
    return [product]


def into_another(x, w, b, skip):
    skip += x @ w
    return [skip]


def into_its_operand(x, w, b, skip):
    x += x @ w
    return [x]


def into_its_weight(x, w, b, skip):
    w -= x.T @ (x @ w) * 1e-3
    return [w, x @ w]


def transposed(x, w, b, skip):
    return [(x @ w).T + 1, skip.T.copy() + (x @ w).T, nl.flip(x @ w, 0) + skip]


def reshaped(x, w, b, skip):
    return [(x @ w).reshape(-1, 11, 29) * b[:29], ((x @ w) + b).astype("float16")]


def reduced(x, w, b, skip):
    y = x @ w + b
    return [y - y.mean(-1, keepdims=True), (x @ w).sum()]


def side_by_side(x, w, b, skip):
    return [nl.sigmoid(x @ w + b) * (skip @ w.T - b)]


@pytest.mark.parametrize("rows", [150, 901])
@pytest.mark.parametrize(
    "program",
    [
        residual,
        kept_product,
        two_results,
        in_place,
        into_another,
        into_its_operand,
        into_its_weight,
        transposed,
        reshaped,
        reduced,
        side_by_side,
    ],
)
def test_the_bits_are_the_sync_engines(program, rows):
    outcomes = set()
    for engine, threads in (("sync", 1), ("fused", 1), ("fused", 3)):
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        shapes = [(rows, 319), (319, 319), (319,), (rows, 319)]
        operands = [random_tensor(shape, "float32", "cpu", i) for i, shape in enumerate(shapes)]
        results = program(*operands)
        nl.synchronize()
        outcomes.add(tuple(to_numpy(result).tobytes() for result in results))
    assert len(outcomes) == 1


def test_a_dense_layer_is_one_kernel_and_one_buffer():
    nl.set_engine("fused")
    x, w, b = nl.ones((700, 500)), nl.ones((600, 500)), nl.arange(600.0)
    nl.synchronize()
    nl.reset_peak_memory()
    before = nl.memory_stats()["in_use"]
    with nl.profile() as profile:
        y = nl.relu(nl.linear(x, w, b))
        assert "tile by tile with pass 1" in nl.explain(y)
        y.wait()
    (kernel,) = profile.kernels
    assert kernel.operations == ["matmul", "add", "relu"]
    assert kernel.bytes_written == y.nbytes
    assert nl.memory_stats()["peak"] - before < 1.1 * y.nbytes
    assert np.array_equal(to_numpy(y), np.tile(np.arange(500, 1100), (700, 1)))


CONVOLUTIONS = {
    "direct": (nl.conv, (70, 36, 3, 2), {"stride": (1, 2)}),
    "winograd": (nl.conv, (70, 36, 3, 3), {"padding": 1}),
    "pointwise": (nl.conv, (300, 18, 1, 1), {"groups": 2}),
    "depthwise": (nl.conv, (36, 1, 3, 3), {"groups": 36}),
    "few channels": (nl.conv, (2, 36, 3, 3), {}),
    "transposed": (nl.conv_transpose, (36, 20, 2, 2), {}),
    "interleaved": (nl.conv_transpose, (36, 20, 2, 2), {"stride": (2, 3)}),
}


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_a_residual_block_is_one_kernel_with_the_sync_engines_bits(name, channels_last):
    function, w_shape, options = CONVOLUTIONS[name]
    x, w = (
        random_tensor((3, 36, 45, 150), "float32", "cpu"),
        random_tensor(w_shape, "float32", "cpu"),
    )
    if channels_last:
        x = nl.moveaxis(nl.moveaxis(x, 1, -1).copy(), -1, 1)
    skip = nl.sin(function(x, w, **options))
    bias, scale = random_tensor((2, skip.shape[1]), "float32", "cpu", 1)
    outcomes = set()
    for engine, threads in (("sync", 1), ("fused", 1), ("fused", 3)):
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        nl.synchronize()
        with nl.profile() as profile:
            y = nl.relu(function(x, w, bias, **options) * scale[:, None, None] + skip)
            y.wait()
        outcomes.add(to_numpy(y).tobytes())
    assert len(outcomes) == 1
    (kernel,) = profile.kernels
    assert kernel.operations == [function.__name__, "add", "multiply", "add", "relu"]


NORMS = {
    "batch": lambda x, gain: nl.batch_norm(x, weight=gain, training=True),
    "group": lambda x, gain: nl.group_norm(x, 3, gain),
    "instance": lambda x, gain: nl.instance_norm(x, gain),
    "layer": lambda x, gain: nl.layer_norm(x, (1, 2, 3)),
}


@pytest.mark.parametrize("shape", [(3, 36, 45, 50), (9, 150, 7, 8), (40, 66, 3, 3)], ids=str)
@pytest.mark.parametrize("name", NORMS)
def test_a_norm_finishes_its_own_rows(name, shape):
    x, skip = random_tensor((2, *shape), "float32", "cpu")
    gain = random_tensor(shape[1], "float32", "cpu", 1)
    outcomes = set()
    for engine, threads in (("sync", 1), ("fused", 1), ("fused", 3)):
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        nl.synchronize()
        with nl.profile() as profile:
            y = nl.clamp(NORMS[name](x, gain) * gain[:, None, None] + skip, 0, 6)
            y.wait()
        outcomes.add(to_numpy(y).tobytes())
    assert len(outcomes) == 1
    assert profile.kernels[-1].operations == ["standardize", "multiply", "add", "clamp"]


def test_the_next_product_does_not_part_one_from_its_bias():
    nl.set_engine("fused")
    x, w, b = nl.ones((700, 500)), nl.ones((600, 500)), nl.arange(600.0)
    nl.synchronize()
    with nl.profile() as profile:
        results = [nl.linear(x, w, b) for _ in range(3)]
        nl.synchronize()
    assert [kernel.operations for kernel in profile.kernels] == [["matmul", "add"]] * len(results)


def test_an_epilogue_that_lacks_memory_spares_the_product():
    program = f"""
    a, b = nl.ones((6000, 8)), nl.ones((8, 6000))
    {CAP_ADDRESS_SPACE}
    product = a @ b
    too_large = product.astype("complex128")
    print("tile by tile" in nl.explain(too_large))
    try:
        too_large.wait()
    except MemoryError:
        print(product.min().item())
    """
    assert run_capped(program, NDLOOM_ENGINE="fused").split() == ["True", "8.0"]
