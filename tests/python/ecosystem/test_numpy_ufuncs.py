import itertools

import ndloom as nl
import numpy as np
import pytest
import scipy.special
from against_numpy import assert_same, cases, evaluate, on_numpy
from ndloom._interop.numpy.ufuncs import KERNELS
from support import run_python

SAMPLES = {
    "bool": [True, False, True, True],
    "uint8": [0, 1, 7, 200],
    "int32": [-(2**24) - 1, -3, 0, 5, 40],
    "float16": [-2.5, 0, 0.5, 3],
    "float32": [-np.inf, -2.5, -0.0, 0.3, 1, 7, np.inf, np.nan],
    "float64": [-np.inf, -2.5, -0.0, 0.3, 1, 7, np.inf, np.nan],
    "complex128": [-2.5 + 1j, 0.3j, 1 + 2j],
}
DIVISIONS = {"floor_divide", "remainder", "fmod", "divmod", "reciprocal"}
UFUNCS = [getattr(np, name) for name in KERNELS if hasattr(np, name)]
SPECIAL = ["erf", "erfc", "erfinv", "erfcinv", "expit", "logit", "xlogy"]


def operands(ufunc, dtypes):
    arrays = [np.array(SAMPLES[dtype], dtype) for dtype in dtypes]
    if arrays[-1].dtype.kind in "biu" and ufunc.__name__ in DIVISIONS:
        arrays[-1] = arrays[-1][arrays[-1] != 0]
    if arrays[-1].dtype.kind == "i" and ufunc is np.power:
        arrays[-1] = arrays[-1][arrays[-1] >= 0]
    if ufunc is np.lcm:
        arrays = [array[abs(array) < 9] for array in arrays]  # An overflow has no right answer.
    if any(array.dtype.kind == "c" for array in arrays):
        arrays = [array[np.isfinite(array) & (array != 0) & (abs(array) < 9)] for array in arrays]
    return [arrays[0][:, None], *arrays[1:]]


@pytest.mark.parametrize(
    "ufunc",
    [u for u in UFUNCS if not u.signature] + [getattr(scipy.special, name) for name in SPECIAL],
    ids=lambda ufunc: ufunc.__name__,
)
def test_each_ufunc_gives_numpys_dtypes_and_values(ufunc):
    for dtypes in itertools.product(SAMPLES, repeat=ufunc.nin):
        arrays = operands(ufunc, dtypes)
        tensors = [nl.tensor(array) for array in arrays]
        try:
            with np.errstate(all="ignore"):
                expected = ufunc(*arrays)
        except TypeError:
            with pytest.raises(TypeError):
                ufunc(*tensors)
            continue
        try:
            result = ufunc(*tensors)
        except TypeError:
            # The core has no order for complex numbers, and lacks a few of their functions.
            assert "complex128" in dtypes or (ufunc is np.nextafter and expected.dtype == "float16")
            continue
        assert_same(result, expected)


