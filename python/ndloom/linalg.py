"""Linear algebra on the last two axes, with the others as a batch.

Decompositions run on the host's LAPACK. For them, integers and half types become float32.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from . import _functions, _parts
from ._api.tensor import Tensor
from ._api.tuples import tensordot as tensordot
from ._foundation.errors import LinAlgError as LinAlgError
from ._foundation.errors import LinAlgWarning as LinAlgWarning
from ._foundation.near_misses import missing_name as _missing_name
from ._functions import diagonal as diagonal
from ._functions import matmul as matmul
from ._functions import matrix_transpose as matrix_transpose
from ._functions import trace as trace
from ._functions import vecdot as vecdot


class CholeskyResult(NamedTuple):
    """A lower factor, and zero or the order of the first minor that is not positive definite."""

    L: Tensor
    info: Tensor


class EigResult(NamedTuple):
    """Eigenvalues, and eigenvectors of length one as the matching columns."""

    eigenvalues: Tensor
    eigenvectors: Tensor


class LUResult(NamedTuple):
    """The factors of `P @ L @ U`: a permutation, a lower triangle with ones, and an upper one."""

    P: Tensor
    L: Tensor
    U: Tensor


class LUFactorResult(NamedTuple):
    """Both triangles in one matrix, and the row that each step exchanged its own with."""

    LU: Tensor
    pivots: Tensor


class LstsqResult(NamedTuple):
    """A solution, each column's sum of squared errors, and the matrix's rank and spectrum."""

    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


class QRResult(NamedTuple):
    """Orthonormal columns, and an upper triangle."""

    Q: Tensor
    R: Tensor


class SlogdetResult(NamedTuple):
    """A determinant's sign, and the logarithm of its magnitude."""

    sign: Tensor
    logabsdet: Tensor


class SVDResult(NamedTuple):
    """The factors of `U @ diag(S) @ Vh`, with the largest singular value first."""

    U: Tensor
    S: Tensor
    Vh: Tensor


def inv(x: Tensor, /) -> Tensor:
    """The inverse. Raises for a singular matrix, and warns if it is so to working precision."""
    return _parts.inv(x)


