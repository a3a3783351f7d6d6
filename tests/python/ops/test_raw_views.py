"""Views that address the storage directly."""

import ndloom as nl
import numpy as np
import pytest
from ndloom import _parts
from support import LARGE, assert_equal, to_numpy


@pytest.mark.parametrize(
    ("shape", "strides", "offset"),
    [((3, 3), (1, 1), 2), ((2, 2), (0, 5), 1), ((4,), (-2,), 7), ((), (), 9), ((0, 2), (9, 9), 0)],
)
def test_as_strided_reads_and_differentiates_by_position(device, shape, strides, offset):
    x = nl.arange(10.0, device=device)
    x.requires_grad = True
    view = _parts.as_strided(x, shape, strides, offset)
    places = offset + np.tensordot(np.array(strides, int), np.indices(shape), 1)
    assert_equal(view, places)
    (view * view).sum().backward()
    assert_equal(x.grad, 2 * np.arange(10) * np.bincount(places.ravel(), minlength=10))


@pytest.mark.parametrize(
    ("shape", "strides", "offset"),
    [
        ((11,), (1,), 0),
        ((2,), (1,), 9),
        ((2,), (-1,), 0),
        ((3, 3), (2**62, 2**62), 0),
        ((), (), -1),
    ],
)
def test_as_strided_stays_inside_the_storage(shape, strides, offset):
    with pytest.raises(ValueError, match="leaves a storage of 10 elements"):
        _parts.as_strided(nl.zeros(10), shape, strides, offset)


@pytest.mark.parametrize("dtype", ["int32", "uint8", "float64", "complex64"])
@pytest.mark.parametrize("size", [6, 2 * LARGE])
def test_reinterpreting_pending_values_gives_their_bytes(device, dtype, size):
    for x in (nl.full(size, 1.5, device=device), nl.arange(float(size), device=device) + 1):
        doubled = _parts.reinterpret(x, dtype) * 2
        assert_equal(doubled, to_numpy(x).view(dtype) * 2)


def test_a_write_through_another_dtype_is_ordered_with_the_rest():
    x = nl.ones(LARGE) * 3
    before = x + 1
    _parts.reinterpret(x, "int32")[...] ^= -(2**31)
    assert_equal(x + before, np.ones(LARGE))


def test_reinterpret_needs_whole_elements():
    with pytest.raises(ValueError, match="not whole ones of 8 bytes"):
        _parts.reinterpret(nl.ones(3), "float64")
    with pytest.raises(ValueError, match="without gaps"):
        _parts.reinterpret(nl.ones(4)[::2], "uint8")
    with pytest.raises(TypeError, match="not every byte is a bool"):
        _parts.reinterpret(nl.ones(4, "uint8"), "bool")
