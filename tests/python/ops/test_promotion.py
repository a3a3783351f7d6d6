import itertools

import ndloom as nl
import numpy as np
import pytest
from support import INTEGERS, assert_close, assert_equal


@pytest.mark.parametrize(
    "family", [["bool", *INTEGERS], ["bool", "float16", "float32", "float64", "complex64"]]
)
def test_within_a_family_promotion_is_numpys(family):
    for a, b in itertools.product(family, repeat=2):
        expected = np.promote_types(a, b)
        if a in INTEGERS and expected.kind == "f":
            with pytest.raises(TypeError, match="add: no dtype holds both"):
                nl.ones(2, a) + nl.ones(2, b)
        else:
            assert (nl.ones(2, a) + nl.ones((), b)).dtype == expected


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("int64", "float16", "float16"),
        ("float16", "bfloat16", "float32"),
        ("int8", 1, "int8"),
        ("bool", 1, "int64"),
        ("int64", 0.5, "float32"),
        ("float16", 0.5, "float16"),
        ("float32", 1j, "complex64"),
        ("float64", 1j, "complex128"),
        ("float16", np.float32(2), "float16"),
    ],
)
def test_across_families(a, b, expected):
    assert (nl.ones(2, a) * (nl.ones(2, b) if isinstance(b, str) else b)).dtype == expected


def test_integers_never_pass_through_floats(device):
    big = 2**62 + 1
    assert (nl.tensor([1], device=device) + big).item() == big + 1
    assert nl.full(1, 2**64 - 1, "uint64", device=device).item() == 2**64 - 1
    assert nl.arange(big, big + 2, device=device).tolist() == [big, big + 1]
    assert not (nl.tensor([2**24 + 1], device=device) == float(2**24)).item()


@pytest.mark.parametrize("number", [300, -1, 2**63])
def test_a_number_out_of_range(number):
    x = nl.tensor([0, 255], "uint8")
    with pytest.raises(OverflowError, match=f"add: {number} does not fit in uint8"):
        x + number
    for name in ["less", "less_equal", "greater", "greater_equal", "equal", "not_equal"]:
        values = np.array([0, 255], object)
        assert_equal(getattr(nl, name)(x, number), getattr(np, name)(values, number))
        assert_equal(getattr(nl, name)(number, x), getattr(np, name)(number, values))


def test_an_integer_beyond_64_bits_suits_only_floats():
    assert (nl.ones(1, "float64") * 10**30).item() == 1e30
    with pytest.raises(OverflowError, match="64 bits"):
        nl.ones(1, "int64") * 10**30


def test_a_list_takes_the_tensors_precision():
    assert (nl.zeros(1, "float64") + [0.1]).item() == 0.1  # noqa: RUF005
    assert (nl.ones(1, "int8") * [0.5]).tolist() == [0.5]


@pytest.mark.parametrize("exponent", [2, 3, 2.0, 0.5, -1, 0])
def test_powers_of_a_number(exponent):
    values = np.array([0.25, 1.5, 7.0], np.float32)
    x = nl.tensor(values)
    assert_close(x**exponent, values.astype(float) ** exponent)
    expected = (x**exponent).tolist()
    x **= exponent
    assert x.tolist() == expected
