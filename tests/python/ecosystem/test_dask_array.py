import dask
import dask.array as da
import ndloom as nl
import numpy as np
import pytest
from against_numpy import assert_same, cases, evaluate, on_numpy
from dask.sizeof import sizeof

da.register_chunk_type(nl.Tensor)

EXPRESSIONS = """
    np.exp(x) * y - 2 / (1 + abs(x))
    np.where(x > 0, x, v)
    np.divide(i, 3) + np.sqrt(k)
    np.clip(f, 0, 1).astype("float64")
    np.conj(z) * z.real
    x.sum()
    u.sum(axis=0)
    x.prod(axis=1, keepdims=True)
    x.mean()
    i.mean(axis=1)
    f.mean(axis=0)
    x.var(axis=0, ddof=1)
    x.std()
    k.std(axis=1)
    x.max(axis=0)
    x.min()
    x.argmax(axis=1)
    x.argmin()
    m.any(axis=0)
    m.all()
    np.nansum(n, axis=0)
    np.nanmean(n, axis=0)
    np.nanmax(n, axis=0)
    np.nanstd(n, axis=0)
    np.cumsum(x, axis=1)
    x @ y.T
    x @ v
    k.T @ f
    np.dot(x.T, y)
    np.tensordot(t, x, axes=(2, 0))
    np.einsum("ij,kj->ik", x, y)
    np.linalg.norm(x, axis=1)
    x[1:, ::-2]
    x[[3, 0, 1]]
    x.reshape(2, 2, 6)
    np.concatenate([x, y], axis=1)
    np.stack([x, y])
    np.roll(x, 1, 0)
    np.tril(x)
    np.ones_like(x)
"""


def chunked(array):
    return da.from_array(nl.tensor(array), chunks=3)


@pytest.mark.parametrize("expression", cases(EXPRESSIONS))
def test_chunks_stay_tensors_and_match_numpy(expression):
    lazy, expected = evaluate(expression, chunked), on_numpy(expression)
    whole, *chunks = dask.compute(lazy, *lazy.to_delayed().ravel(), scheduler="sync")
    assert {type(chunk) for chunk in chunks} == {nl.Tensor}
    assert lazy.dtype == expected.dtype
    assert_same(whole, expected)


def test_a_tensor_mixes_with_a_dask_array_lazily():
    x, row = chunked(np.ones((4, 2))), nl.tensor([1.0, 2.0], "float64")
    for lazy in (x * row, row * x, np.multiply(row, x)):
        assert isinstance(lazy, da.Array)
        assert_same(lazy.compute(), np.ones((4, 2)) * [1, 2])


def test_dask_can_choose_the_chunks():
    assert_same(da.from_array(nl.arange(5)).sum().compute(), 10)


def test_numpy_chunks_convert_there_and_back():
    x = da.arange(7.0, chunks=3).map_blocks(nl.asarray).rechunk(2)
    assert_same((x * 2).compute(), np.arange(7.0) * 2)
    assert type(x.map_blocks(np.asarray).compute()) is np.ndarray
    assert "ndloom.Tensor" in repr(x)


def test_dask_knows_a_tensors_size_and_contents():
    assert 4000 < sizeof(nl.ones(1000)) < 4500
    assert sizeof(nl.broadcast_to(nl.ones(1), (1000,))) < 500
    tokens = [dask.tokenize.tokenize(x) for x in (nl.ones(3), nl.ones(3), nl.zeros(3))]
    assert tokens[0] == tokens[1] != tokens[2]
