"""Each operation on each dtype and layout against NumPy, and its derivatives numerically."""

import warnings

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from operations import OPERATIONS
from support import DTYPES, EPSILON, LAYOUTS, sample_on_opencl, to_numpy, widened

OPENCL_SAMPLE = ["prod", "var", "cumulative_sum", "descending", "topk", "index", "assign"]
OPENCL_SAMPLE += ["scatter_add", "nonzero", "inv", "cumulative_min"]
WITHOUT_GRADIENT = ["all", "any", "count_nonzero", "argmax", "argmin", "searchsorted", "isin"]
WITHOUT_GRADIENT += ["nonzero", "matrix_rank"]
DIFFERENTIABLE = [name for name in OPERATIONS if name not in WITHOUT_GRADIENT]


def kind_of(dtype):
    return "f" if dtype == "bfloat16" else np.dtype(dtype).kind


def small_values(dtype, device):
    """Few values, so that there are ties, and small ones, so that products stay in range."""
    values = np.random.default_rng(1).integers(-2, 4, (2, 10, 10))
    values = {
        "b": values[0] > 0,
        "u": abs(values[0]),
        "i": values[0],
        "f": values[0] * 0.4 + 0.1,
    }.get(kind_of(dtype), values[0] * 0.4 + 0.3j * values[1])
    return nl.tensor(values, dtype).to(device)


def compare(result, expected, precision, label):
    if isinstance(result, tuple | list):
        for part, wanted in zip(result, expected, strict=True):
            compare(part, wanted, precision, label)
    elif result.dtype.name in EPSILON:
        assert result.shape == np.shape(expected), label
        tolerance = 16 * max(precision, EPSILON[result.dtype.name])
        scale = np.max(np.abs(expected), initial=0.1, where=np.isfinite(expected))
        np.testing.assert_allclose(
            widened(to_numpy(result)), expected, tolerance, tolerance * scale, err_msg=label
        )
    else:
        np.testing.assert_array_equal(to_numpy(result), expected, err_msg=label, strict=True)


@pytest.mark.parametrize("name", OPERATIONS)
def test_values(name, device):
    sample_on_opencl(device, name in OPENCL_SAMPLE)
    operation = OPERATIONS[name]
    for dtype in DTYPES if device == "cpu" else ["int16", "float32"]:
        if kind_of(dtype) not in operation.kinds:
            continue
        for layout, arrange in LAYOUTS.items():
            x = arrange(small_values(dtype, device))
            if (x.size == 0 and operation.needs_elements) or (
                x.ndim == 0 and not operation.takes_any_rank
            ):
                continue
            values = to_numpy(x)
            with warnings.catch_warnings(action="ignore"):
                expected = operation.theirs(widened(values) if dtype in EPSILON else values)
            compare(operation.ours(x), expected, EPSILON.get(dtype, 0), f"{dtype}, {layout}")


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_derivatives(name, order):
    operation = OPERATIONS[name]
    for dtype in ["float64", "complex128"] if "c" in operation.kinds else ["float64"]:
        check_derivatives(operation.ours, draw([(5, 5)], dtype), order=order)


@pytest.mark.gpu
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_derivatives_on_a_gpu(name):
    sample_on_opencl("gpu:0", name in ("assign", "topk"))
    check_derivatives(OPERATIONS[name].ours, draw([(5, 5)], "float64"), "gpu:0")


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", ["prod", "cumulative_prod"])
def test_derivatives_of_products_with_zeros(name, order):
    (values,) = draw([(5, 5)], "float64")
    values[0, 1] = values[2, 1] = values[3, 3] = 0
    check_derivatives(OPERATIONS[name].ours, [values], order=order)
