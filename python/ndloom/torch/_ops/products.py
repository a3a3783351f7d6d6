"""Products of vectors, matrices and tensors."""

import math
import string
from collections.abc import Sequence
from typing import Any

from ... import _core, _parts
from ... import _functions as fn
from ..._foundation.shortcut import Plain
from .. import _graph
from .._dtypes import promote_types, uint8
from .._tensor import Tensor
from ._arguments import (
    Value,
    axis_of,
    in_dtype,
    is_inexact,
    require,
    require_one_dtype,
    require_rank,
    total_dtype,
    unpacked,
)
from ._forms import alias, both, fast, function, writable, writable_function

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_USUAL_MODE = "use_mm_for_euclid_dist_if_necessary"
# Above how many rows each mode takes a matrix product.
_DISTANCE_MODES = {
    _USUAL_MODE: 25,
    "use_mm_for_euclid_dist": 0,
    "donot_use_mm_for_euclid_dist": math.inf,
}


@both
@fast(fn.matmul, Plain.TENSOR, Plain.TENSOR)
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product. Leading dimensions broadcast; a vector is a row or a column."""
    return fn.matmul(input, other)


def _product(left: Tensor, right: Tensor, left_rank: int, right_rank: int) -> Tensor:
    if left.ndim != left_rank or right.ndim != right_rank:
        require_rank(left, left_rank, "the first factor")
        require_rank(right, right_rank, "the second factor")
    return left @ right


@both
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return _product(input, mat2, 2, 2)


@both
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return _product(input, vec, 2, 1)


@both
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two equally long batches of matrices."""
    message = "shapes {} and {} must start with the same length"
    require(input.shape[:1] == mat2.shape[:1], message, input.shape, mat2.shape)
    return _product(input, mat2, 3, 3)


@both
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """The sum of the products of two vectors' elements."""
    return _product(input, tensor, 1, 1)


@both
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """`dot` with the first vector conjugated."""
    return _product(fn.conj(input), other, 1, 1)


@both
def inner(input: Tensor, other: Tensor) -> Tensor:
    """The sums of products over the last dimension of each."""
    if input.ndim == 0 or other.ndim == 0:
        return input * other
    return tensordot(input, other, ([-1], [-1]))


@both
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of products of two vectors' elements."""
    return _parts.outer(input, vec2)


@both
def kron(input: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product: a block `x * other` for each element x of `input`."""
    return fn.kron(input, other)


def _blend(input: Tensor, product: Tensor, beta: Value, alpha: Value) -> Tensor:
    """`beta * input + alpha * product`, in which a zero `beta` hides even a NaN."""
    require_one_dtype(input, product)
    if not is_inexact(product.dtype):
        beta, alpha = (int(x) if isinstance(x, float) else x for x in (beta, alpha))
        if product.dtype is uint8:  # A negative factor wraps around.
            beta, alpha = (x % 256 if isinstance(x, int) else x for x in (beta, alpha))
    return _parts.axpby(alpha, product, beta, input)


@writable
def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Value = 1, alpha: Value = 1
) -> Tensor:
    """`beta * input + alpha * mm(mat1, mat2)`."""
    return _blend(input, _product(mat1, mat2, 2, 2), beta, alpha)


@writable_function
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Value = 1, alpha: Value = 1) -> Tensor:
    """`beta * input + alpha * mv(mat, vec)`."""
    return _blend(input, _product(mat, vec, 2, 1), beta, alpha)


@writable
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Value = 1, alpha: Value = 1) -> Tensor:
    """`beta * input + alpha * outer(vec1, vec2)`."""
    product = outer(vec1, vec2)
    kind = promote_types(input.dtype, product.dtype)
    return _blend(in_dtype(input, kind), in_dtype(product, kind), beta, alpha)


@writable
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Value = 1, alpha: Value = 1
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    return _blend(input, bmm(batch1, batch2), beta, alpha)


@writable
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Value = 1, alpha: Value = 1
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    return _blend(input, fn.sum(bmm(batch1, batch2), 0, dtype=batch1.dtype), beta, alpha)


@function
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """Sums products over the last `dims` dimensions of `a` and the first of `b`, or two lists."""
    require_one_dtype(a, b)
    if isinstance(dims, Tensor):
        dims = int(dims) if dims.numel() == 1 else _core.tolist(dims)
    if isinstance(dims, Sequence):
        return _parts.tensordot_pairs(a, b, dims[0], dims[1])
    return _parts.tensordot(a, b, dims)


def _spelled(subscripts: Sequence[Any]) -> str:
    is_valid = all(x is ... or 0 <= x < len(_LETTERS) for x in subscripts)
    require(is_valid, "subscripts must lie from 0 to 51, not {}", subscripts, kind=ValueError)
    return "".join("..." if x is ... else _LETTERS[x] for x in subscripts)


@function
def einsum(*args: Any) -> Tensor:
    """Sums products as Einstein's notation says, such as `einsum("ij,jk->ik", a, b)`.

    Each operand may instead be followed by a list of integer subscripts, and the result's list
    come last.
    """
    require(len(args) >= 2, "expected subscripts and at least one operand", kind=ValueError)
    operands: Sequence[Tensor] = unpacked(args[1:]) if isinstance(args[0], str) else args[:-1:2]
    if isinstance(args[0], str):
        return _parts.einsum(args[0], operands)
    equation = ",".join(map(_spelled, args[1::2]))
    if len(args) % 2:
        equation += "->" + _spelled(args[-1])
    return _parts.einsum(equation, operands)


@function
def chain_matmul(*matrices: Tensor) -> Tensor:
    """The product of the matrices, in the cheapest order."""
    require(matrices and all(x.ndim == 2 for x in matrices), "expected one or more matrices")
    require_one_dtype(*matrices)
    return _graph.named(_parts.multi_dot(matrices), "matmul" if len(matrices) > 1 else "copy")


@both
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross product along `dim`, by default the first dimension of length three."""
    require_one_dtype(input, other)
    require(input.ndim == other.ndim, "shapes {} and {} differ in rank", input.shape, other.shape)
    if dim is None:
        require(3 in input.shape, "shape {} has no dimension of length 3", input.shape)
        dim = input.shape.index(3)
    return _parts.cross(input, other, axis_of(dim, input.ndim))


@both
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    require_rank(input, 2)
    return fn.trace(input, dtype=total_dtype(input, None))


@function
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = _USUAL_MODE) -> Tensor:
    """The `p`-distance from each row of `x1` to each of `x2`.

    `compute_mode` says when a matrix product gives Euclidean ones: above 25 rows, always or never.
    """
    require(compute_mode in _DISTANCE_MODES, "no such mode: {!r}", compute_mode, kind=ValueError)
    require(p >= 0, "p must not be negative, not {}", p)
    require(x1.dtype.is_floating_point, "expected a floating-point dtype, not {}", x1.dtype)
    require_one_dtype(x1, x2)
    rows = max(x1.shape[-2:-1] + x2.shape[-2:-1], default=0)
    by_product = float(p) == 2 and rows > _DISTANCE_MODES[compute_mode]
    return fn.cdist(x1, x2, ord=p, by_product=by_product)


alias(ger="outer")
