import itertools

import ndloom as nl
import numpy as np
import pytest
from support import (
    COMPLEXES,
    DTYPES,
    EPSILON,
    assert_close,
    assert_equal,
    random_tensor,
    sample_on_opencl,
    to_numpy,
    widened,
)

NAMES = ["sum", "mean", "norm", "max", "min", "argmax", "argmin", "all", "any"]


def positions(name, values, axes):
    """NumPy's take one axis; over several, ours count through them in row-major order."""
    kept = [axis for axis in range(values.ndim) if axis not in axes]
    flat = values.transpose(*kept, *axes).reshape(*(values.shape[axis] for axis in kept), -1)
    return getattr(np, name)(flat, -1)


def check(name, x, axes):
    values = to_numpy(x)
    result = getattr(nl, name)(x, axes)
    if name.startswith("arg"):
        assert_equal(result, positions(name, values, axes))
    elif name == "norm":
        squares = np.abs(widened(values)).astype(np.longdouble) ** 2
        assert_close(result, np.sqrt(np.sum(squares, axes)).astype(float), ulps=32, name=name)
    elif name in ("sum", "mean") and result.dtype.name in EPSILON:
        scale = np.max(getattr(np, name)(np.abs(widened(values)), axes))
        exact = getattr(np, name)(values.astype(np.result_type(values, np.longdouble)), axes)
        assert_close(result, exact, ulps=2, scale=scale, name=name)
    else:
        assert_equal(result, getattr(np, name)(values, axes))


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(dtype, kernels):
    sample_on_opencl(kernels, dtype in ("bool", "int8", "float16", "complex64"))
    x = random_tensor((37, 301), dtype, kernels)
    for name in NAMES:
        if dtype in COMPLEXES and name.endswith(("max", "min")):
            with pytest.raises(TypeError, match=f"{name}: {dtype} values have no order"):
                getattr(nl, name)(x)
            continue
        for axes in [(0,), (1,), (0, 1)]:
            check(name, x, axes)


@pytest.mark.parametrize(
    "shape", [(3, 4, 5), (1, 70_001, 1), (2, 9001, 3), (70, 1, 4100), (300, 130, 2), (33, 35, 37)]
)
def test_every_choice_of_axes_and_layout(shape, kernels):
    sample_on_opencl(kernels, shape in ((2, 9001, 3), (70, 1, 4100)))
    x = random_tensor(shape, "float32", kernels)
    for view in [x, x.T, nl.permute_dims(x, (1, 0, 2))[::-1]]:
        for count in range(4):
            for axes in itertools.combinations(range(3), count):
                for name in ["sum", "argmin"] if kernels != "cpu" else ["sum", "max", "argmin"]:
                    check(name, view, axes)


