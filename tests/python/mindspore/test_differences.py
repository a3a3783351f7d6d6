"""Where the dialect departs from MindSpore 2.10 on purpose, as the manual lists."""

import copy
import math

import ndloom.mindspore as ms
import numpy as np
import pytest
from ndloom.mindspore import Parameter, Tensor, ops
from ndloom.mindspore.common.initializer import initializer
from ndloom.mindspore.ops import operations

GRID = np.arange(6).reshape(2, 3)


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (3, ms.int32),
        (-(2**31), ms.int32),
        (2**31, ms.int64),
        (0.5, ms.float32),
        (True, ms.bool_),
        ((1, 2), ms.int32),
        ([[1], [2]], ms.int32),
        ([1, -(2**31) - 1], ms.int64),
        ([True, 2], ms.int32),
        ([1, 2.5], ms.float32),
    ],
)
def test_python_numbers_have_32_bits_where_that_holds_them(data, dtype):
    x = Tensor(data)
    assert x.dtype is dtype
    np.testing.assert_array_equal(x.asnumpy(), data)


def test_a_parameter_prints_its_name_and_value():
    assert str(Parameter(Tensor(GRID), name="a")) == "Parameter (name=a, value=[[0 1 2]\n [3 4 5]])"
    ones = Parameter(initializer("ones", [1, 2, 2], ms.float32), name="b")
    assert repr(ones) == "Parameter (name=b, value=[[[1. 1.]\n  [1. 1.]]])"


@pytest.mark.parametrize("dtype", ms.dtype.all_types, ids=str)
def test_all_and_any_take_every_dtype(dtype):
    x = Tensor([[1, 0], [2, 3]], dtype)
    assert (bool(x.all()), bool(x.any())) == (False, True)
    assert x.all(1).tolist() == operations.ReduceAll()(x, 1).tolist() == [False, True]
    assert x.any(0, keep_dims=True).tolist() == [[True, True]]


@pytest.mark.parametrize(
    "key",
    [
        np.s_[::-1, -1:0:-2],
        np.s_[np.array([-1, 0]), :, np.array([[-4], [1]])],
        np.s_[..., np.array([True, False, True, True])],
        np.s_[1, None, np.array([2, 0]), True],
        np.s_[False],
    ],
    ids=str,
)
def test_indexing_is_numpys_in_full(key):
    array = np.arange(24).reshape(2, 3, 4)
    x = Tensor(array)
    parts = key if isinstance(key, tuple) else (key,)
    own_key = tuple(Tensor(part) if isinstance(part, np.ndarray) else part for part in parts)
    np.testing.assert_array_equal(x[own_key].asnumpy(), array[key], strict=True)
    x[own_key] = array[key] = -1
    np.testing.assert_array_equal(x.asnumpy(), array)


def test_a_reversed_slice_is_a_view():
    x = Tensor([1, 2, 3])
    x[::-1][0] = 9
    assert x.tolist() == [1, 2, 9]


def test_operators_that_were_removed_still_work():
    x = Tensor(GRID)
    assert repr(operations.ScalarToArray()(2.0)) == "Tensor(shape=[], dtype=Float32, value= 2)"
    assert str(operations.ScalarToArray()(2.0)) == "2.0"
    assert ops.scalar_to_array(2).dtype is ms.int32
    packed = operations.Pack(axis=1)((x, x * 2))
    assert packed.tolist() == np.stack((GRID, GRID * 2), 1).tolist()
    assert operations.Unpack(1)(packed)[1].tolist() == (GRID * 2).tolist()
    assert operations.TensorAdd()(x, x[0]).tolist() == (GRID + GRID[0]).tolist()
    assert operations.GatherV2()(x, Tensor([2]), 1).tolist() == [[2], [5]]
    assert operations.Gelu()(Tensor(1.0)).item() == pytest.approx(0.841192, abs=1e-6)


@pytest.mark.parametrize("dtype", ms.dtype.number_type, ids=str)
def test_every_dtype_has_every_kernel(dtype):
    x = Tensor([1, 4], dtype)
    assert (x * x + x).tolist() == [2, 20]
    assert ops.sqrt(x).tolist() == [1, 2]
    assert ops.cumsum(x, 0).tolist() == [1, 5]
    assert ops.matmul(x, x).item() == 17


