"""What the tests of pooling and resampling share."""

import json
from pathlib import Path

import ndloom as nl
import numpy as np
from support import to_numpy

RECORDED = json.loads((Path(__file__).parent / "ops" / "recorded_images.json").read_text())


def channels_last(x):
    return nl.moveaxis(nl.copy(nl.moveaxis(x, 1, -1)), -1, 1)


LAYOUTS = {
    "row-major": lambda x: x,
    "channels-last": channels_last,
    "reversed": lambda x: nl.flip(nl.copy(nl.flip(x))),
    "some channels": lambda x: channels_last(nl.concat([x, x], axis=1))[:, x.shape[1] :],
}


def whole_numbers(shape, seed=0):
    """Every dtype holds them, and they often tie."""
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(np.float64)


def random_images(generator, rank):
    """Their channels fill vectors of every width in part, exactly, and several times."""
    channels = generator.choice([1, 2, 3, 5, 8, 16, 19, 35, 70])
    lengths = generator.integers(1, (40, 12, 6, 4)[rank - 1], rank)
    return whole_numbers((generator.integers(1, 3), channels, *lengths), generator.integers(99))


def along_axes(matrices, x):
    """Applies a matrix along each axis of space."""
    for matrix in matrices:
        x = np.tensordot(x, matrix, (2, 1))
    return x


def check_linear(function, matrices, x, dtype="float32", layout="row-major", device="cpu"):
    """Checks a function that applies `matrices`, and its gradient."""
    expected = along_axes(matrices, x)
    g = whole_numbers(expected.shape, 1)
    leaf = nl.tensor(x, dtype, device=device, requires_grad=True)
    result = function(LAYOUTS[layout](leaf))
    (gradient,) = nl.gradients((result * nl.tensor(g, dtype, device=device)).sum(), [leaf])
    epsilon = {"float64": 1e-13, "float32": 1e-6, "float16": 1e-3, "bfloat16": 8e-3}[dtype]
    for actual, wanted in [(result, expected), (gradient, along_axes([m.T for m in matrices], g))]:
        assert (actual.shape, actual.dtype) == (wanted.shape, leaf.dtype)
        tolerance = epsilon * max(9, np.abs(wanted).max(initial=0))
        np.testing.assert_allclose(to_numpy(actual), wanted, rtol=0, atol=tolerance)


def check_recorded(name, options, inputs, results, gradients, device):
    leaves = [nl.tensor(x, "float64", device=device, requires_grad=True) for x in inputs]
    made = getattr(nl, name)(*leaves, **options)
    made = made if isinstance(made, tuple) else (made,)
    found = nl.gradients(nl.square(made[0]).sum() / 2, leaves)
    for actual, expected in zip([*made, *found], results + gradients, strict=True):
        assert actual.shape == np.shape(expected)
        np.testing.assert_allclose(to_numpy(actual), expected, rtol=0, atol=1e-5)


def check_same_bits(function, *arrays):
    """Across engines and thread counts, for the result and the gradients."""
    outcomes = []
    for engine, threads in [("sync", 1), ("fused", 2), ("fused", 5)]:
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        leaves = [nl.tensor(x, "float32", requires_grad=True) for x in arrays]
        result = function(*leaves)
        gradients = nl.gradients(nl.square(result).sum(), leaves)
        outcomes.append([to_numpy(x).tobytes() for x in (result, *gradients)])
    assert outcomes[0] == outcomes[1] == outcomes[2]
