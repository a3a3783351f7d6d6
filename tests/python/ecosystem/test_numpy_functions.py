import io

import ndloom as nl
import numpy as np
import pytest
from against_numpy import ARRAYS, assert_same, cases, evaluate, on_numpy

STATISTICS = """
    np.sum(u), np.sum(m, 0), np.sum(f, 1, "float64", None, True), np.sum(x, where=m, initial=1)
    np.prod(u, 0), np.nansum(n, 1), np.nanprod(n, axis=0), np.sum(e, 0), np.sum(s)
    np.cumsum(u), np.cumprod(x, 1), np.nancumsum(n, 1), np.nancumprod(n), np.cumsum(s)
    np.max(i), np.amin(x, 0, v), np.max(x, 1, None, True, 1.0), np.nanmax(n, 1), np.nanmin(n)
    np.all(k, 0), np.any(x > 1, axis=1, keepdims=True), np.all(m, where=m), np.any(e)
    np.mean(i), np.mean(m, 0), np.mean(f, 1, "float64"), np.mean(z), np.mean(x, ())
    np.mean(f, 1, where=m, keepdims=True), np.mean(x, 0, out=v), np.nanmean(n, 1), np.mean(e, 0)
    np.var(i), np.var(f, 0, ddof=1), np.std(x, (0, 1), None, None, 2, True), np.std(z, 1)
    np.var(x, 1, where=m, ddof=1), np.var(x, 0, ddof=4), np.var(x, ddof=-1), np.std(e, 0)
    np.nanvar(n, 1, ddof=1), np.nanstd(n, 0, ddof=1), np.std(u, dtype="float32"), np.var(s)
    np.argmax(x), np.argmin(n, 1), np.argmax(m, 0, keepdims=True), np.ptp(u, 1)
    np.median(i), np.median(f, 1, keepdims=True), np.median(n, 1), np.median(t, (0, 2))
    np.quantile(f, 0.3), np.quantile(x, [0.1, 0.5], 1), np.percentile(i, 35, 0, keepdims=True)
    np.quantile(i, 0.5, method="nearest"), np.nanpercentile(n, [20, 90], 1, method="midpoint")
    np.count_nonzero(k, 0), np.bincount(k[0], minlength=6), np.bincount(k[0], f[0])
    np.sort(n), np.sort(x, None), np.argsort(k, 0, "stable"), np.searchsorted(np.sort(v), f)
    np.unique(k), np.unique(n.reshape(-1), True, True, True), np.unique(n, equal_nan=False)
"""
ELEMENTS = """
    np.where(m, i, f), np.where(k, f, 0), np.where(m, 1, 0.1), np.where(m)
    np.nonzero(k), np.flatnonzero(m), np.argwhere(m)
    np.clip(k, 0.5, 2), np.clip(f, None, 0), np.clip(x, v, None), np.clip(x, 1, -1, out=y)
    np.round(x, 2), np.round(f), np.around(i, -3), np.round(k, 1), np.round(z)
    np.real(z), np.imag(z), np.real(k), np.imag(f), np.nan_to_num(n, nan=4), np.nan_to_num(k)
    np.isclose(i, i + 1, rtol=0), np.isclose(x, y, atol=1), np.isclose(n, n, equal_nan=True)
    np.isin(k, [1, 2.5]), np.isin(k, k[0, :2], invert=True)
    np.diff(u), np.diff(m, axis=0), np.diff(f, 2, prepend=0.5), np.diff(x, 0)
    np.take(x, [[1, -2]]), np.take(x, k, 1), np.take(x, 9, -1, mode="wrap"), np.take(x, [], 0)
    np.take(v, [-3, 8], mode="clip"), np.take_along_axis(x, k, 0), np.take_along_axis(x, k[0], None)
    (np.copyto(x, v, where=m), np.copyto(f, 3), x, f)[2:]
"""
SHAPES = """
    np.reshape(x, (3, -1)), np.reshape(t, (4, 6), order="F"), np.ravel(x.T), np.ravel(t, "F")
    np.transpose(t), np.transpose(t, (1, 0, 2)), np.moveaxis(t, 0, -1), np.swapaxes(t, 0, 2)
    np.squeeze(x[:1]), np.expand_dims(x, (0, -1)), np.broadcast_to(v, (2, 6))
    tuple(np.broadcast_arrays(x, v, 1)), np.atleast_1d(s), tuple(np.atleast_2d(s, v))
    tuple(np.atleast_3d(s, v, x, t))
    np.flip(t), np.flipud(x), np.fliplr(x), np.roll(x, 2), np.roll(x, (1, -2), (0, 1))
    np.tril(x, 1), np.triu(x), np.diag(v, 1), np.diag(x, -1), np.diagonal(t, 1)
    np.concatenate([i, f]), np.concatenate((x, v), None), np.concatenate([u, u], 1, dtype="int16")
    np.concatenate([x[:1], x[1:]], out=f), np.stack([v, np.ones(6)], -1), np.append(k, 0.5)
    np.vstack([v, x]), np.hstack([v, s]), np.hstack([x, k]), np.dstack([v, v])
    np.column_stack([v, x.T]), np.split(x, 3, 1), np.array_split(v, 4), np.split(v, [1, 9])
    np.repeat(x, 2), np.repeat(x, [1, 0, 2, 1], 0), np.tile(v, 2), np.tile(x, (2, 1, 2))
    np.zeros_like(u), np.ones_like(x, "int8", shape=3), np.full_like(k, 2.7), np.full_like(x, v)
    np.zeros(2, like=x), np.full((2, 1), 0.1, like=x), np.eye(2, 3, 1, like=x), np.copy(x)
    np.array([0.1], ndmin=2, like=x), np.asarray(k, "f4", like=x), np.arange(0, 1, 0.25, like=x)
"""
ALGEBRA = """
    np.dot(i, f.T), np.dot(x, v), np.dot(f, 2.0), np.dot(x.T, t.mT), np.dot(x, y.T, q)
    np.inner(x, y), np.vdot(z, x), np.outer(u, v), np.kron(k, v), np.trace(t), np.trace(u, 1)
    np.tensordot(x, y), np.tensordot(t, x, ([2], [0])), np.tensordot(m, m, (0, 0))
    np.einsum("ij,kj", i, f), np.einsum("ij->i", u), np.einsum("ij,ij", u, u, dtype="int64")
    np.linalg.norm(t), np.linalg.norm(i, 1, 0), np.linalg.norm(x, 2), np.linalg.norm(z, axis=1)
    np.linalg.norm(t, np.inf, (2, 0), True), np.linalg.norm(x, "nuc")
    np.linalg.inv(q), np.linalg.solve(p, k), np.linalg.det(k[:, :4]), np.linalg.slogdet(q)
    np.linalg.cholesky(p), np.linalg.qr(x), np.linalg.qr(i, "r"), np.linalg.pinv(k)
    np.linalg.svd(x, False)[1], np.linalg.svd(i, compute_uv=False), np.linalg.eigh(q, "U")[0]
    np.linalg.eigvalsh(q), np.linalg.matrix_power(k[:, :4], 3), np.linalg.matrix_power(p, -2)
    np.fft.fft(k), np.fft.ifft(z, 7, 0, "ortho"), np.fft.rfft(x, norm="forward"), np.fft.irfft(z)
    np.fft.hfft(z, 5), np.fft.ihfft(v), np.fft.fft2(t), np.fft.ifftn(t), np.fft.fft(x, out=z)
    np.fft.rfftn(t, (3, 5), (2, 0)), np.fft.irfft2(z), np.fft.fftshift(k), np.fft.ifftshift(t, 1)
"""


