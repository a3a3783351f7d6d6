"""Operators that MindSpore cannot run on a CPU, against NumPy and SciPy."""

import ndloom.mindspore as ms
import numpy as np
import pytest
import scipy.linalg
import scipy.special
from ndloom.mindspore import Tensor, ops

A = np.random.default_rng(0).standard_normal((3, 3))
HOLED = np.where(A > 0.6, np.nan, A)
ORDER = np.argsort(A[0])
ROWS = np.array([2, 0, 2])


def triplet_loss(anchor, near, far):
    def distance(a, b):
        return np.abs(a - b + 1e-6).sum(1)

    nearest = np.minimum(distance(anchor, far), distance(near, far))
    return np.maximum(2 + distance(anchor, near) - nearest, 0).mean()


def rows_added(array):
    result = array.copy()
    np.add.at(result, ROWS, 2 * array)
    return result


def columns_added(array):
    result = array.copy()
    np.add.at(result, (0, ROWS), array[0])
    return result


CASES = {
    "round": (lambda x: x.round(2), np.round(A, 2)),
    "round tens": (
        lambda x: ops.round((x * 100).long(), decimals=-1),
        (A * 100).astype(int).round(-1),
    ),
    "fmin": (lambda x: ops.Fmin()(Tensor(HOLED), x.T), np.fmin(HOLED, A.T)),
    "bitwise_not": (lambda x: (x > 0).bitwise_not(), A <= 0),
    "DivNoNan": (lambda x: ops.DivNoNan()(Tensor([7, 7]), Tensor([0, 2])), [0, 3]),
    "roll": (lambda x: ops.Roll((1, -1), (0, 1))(x), np.roll(A, (1, -1), (0, 1))),
    "flat roll": (lambda x: x.roll(2), np.roll(A, 2)),
    "repeat": (lambda x: x.repeat(2, 1, 2), np.tile(A, (2, 1, 2))),
    "AccumulateNV2": (lambda x: ops.AccumulateNV2()([x, x.T]), A + A.T),
    "empty arange": (lambda x: ms.numpy.arange(3, 0), []),
    "clone": (lambda x: x.clone(), A),
    "new_full": (lambda x: x.new_full((2,), 0.1), [0.1, 0.1]),
    "to": (lambda x: Tensor([1]).to(x, copy=True) / 3, [1 / 3]),
    "diag": (lambda x: x.diag(1), np.diag(A, 1)),
    "take": (lambda x: ops.take(x, Tensor([-1, 4])), A.take([-1, 4])),
    "nonzero": (lambda x: ops.stack(ops.nonzero(x > 0, as_tuple=True)), np.nonzero(A > 0)),
    "index_add": (lambda x: x.index_add(0, Tensor(ROWS), x, alpha=2), rows_added(A)),
    "scatter_add": (lambda x: x.scatter_add(1, Tensor(ROWS[None]), x[:1]), columns_added(A)),
    "var": (lambda x: x.var(dim=0, keepdim=True), A.var(0, ddof=1, keepdims=True)),
    "prod": (lambda x: x.prod(axis=0, keep_dims=True), A.prod(0, keepdims=True)),
    "diff": (lambda x: ops.diff(x, 2), np.diff(A, 2)),
    "allclose": (lambda x: Tensor([x.allclose(x + 1e-9), x.allclose(x + 1)]), [True, False]),
    "CountNonZero": (lambda x: ops.CountNonZero([1])(x > 0), (A > 0).sum(1)),
    "EuclideanNorm": (lambda x: ops.EuclideanNorm()(x, Tensor([1])), np.linalg.norm(A, axis=1)),
    "quantile": (lambda x: ops.quantile(x, 0.3, 1), np.quantile(A, 0.3, 1)),
    "nanquantile": (lambda x: ops.nanquantile(Tensor(HOLED), 0.3), np.nanquantile(HOLED, 0.3)),
    "searchsorted": (
        lambda x: ops.searchsorted(x[0], x, side="right", sorter=Tensor(ORDER)),
        np.searchsorted(A[0], A, "right", ORDER),
    ),
    "searchsorted method": (lambda x: Tensor([1, 2]).searchsorted(2), 1),
    "bucketize": (lambda x: ops.bucketize(x, [0.0, 0.5]), np.digitize(A, [0, 0.5], right=True)),
    "einsum": (lambda x: ops.Einsum("ij,kj->ik")((x, x)), A @ A.T),
    "matrix_exp": (ops.MatrixExp(), scipy.linalg.expm(A)),
    "pinv": (lambda x: ops.pinv(x, atol=0.5), scipy.linalg.pinv(A, atol=0.5)),
    "qr": (lambda x: x[:, :2].qr(some=False)[1].abs(), abs(np.linalg.qr(A[:, :2], "complete").R)),
    "log_softmax": (lambda x: ops.log_softmax(x, 0), scipy.special.log_softmax(A, 0)),
    "layer_norm": (
        lambda x: ops.layer_norm(x, (3,), x[0], x[1], 0.1),
        (A - A.mean(1, keepdims=True)) / np.sqrt(A.var(1, keepdims=True) + 0.1) * A[0] + A[1],
    ),
    "BiasAdd": (lambda x: ops.BiasAdd("NHWC")(x[None], x[0]), A[None] + A[0]),
    "soft_margin_loss": (
        lambda x: ops.SoftMarginLoss("sum")(x, ops.sign(x.T)),
        np.log1p(np.exp(-A * np.sign(A.T))).sum(),
    ),
    "triplet_margin_loss": (
        lambda x: ops.triplet_margin_loss(x, x.T, -x, 2.0, 1, swap=True),
        triplet_loss(A, A.T, -A),
    ),
    "vmap": (lambda x: ms.vmap(ops.matmul, (1, None), 1)(x, x), (A.T @ A).T),
    "vmap of a constant": (lambda x: ms.vmap(lambda _, y: y, (0, None), None)(x, x), A),
    "vmap of several": (
        lambda x: ms.vmap(lambda pair: (pair[0], pair[0] * pair[1]), ((0, 1),))((x, x))[1],
        A * A.T,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_result_is_numpys(name):
    compute, expected = CASES[name]
    result = compute(Tensor(A))
    assert result.shape == np.shape(expected)
    np.testing.assert_allclose(result.asnumpy(), expected, rtol=1e-12, atol=1e-14)


def test_print_shows_each_argument(capsys):
    ops.Print()("loss", Tensor(2))
    assert capsys.readouterr().out == "loss\nTensor(shape=[], dtype=Int32, value= 2)\n"


def test_vmap_refuses_axes_that_disagree():
    with pytest.raises(ValueError, match="one positive length"):
        ms.vmap(ops.add)(ops.ones(2), ops.ones(3))
