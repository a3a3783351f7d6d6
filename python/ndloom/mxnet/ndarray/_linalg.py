"""The `linalg_` operators. They work on the last two axes, and treat the others as a batch."""

# ruff: noqa: N803

import math

from ... import _core, _functions, _parts
from ..base import MXNetError
from ._operator import filled_like, operator, require_float, require_rank, require_shape
from ._products import multiply_batches
from .ndarray import NDArray

__all__ = [
    "linalg_det", "linalg_extractdiag", "linalg_extracttrian", "linalg_gelqf", "linalg_gemm",
    "linalg_gemm2", "linalg_inverse", "linalg_makediag", "linalg_maketrian", "linalg_potrf",
    "linalg_potri", "linalg_slogdet", "linalg_sumlogdiag", "linalg_syevd", "linalg_syrk",
    "linalg_trmm", "linalg_trsm",
]  # fmt: skip


def _square(matrices: NDArray, title: str) -> NDArray:
    require_float(matrices, title)
    if matrices.ndim < 2 or matrices.shape[-1] != matrices.shape[-2]:
        raise MXNetError(f"{title}: expected square matrices, not shape {matrices.shape}")
    return matrices


def _scaled(array: NDArray, factor: float) -> NDArray:
    return array if factor == 1 else array * factor


@operator
def linalg_gemm2(
    A: NDArray,
    B: NDArray,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1,
    axis: int = -2,
) -> NDArray:
    """`alpha * A @ B`, with either transposed first. The matrices' rows run along `axis`."""
    left, right = (_functions.moveaxis(each, axis, -2) for each in (A, B))
    product = multiply_batches(left, right, transpose_a, transpose_b, "gemm")
    return _functions.moveaxis(_scaled(product, alpha), -2, axis)


@operator
def linalg_gemm(
    A: NDArray,
    B: NDArray,
    C: NDArray,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1,
    beta: float = 1,
    axis: int = -2,
) -> NDArray:
    """`gemm2(A, B, ...) + beta * C`."""
    product = linalg_gemm2(A, B, transpose_a, transpose_b, alpha, axis)
    require_shape(C, product.shape, "gemm", "C")
    return product + _scaled(C, beta)


@operator
def linalg_syrk(A: NDArray, transpose: bool = False, alpha: float = 1) -> NDArray:
    """`alpha * A @ A.T`, or with `transpose` `alpha * A.T @ A`."""
    return _scaled(multiply_batches(A, A, transpose, not transpose, "syrk"), alpha)


@operator
def linalg_trmm(
    A: NDArray,
    B: NDArray,
    transpose: bool = False,
    rightside: bool = False,
    lower: bool = True,
    alpha: float = 1,
) -> NDArray:
    """`alpha * A @ B`, or with `rightside` `alpha * B @ A`, reading one triangle of `A`."""
    triangle = (_functions.tril if lower else _functions.triu)(_square(A, "trmm"))
    if rightside:
        return _scaled(multiply_batches(B, triangle, False, transpose, "trmm"), alpha)
    return _scaled(multiply_batches(triangle, B, transpose, False, "trmm"), alpha)


@operator
def linalg_trsm(
    A: NDArray,
    B: NDArray,
    transpose: bool = False,
    rightside: bool = False,
    lower: bool = True,
    alpha: float = 1,
) -> NDArray:
    """Solves `A @ X = alpha * B`, or with `rightside` `X @ A`, reading one triangle of `A`."""
    if _square(A, "trsm").shape[:-2] != B.shape[:-2] or B.ndim < 2 or A.dtype != B.dtype:
        raise MXNetError(f"trsm: {A.shape} and {B.shape} are not equal batches of one dtype")
    flipped = bool(transpose) != bool(rightside)
    solution = _parts.solve_triangular(
        A.mT if flipped else A, B.mT if rightside else B, bool(lower) == flipped, False
    )
    return _scaled(solution.mT if rightside else solution, alpha)


@operator
def linalg_potrf(A: NDArray, lower: bool = True) -> NDArray:
    """The triangular Cholesky factor of a positive definite matrix, of which it reads that half."""
    matrices = _square(A, "potrf")
    return _parts.cholesky(matrices if lower else matrices.mT, not lower)


