import ndloom as nl
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import (
    DTYPES,
    LARGE,
    assert_close,
    assert_equal,
    random_tensor,
    sample_on_opencl,
    to_numpy,
)


@st.composite
def subscripts(draw, shape):
    """Any mixture of entries whose index arrays all have `count` elements, or one."""
    count = draw(st.integers(0, 3))
    entries, axis = [], 0
    while axis < len(shape) and draw(st.integers(0, 7)):
        length = shape[axis]
        kind = draw(
            st.sampled_from(["slice", "integer", "array", "list", "mask", "none", "true", "dots"])
        )
        positions = st.integers(-length, length - 1)
        taken = 1
        if kind == "slice":
            entries.append(draw(st.slices(length)))
        elif kind == "integer":
            entries.append(draw(st.sampled_from([int, np.int16]))(draw(positions)))
        elif kind in ("array", "list"):
            array_shape = draw(st.sampled_from([(count,), (2, 1), (1,)]))
            array = draw(arrays.arrays("int32", array_shape, elements=positions))
            entries.append(array.tolist() if kind == "list" else array)
        elif kind == "mask":
            covered = shape[axis : axis + draw(st.integers(1, 2))]
            mask = np.zeros(covered, bool)
            mask.flat[
                draw(st.permutations(range(mask.size)))[: count if count <= mask.size else 1]
            ] = True
            entries.append(mask)
            taken = mask.ndim
        elif kind == "dots" and not any(entry is ... for entry in entries):
            entries.append(...)
            taken = draw(st.integers(0, len(shape) - axis))
            return (
                *entries,
                *(draw(st.sampled_from([0, slice(1), [0]])) for _ in shape[axis + taken :]),
            )
        else:
            entries.append(True if kind == "true" else None)
            taken = 0
        axis += taken
    return tuple(entries)


@settings(derandomize=True, deadline=None, max_examples=1500, database=None)
@given(arrays.array_shapes(min_dims=1, max_dims=4, max_side=4), st.booleans(), st.data())
def test_any_subscript_reads_and_writes_what_numpys_does(shape, as_tensors, data):
    values = np.arange(np.prod(shape)).reshape(shape[::-1]).T
    x = nl.tensor(values.T).T
    key = data.draw(subscripts(shape))
    ours = tuple(nl.tensor(e) if as_tensors and isinstance(e, np.ndarray) else e for e in key)
    expected = values[key]
    assert_equal(x[ours], expected)
    replacement = -np.arange(np.size(expected)).reshape(np.shape(expected))
    x[ours] = nl.tensor(replacement)
    values[key] = replacement
    assert_equal(x, values)
    x[ours] = values[key] = 7
    assert_equal(x, values)


@pytest.mark.parametrize("shape", [(LARGE,), (300, 700), (5, 40_000), (40, 3, 500)])
@pytest.mark.parametrize("threads", [1, 5])
def test_large_moves_keep_the_order_of_repeats(shape, threads, device):
    nl.set_num_threads(threads)
    x = random_tensor(shape, "float32", device)
    values = to_numpy(x)
    for axis, length in enumerate(shape):
        picks = np.random.default_rng(0).integers(0, length, 2 * length)
        key = (slice(None),) * axis + (picks,)
        assert_equal(x[key], values[key])
        updates = random_tensor(values[key].shape, "float32", device, 1)
        x[key] = updates
        values[key] = to_numpy(updates)
        assert_equal(x, values)
    picks = np.random.default_rng(1).integers(0, 3, len(x))
    total = nl.scatter_nd_add(x, picks[:, None], x)
    np.add.at(values, picks, values.copy())
    assert_equal(total, values)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_moves(dtype, device):
    sample_on_opencl(device, dtype in ("bool", "complex128"))
    x = random_tensor(9, dtype, device)
    assert_equal(x[[8, 0]], to_numpy(x)[[8, 0]])
    assert_equal(nl.scatter_add(nl.zeros_like(x), 0, np.arange(9)[::-1], x), to_numpy(x)[::-1])


def test_a_scatter_is_ordered_with_pending_work(device):
    x = nl.arange(LARGE, device=device) * 2
    before = x + 1
    order = nl.arange(LARGE, device=device)[::-1]
    x[order] = x
    order[:] = 0
    x += 1
    assert_equal(x[::-1], to_numpy(before))


def test_large_masks(device):
    x = random_tensor((400, 300), "float32", device)
    values = to_numpy(x)
    for array in (x, values):
        array[array < 0] = 0
        array[array > 1] *= -1
    assert_equal(x[x < 0], values[values < 0])


def test_a_gradient_ignores_later_changes_to_the_indices():
    x, picks = nl.ones(3, requires_grad=True), nl.tensor([0, 0, 2])
    y = x[picks].sum()
    picks[:] = 1
    y.backward()
    assert x.grad.tolist() == [2, 0, 1]


def test_half_gradients_add_up_in_float32():
    x = nl.ones(1, "float16", requires_grad=True)
    x[nl.zeros(5000, "int64")].sum().backward()
    assert_close(x.grad, [5000])


def test_one_hot(device):
    assert_equal(
        nl.one_hot(nl.tensor([[2], [0]], "uint8", device=device), 3), np.eye(3)[[[2], [0]]]
    )