@pytest.mark.parametrize("shape", [(9,), (100_000,), (40_000, 3), (70, 1500)])
def test_nan_wins_and_the_first_of_equals(shape, kernels):
    values = np.random.default_rng(0).integers(0, 3, shape).astype(np.float32)
    for _ in range(2):
        for name in ["max", "argmax", "argmin"]:
            check(name, nl.tensor(values, device=kernels), (0,))
        values.flat[[values.size // 2, -1]] = np.nan
    assert nl.full(shape, -np.inf, device=kernels).argmax().item() == 0


@pytest.mark.parametrize("target", nl.simd_targets())
@pytest.mark.parametrize(
    "shape",
    [(3, 4), (5, 1, 7), (100, 50), (9, 1500), (67, 4100), (9001, 5), (2, 1 << 17), (3, 170_001)],
)
def test_reading_in_place_gives_the_bits_of_a_fused_pass(shape, target):
    nl.set_simd_target(target)
    x = random_tensor(shape, "float64")
    padded = nl.stack([x, x], -1)[..., 0]
    for name, axis in itertools.product(["sum", "norm", "prod", "min", "argmax"], [0, -1, None]):
        expected = to_numpy(getattr(nl, name)(x, axis))
        assert_equal(getattr(nl, name)(x * 1, axis), expected)
        assert_equal(getattr(nl, name)(padded, axis), expected)
    for name, axes in itertools.product(["mean", "argmax"], [(0,), (x.ndim - 1,)]):
        check(name, x, axes)


def test_keepdims_and_negative_axes():
    x = nl.ones((2, 3, 4))
    assert x.sum((-1, 0), keepdims=True).shape == (1, 3, 1)
    assert x.argmax(keepdims=True).shape == (1, 1, 1)
    assert nl.tensor(5).sum().item() == 5


def test_result_dtypes():
    assert nl.ones(300, "int8").sum().item() == 300
    assert nl.ones(3, "uint8").sum().dtype == nl.uint64
    assert nl.ones(300, "uint8").sum(dtype="uint8").item() == 44
    assert nl.tensor([1, 2]).mean().tolist() == 1.5
    assert nl.tensor([3 + 4j]).norm().dtype == nl.float32


def test_no_elements(device):
    x = nl.zeros((0, 3), device=device)
    assert x.sum(0).tolist() == x.norm(0).tolist() == [0, 0, 0]
    assert np.isnan(x.mean().item())
    assert (x.all().item(), x.any().item()) == (True, False)
    assert x.max(1).shape == (0,)
    with pytest.raises(ValueError, match=r"max: there are no elements along axes \(0,\)"):
        x.max(0)


@pytest.mark.parametrize("order", [0, 1, 2, 3, 0.5, -2, np.inf, -np.inf])
def test_norms(order):
    x = random_tensor((5, 40), "float32") * 1e25
    assert_close(x.norm(1, ord=order), np.linalg.norm(widened(to_numpy(x)), order, axis=1))


@pytest.mark.parametrize("axis", [0, 1, None])
def test_long_sums_with_an_offset_stay_accurate(axis, device):
    x = nl.random.uniform((2_000_000, 4), 1000, 1001).to(device)
    assert_close(x.sum(axis), to_numpy(x).sum(axis, float), ulps=1)


@pytest.mark.parametrize("order", [2, 3, 1.5, 0.5, 300, 1e20, -0.25, -1, -2, -300])
@pytest.mark.parametrize(
    ("dtype", "exponents"),
    [
        ("float16", 10),
        ("float32", 120),
        ("complex64", 120),
        ("float64", 1000),
        ("complex128", 1000),
    ],
)
def test_norms_and_their_gradients_stay_in_range(dtype, exponents, order, device):
    row = np.array([5, -1, 5])
    extreme = 5 if order > 0 else 1
    length = extreme * ((abs(row) / extreme) ** order).sum() ** (1 / order)
    share = (abs(row) / extreme) ** order / ((abs(row) / extreme) ** order).sum()
    scales = 2.0 ** np.array([-exponents, 0, exponents])
    x = nl.tensor(scales[:, None] * row, dtype, device=device, requires_grad=True)
    result = x.norm(1, ord=order)
    assert_close(result, scales * length, ulps=16)
    result.sum().backward()
    assert_close(x.grad, np.tile(share * length / row, (3, 1)), ulps=300, scale=1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("order", [2, 3, 0.5, 300, -2])
def test_norms_of_zeros_and_infinities(order, dtype):
    rows = np.array([[0, 0], [0, 2], [np.inf, 2], [np.nan, 2]])
    expected = [0, 2, np.inf, np.nan] if order > 0 else [0, 0, 2, np.nan]
    x = nl.tensor(rows, dtype, requires_grad=True)
    assert_close(x.norm(1, ord=order), expected)
    x[:2].norm(1, ord=order).sum().backward()
    assert_close(x.grad[:2], [[0, 0], [0, order > 0]])


@pytest.mark.parametrize("shape", [(7, 3), (9, 37), (1500, 11), (6, 1500), (70_000, 2)])
@pytest.mark.parametrize("exponents", [(-1074, -1050), (-600, -380), (-1074, 1000), (380, 420)])
def test_double_norms_of_mixed_sizes(shape, exponents, kernels):
    random = np.random.default_rng(0)
    array = np.ldexp(
        random.integers(-3, 4, shape).astype(float), random.integers(*exponents, shape)
    )
    x = nl.tensor(array, device=kernels)
    for axis in (0, 1, None):
        _, shift = np.frexp(abs(array).max(axis, keepdims=True))
        expected = np.ldexp(np.linalg.norm(np.ldexp(array, -shift), axis=axis), shift.squeeze())
        found = to_numpy(x.norm(axis))
        np.testing.assert_allclose(found, expected, rtol=1e-13, atol=5e-324)
        np.testing.assert_array_equal(to_numpy((-x).norm(axis)), found)


def test_the_gradient_of_a_norm_that_overflows():
    x = nl.full(4, 6e4, "float16", requires_grad=True)
    x.norm().backward()
    assert x.grad.tolist() == [0.5] * 4
    x = nl.full(4, 3e38, requires_grad=True)
    x.norm().backward()
    assert nl.isnan(x.grad).all()
