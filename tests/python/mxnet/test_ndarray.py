"""The MXNet dialect. Setting MXNET_MODULE=mxnet runs the same tests on the real framework."""

import importlib
import os
import pydoc

import numpy as np
import pytest

mx = importlib.import_module(os.environ.get("MXNET_MODULE", "ndloom.mxnet"))
nd, autograd = mx.nd, mx.autograd

GRID = np.arange(12, dtype=np.float32).reshape(3, 4)
OTHER = np.array([[5, 1, 2, 2], [7, 3, 6, 1], [8, 2, 4, 9]], np.float32)


def same(array, expected, dtype=np.float32):
    assert (array.shape, array.dtype) == (np.shape(expected), dtype)
    np.testing.assert_allclose(array.asnumpy(), expected, rtol=1e-6)


@pytest.fixture
def x():
    return nd.arange(12).reshape((3, 4))


@pytest.fixture
def y():
    return nd.array(OTHER.astype(int).tolist())


def test_creation_and_printing():
    row = nd.arange(4)
    assert (row.shape, row.size, row.context) == ((4,), 4, mx.cpu())
    assert str(row) == "\n[0. 1. 2. 3.]\n<NDArray 4 @cpu(0)>"
    assert repr(row.reshape((-1, 2))) == "\n[[0. 1.]\n [2. 3.]]\n<NDArray 2x2 @cpu(0)>"
    same(nd.zeros((2, 3, 4)), np.zeros((2, 3, 4)))
    same(nd.ones(3, dtype="int32"), np.ones(3), np.int32)
    same(nd.full((1, 2), 7), [[7, 7]])
    same(nd.arange(1, 3, 0.5, repeat=2), np.repeat(np.arange(1, 3, 0.5), 2))


def test_random_arrays():
    mx.random.seed(1)
    draws = nd.random.normal(3, 2, shape=(300, 400))
    assert (draws.shape, draws.dtype) == ((300, 400), np.float32)
    assert (draws.asnumpy().mean(), draws.asnumpy().std()) == pytest.approx((3, 2), abs=0.03)
    assert nd.random.normal(shape=1).shape == nd.random.uniform().shape == (1,)
    assert nd.random.uniform(5, 6, out=draws).min().asscalar() >= 5
    with pytest.raises(mx.MXNetError):
        nd.random.normal(0, -2, shape=(4,)).asnumpy()


def test_arithmetic(x, y):
    same(x + y, GRID + OTHER)
    same(x * y, GRID * OTHER)
    same(x / y, GRID / OTHER)
    same(y.exp(), np.exp(OTHER))
    same(x == y, GRID == OTHER)
    same(2 - x**2, 2 - GRID**2)
    same(x % (y - 2), np.where(OTHER == 2, 0, GRID % np.where(OTHER == 2, 1, OTHER - 2)))
    same(nd.clip(nd.relu(x - 3), 1, 5), np.clip(GRID - 3, 1, 5))
    same(nd.where(nd.array([1, 0, 1]), x, y), [GRID[0], OTHER[1], GRID[2]])


def test_dtypes_never_promote():
    whole = nd.array([-7, 3], dtype="int32")
    same(whole * 0.5, [0, 0], np.int32)
    same(whole / 2, [-3, 1], np.int32)
    same(whole > 0, [0, 1], np.int32)
    same(whole.sum(), [-4], np.int32)
    with pytest.raises(mx.MXNetError):
        whole + nd.ones(2)


def test_products_and_joins(x, y):
    same(nd.dot(x, y.T), GRID @ OTHER.T)
    same(nd.dot(x, y, transpose_a=True), GRID.T @ OTHER)
    same(nd.dot(x[0], y[0]), [GRID[0] @ OTHER[0]])
    cube = x.reshape((3, 2, 2))
    same(nd.dot(y.T, cube), np.tensordot(OTHER.T, cube.asnumpy(), 1))
    same(nd.dot(cube, cube, transpose_b=True), np.tensordot(*[cube.asnumpy()] * 2, (2, 2)))
    same(nd.concat(x, y, dim=0), np.concatenate([GRID, OTHER]))
    same(nd.concat(x, y), np.concatenate([GRID, OTHER], 1))


