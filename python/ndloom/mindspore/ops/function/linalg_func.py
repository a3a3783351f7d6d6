"""Products, norms and decompositions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .... import _functions as fn
from .... import _parts
from ...._foundation.shortcut import Plain, shortcut
from ..._arguments import (
    Axes,
    Operand,
    as_axes,
    as_ints,
    choose,
    converted,
    from_start,
    is_exact,
    require_one_dtype,
    require_rank,
    require_tensor,
)
from ...common import dtype as mstype
from ...common.tensor import Tensor
from .array_func import adjoint

__all__ = [
    "addbmm", "addmm", "addmv", "addr", "baddbmm", "batch_dot", "bmm", "cdist", "cholesky",
    "cholesky_inverse", "cholesky_solve", "cond", "cosine_similarity", "cov", "cross", "det",
    "dist", "dot", "eig", "eigvals", "einsum", "ger", "inner", "inverse", "kron",
    "log_matrix_determinant", "logdet", "lstsq", "matmul", "matrix_determinant", "matrix_exp",
    "matrix_norm", "matrix_power", "matrix_solve", "mm", "mv", "norm", "outer", "pdist", "pinv",
    "qr", "renorm", "slogdet", "svd", "tensor_dot", "trace", "vander", "vecdot", "vector_norm",
]  # fmt: skip

DType = mstype.Type | None
Tensors = tuple[Tensor, ...]


@shortcut(fn.matmul, Plain.TENSOR, Plain.TENSOR)
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product. Leading axes broadcast, and a vector is a row or a column."""
    return fn.matmul(require_tensor("matmul", input), other)


def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return matmul(require_rank("mm", input, 2, 2), require_rank("mm", mat2, 2, 2))


def bmm(input_x: Tensor, mat2: Tensor) -> Tensor:
    """The products of batches of matrices."""
    return matmul(require_rank("bmm", input_x, 2), require_rank("bmm", mat2, 2))