def solve(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The `x` for which `x1 @ x` is `x2`. It raises and warns as `inv` does."""
    return _parts.solve(x1, x2)


def solve_triangular(
    x1: Tensor, x2: Tensor, /, *, upper: bool, unit_diagonal: bool = False
) -> Tensor:
    """`solve`, reading one triangle of `x1`, and with `unit_diagonal` ones for its diagonal."""
    return _parts.solve_triangular(x1, x2, upper, unit_diagonal)


def lstsq(x1: Tensor, x2: Tensor, /, *, rtol: float | Tensor | None = None) -> LstsqResult:
    """The shortest `x` that brings `x1 @ x` closest to `x2`. `rtol` is that of `pinv`."""
    return LstsqResult(*_parts.lstsq(x1, x2, rtol))


def lu(x: Tensor, /) -> LUResult:
    """The LU decomposition, by partial pivoting. A singular matrix has one, but no gradient."""
    return LUResult(*_parts.lu(x))


def lu_factor(x: Tensor, /) -> LUFactorResult:
    """`lu`, packed as LAPACK has it, but with the pivots counted from zero."""
    return LUFactorResult(*_parts.lu_factor(x))


def lu_unpack(packed: Tensor, pivots: Tensor, /) -> LUResult:
    """The factors that `lu` gives, from those of `lu_factor`."""
    return LUResult(*_parts.lu_unpack(packed, pivots))


def lu_solve(packed: Tensor, pivots: Tensor, b: Tensor, /, *, adjoint: bool = False) -> Tensor:
    """`solve`, for the matrix that `lu_factor` took apart, or for its conjugate transpose."""
    return _parts.lu_solve(packed, pivots, b, adjoint)


def tensorinv(x: Tensor, count: int = 2, /) -> Tensor:
    """The inverse under `tensordot` over the first `count` axes."""
    return _parts.tensorinv(x, count)


def tensorsolve(x1: Tensor, x2: Tensor, /, *, axes: Sequence[int] = ()) -> Tensor:
    """The tensor whose `tensordot` with `x1` is `x2`, once `axes` of `x1` have moved to its end."""
    return _parts.tensorsolve(x1, x2, axes)


def cond(x: Tensor, /, *, ord: float | str = 2) -> Tensor:
    """The condition number in a `matrix_norm`. It does not raise for a singular matrix."""
    return _parts.cond(x, ord)


def det(x: Tensor, /) -> Tensor:
    """The determinant."""
    return _parts.det(x)


def slogdet(x: Tensor, /) -> SlogdetResult:
    """The determinant as a sign and a logarithm, which do not overflow."""
    return SlogdetResult(*_parts.slogdet(x))


def logdet(x: Tensor, /) -> Tensor:
    """The logarithm of the determinant; NaN where a real one is negative."""
    return _parts.logdet(x)


def cholesky(x: Tensor, /, *, upper: bool = False) -> Tensor:
    """The triangular factor of a positive definite matrix, read from its lower triangle."""
    return _parts.cholesky(x, upper)


def cholesky_with_info(x: Tensor, /) -> CholeskyResult:
    """`cholesky`, but it reports a matrix that is not positive definite rather than raising."""
    return CholeskyResult(*_parts.cholesky_with_info(x))


def cholesky_solve(factor: Tensor, b: Tensor, /, *, upper: bool = False) -> Tensor:
    """`solve`, for the matrix of which `factor` is the `cholesky` factor."""
    return _parts.cholesky_solve(factor, b, upper)


def cholesky_inverse(factor: Tensor, /, *, upper: bool = False) -> Tensor:
    """`inv`, for the matrix of which `factor` is the `cholesky` factor."""
    return _parts.cholesky_inverse(factor, upper)


def qr(x: Tensor, /, *, mode: str = "reduced") -> QRResult:
    """The QR decomposition; with mode 'complete', Q is square."""
    return QRResult(*_parts.qr(x, mode))


def svd(x: Tensor, /, *, full_matrices: bool = True) -> SVDResult:
    """The singular value decomposition; with `full_matrices`, U and Vh are square."""
    return SVDResult(*_parts.svd(x, full_matrices))


def svdvals(x: Tensor, /) -> Tensor:
    """The singular values, largest first."""
    return _parts.svdvals(x)


def eig(x: Tensor, /) -> EigResult:
    """The eigenvalues and eigenvectors, as complex numbers."""
    return EigResult(*_parts.eig(x))


def eigvals(x: Tensor, /) -> Tensor:
    """The eigenvalues, as complex numbers."""
    return _parts.eigvals(x)


def eigh(x: Tensor, /) -> EigResult:
    """`eig` for a Hermitian matrix, read from its lower triangle. The values ascend."""
    return EigResult(*_parts.eigh(x))


def eigvalsh(x: Tensor, /) -> Tensor:
    """The eigenvalues of `eigh`."""
    return _parts.eigvalsh(x)


def pinv(
    x: Tensor, /, *, rtol: float | Tensor | None = None, atol: float | Tensor | None = None
) -> Tensor:
    """The pseudo-inverse, without the singular values that `matrix_rank` does not count."""
    return _parts.pinv(x, rtol, atol)


def matrix_rank(
    x: Tensor, /, *, rtol: float | Tensor | None = None, atol: float | Tensor | None = None
) -> Tensor:
    """How many singular values exceed both `atol`, and `rtol` times the largest.

    By default `rtol` is the longer side times the dtype's precision, or zero if `atol` is positive.
    """
    return _parts.matrix_rank(x, rtol, atol)


def multi_dot(factors: Sequence[Tensor], /) -> Tensor:
    """The product of a chain of matrices, in the cheapest order. The ends may be vectors."""
    return _parts.multi_dot(factors)


def matrix_power(x: Tensor, n: int, /) -> Tensor:
    """The product of `n` copies of the matrix, or of its inverse."""
    return _parts.matrix_power(x, n)


def matrix_exp(x: Tensor, /) -> Tensor:
    """The matrix exponential: the sum of the matrix's powers over their factorials."""
    return _parts.matrix_exp(x)


def matrix_norm(x: Tensor, /, *, keepdims: bool = False, ord: float | str = "fro") -> Tensor:
    """A norm of each matrix: 'fro', 'nuc', or plus or minus 1, 2 or infinity."""
    return _parts.matrix_norm(x, keepdims, ord)


def vector_norm(
    x: Tensor, /, *, axis: int | Sequence[int] | None = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    """The `ord`-norm of the elements along `axis`, or of them all."""
    return _functions.norm(x, axis, keepdims=keepdims, ord=ord)


def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The matrix of products of two vectors' elements."""
    return _parts.outer(x1, x2)


def cross(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Tensor:
    """The cross product of three-element vectors along `axis`."""
    return _parts.cross(x1, x2, axis)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise _missing_name(__name__, name, globals())
