"""NumPy's products, and `numpy.linalg`."""

from __future__ import annotations

import functools
from typing import Any

from ... import _functions as fn
from ... import linalg
from ..._api import tuples
from ..._api.tensor import Tensor
from .operands import (
    FUNCTIONS,
    axes_of,
    contracted,
    deliver,
    implements,
    inexact,
    kind,
    promoted,
    require,
    tensor,
    tensors,
)
from .shapes import diagonal


def _factors(*values: Any) -> list[Tensor]:
    """Unlike a ufunc, a product gives a Python number a dtype of its own."""
    return promoted(*tensors(*values))


@implements("tensordot")
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Tensor:
    a, b = _factors(a, b)
    return contracted(tuples.tensordot, a, b, axes=axes)


@implements("dot")
def _dot(a: Any, b: Any, out: Any = None) -> Any:
    a, b = _factors(a, b)
    axes = (-1, max(b.ndim - 2, 0)) if a.ndim and b.ndim else 0
    return deliver(contracted(tuples.tensordot, a, b, axes=axes), out, "no")


@implements("inner")
def _inner(a: Any, b: Any, /) -> Tensor:
    a, b = _factors(a, b)
    return contracted(tuples.tensordot, a, b, axes=(-1, -1) if a.ndim and b.ndim else 0)


@implements("vdot")
def _vdot(a: Any, b: Any, /) -> Tensor:
    a, b = _factors(a, b)
    return contracted(fn.vecdot, a.reshape(-1), b.reshape(-1))


@implements("outer")
def _outer(a: Any, b: Any, out: Any = None) -> Any:
    a, b = _factors(a, b)
    return deliver(linalg.outer(a.reshape(a.size), b.reshape(b.size)), out)


@implements("kron")
def _kron(a: Any, b: Any) -> Tensor:
    first, second = _factors(a, b)
    return fn.kron(first, second)


@implements("einsum")
def _einsum(
    subscripts: Any,
    *operands: Any,
    out: Any = None,
    dtype: Any = None,
    casting: str = "safe",
    optimize: Any = False,  # The order of the products is ours to choose.
) -> Any:
    require(subscripts=isinstance(subscripts, str))
    factors = promoted(*tensors(*operands), dtype=dtype, casting=casting)
    if out is not None and dtype is None:
        factors = promoted(*factors, dtype=out.dtype, casting=casting)
    return deliver(contracted(functools.partial(tuples.einsum, subscripts), *factors), out, casting)


@implements("trace")
def _trace(
    a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Any:
    return FUNCTIONS["sum"](diagonal(tensor(a), offset, axis1, axis2), -1, dtype, out)


@implements("linalg.norm")
def _norm(x: Tensor, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    x, axes = inexact(x), axes_of(x, axis)
    if (ord is None and axis is None) or len(axes) == 1:
        return fn.norm(x, axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"norm: works over one axis or two, not {len(axes)}")
    result = linalg.matrix_norm(fn.moveaxis(x, axes, (-2, -1)), ord="fro" if ord is None else ord)
    return fn.expand_dims(result, axes) if keepdims else result


def _upper_as_lower(a: Tensor, triangle: str) -> Tensor:
    """A Hermitian matrix whose lower triangle says what the named one of `a` does."""
    require(UPLO=triangle.upper() in ("L", "U"))
    return inexact(a) if triangle.upper() == "L" else fn.conj(inexact(a).mT)


@implements("linalg.solve")
def _solve(a: Any, b: Any) -> Tensor:
    a, b = promoted(*map(inexact, tensors(a, b)))
    return linalg.solve(a, b)


@implements("linalg.cholesky")
def _cholesky(a: Tensor, /, *, upper: bool = False) -> Tensor:
    return linalg.cholesky(_upper_as_lower(a, "U" if upper else "L"), upper=upper)


@implements("linalg.qr")
def _qr(a: Tensor, mode: str = "reduced") -> Any:
    require(mode=mode in ("reduced", "complete", "r"))
    return linalg.qr(inexact(a)).R if mode == "r" else linalg.qr(inexact(a), mode=mode)


@implements("linalg.svd")
def _svd(
    a: Tensor, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    require(hermitian=not hermitian)
    x = inexact(a)
    return linalg.svd(x, full_matrices=full_matrices) if compute_uv else linalg.svdvals(x)


@implements("linalg.matrix_power")
def _matrix_power(a: Tensor, n: int) -> Tensor:
    require(a=kind(a) != "b")
    return linalg.matrix_power(inexact(a) if n < 0 else a, n)


@implements("linalg.pinv")
def _pinv(a: Tensor, rcond: float = 1e-15) -> Tensor:
    return linalg.pinv(inexact(a), rtol=rcond)


def _define_spectral(name: str) -> None:
    @implements(f"linalg.{name}")
    def spectral(a: Tensor, UPLO: str = "L") -> Any:  # noqa: N803
        return getattr(linalg, name)(_upper_as_lower(a, UPLO))


def _define_plain(name: str) -> None:
    @implements(f"linalg.{name}")
    def plain(a: Tensor) -> Any:
        return getattr(linalg, name)(inexact(a))


_define_spectral("eigh")
_define_spectral("eigvalsh")
for _name in ("inv", "det", "slogdet", "svdvals"):
    _define_plain(_name)