def mv(mat: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return matmul(require_rank("mv", mat, 2, 2), require_rank("mv", vec, 1, 1))


def dot(input: Tensor, other: Tensor) -> Tensor:
    """The last axis of `input` summed against the second-to-last of `other`; neither a vector."""
    a, b = require_one_dtype("dot", [require_rank("dot", x, 2) for x in (input, other)])
    return _parts.tensordot_pairs(a, b, -1, -2)


def inner(input: Tensor, other: Tensor) -> Tensor:
    """The last axes of the two summed against each other."""
    if input.ndim == 0 or other.ndim == 0:
        return input * other
    return _parts.tensordot_pairs(input, other, -1, -1)


def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of products of two vectors' elements."""
    return _parts.outer(input, vec2)


ger = outer


def vecdot(x: Tensor, y: Tensor, *, axis: int = -1) -> Tensor:
    """The sum of products along `axis`, with `x` conjugated."""
    return fn.vecdot(x, y, axis)


def tensor_dot(x1: Tensor, x2: Tensor, axes: int | Sequence[Any]) -> Tensor:
    """The sum of products over two lists of axes, or over so many last and first axes."""
    if isinstance(axes, int):
        return _parts.tensordot(x1, x2, axes)
    first, second = axes
    return _parts.tensordot_pairs(x1, x2, first, second)


def batch_dot(x1: Tensor, x2: Tensor, axes: int | Sequence[int] | None = None) -> Tensor:
    """For each pair of slices along the first axis, the sum of products over one axis of each."""
    require_one_dtype("batch_dot", [require_rank("batch_dot", x, 2) for x in (x1, x2)])
    given = (-1, max(x2.ndim - 2, 1)) if axes is None else as_ints(axes)
    first, second = (
        from_start("batch_dot", given[0], x1.ndim),
        from_start("batch_dot", given[-1], x2.ndim),
    )
    if 0 in (first, second) or len(given) > 2 or len(x1) != len(x2):
        raise ValueError(f"batch_dot: axes {axes} do not fit shapes {x1.shape} and {x2.shape}")
    left, right = fn.moveaxis(x1, first, -1), fn.moveaxis(x2, second, 1)
    rows = fn.reshape(left, (len(left), -1, left.shape[-1]))
    product = rows @ fn.reshape(right, (*right.shape[:2], -1))
    kept = (*left.shape[1:-1], *right.shape[2:])
    return fn.reshape(product, (len(left), *(kept or (1,))))


def einsum(equation: str, *operands: Tensor) -> Tensor:
    """The sum of products that an equation in Einstein's notation describes."""
    return _parts.einsum(equation, operands)


def kron(input: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product."""
    return fn.kron(input, other)


def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross product along `dim`, or along the first axis of length three."""
    if dim is None and 3 not in input.shape:
        raise ValueError(f"cross: shape {input.shape} has no axis of length 3")
    axis = input.shape.index(3) if dim is None else from_start("cross", dim, input.ndim)
    return _parts.cross(input, other, axis - input.ndim)


def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1
) -> Tensor:
    """`beta * input + alpha * mm(mat1, mat2)`."""
    return _parts.axpby(alpha, mm(mat1, mat2), beta, input)


def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input + alpha * mv(mat, vec)`."""
    return _parts.axpby(alpha, mv(mat, vec), beta, input)


def addr(x: Tensor, vec1: Tensor, vec2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * x + alpha * outer(vec1, vec2)`."""
    return _parts.axpby(alpha, outer(vec1, vec2), beta, x)


def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, beta: float = 1, alpha: float = 1
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    return _parts.axpby(alpha, bmm(batch1, batch2), beta, input)


def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: float = 1, alpha: float = 1
) -> Tensor:
    """`beta * input`, plus `alpha` times the sum of the batch's matrix products."""
    return _parts.axpby(alpha, _parts.tensordot_pairs(batch1, batch2, (0, 2), (0, 1)), beta, input)


def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    return fn.trace(require_rank("trace", input, 2, 2), dtype=input.dtype)


def vander(x: Tensor, N: int | None = None) -> Tensor:  # noqa: N803
    """The powers of `x` from `N - 1` down to zero, along a new last axis."""
    powers = fn.vander(require_tensor("vander", x), N)
    return converted(powers, mstype.int64 if is_exact(x) else None)


def vector_norm(
    x: Tensor, ord: float = 2, axis: Axes = None, keepdims: bool = False, *, dtype: DType = None
) -> Tensor:
    """The `ord`-norm of the elements along `axis`, or of them all."""
    return fn.norm(converted(x, dtype), as_axes(x, axis), keepdims=keepdims, ord=ord)


def matrix_norm(
    A: Tensor,  # noqa: N803
    ord: float | str = "fro",
    axis: Sequence[int] = (-2, -1),
    keepdims: bool = False,
    *,
    dtype: DType = None,
) -> Tensor:
    """A norm of the matrices across two axes: 'fro', 'nuc', or plus or minus 1, 2 or infinity."""
    norms = _parts.matrix_norm(fn.moveaxis(converted(A, dtype), axis, (-2, -1)), False, ord)
    return fn.expand_dims(norms, axis) if keepdims else norms


def norm(
    A: Tensor,  # noqa: N803
    ord: float | str | None = None,
    dim: Axes = None,
    keepdim: bool = False,
    *,
    dtype: DType = None,
) -> Tensor:
    """A vector norm over one axis or a matrix norm over two; by default the Euclidean norm."""
    if ord is None:
        return vector_norm(A, 2, dim, keepdim, dtype=dtype)
    axes = as_axes(A, dim) or tuple(range(A.ndim))
    if len(axes) == 2:
        return matrix_norm(A, ord, axes, keepdim, dtype=dtype)
    if isinstance(ord, str):
        raise TypeError(f"norm: ord {ord!r} needs two axes, not {axes}")
    if len(axes) > 2:
        raise ValueError(f"norm: ord {ord!r} is not defined over axes {axes}")
    return vector_norm(A, ord, dim, keepdim, dtype=dtype)


def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of the difference."""
    return vector_norm(input - other, p)


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm distance from each row of `x1` to each of `x2`."""
    return fn.cdist(x1, x2, ord=p)


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm distance from each row to each later one."""
    return fn.pdist(require_tensor("pdist", input), ord=p)


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-08) -> Tensor:
    """The cosine of the angle between vectors along `dim`; `eps` bounds the divisor from below."""
    return fn.cosine_similarity(x1, x2, dim, eps=max(float(eps), 0), guard="product")


def renorm(input: Tensor, p: float, axis: int, maxnorm: float) -> Tensor:
    """Each slice along `axis`, scaled down if its `p`-norm exceeds `maxnorm`."""
    return fn.renorm(input, axis, maxnorm, ord=p, eps=1e-7)


def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariances of the rows, with columns weighted by frequency and by importance."""
    rows = require_rank("cov", input, 1, 2)
    return fn.squeeze(fn.cov(rows, correction=correction, frequencies=fweights, weights=aweights))


def inverse(input: Tensor) -> Tensor:
    """The inverse of each matrix."""
    return _parts.inv(input)


def pinv(
    x: Tensor, *, atol: Operand | None = None, rtol: Operand | None = None, hermitian: bool = False
) -> Tensor:
    """The pseudo-inverse, without singular values up to `atol`, or `rtol` times the largest.

    With `hermitian`, only the lower triangle is read.
    """
    relative = 0 if rtol is None and atol is not None else rtol
    return _parts.pinv(_parts.mirror_lower(x) if hermitian else x, relative, atol)


def det(input: Tensor) -> Tensor:
    """The determinant of each matrix."""
    return _parts.det(input)


matrix_determinant = det


def slogdet(input: Tensor) -> Tensors:
    """The sign of each determinant, and the logarithm of its magnitude."""
    return _parts.slogdet(input)


log_matrix_determinant = slogdet


def logdet(input: Tensor) -> Tensor:
    """The logarithm of each determinant."""
    return _parts.logdet(input)


def matrix_power(input: Tensor, n: int) -> Tensor:
    """The product of `n` copies of each matrix, or of its inverse."""
    return _parts.matrix_power(input, n)


def matrix_exp(input: Tensor) -> Tensor:
    """The exponential of each matrix."""
    return _parts.matrix_exp(input)


def matrix_solve(matrix: Tensor, rhs: Tensor, adjoint: bool = False) -> Tensor:
    """The `x` for which `matrix @ x`, or its adjoint times `x`, is `rhs`."""
    return _parts.solve(fn.conj(matrix.mT) if adjoint else matrix, rhs)


def lstsq(input: Tensor, A: Tensor) -> Tensor:  # noqa: N803
    """The smallest `x` that brings `input @ x` nearest to `A`."""
    return _parts.lstsq(input, A[:, None] if A.ndim == 1 else A, None)[0]


def cholesky(input_x: Tensor, upper: bool = False) -> Tensor:
    """The triangular factor of each positive definite matrix."""
    return _parts.cholesky(input_x, upper)


def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """The solution for right-hand side `input`, given the matrix's Cholesky factor `input2`."""
    return _parts.cholesky_solve(input2, input, upper)


def cholesky_inverse(input_x: Tensor, upper: bool = False) -> Tensor:
    """The inverse of the matrix that has this Cholesky factor."""
    return _parts.cholesky_inverse(input_x, upper)


def qr(input: Tensor, mode: str = "reduced") -> Tensors:
    """Orthonormal columns and an upper triangle; with mode 'complete', the first is square."""
    return _parts.qr(input, choose("qr", "mode", mode, "reduced", "complete"))


def svd(input: Tensor, full_matrices: bool = False, compute_uv: bool = True) -> Tensor | Tensors:
    """The singular values `s`, then `u` and `v` such that `input` is `u @ diag(s) @ v.T`."""
    if not compute_uv:
        return _parts.svdvals(input)
    u, s, vh = _parts.svd(input, full_matrices)
    return s, u, adjoint(vh)


def eig(A: Tensor) -> Tensors:  # noqa: N803
    """The eigenvalues and eigenvectors, as complex numbers."""
    return _parts.eig(A)


def eigvals(A: Tensor) -> Tensor:  # noqa: N803
    """The eigenvalues, as complex numbers."""
    return _parts.eigvals(A)


def cond(A: Tensor, p: float | str | None = None) -> Tensor:  # noqa: N803
    """The condition number in the matrix norm `p`, by default the spectral one."""
    return _parts.cond(A, 2 if p is None else p)
