import ndloom as nl
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import LARGE, assert_equal, random_tensor, to_numpy

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)
shapes = arrays.array_shapes(min_dims=0, max_dims=5, min_side=0, max_side=5)


def counting(shape):
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    return nl.tensor(values), values


@seeded
@given(shapes, st.data())
def test_subscripts_read_and_write_what_numpys_do(shape, data):
    x, values = counting(shape)
    key = data.draw(arrays.basic_indices(shape, allow_newaxis=True))
    assert_equal(x[key], values[key])
    x[key] = -x[key]
    values[key] = -values[key]
    assert_equal(x, values)


@seeded
@given(shapes, st.data())
def test_reshape_is_a_view_exactly_when_numpys_is(shape, data):
    x, values = counting(shape)
    order = data.draw(st.permutations(range(len(shape))))
    key = (*(data.draw(st.slices(shape[axis])) for axis in order), ...)
    x, values = nl.permute_dims(x, order)[key], values.transpose(order)[key]
    lengths = data.draw(st.permutations([*values.shape, 1]))
    cut = data.draw(st.integers(0, len(lengths)))
    target = (*lengths[:cut], np.prod(lengths[cut:], dtype=int))
    reshaped, expected = x.reshape(target), values.reshape(target)
    assert_equal(reshaped, expected)
    assert np.shares_memory(reshaped.numpy(), x.numpy()) == np.shares_memory(expected, values)


def test_extreme_slice_bounds():
    x, values = counting((5,))
    for key in [np.s_[-(10**30) : 10**30], np.s_[:: 10**30], np.s_[:: -(10**30)], np.int8(-2)]:
        assert_equal(x[key], values[key])


def test_axes_of_length_one():
    x, values = counting((2, 1, 3))
    assert_equal(nl.expand_dims(x, (0, -1)), np.expand_dims(values, (0, -1)))
    assert_equal(x.squeeze(), values.squeeze())
    assert_equal(x.mT, np.swapaxes(values, -1, -2))
    assert_equal(nl.broadcast_to(x, (4, 2, 5, 3)), np.broadcast_to(values, (4, 2, 5, 3)))
    assert x.reshape(3, -1).shape == (3, 2)


@pytest.mark.parametrize("size", [10, LARGE])
def test_overlapping_writes_read_the_old_values(size, device):
    x, values = nl.arange(size, device=device), np.arange(size)
    for array in (x, values):
        array[1:] = array[:-1]
        array[::-1] += array
        array -= array[3]
        array[:-2] *= array[2:] + 1
    assert_equal(x, values)


@pytest.mark.parametrize("axis", [0, 1, -1, None])
@pytest.mark.parametrize("side", [3, 140])
def test_concat(axis, side, device):
    a = random_tensor((side, side), "float32", device)
    parts = [a, a.T * 2, random_tensor((side, side), "float64", device)]
    assert_equal(nl.concat(parts, axis), np.concatenate([to_numpy(part) for part in parts], axis))


def test_concat_of_empty_and_of_many():
    assert nl.concat([nl.ones((0, 2)), nl.ones((1, 2))]).tolist() == [[1, 1]]
    parts = [nl.full(20_000, i) for i in range(150)]
    assert_equal(nl.concat(parts), np.repeat(np.arange(150), 20_000))


def test_assignment_converts_and_broadcasts(device):
    x = nl.zeros((2, 3), "int32", device=device)
    x[0] = [1, 2, 3]
    x[1] = np.array([[4.9, 5.9, 6.9]])
    x[:, 0] = True
    assert x.tolist() == [[1, 2, 3], [1, 5, 6]]


def test_out_broadcasts_and_is_returned(device):
    out = nl.zeros((2, 3), "float64", device=device)
    assert nl.add(nl.arange(3, device=device), 1, out=out) is out
    assert out.tolist() == [[1, 2, 3]] * 2


def test_a_result_lies_in_memory_as_its_operand_does():
    x = nl.ones((3, 4)).T
    assert (x * 2).strides == (1, 4)
    assert x.copy().is_contiguous()
