"""The factorizations of `torch.linalg`."""

# ruff: noqa: N803
from ... import _functions as fn
from ... import _parts
from .. import return_types
from .._errors import LinAlgError
from .._tensor import Tensor
from ._arguments import Parts, filled, is_inexact, require
from ._forms import checked
from .complex_numbers import adjoint


def require_matrices(A: Tensor, square: bool = False) -> None:
    """Refuses what LAPACK does not take."""
    is_valid = A.ndim >= 2 and (not square or A.shape[-1] == A.shape[-2])
    require(is_valid, "shape {} holds no {}matrices", A.shape, "square " if square else "")
    require_lapack_dtype(A)


def require_lapack_dtype(A: Tensor) -> None:
    """Refuses integers, bools and half types."""
    require(is_inexact(A.dtype) and A.dtype.itemsize >= 4, "not defined for {}", A.dtype)


def nothing(peer: Tensor) -> Tensor:
    """The empty vector that stands for a result which was not asked for."""
    return filled(peer, (0,), 0)


@checked
def cholesky(A: Tensor, *, upper: bool = False) -> Tensor:
    """The triangular factor of each positive definite matrix, read from that same triangle."""
    require_matrices(A, square=True)
    return _parts.cholesky(adjoint(A) if upper else A, upper)


@checked
def cholesky_ex(A: Tensor, *, upper: bool = False, check_errors: bool = False) -> Parts:
    """`cholesky`, and for each matrix zero or the order of the first minor that is not positive.

    It raises for such a matrix only with `check_errors`.
    """
    require_matrices(A, square=True)
    lower, info = _parts.cholesky_with_info(adjoint(A) if upper else A)
    if check_errors and fn.any(info):
        raise LinAlgError("cholesky_ex: a matrix is not positive definite")
    return return_types.linalg_cholesky_ex((adjoint(lower) if upper else lower, info))


@checked
def qr(A: Tensor, mode: str = "reduced") -> Parts:
    """Orthonormal columns and an upper triangle. `mode` is 'reduced', 'complete' or 'r'."""
    require_matrices(A)
    if mode == "r":
        return return_types.linalg_qr((nothing(A), _parts.qr(A, "reduced")[1]))
    return return_types.linalg_qr(_parts.qr(A, mode))


def _require_no_driver(driver: str | None) -> None:
    require(driver is None, "LAPACK computes this on the host, so there is no driver {!r}", driver)


@checked
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Parts:
    """The factors of `U @ diag(S) @ Vh`, with the largest singular value first."""
    require_matrices(A)
    _require_no_driver(driver)
    return return_types.linalg_svd(_parts.svd(A, full_matrices))


@checked
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The singular values, largest first."""
    require_matrices(A)
    _require_no_driver(driver)
    return _parts.svdvals(A)


@checked
def eig(A: Tensor) -> Parts:
    """The complex eigenvalues, and eigenvectors of length one as the matching columns."""
    require_matrices(A, square=True)
    return return_types.linalg_eig(_parts.eig(A))


@checked
def eigvals(A: Tensor) -> Tensor:
    """The eigenvalues, as complex numbers."""
    require_matrices(A, square=True)
    return _parts.eigvals(A)


def _lower_first(A: Tensor, triangle: str) -> Tensor:
    require_matrices(A, square=True)
    require(triangle.upper() in ("L", "U"), "UPLO is 'L' or 'U', not {!r}", triangle)
    return A if triangle.upper() == "L" else adjoint(A)


@checked
def eigh(A: Tensor, UPLO: str = "L") -> Parts:
    """`eig` for Hermitian matrices, read from the triangle `UPLO`. The values ascend."""
    return return_types.linalg_eigh(_parts.eigh(_lower_first(A, UPLO)))


@checked
def eigvalsh(A: Tensor, UPLO: str = "L") -> Tensor:
    """The eigenvalues of `eigh`."""
    return _parts.eigvalsh(_lower_first(A, UPLO))


def _require_pivoting(A: Tensor, pivot: bool) -> None:
    require_matrices(A)
    require(pivot, "there is no LU factorization without pivoting")


@checked
def lu(A: Tensor, *, pivot: bool = True) -> Parts:
    """The permutation and the two triangles of `A = P @ L @ U`."""
    _require_pivoting(A, pivot)
    return return_types.linalg_lu(_parts.lu(A))


@checked
def lu_factor(A: Tensor, *, pivot: bool = True) -> Parts:
    """Both triangles of `lu` in one matrix, and the row swaps, counted from one."""
    _require_pivoting(A, pivot)
    packed, pivots = _parts.lu_factor(A)
    require(fn.all(fn.diagonal(packed)), "the matrix is singular")
    return return_types.linalg_lu_factor((packed, pivots + 1))
