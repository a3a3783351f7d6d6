"""Elements chosen by rank, and distinct slices, against NumPy."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from ndloom import _parts
from support import assert_equal, sample_on_opencl, to_numpy

NAN = np.nan


@pytest.fixture
def device(device, request):
    sample_on_opencl(device, request.function is test_in_top_k)
    return device


def test_kthvalue(device):
    values = np.random.default_rng(0).integers(0, 4, (7, 3))
    for k in (1, 4, 7):
        chosen, indices = _parts.kthvalue(nl.tensor(values, device=device), k, 0)
        assert_equal(chosen, np.sort(values, 0)[k - 1])
        assert_equal(indices, np.argsort(values, 0, kind="stable")[k - 1])
    with pytest.raises(ValueError, match="kthvalue: k must lie from 1 to 21, not 22"):
        _parts.kthvalue(nl.tensor(values, device=device), 22)


def test_medians_without_nan(device):
    x = nl.tensor([[4, NAN, 1, 2, 9], [NAN, 3, NAN, 1, 7], [NAN] * 5], device=device)
    assert_equal(nl.nanmedian(x, 1), [3, 3, NAN])
    assert_equal(nl.nanmedian(x, keepdims=True), [[3]])
    values, indices = _parts.nanmedian_with_indices(x, 1)
    assert_equal(values, [2, 3, NAN])
    assert_equal(indices, [3, 1, 0])


def test_chosen_elements_get_the_gradient():
    def chosen(x):
        found = [_parts.kthvalue(x, 2, 0), _parts.nanmedian_with_indices(x, 1)]
        found += [_parts.unique_slices(x, 1), _parts.unique_unsorted(x)]
        return [nl.nanmedian(x, 1), *(parts[0] for parts in found)]

    check_derivatives(chosen, draw([(3, 4)], "float64"))


def test_in_top_k(device):
    scores = nl.tensor([[1, 5, 3], [2, 2, 2], [9, 8, 7.0]], device=device)
    targets = nl.tensor([2, 2, 2], device=device)
    assert _parts.in_top_k(scores, targets, 2).tolist() == [True, True, False]
    with pytest.raises(IndexError, match="in_top_k: "):
        _parts.in_top_k(scores, targets + 1, 2)


@pytest.mark.parametrize(
    ("shape", "axis"), [((40, 5), 0), ((2, 30, 3), 1), ((1, 9), -1), ((6, 999), 0), ((9,), 0)]
)
def test_unique_slices(shape, axis, device):
    values = np.random.default_rng(0).integers(-1, 1, shape).astype("float32")
    values = np.concatenate([values, np.flip(values, axis)], axis)
    found = _parts.unique_slices(nl.tensor(values, device=device), axis)
    for part, expected in zip(found, np.unique(values, True, True, True, axis), strict=True):
        assert_equal(part, expected)


@pytest.mark.parametrize("padding", [0, 99])
def test_slices_with_nan_are_ordered_by_their_other_elements(padding):
    rows = np.pad([[NAN, 2], [NAN, 1], [0, 5], [NAN, 1]], [(0, 0), (padding, 0)])
    assert_equal(_parts.unique_slices(nl.tensor(rows), 0)[1], [2, 1, 3, 0])


def test_unique_in_the_order_of_first_occurrence(device):
    x = nl.tensor([[7, 2, 7], [9, 2, 7]], device=device)
    found = [to_numpy(part).tolist() for part in _parts.unique_unsorted(x)]
    assert found == [[7, 2, 9], [0, 1, 3], [[0, 1, 0], [2, 1, 0]], [3, 2, 1]]
