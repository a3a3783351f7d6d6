"""Errors come at the call, name the operation and the values, and change nothing."""

import re

import ndloom as nl
import numpy as np
import pytest
from support import LARGE, assert_equal

CASES = [
    ("x + nl.ones((6, 2))", ValueError, "add: shapes (3, 4) and (6, 2) cannot be broadcast"),
    (
        "x[0].__iadd__(x)",
        ValueError,
        "add: a result of shape (3, 4) cannot be written to shape (4,)",
    ),
    ("n.__imul__(0.5)", TypeError, "multiply: a float32 result cannot be written to int64"),
    ("n.__ifloordiv__(n)", ZeroDivisionError, "floor_divide: integer division by zero"),
    ("n % 0", ZeroDivisionError, "remainder: integer division by zero"),
    ("n ** (n - 2)", ValueError, "pow: an integer cannot be raised to the negative power -2"),
    ("x @ x", ValueError, "matmul: shapes (3, 4) and (3, 4)"),
    ("nl.matmul(x, x.T, out=x)", ValueError, "matmul: a result of shape (3, 3)"),
    ("nl.ones((2, 3, 4)) @ nl.ones((5, 4, 3))", ValueError, "matmul: shapes (2,) and (5,)"),
    ("x.sum(2)", nl.AxisError, "sum: axis 2 is out of range for a tensor of rank 2"),
    ("x.mean((0, -2))", nl.AxisError, "mean: axis 0 is repeated in (0, -2)"),
    ("x.max(1.5)", TypeError, "max: expected an integer, not 1.5"),
    ("x[3]", IndexError, "index: 3 is out of range for axis 0 of shape (3, 4)"),
    ("x[0, -5]", IndexError, "index: -5 is out of range for axis 1"),
    ("x[0, 0, 0]", IndexError, "index: 3 indices are too many for shape (3, 4)"),
    ("x[..., ...]", IndexError, "index: only one ellipsis"),
    ("x[1.0]", IndexError, "arrays of integers or bools can index, not float"),
    ("x[::0]", ValueError, "step cannot be zero"),
    ("x[(None,) * 70]", ValueError, "index: 72 axes are more than the limit of 64"),
    ("x.__setitem__(0, [1, 2])", ValueError, "assign: a value of shape (2,) cannot be broadcast"),
    ("x.__setitem__(0, 1j)", TypeError, "assign: the complex number (0+1j) cannot become float32"),
    ("x.__setitem__(0, 'a')", TypeError, "assign: expected a tensor or a number, not str"),
    ("n.__setitem__(0, np.nan)", OverflowError, "assign: nan does not fit in int64"),
    ("nl.broadcast_to(x, (2, 3, 4)).__iadd__(1)", ValueError, "holds one element at several"),
    (
        "x.reshape(5, -1)",
        ValueError,
        "reshape: the 12 elements of shape (3, 4) cannot take shape (5, -1)",
    ),
    ("x.reshape(-1, -1)", ValueError, "reshape: shape (-1, -1) may have one -1"),
    ("x.T.reshape(12, copy=False)", ValueError, "cannot be viewed as (12,) without a copy"),
    ("x.squeeze(0)", ValueError, "squeeze: axis 0 of shape (3, 4) does not have length one"),
    ("nl.permute_dims(x, (0,))", nl.AxisError, "permute_dims: axes (0,) do not match shape (3, 4)"),
    ("nl.concat([x, x.T])", ValueError, "concat: shapes (3, 4) and (4, 3) must be equal except"),
    ("nl.concat([])", ValueError, "concat: there must be at least one tensor"),
    ("(x * 1j).astype('float32')", TypeError, "astype: complex64 cannot become float32"),
    ("x.astype('text')", TypeError, "dtype: 'text' is not one of bool, int8"),
    ("x.to('tpu')", nl.DeviceError, "device: 'tpu' is not"),
    ("x.item()", ValueError, "item: a tensor of shape (3, 4) is not a single number"),
    ("bool(x)", ValueError, "bool: the truth of a tensor of shape (3, 4) is ambiguous"),
    ("nl.exp('a')", TypeError, "exp: expected tensors or numbers, not (str)"),
    ("nl.zeros((2, -1))", ValueError, "zeros: shape (2, -1) has a negative length"),
    ("nl.ones((10**7, 10**7))", MemoryError, "ones: shape (10000000, 10000000) in float32 needs"),
    (
        "nl.ones((10**12, 10**12))",
        MemoryError,
        "ones: shape (1000000000000, 1000000000000) has more",
    ),
    ("nl.ones((10**7, 1)) + nl.ones(10**7)", MemoryError, "add: shape (10000000, 10000000)"),
    ("nl.arange(0, 5, 0)", ValueError, "arange: the step cannot be zero"),
    ("nl.arange(0, np.inf)", ValueError, "arange: the values from 0 to inf"),
    ("nl.arange(300, dtype='uint8')", OverflowError, "arange: 299 does not fit in uint8"),
    (
        "nl.tensor([[1, 2], [3]])",
        ValueError,
        "tensor: a sequence of length 1 at depth 1 does not fit",
    ),
    ("nl.tensor([1, [2]])", ValueError, "tensor: a sequence of length 1 at depth 1"),
    ("nl.tensor([[1], 2])", ValueError, "tensor: an element at depth 1 does not fit shape (2, 1)"),
    ("nl.tensor((a := [], a.append(a))[0])", ValueError, "nest deeper than the limit of 64"),
    ("nl.tensor(['a'])", TypeError, "tensor: a str is not a number"),
    ("nl.tensor([300], 'int8')", OverflowError, "tensor: 300 does not fit in int8"),
    ("nl.tensor(np.array([None]))", TypeError, "no dtype matches the buffer's format 'O'"),
    ("nl.random.uniform(3, 2, 1)", ValueError, "uniform: [2, 1) is not a range"),
    ("nl.random.normal(3, dtype='int32')", TypeError, "normal: int32 is not a real float dtype"),
    ("x[[0, 3]]", IndexError, "index: 3 is out of range for axis 0 of shape (3, 4)"),
    ("x.__setitem__((0, [0, -5]), 9)", IndexError, "index: -5 is out of range for axis 1"),
    ("x[nl.tensor([2**64 - 1], 'uint64')]", IndexError, "18446744073709551615 is out of range"),
    ("x[x]", IndexError, "index: indices must be integers, not float32"),
    ("x[[True, False]]", IndexError, "a mask of shape (2,) does not match axes of shape (3,)"),
    ("x[[0, 1], [0, 1, 2]]", IndexError, "indices of shapes (2,) and (3,) cannot be broadcast"),
    (
        "x.__setitem__([0, 1], x)",
        ValueError,
        "a value of shape (3, 4) cannot be broadcast to shape (2, 4)",
    ),
    ("nl.take(x[:0], n)", IndexError, "take: 0 is out of range for axis 0 of shape (0,)"),
    ("nl.scatter_add(x, 0, n[None] + 1, 1)", IndexError, "scatter_add: 3 is out of range"),
    (
        "nl.gather(x, 0, nl.zeros((1, 5), int))",
        ValueError,
        "gather: indices of shape (1, 5) reach beyond",
    ),
    ("nl.gather_nd(x, n)", ValueError, "gather_nd: the last axis of indices of shape (3,)"),
    ("nl.one_hot(n, 2)", IndexError, "one_hot: 2 is out of range for 2 classes"),
    ("nl.fmod(n, n)", ZeroDivisionError, "fmod: integer division by zero"),
    ("nl.topk(x, 5)", ValueError, "topk: axis -1 of shape (3, 4) does not have 5 elements"),
    ("nl.sort(x * 1j)", TypeError, "sort: complex64 values have no order"),
    ("nl.cumulative_sum(x)", nl.AxisError, "cumulative_sum: shape (3, 4) needs an axis"),
    ("nl.split(x, (1, 1))", ValueError, "split: the lengths (1, 1) do not add up"),
    ("nl.stack([x, x.T])", ValueError, "stack: shapes (3, 4) and (4, 3) must be equal"),
    ("nl.repeat(n, n - 1)", ValueError, "repeat: counts from -1 to 1 are out of range"),
    ("nl.tile(x, (10**10, 10**10))", MemoryError, "more elements than can be addressed"),
    (
        "nl.pad(n, [(1, -1)])",
        ValueError,
        "pad: axis 0 of shape (3,) cannot take the widths 1 and -1",
    ),
    ("nl.einsum('ij,jk', x, x)", ValueError, "einsum: axis 0 of shape (3, 4) must have length 4"),
    ("nl.einsum('ij->ik', x)", ValueError, "einsum: the output of 'ij->ik'"),
    ("nl.einsum('i1', x)", ValueError, "einsum: the subscript 'i1' may hold only letters"),
    ("nl.linalg.inv(x)", nl.linalg.LinAlgError, "inv: shape (3, 4) is no square matrix"),
    ("nl.linalg.svd(x / 0)", nl.linalg.LinAlgError, "svd: the matrix holds a NaN or an infinity"),
    (
        "nl.linalg.cholesky(-nl.eye(2))",
        nl.linalg.LinAlgError,
        "the matrix is not positive definite",
    ),
    ("nl.random.integers(3, 5, 5)", ValueError, "integers: [5, 5) is empty"),
    (
        "nl.random.integers(3, 0, 300, 'uint8')",
        OverflowError,
        "integers: [0, 300) does not fit in uint8",
    ),
    ("nl.random.bernoulli(x)", ValueError, "bernoulli: probabilities must lie from 0 to 1"),
    ("nl.random.multinomial(n, 3, replacement=False)", ValueError, "with 3 or more above zero"),
    ("nl.set_num_threads(0)", ValueError, "set_num_threads: the thread count must be from 1"),
]


@pytest.mark.parametrize(("source", "kind", "message"), CASES, ids=[case[0] for case in CASES])
def test_error(source, kind, message):
    x, n, pending = nl.arange(12.0).reshape(3, 4), nl.arange(3), nl.ones(LARGE) + 1
    with pytest.raises(kind, match=re.escape(message)):
        eval(source, {"nl": nl, "np": np, "x": x, "n": n})
    assert_equal(x, np.arange(12).reshape(3, 4))
    assert_equal(n, np.arange(3))
    assert pending.sum().item() == 2 * LARGE
