"""The linear algebra that `torch` itself offers, much of it older than `torch.linalg`."""

# ruff: noqa: N803
from ... import _functions as fn
from ... import _parts
from .. import _graph, return_types
from .._tensor import Tensor
from . import decompositions, solvers
from ._arguments import (
    Parts,
    as_inexact,
    counting,
    filled,
    require,
    require_one_dtype,
    require_rank,
)
from ._forms import both, function
from .complex_numbers import adjoint
from .decompositions import nothing

for _shared in (solvers.det, solvers.matrix_power, solvers.matrix_exp):
    both(_shared)


@both
def inverse(input: Tensor) -> Tensor:
    """The inverse. Raises `LinAlgError` for a singular matrix, and warns for one nearly so."""
    return solvers.inv(input)


@both
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    """The pseudo-inverse, without the singular values up to `rcond` times the largest."""
    return solvers.pinv(input, rcond)


@both
def slogdet(input: Tensor) -> Parts:
    """The determinant as a sign and a logarithm, which do not overflow."""
    return return_types.slogdet(solvers.slogdet(input))


@both
def logdet(input: Tensor) -> Tensor:
    """The logarithm of the determinant; NaN where a real one is negative."""
    decompositions.require_matrices(input, square=True)
    return _graph.named(_parts.logdet(input), "add")


@both
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Parts:
    """The factors of `U @ diag(S) @ V.mH`. Unless `compute_uv`, U and V hold zeros."""
    if compute_uv:
        left, values, right = decompositions.svd(input, not some)
        return return_types.svd((left, values, adjoint(right)))
    values = decompositions.svdvals(input)
    left, right = (filled(input, (*input.shape[:-2], n, n), 0) for n in input.shape[-2:])
    return return_types.svd((left, values, right))


@function
def svd_lowrank(A: Tensor, q: int | None = 6, niter: int = 2, M: Tensor | None = None) -> Parts:
    """The `q` leading parts of the `svd` of `A - M`. They are exact, so `niter` is only a hint."""
    count = 6 if q is None else q
    return tuple(part[..., :count] for part in svd(A if M is None else A - M))


@function
def pca_lowrank(A: Tensor, q: int | None = None, center: bool = True, niter: int = 2) -> Parts:
    """`svd_lowrank` of A, if `center` with the mean of each column taken off."""
    most = min(A.shape[-2:], default=0)
    require(q is None or 0 <= q <= most, "q must lie from 0 to {}", most, kind=ValueError)
    rows = as_inexact(A)
    return svd_lowrank(rows, q, niter, fn.mean(rows, -2, keepdims=True) if center else None)


@both
def eig(input: Tensor, eigenvectors: bool = False) -> Parts:
    """A real matrix's eigenvalues as rows (real, imaginary), and if asked its eigenvectors.

    Those are real columns: a conjugate pair's two hold the first vector's real and imaginary parts.
    """
    require_rank(input, 2)
    require(not input.dtype.is_complex, "use torch.linalg.eig for {}", input.dtype)
    if eigenvectors:
        values, vectors = decompositions.eig(input)
        columns = fn.where(fn.imag(values) < 0, -fn.imag(vectors), fn.real(vectors))
    else:
        values, columns = decompositions.eigvals(input), nothing(input)
    return return_types.eig((fn.stack([fn.real(values), fn.imag(values)], 1), columns))


@both
def qr(input: Tensor, some: bool = True) -> Parts:
    """Orthonormal columns and an upper triangle. Unless `some`, Q is square."""
    return return_types.qr(decompositions.qr(input, "reduced" if some else "complete"))


@both
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    """The triangular factor of each positive definite matrix."""
    return decompositions.cholesky(input, upper=upper)


@both
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """The X for which `A @ X` is `input`, where `input2` is the Cholesky factor of A."""
    decompositions.require_matrices(input)
    require_one_dtype(input, input2)
    return _parts.cholesky_solve(input2, input, upper)


@both
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    """The inverse of the matrix whose Cholesky factor is `input`."""
    decompositions.require_matrices(input, square=True)
    return _parts.cholesky_inverse(input, bool(upper))


@both
def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
) -> Parts:
    """The X for which a triangle of A, or its transpose, times X is `input`; and a copy of A."""
    solution = solvers.solve_triangular(
        A.mT if transpose else A, input, upper=upper != transpose, unitriangular=unitriangular
    )
    coefficients = fn.broadcast_to(A, (*solution.shape[:-2], *A.shape[-2:]))
    return return_types.triangular_solve((solution, fn.copy(coefficients)))


@both
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """`torch.linalg.lu_solve`, with the right-hand side first."""
    return solvers.lu_solve(LU_data, LU_pivots, input)


@function
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Parts:
    """P, L and U from the results of `torch.linalg.lu_factor`; empty where they are not asked."""
    decompositions.require_matrices(LU_data)
    parts = _parts.lu_unpack(LU_data, LU_pivots - 1 if unpack_pivots else counting(LU_data, 0))
    wanted = zip(parts, (unpack_pivots, unpack_data, unpack_data), strict=True)
    return return_types.lu_unpack([part if asked else nothing(LU_data) for part, asked in wanted])
