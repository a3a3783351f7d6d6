"""The inverses, linear systems and determinants of `torch.linalg`."""

# ruff: noqa: N803
from collections.abc import Callable, Sequence

from ... import _functions as fn
from ... import _parts
from .. import _graph, return_types
from .._tensor import Tensor
from ._arguments import (
    Parts,
    Value,
    in_dtype,
    require,
    require_inexact,
    require_one_dtype,
    widened,
)
from ._forms import checked
from .decompositions import nothing, require_lapack_dtype, require_matrices

_LEAST_SQUARES_DRIVERS = ("gels", "gelsy", "gelsd", "gelss")


@checked
def inv(A: Tensor) -> Tensor:
    """The inverse. Raises `LinAlgError` for a singular matrix, and warns for one nearly so."""
    require_matrices(A, square=True)
    return _parts.inv(A)


def _holds_vectors(A: Tensor, B: Tensor) -> bool:
    return B.ndim == 1 or B.shape == A.shape[:-1]


def _from_side(solver: Callable[..., Tensor], A: Tensor, B: Tensor, left: bool) -> Tensor:
    """`solver(A, B)`, or the X for which `X @ A` is B."""
    require_matrices(A, square=True)
    require_matrices(B)
    require_one_dtype(A, B)
    return solver(A, B) if left else solver(A.mT, B.mT).mT


@checked
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """The X for which `A @ X` is B, or `X @ A` unless `left`. B holds vectors or matrices."""
    if _holds_vectors(A, B):
        require(left, "from the right, B must hold matrices, not shape {}", B.shape)
        return _from_side(_parts.solve, A, B[..., None], left)[..., 0]
    return _from_side(_parts.solve, A, B, left)


@checked
def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """`solve` with one triangle of A, whose diagonal counts as ones if `unitriangular`."""
    return _from_side(
        lambda a, b: _parts.solve_triangular(a, b, upper == left, unitriangular), A, B, left
    )


@checked
def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    """`solve` with the matrix that `lu_factor` took apart, or with its conjugate transpose."""
    require_matrices(LU, square=True)
    require(pivots.shape == LU.shape[:-1], "pivots must have shape {}", LU.shape[:-1])
    require_matrices(B)
    require_one_dtype(LU, B)
    if left:
        return _graph.named(_parts.lu_solve(LU, pivots - 1, B, bool(adjoint)), "linalg_lu_solve")
    return fn.conj(_parts.lu_solve(LU, pivots - 1, fn.conj(B).mT, not adjoint)).mT


@checked
def lstsq(A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Parts:
    """The shortest X that brings `A @ X` nearest to B.

    `driver` decides only which of the residuals, rank and singular values are filled in.
    """
    driver = "gelsy" if driver is None else driver.lower()
    require(driver in _LEAST_SQUARES_DRIVERS, "there is no driver {!r}", driver)
    require_matrices(A)
    require_one_dtype(A, B)
    vectors = _holds_vectors(A, B)
    solution, residuals, rank, values = _parts.lstsq(A, B[..., None] if vectors else B, rcond)
    rows, columns = A.shape[-2:]
    has_residuals = driver != "gelsy" and rows > columns and bool(fn.all(rank == columns))
    return return_types.linalg_lstsq(
        (
            solution[..., 0] if vectors else solution,
            residuals if has_residuals else nothing(values),
            nothing(rank) if driver == "gels" else rank,
            values if driver in ("gelsd", "gelss") else nothing(values),
        )
    )


def _mirrored(A: Tensor, hermitian: bool) -> Tensor:
    require_matrices(A, square=hermitian)
    return _parts.mirror_lower(A) if hermitian else A


@checked
def pinv(
    A: Tensor,
    rcond: Value | None = None,
    hermitian: bool = False,
    *,
    atol: Value | None = None,
    rtol: Value | None = None,
) -> Tensor:
    """The pseudo-inverse, without singular values up to `atol`, or `rtol` times the largest."""
    require(rcond is None or rtol is None, "rcond is another name for rtol", kind=TypeError)
    return _parts.pinv(_mirrored(A, hermitian), rtol if rcond is None else rcond, atol)


@checked
def matrix_rank(
    A: Tensor,
    tol: Value | None = None,
    hermitian: bool = False,
    *,
    atol: Value | None = None,
    rtol: Value | None = None,
) -> Tensor:
    """How many singular values exceed both `atol`, and `rtol` times the largest."""
    require(tol is None or atol is None, "tol is another name for atol", kind=TypeError)
    return _parts.matrix_rank(_mirrored(A, hermitian), rtol, atol if tol is None else tol)


@checked
def det(A: Tensor) -> Tensor:
    """The determinant."""
    require_matrices(A, square=True)
    return _parts.det(A)


@checked
def slogdet(A: Tensor) -> Parts:
    """The determinant as a sign and a logarithm, which do not overflow."""
    require_matrices(A, square=True)
    return return_types.linalg_slogdet(_parts.slogdet(A))


@checked
def matrix_power(input: Tensor, n: int) -> Tensor:
    """The product of `n` copies of each matrix, or of its inverse."""
    require_matrices(input if n < 0 else widened(input), square=True)
    return _parts.matrix_power(input, n)


@checked
def matrix_exp(A: Tensor) -> Tensor:
    """The exponential of each square matrix."""
    require_inexact(A)
    require_matrices(wide := widened(A), square=True)
    return in_dtype(_parts.matrix_exp(wide), A.dtype)


@checked
def tensorinv(A: Tensor, ind: int = 2) -> Tensor:
    """The inverse under `tensordot` over `ind` dimensions."""
    require_lapack_dtype(A)
    return _graph.named(_parts.tensorinv(A, ind), "reshape")


@checked
def tensorsolve(A: Tensor, B: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    """The X whose `tensordot` with A is B, after A's dimensions `dims` have moved to the end."""
    require_lapack_dtype(A)
    require_one_dtype(A, B)
    return _graph.named(_parts.tensorsolve(A, B, dims or ()), "reshape")