@pytest.mark.parametrize("expression", cases(STATISTICS) + cases(ELEMENTS) + cases(SHAPES))
def test_functions_give_numpys_dtypes_and_values(expression, device):
    result = evaluate(expression, lambda array: nl.tensor(array, device=device))
    assert_same(result, on_numpy(expression))


@pytest.mark.parametrize("expression", cases(ALGEBRA))
def test_products_and_decompositions(expression):
    assert_same(evaluate(expression, nl.tensor), on_numpy(expression), 1e-11)


@pytest.mark.parametrize(
    ("expression", "error", "message"),
    [
        ("np.concatenate([x, y], dtype=int)", TypeError, "cannot cast float64 to int64"),
        ("np.concatenate([v, np.ma.ones(2)])", TypeError, "MaskedArray|no implementation"),
        ("np.split(v, 4)", ValueError, "equal sections"),
        ("np.linalg.inv(q * 0)", np.linalg.LinAlgError, "singular"),
    ],
)
def test_what_cannot_be_honoured_is_refused(expression, error, message):
    with pytest.raises(error, match=message):
        evaluate(expression, nl.tensor)


def test_questions_get_numpys_answers():
    questions = """(
        np.shape(x), np.ndim(t), np.size(x), np.size(x, 1), np.result_type(i, f),
        np.allclose(x, x + 1e-12), np.allclose(x, y), np.array_equal(k, k), np.array_equal(k, "k"),
        np.shares_memory(x, x[1:]), np.shares_memory(x, y), np.array2string(v), np.iscomplexobj(z),
    )"""
    assert evaluate(questions, nl.tensor) == on_numpy(questions)


def test_numpys_testing_and_saving_read_tensors():
    x, file = nl.tensor(ARRAYS["x"], requires_grad=True), io.BytesIO()
    np.save(file, x)
    file.seek(0)
    for check in (
        np.testing.assert_allclose,
        np.testing.assert_array_equal,
        np.testing.assert_equal,
        np.testing.assert_almost_equal,
        np.testing.assert_array_almost_equal,
    ):
        check(x, ARRAYS["x"])
        check(x.sum(), np.array(x.sum().item()))
        with pytest.raises(AssertionError):
            check(x, ARRAYS["y"])
    np.testing.assert_array_equal(np.load(file), ARRAYS["x"])


def test_views_stay_views_and_copies_are_copies():
    x = nl.zeros((2, 3))
    for view in (np.reshape(x, 6), np.ravel(x), np.transpose(x), np.split(x, 2)[0]):
        assert np.shares_memory(view, x)
    for copy in (np.copy(x), np.sum(x, ()), np.array(x, like=x), np.take(x, 0, 0), np.round(x)):
        assert not np.shares_memory(copy, x)
