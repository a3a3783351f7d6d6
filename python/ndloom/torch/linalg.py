"""Linear algebra on the last two dimensions, with the others as a batch."""

# ruff: noqa: F401, N803
from collections.abc import Sequence

from .. import _functions as fn
from .. import _parts
from . import _graph
from ._errors import LinAlgError
from ._ops import _arguments, products, reductions, views
from ._ops._arguments import Dims, DType, in_dtype, require
from ._ops._forms import checked
from ._ops.decompositions import (
    cholesky,
    cholesky_ex,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    lu,
    lu_factor,
    qr,
    require_matrices,
    svd,
    svdvals,
)
from ._ops.products import matmul
from ._ops.solvers import (
    det,
    inv,
    lstsq,
    lu_solve,
    matrix_exp,
    matrix_power,
    matrix_rank,
    pinv,
    slogdet,
    solve,
    solve_triangular,
    tensorinv,
    tensorsolve,
)
from ._tensor import Tensor

__all__ = """
LinAlgError cholesky cholesky_ex cond cross det diagonal eig eigh eigvals eigvalsh inv lstsq lu
lu_factor lu_solve matmul matrix_exp matrix_norm matrix_power matrix_rank multi_dot norm pinv qr
slogdet solve solve_triangular svd svdvals tensorinv tensorsolve vander vecdot vector_norm
""".split()  # noqa: SIM905


def _norm_input(input: Tensor, dtype: DType | None) -> Tensor:
    _arguments.require_inexact(input)
    return in_dtype(input, dtype)


@checked
def vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """The `ord`-norm of the elements over `dim`, or of them all."""
    return reductions.vector_norm(_norm_input(x, dtype), ord, dim, keepdim)


@checked
def matrix_norm(
    A: Tensor,
    ord: float | str = "fro",
    dim: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """A norm of each matrix: 'fro', 'nuc', or plus or minus 1, 2 or infinity."""
    return reductions.matrix_norm(_norm_input(A, dtype), ord, dim, keepdim)


@checked
def norm(
    A: Tensor,
    ord: float | str | None = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """`vector_norm` over one dimension and `matrix_norm` over two; without `ord`, the 2-norm."""
    count = A.ndim if dim is None else len(_arguments.listed(dim))
    is_valid = count in (1, 2) or (ord is None and dim is None)
    require(is_valid, "expected one or two dimensions, not {}", count)
    if isinstance(ord, str) or (ord is not None and count == 2):
        return reductions.matrix_norm(_norm_input(A, dtype), ord, dim, keepdim)
    return vector_norm(A, 2 if ord is None else ord, dim, keepdim, dtype=dtype)


@checked
def cond(A: Tensor, p: float | str | None = None) -> Tensor:
    """The condition number in the `matrix_norm` of order `p`, by default 2."""
    is_spectral = p in (None, 2, -2)
    require_matrices(A, square=not is_spectral)
    result = _parts.cond(A, 2 if p is None else p)
    return _graph.named(result, "divide" if is_spectral else "where")


@checked
def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    """The cross product of three-element vectors along `dim`."""
    return products.cross(input, other, dim)


@checked
def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """A view of a diagonal of each matrix."""
    return views.diagonal(A, offset, dim1, dim2)


@checked
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """The sum of `conj(x) * y` along `dim`."""
    _arguments.require_inexact(x)
    _arguments.require_one_dtype(x, y)
    first, second = _parts.broadcast_arrays([x, y])
    return fn.vecdot(first, second, dim)


@checked
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    """The product of two or more matrices in the cheapest order. The ends may be vectors."""
    require(len(tensors) >= 2, "expected at least two tensors, not {}", len(tensors))
    _arguments.require_one_dtype(*tensors)
    return _graph.named(_parts.multi_dot(tensors), "reshape")


@checked
def vander(x: Tensor, *, N: int | None = None) -> Tensor:
    """The powers of each element from zero up to but without `N`, along a new last dimension."""
    vectors = x if x.ndim else x[None]
    count = vectors.shape[-1] if N is None else N
    require(count > 1, "N must be above one, not {}", count)
    powers = fn.vander(vectors, count, increasing=True)
    return _graph.named(in_dtype(powers, _arguments.total_dtype(x, None)), "cumulative_prod")
