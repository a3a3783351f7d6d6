"""Arithmetic that shares one loop must round as it does one operation at a time."""

import itertools
import operator

import ndloom as nl
import numpy as np
import pytest
from support import to_numpy

SIZE = 16384 + 1024 + 32 + 13  # Fused, and with every kind of remainder.
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv]
LINKS = [
    *ARITHMETIC,
    *(lambda x, operand, op=op: op(operand, x) for op in ARITHMETIC),
    lambda x, _: nl.square(x) if isinstance(x, nl.Tensor) else x * x,
]


def assert_same_bits(x, expected):
    got = to_numpy(x)
    assert got.dtype == expected.dtype
    assert np.where(np.isnan(got), 1, got).tobytes() == (
        np.where(np.isnan(expected), 1, expected).tobytes()
    )


def operands(dtype, count):
    generator = np.random.default_rng(0)
    values = generator.standard_normal((count, SIZE)).astype(dtype)
    values[:, :500] = generator.choice([0.0, -0.0, 1, np.inf, np.nan, 1e-40, 3e38], (count, 500))
    return list(values), [nl.tensor(row) for row in values]


@pytest.fixture(autouse=True)
def _fused_and_quiet():
    nl.set_engine("fused")
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("target", nl.simd_targets())
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_three_operations(dtype, target):
    nl.set_simd_target(target)
    arrays, tensors = operands(dtype, 4)
    for number, links in enumerate(itertools.product(LINKS, repeat=3)):
        x, expected = tensors[0], arrays[0]
        for place, link in enumerate(links, 1):
            scalar = number % 4 == place
            x = link(x, 0.375 if scalar else tensors[place])
            expected = link(expected, 0.375 if scalar else arrays[place])
        assert_same_bits(x, expected)


@pytest.mark.parametrize("target", nl.simd_targets())
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_activations_that_end_a_chain(dtype, target):
    def rectified(a):
        return np.where(a <= 0, 0, a).astype(dtype)

    def clamped(a, low, high):
        raised = np.where((a > low) | np.isnan(a), a, low)
        return np.where((raised < high) | np.isnan(raised), raised, high)

    nl.set_simd_target(target)
    (a, b, c, d), (x, y, z, w) = operands(dtype, 4)
    assert_same_bits(nl.relu(x + y), rectified(a + b))
    assert_same_bits(nl.relu(x * y + z), rectified(a * b + c))
    assert_same_bits(nl.relu(z + (x + y)), rectified(c + (a + b)))
    assert_same_bits(nl.clamp(x, z, w), clamped(a, c, d))
    assert_same_bits(nl.clamp(x + y, z, w), clamped(a + b, c, d))
    assert_same_bits(nl.clamp(z, x + y, w), clamped(c, a + b, d))


@pytest.mark.parametrize("shape", [(3, 170, 33), (2, 45, 196), (5, 7, 1023), (40, 3, 200)], ids=str)
def test_short_rows_with_broadcast_and_strided_operands(shape):
    generator = np.random.default_rng(0)
    padded = (*shape[:2], shape[2] + 5)
    shapes = [padded, (shape[1], 1), shape[2:], (shape[0], 1, 1), padded]
    arrays = [generator.standard_normal(each).astype("float32") for each in shapes]
    tensors = [nl.tensor(each) for each in arrays]

    def program(x, column, row, image, out):
        held = x[..., 5:] * column
        out[..., :-5] += (held - row) * image
        flags = held > row
        x[..., 5:] = column
        return held, out, flags, x

    for result, expected in zip(program(*tensors), program(*arrays), strict=True):
        assert_same_bits(result, expected)


def test_a_value_with_two_readers_or_a_handle_is_still_computed():
    (a, b), (x, y) = operands("float32", 2)
    held = x * y
    shared = held + 1
    result = shared * 2 - shared / y
    del shared
    assert_same_bits(result, (a * b + 1) * 2 - (a * b + 1) / b)
    assert_same_bits(held, a * b)


def test_a_chain_reads_its_operands_before_a_later_write():
    (a, b), (x, y) = operands("float32", 2)
    early = x * 3
    x += y
    y *= 2
    result = early - y
    del early
    assert_same_bits(result, a * 3 - b * 2)
    assert_same_bits(x, a + b)
