import itertools

import ndloom as nl
import numpy as np
import pytest
from support import COMPLEXES, DTYPES, INTEGERS


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", *COMPLEXES, *INTEGERS])
def test_limits_are_numpys(dtype):
    name = "iinfo" if dtype in INTEGERS else "finfo"
    ours, theirs = getattr(nl, name)(nl.ones(1, dtype)), getattr(np, name)(dtype)
    assert all(value == getattr(theirs, field) for field, value in ours._asdict().items())


def test_result_type_predicts_operations():
    for dtype, other in itertools.product(DTYPES, [True, 1, 1.5, 1j, nl.ones(1, "uint8")]):
        assert nl.result_type(dtype, other) is (nl.ones(1, dtype) * other).dtype


def test_kinds_and_casts():
    assert nl.isdtype(nl.bfloat16, ("bool", "real floating"))
    assert not nl.isdtype(nl.bool, "numeric")
    pairs = [("uint8", "int16"), ("float32", "complex64"), ("int8", "uint64"), ("int64", "float32")]
    assert [nl.can_cast(*pair) for pair in pairs] == [True, True, False, False]
    assert nl.broadcast_shapes((2, 1), (3,), ()) == (2, 3)


def test_the_namespace():
    assert nl.ones(1).__array_namespace__(api_version="2025.12") is nl
    assert list(nl.__array_namespace_info__().dtypes(kind="real floating")) == [
        "float32",
        "float64",
    ]