def test_reductions(x, y):
    same(x.sum(), [66])
    same(nd.mean(x, axis=0, exclude=True, keepdims=True), GRID.mean(1, keepdims=True))
    same(y.argmax(axis=1), [0, 0, 3])
    same(nd.norm(nd.array([3, 4])), [5])
    same(x.norm(ord=1, axis=0), GRID.sum(0))
    assert type(nd.array([1.5]).asscalar()) is np.float32
    with pytest.raises(ValueError, match="not a scalar"):
        x.asscalar()


def test_broadcasting(x):
    same(nd.arange(3).reshape((3, 1)) + nd.arange(2).reshape((1, 2)), [[0, 1], [1, 2], [2, 3]])
    with pytest.raises(mx.MXNetError, match="broadcast"):
        x + x.reshape((6, 2))
    with pytest.raises(mx.MXNetError):
        nd.elemwise_add(x, x[0:1])


def test_reshape_codes():
    cube = nd.zeros((2, 3, 4))
    assert cube.reshape(0, -1).shape == cube.flatten().shape == (2, 12)
    assert cube.reshape((-3, -2)).shape == (6, 4)
    assert cube.reshape((-4, 1, -1, -2)).shape == (1, 2, 3, 4)
    assert nd.reshape(cube, shape=(-1, 0), reverse=True).shape == (6, 4)
    assert cube.reshape((2, 5)).shape == (2, 5)
    with pytest.raises(mx.MXNetError):
        cube.reshape((5, 5))


def test_indexing(x):
    same(x[1:3], GRID[1:3])
    same(x[1, 2], [6])
    same(x[1][2], [6])
    x[1:2, :] = 12
    same(x, [GRID[0], [12] * 4, GRID[2]])
    with pytest.raises(IndexError):
        x[3]


def test_only_contiguous_slices_share(x):
    assert x[:] is x
    for copy in (x[:, 1], x[::2], x.T, nd.reshape(x, shape=(12,))):
        copy[:] = -1
    same(x, GRID)
    x[1, 1:][:] = -1
    x.reshape((12,))[0] = -2
    assert x.asnumpy().flat[[0, 5, 7, 8]].tolist() == [-2, -1, -1, 8]


def test_writes_keep_the_object(x, y):
    z = original = nd.zeros_like(x)
    z[:] = x + y
    same(z, GRID + OTHER)
    assert nd.elemwise_add(x, nd.ones_like(x), out=z) is original
    z += y
    assert z is original
    same(z, GRID + 1 + OTHER)
    assert z + x is not original


def test_numpy_is_always_copied():
    source = np.ones((2, 3))
    array = nd.array(source)
    source[:] = array.asnumpy()[:] = 0
    same(array, np.ones((2, 3)))


def test_gradients_are_recorded_in_scope_and_overwritten():
    column = nd.arange(4).reshape((4, 1))
    column.attach_grad()
    gradient = column.grad
    same(gradient, np.zeros((4, 1)))
    for _ in range(2):
        with autograd.record():
            assert autograd.is_training()
            result = 4 * nd.dot(column.T, column)
        result.backward()
        same(gradient == 8 * column, np.ones((4, 1)))
    assert not autograd.is_training()
    with pytest.raises(mx.MXNetError):
        (column * 2).backward()
    column[:] -= column.grad
    same(column, [[0], [-7], [-14], [-21]])


def test_accumulating_pausing_and_seeds(x, y):
    x.attach_grad("add")
    for seed in (None, y):
        with autograd.record():
            with autograd.pause():
                constant = x * 1
            result = x * constant
            with pytest.raises(mx.MXNetError):
                result += 1
        result.backward(seed)
    same(x.grad, GRID + GRID * OTHER)


@pytest.mark.parametrize(("start", "slope"), [(0.75, 2048), (-3, 512 * 64)])
def test_gradients_follow_control_flow(start, slope):
    a = nd.array([start])
    a.attach_grad()
    with autograd.record():
        b = a
        while b.norm().asscalar() < 1000:
            b = b * 2
        c = b if b.sum().asscalar() > 0 else 64 * b
    c.backward()
    same(a.grad, [slope])
    same(a.grad == c / a, [1])


def test_help():
    assert "normal" in dir(nd.random)
    for function in (nd.random_normal, nd.random.normal):
        assert "standard deviation" in pydoc.render_doc(function)
    assert "ones" in pydoc.render_doc(nd.ones_like)