CALLS = """
    np.divide(i, 3)
    np.sqrt(i)
    np.add(i, f)
    np.add(f, 0.1)
    np.add(f, [0.1])
    np.multiply(u, 2.5)
    np.power(2, k)
    np.less(u, 150.5)
    np.ones(6, "int64") * f
    np.ones((3, 4), "int32") @ f
    np.add(u, u, dtype="int32")
    np.add(x, y, dtype="float32")
    np.add(x, y, dtype=int, casting="unsafe")
    np.add(k, k, signature="dd->d")
    np.add(x, y, out=f)
    np.add(u, u, out=k)
    np.add(v, 1, out=x)
    np.add(1, 2.5, out=x)
    np.add(x, y, x)
    np.add(q, q.T, out=q)
    np.multiply(x, 9, out=k, casting="unsafe")
    np.add(x, y, out=f, where=m)
    np.add(x, y, out=y, where=[True, False] * 3)
    np.add(x, y, out=y, where=False)
    np.floor_divide(i, k, out=k, where=k != 0)
    np.divmod(x, 0.3, out=(y, None))
    np.matmul(i, f.T)
    np.matmul(m, m.T)
    np.matmul(u, u.T)
    np.matmul(x, y.T, out=q)
    np.matmul(v, v)
    np.subtract.outer(x, v)
    np.multiply.outer(u, 2)
    np.add.reduce(x)
    np.add.reduce(s)
    np.add.reduce(u, axis=None)
    np.add.reduce(u, axis=(), initial=1)
    np.add.reduce(u, 1, "uint8")
    np.add.reduce(m, 1, bool)
    np.add.reduce(x, 1, int)
    np.add.reduce(f, out=v)
    np.add.reduce(x, 1, keepdims=True, where=m, initial=5)
    np.add.reduce(e, initial=2)
    np.multiply.reduce(t, (0, -1))
    np.maximum.reduce(x, 1, where=m, initial=0.5)
    np.minimum.reduce(e, initial=7)
    np.maximum.reduce(m)
    np.logical_and.reduce(k, 1)
    np.logical_xor.reduce(m, None)
    np.bitwise_and.reduce(u, 1, where=m)
    np.bitwise_xor.reduce(i, (0, 1), keepdims=True)
    np.gcd.reduce(i[:1])
    np.hypot.reduce(t, (2, 0))
    np.logaddexp.reduce(x, 1, where=m)
    np.fmax.reduce(n, 1)
    np.add.accumulate(u, 1)
    np.add.accumulate(u, 1, "uint8")
    np.multiply.accumulate(x, out=y)
    np.maximum.accumulate(n, -1)
    np.logaddexp.accumulate(x, 1)
    np.logical_or.accumulate(m, 1)
"""


@pytest.mark.parametrize("expression", cases(CALLS))
def test_arguments_mean_what_they_do_in_numpy(expression, device):
    result = evaluate(expression, lambda array: nl.tensor(array, device=device))
    assert_same(result, on_numpy(expression))


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("np.add(x, y, out=k)", TypeError),
        ("np.add(x, f, casting='no')", TypeError),
        ("np.add(x, y, out=v)", ValueError),
        ("np.add(x, y, out=x, where=k)", TypeError),
        ("np.add(x, np.ma.array(1.0, mask=True))", TypeError),
        ("np.add(u, 300)", OverflowError),
        ("np.power(k, -1)", ValueError),
        ("np.floor_divide(i, k)", ZeroDivisionError),
        ("np.maximum.reduce(e)", ValueError),
        ("np.maximum.reduce(x, where=m)", ValueError),
        ("np.add.reduce(x, 2)", np.exceptions.AxisError),
        ("np.add.reduce(x, 1, out=v)", ValueError),
    ],
)
def test_what_cannot_be_honoured_is_refused(expression, error):
    with pytest.raises(error):
        evaluate(expression, nl.tensor)


def test_out_is_written_and_returned():
    x, tensor, array = nl.arange(3.0), nl.zeros(3), np.ones(3)
    assert np.add(x, 1, out=tensor) is tensor
    same = array
    array += x
    assert array is same
    assert tensor.tolist() == array.tolist() == [1, 2, 3]


def test_order_lays_out_the_result():
    x = nl.ones((2, 3))
    assert np.exp(x, order="F").numpy().flags.f_contiguous
    assert np.exp(x.T, order="C").is_contiguous()


def test_gradients_flow_through_numpy():
    x = nl.tensor([0.0, 4.0], requires_grad=True)
    np.sum(np.sqrt(x, out=None, where=x > 0) + np.array([1.0, 2.0]) * x).backward()
    assert x.grad.tolist() == [1, 2.25]
    with pytest.raises(nl.AutogradError, match="detach"):
        np.add(x, 1, out=np.zeros(2))


def test_bfloat16_follows_our_own_promotion():
    x = nl.ones(2, "bfloat16")
    assert np.add(x, 1).dtype == nl.bfloat16
    assert (np.ones(2, "float32") + x).dtype == nl.float32


def test_the_dialects_keep_their_own_ways():
    x = nl.to_dialect(nl.ones(2), "torch")
    assert not hasattr(x, "__array_ufunc__")
    with pytest.raises(TypeError):
        np.add(nl.ones(2), x)


def test_the_protocols_load_on_first_use():
    program = """
        import sys
        print("ndloom._interop.numpy" in sys.modules, np.add(nl.ones(()), 1).item())
    """
    assert run_python(program) == "False 2.0"
