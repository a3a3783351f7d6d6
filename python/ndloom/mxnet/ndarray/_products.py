"""Products of float arrays."""

import math

from ... import _functions
from ..._foundation.shortcut import Plain, shortcut
from ..base import MXNetError
from ._operator import operator, require_count, require_float, require_rank
from .ndarray import NDArray, require_dense

__all__ = ["batch_dot", "dot", "khatri_rao"]


@shortcut(_functions.matmul, Plain.MATRIX, Plain.MATRIX)
@operator
def dot(
    lhs: NDArray,
    rhs: NDArray,
    transpose_a: bool = False,
    transpose_b: bool = False,
    forward_stype: str | None = None,
) -> NDArray:
    """Sums products over the last axis of `lhs` and the first of `rhs`.

    `transpose_a` uses the first axis of `lhs` instead, and `transpose_b` the last of `rhs`.
    """
    require_dense(forward_stype, "dot")
    require_float(lhs, "dot")
    left = _functions.moveaxis(lhs, 0, -1) if transpose_a else lhs
    right = _functions.moveaxis(rhs, -1, 0) if transpose_b else rhs
    if left.shape[-1:] != right.shape[:1] or left.ndim == 0:
        raise MXNetError(f"dot: the shapes {left.shape} and {right.shape} share no inner length")
    if right.ndim <= 2:
        return _functions.matmul(left, right)
    columns = _functions.reshape(right, (len(right), math.prod(right.shape[1:])))
    return _functions.reshape(_functions.matmul(left, columns), left.shape[:-1] + right.shape[1:])


def multiply_batches(
    lhs: NDArray, rhs: NDArray, transpose_a: bool, transpose_b: bool, title: str
) -> NDArray:
    """The products of matching matrices. The leading axes must be equal."""
    require_float(lhs, title)
    if lhs.shape[:-2] != rhs.shape[:-2] or lhs.ndim < 2 or rhs.ndim < 2:
        raise MXNetError(f"{title}: {lhs.shape} and {rhs.shape} are not equal batches of matrices")
    return _functions.matmul(lhs.mT if transpose_a else lhs, rhs.mT if transpose_b else rhs)


@operator
def batch_dot(
    lhs: NDArray,
    rhs: NDArray,
    transpose_a: bool = False,
    transpose_b: bool = False,
    forward_stype: str | None = None,
) -> NDArray:
    """The products of the matrices in the last two axes. The leading axes must be equal."""
    require_dense(forward_stype, "batch_dot")
    require_rank(lhs, 3, "batch_dot")
    return multiply_batches(lhs, rhs, transpose_a, transpose_b, "batch_dot")


@operator
def khatri_rao(*args: NDArray, num_args: int | None = None) -> NDArray:
    """The Kronecker products of the matching columns of matrices."""
    require_count(args, num_args, "khatri_rao")
    return _functions.khatri_rao(args)
