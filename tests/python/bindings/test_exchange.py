import gc
import weakref

import ndloom as nl
import numpy as np
import pytest
from support import DTYPES, LARGE, assert_equal

NUMPY_DTYPES = [dtype for dtype in DTYPES if dtype != "bfloat16"]


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
@pytest.mark.parametrize("convert", [(nl.from_numpy, np.asarray), (nl.from_dlpack, np.from_dlpack)])
def test_memory_is_shared_both_ways(dtype, convert):
    to_tensor, to_array = convert
    array = np.zeros((4, 6), dtype)[::-1, ::2]
    x = to_tensor(array)
    back = to_array(x)
    assert (x.dtype, back.dtype, back.strides) == (dtype, dtype, array.strides)
    assert np.dtype(x.dtype) == array.dtype
    x[1] = 1
    array[2] = 1
    assert_equal(x, array)
    assert back[1:3].all()


def test_each_side_keeps_the_memory_alive():
    array = np.arange(LARGE)
    watcher = weakref.ref(array)
    x = nl.from_numpy(array)[5:]
    del array
    gc.collect()
    assert x[0].item() == 5
    del x
    assert watcher() is None
    exported = (nl.arange(LARGE) + 1).numpy()
    nl.zeros(LARGE, "int64").wait()
    assert exported[-1] == LARGE


def test_a_large_write_is_visible_at_once():
    array = np.ones(LARGE, np.float32)
    x = nl.from_numpy(array)
    x += nl.ones(LARGE) * 2
    assert (array == 3).all()


def test_two_tensors_over_one_array_overlap_safely():
    array = np.arange(LARGE)
    nl.from_numpy(array[1:])[...] = nl.from_numpy(array[:-1])
    assert array[1:].tolist() == list(range(LARGE - 1))


@pytest.mark.parametrize("convert", [nl.from_numpy, nl.from_dlpack])
def test_read_only_memory_is_never_written(convert):
    array = np.arange(3.0)
    array.flags.writeable = False
    x = convert(array)
    with pytest.raises(ValueError, match="add: the destination is read-only"):
        x += 1
    assert not x.numpy().flags.writeable
    assert (x + 1).tolist() == [1, 2, 3]


def test_what_must_not_be_written_is_exported_read_only():
    assert not nl.ones(2, requires_grad=True).numpy().flags.writeable
    assert not nl.broadcast_to(nl.ones(1), (3,)).numpy().flags.writeable


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        (np.array([1 + 2j], ">c16"), "byte order"),
        (np.frombuffer(b"\0" + np.ones(2).tobytes(), float, offset=1), "not aligned"),
        (np.ones(3, [("a", "c8"), ("b", "f4")])["a"], "not whole elements"),
    ],
)
def test_awkward_arrays_are_copied_or_refused(array, reason):
    with pytest.raises(ValueError, match=reason):
        nl.from_numpy(array)
    assert_equal(nl.asarray(array), array)


def test_copy_arguments():
    array = np.ones(3, np.float32)
    x = nl.asarray(array)
    assert nl.asarray(x) is x
    for copied in (
        nl.tensor(array),
        nl.asarray(array, copy=True),
        nl.from_dlpack(array, copy=True),
    ):
        assert not np.shares_memory(copied.numpy(), array)
    assert not np.shares_memory(np.array(x), array)
    with pytest.raises(ValueError, match="cannot become float64 on cpu without a copy"):
        nl.asarray(array, "float64", copy=False)
    with pytest.raises(ValueError, match="a list cannot be shared"):
        nl.asarray([1], copy=False)


def test_bfloat16_crosses_only_by_dlpack():
    x = nl.ones(2, "bfloat16")
    with pytest.raises(BufferError, match="NumPy has no bfloat16"):
        np.asarray(x)
    assert nl.from_dlpack(x).dtype == nl.bfloat16


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_degenerate_shapes(shape):
    assert nl.from_numpy(np.ones(shape)).numpy().shape == shape
    assert np.from_dlpack(nl.from_dlpack(np.ones(shape))).shape == shape


def test_numpy_operands_give_tensors():
    x = nl.ones(2)
    for result in (np.ones(2) + x, x + np.ones(2), np.float32(2) * x, np.ones((2, 2)) @ x):
        assert isinstance(result, nl.Tensor)
        assert result.tolist() == [2, 2]


@pytest.mark.parametrize("version", [None, (0, 8)])
def test_read_only_memory_needs_versioned_dlpack(version):
    x = nl.asarray(b"abcd")
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__(max_version=version)
    assert not np.from_dlpack(x).flags.writeable
    assert type(x.__dlpack__(max_version=version, copy=True)).__name__ == "PyCapsule"