@operator
def linalg_potri(A: NDArray, lower: bool = True) -> NDArray:
    """The inverse of the matrix whose Cholesky factor is `A`."""
    return _parts.cholesky_inverse(_square(A, "potri"), not lower)


@operator
def linalg_inverse(A: NDArray) -> NDArray:
    """The inverse. A singular matrix raises MXNetError."""
    return _parts.inv(_square(A, "inverse"))


@operator
def linalg_det(A: NDArray) -> NDArray:
    """The determinant."""
    return _parts.det(_square(A, "det"))


@operator
def linalg_slogdet(A: NDArray) -> list[NDArray]:
    """The sign of the determinant, and the logarithm of its magnitude."""
    return list(_parts.slogdet(_square(A, "slogdet")))


@operator
def linalg_gelqf(A: NDArray) -> list[NDArray]:
    """`[Q, L]` with `A = L @ Q`: `Q` has orthonormal rows, and `L` is lower triangular."""
    require_float(A, "gelqf")
    if A.ndim < 2 or A.shape[-2] > A.shape[-1]:
        raise MXNetError(f"gelqf: shape {A.shape} must have no more rows than columns")
    return [factor.mT for factor in _parts.qr(A.mT, "reduced")]


@operator
def linalg_syevd(A: NDArray) -> list[NDArray]:
    """`[U, L]` for a symmetric matrix: eigenvectors as rows, and ascending eigenvalues.

    The element of largest magnitude in each eigenvector is positive.
    """
    values, columns = _parts.eigh(_square(A, "syevd"))
    rows = _core.detach(columns).mT
    largest = _functions.argmax(abs(rows), -1, keepdims=True)
    return [columns.mT * _functions.sign(_functions.gather(rows, -1, largest)), values]


@operator
def linalg_sumlogdiag(A: NDArray) -> NDArray:
    """The sum of the logarithms of the diagonal."""
    return _functions.sum(_functions.log(_functions.diagonal(_square(A, "sumlogdiag"))), -1)


def _require_diagonal(side: int, offset: int, title: str) -> None:
    if abs(offset) >= side:
        raise MXNetError(f"{title}: a matrix of side {side} has no diagonal {offset}")


@operator
def linalg_extractdiag(A: NDArray, offset: int = 0) -> NDArray:
    """The diagonal that lies `offset` above the main one."""
    _require_diagonal(_square(A, "extractdiag").shape[-1], offset, "extractdiag")
    return _functions.diagonal(A, offset).copy()


@operator
def linalg_makediag(A: NDArray, offset: int = 0) -> NDArray:
    """Matrices with the last axis of `A` on the diagonal that lies `offset` above the main one."""
    require_rank(A, 1, "makediag")
    return _functions.diag_embed(A, offset)


def _triangle(array: NDArray, side: int, offset: int, lower: bool) -> NDArray:
    """The row-major positions of a triangle, in the order of `extracttrian`."""
    places = _functions.unstack(
        _parts.tril_indices(NDArray, side, side, -abs(offset), array.device)
    )
    is_lower = offset < 0 or (offset == 0 and lower)
    return _functions.ravel_multi_index(places if is_lower else places[::-1], (side, side))


@operator
def linalg_extracttrian(A: NDArray, offset: int = 0, lower: bool = True) -> NDArray:
    """The lower triangle row by row, or the upper column by column.

    A positive `offset` means the upper and a negative one the lower; at zero, `lower` chooses.
    """
    side = _square(A, "extracttrian").shape[-1]
    _require_diagonal(side, offset, "extracttrian")
    flat = _functions.reshape(A, (*A.shape[:-2], side * side))
    return _functions.take(flat, _triangle(A, side, offset, lower), -1)


@operator
def linalg_maketrian(A: NDArray, offset: int = 0, lower: bool = True) -> NDArray:
    """The triangular matrices from which `extracttrian` gives `A`."""
    require_rank(A, 1, "maketrian")
    rows = math.isqrt(2 * A.shape[-1])
    if rows * (rows + 1) != 2 * A.shape[-1]:
        raise MXNetError(f"maketrian: {A.shape[-1]} elements do not fill a triangle")
    side = rows + abs(offset)
    flat = filled_like(A, 0, (*A.shape[:-1], side * side))
    _functions.put(flat, _triangle(A, side, offset, lower), A, -1)
    return _functions.reshape(flat, (*A.shape[:-1], side, side))
