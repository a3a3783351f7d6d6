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