def test_methods_with_an_underscore_write_in_place():
    x = Tensor([1.0, -2.0, 3.0])
    alias = x[:]
    assert x.add_(1, alpha=2).mul_(2).sub_(2).div_(2).clamp_(max=3) is x
    assert alias.tolist() == [2, -1, 3]
    assert x.masked_fill_(x < 0, 5).remainder_(3).tolist() == alias.tolist() == [2, 2, 0]
    assert x.fill_(7).tolist() == alias.tolist() == [7, 7, 7]
    assert x.zero_().exp_().tolist() == alias.tolist() == [1, 1, 1]
    assert ops.relu(x.sub_(2), inplace=True).tolist() == alias.tolist() == [0, 0, 0]
    whole = Tensor([1, 2])
    with pytest.raises(TypeError, match="Float32 cannot be written into Int32"):
        whole.mul_(0.5)
    assert whole.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((name, ()) for name in ("erfinv", "floor", "log", "sigmoid", "sign")),
        ("floor_divide", (0.25,)),
        ("addmm", (ops.ones((1, 2)), ops.ones((2, 2)))),
        ("masked_scatter", (Tensor([False, True]), Tensor([5.0]))),
    ],
)
def test_a_method_with_an_underscore_writes_what_its_plain_form_returns(name, arguments):
    x = Tensor([[0.3, 0.8]])
    expected = getattr(x, name)(*arguments).tolist()
    assert expected != x.tolist()
    assert getattr(x, f"{name}_")(*arguments) is x
    assert x.tolist() == expected


def test_a_deep_copy_has_its_own_elements():
    x = Tensor([1.0])
    copy.deepcopy(x)[0] = 2
    assert x.item() == 1


def test_values_that_mindspore_gets_wrong_are_right():
    assert repr(ops.full((), 1.5)) == "Tensor(shape=[], dtype=Float32, value= 1.5)"
    assert (ops.sum(Tensor([])).item(), ops.any(Tensor([])).item()) == (0, False)
    assert Tensor([2**62 + 1]).sum().item() == 2**62 + 1
    assert (Tensor(1, ms.float64) * 0.1).item() == Tensor(1, ms.float64).clamp(0, 0.1).item() == 0.1
    assert ops.xlogy(Tensor(0.0), Tensor(0.0)).item() == 0
    assert math.isnan(ops.maximum(Tensor(math.nan), Tensor(1.0)))
    assert ops.abs(Tensor(3 + 4j)).dtype is ms.float64
    assert ops.clip_by_norm(Tensor([3.0, -1.0]), 1, 1).tolist() == pytest.approx([0.75, -0.25])
    x = Tensor(GRID)
    assert ops.ReduceSum(skip_mode=True)(x, ()).tolist() == GRID.tolist()
    assert ops.strided_slice(x, (0, 1), (1, 2), (1, 1), ellipsis_mask=1).tolist() == [[1], [4]]
    assert ops.strided_slice(x, (0, 1), (1, 2), (1, 1), new_axis_mask=1).tolist() == [[[3, 4, 5]]]


def test_gradients_that_mindspore_gets_wrong_are_right():
    x = Tensor([-2.0, 3.0])
    assert ms.grad(lambda a, b: a * b)(x, x).tolist() == [-2, 3]
    assert ms.grad(ops.selu)(x)[0].item() == pytest.approx(1.7580993 * math.exp(-2))
    assert ms.grad(ops.xdivy)(Tensor(0.0), Tensor(4.0)).item() == 0.25


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x // 0, ZeroDivisionError, "zero"),
        (lambda x: x % 0, ZeroDivisionError, "zero"),
        (lambda x: x**-1, ValueError, "negative"),
        (lambda x: x[0, 0][0], IndexError, "too many"),
        (lambda x: x[Tensor([5])], IndexError, "5"),
        (lambda x: x.take(Tensor([6]), mode="raise"), IndexError, "6"),
        (lambda x: x.__setitem__(0, Tensor([1, 2])), ValueError, r"\(2,\)"),
        (lambda x: x @ x, ValueError, r"\(2, 3\) and \(2, 3\)"),
        (lambda x: ops.concat((x, x * 0.5)), TypeError, "Int64, Float32"),
        (lambda x: ops.norm(x[None] * 1.0, 2), ValueError, "ord 2"),
        (lambda x: ops.t(x[None]), ValueError, "rank 0 to 2"),
        (lambda x: ops.Unstack(num=3)(x), ValueError, "3 slices"),
        (lambda x: ops.Range(maxlen=2)(0, 5, 1), ValueError, "maxlen"),
        (lambda x: ops.tuple_to_array((1, 2.5)), TypeError, "one type"),
        (lambda x: ms.grad(ops.square)(x), TypeError, "Int64 has no gradient"),
    ],
)
def test_errors_come_at_the_call_and_change_nothing(call, error, message):
    x = Tensor(GRID)
    with pytest.raises(error, match=message):
        call(x)
    assert x.tolist() == GRID.tolist()


def test_ldexp_does_not_overflow_on_the_way():
    assert float(ops.ldexp(Tensor(2.0**-100), Tensor(200))) == 2.0**100
