"""Runs one expression on NumPy's arrays and on tensors, and compares."""

import warnings

import ndloom as nl
import numpy as np

_random = np.random.default_rng(0)
_square = _random.standard_normal((4, 4))
ARRAYS = {
    "x": _random.standard_normal((4, 6)),
    "y": _random.standard_normal((4, 6)),
    "f": _random.standard_normal((4, 6)).astype("float32"),
    "t": _random.standard_normal((2, 3, 4)),
    "v": _random.standard_normal(6),
    "z": _random.standard_normal((4, 6)) + 1j * _random.standard_normal((4, 6)),
    "i": _random.integers(-(2**30), 2**30, (4, 6)).astype("int32"),
    "k": _random.integers(0, 4, (4, 6)),
    "u": _random.integers(100, 255, (4, 6)).astype("uint8"),
    "m": _random.random((4, 6)) < 0.6,
    "n": np.array([[1, np.nan, 3, 3], [np.nan, np.nan, np.nan, np.nan], [2, 5, np.nan, -1]]),
    "q": _square,
    "p": _square @ _square.T + np.eye(4),
    "s": np.array(2.5),
    "e": np.zeros((0, 3)),
}


def assert_same(result, expected, tolerance=None):
    """`result` is made of tensors with the dtypes, shapes and values of NumPy's `expected`."""
    if isinstance(expected, tuple | list):
        assert isinstance(result, list if isinstance(expected, list) else tuple)
        for part, expected_part in zip(result, expected, strict=True):
            assert_same(part, expected_part, tolerance)
        return
    expected = np.asarray(expected)
    assert type(result) is nl.Tensor
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    values = result.detach().to("cpu").numpy()
    if expected.dtype.kind in "fc":
        tolerance = tolerance or 16 * float(np.finfo(expected.dtype).eps)
        np.testing.assert_allclose(values, expected, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(values, expected)


def evaluate(expression, convert, **names):
    """The expression's value, with its own converted copy of each of `ARRAYS`."""
    code = compile(expression, expression, "eval")
    arrays = {name: convert(ARRAYS[name].copy()) for name in code.co_names if name in ARRAYS}
    return eval(code, {"np": np, **arrays, **names})


def on_numpy(expression, **names):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return evaluate(expression, np.asarray, **names)


def cases(text):
    return [line.strip() for line in text.strip().splitlines()]
