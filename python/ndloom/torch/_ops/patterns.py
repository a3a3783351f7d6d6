"""Grids, combinations, tables of indices and window functions."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, cast

from ... import _functions as fn
from ... import _parts
from ..._foundation.device import Device
from .. import _graph
from .._creation import Options, create, ones
from .._dtypes import bool as boolean
from .._tensor import Tensor
from ._arguments import (
    DType,
    filled,
    in_dtype,
    is_inexact,
    listed,
    require,
    require_one_dtype,
    require_rank,
    total_dtype,
    unpacked,
)
from ._forms import function, named


@function
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """For each vector, a view of the grid of its coordinates. 'xy' swaps the first two of 'ij'."""
    vectors = [x[None] if x.ndim == 0 else x for x in unpacked(tensors)]
    require(vectors, "expected at least one tensor")
    require_one_dtype(*vectors)
    indexing = "ij" if indexing is None else indexing
    require(indexing in ("ij", "xy"), "indexing is 'ij' or 'xy', not {!r}", indexing)
    places = list(range(len(vectors)))
    if indexing == "xy":
        places[:2] = reversed(places[:2])
    for vector in vectors:
        require_rank(vector, 1, "each tensor")
    last = len(vectors) - 1
    return _parts.broadcast_arrays(
        [x[(..., *[None] * (last - place))] for x, place in zip(vectors, places, strict=True)]
    )


@function
def cartesian_prod(*tensors: Tensor) -> Tensor:
    """One row for each way to take an element from every vector."""
    vectors = [x[None] if x.ndim == 0 else x for x in unpacked(tensors)]
    require(vectors, "expected at least one tensor")
    require_one_dtype(*vectors)
    rows = fn.cartesian_prod(vectors)
    return tensors[0] if len(vectors) == 1 else _graph.named(rows, "reshape")


@function
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """One row for each way to choose `r` elements of a vector."""
    rows = fn.combinations(input, r, with_replacement=bool(with_replacement))
    return _graph.named(rows, "reshape") if r else filled(input, (0,), 0)


@function
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:  # noqa: N803
    """The first `N` powers of each element as a row, highest first unless `increasing`."""
    require_rank(x, 1, "x")
    powers = in_dtype(fn.vander(x, N, increasing=bool(increasing)), total_dtype(x, None))
    return _graph.named(powers, "cumulative_prod" if increasing else "flip")


@function
def unravel_index(indices: Tensor, shape: int | Sequence[int]) -> tuple[Tensor, ...]:
    """For each dimension of `shape`, the coordinates of the given row-major positions."""
    is_integer = not is_inexact(indices.dtype) and indices.dtype is not boolean
    require(is_integer, "indices must be integers, not {}", indices.dtype, kind=TypeError)
    lengths = listed(shape)
    require(min(lengths, default=0) >= 0, "{} has a negative length", shape, kind=ValueError)
    return fn.unravel_index(indices, lengths, checked=False)


def _offer_triangle_indices(name: str, triangle: Callable[..., Tensor], side: str) -> None:
    def indices(
        row: int, col: int, offset: int = 0, *, dtype: DType | None = None, **placement: Any
    ) -> Tensor:
        device = ones(0, **placement).device
        return in_dtype(triangle(Tensor, row, col, offset, device), dtype)

    doc = f"The rows, and below them the columns, of the places on and {side} a diagonal."
    function(named(indices, name, doc))


_offer_triangle_indices("tril_indices", _parts.tril_indices, "below")
_offer_triangle_indices("triu_indices", _parts.triu_indices, "above")


def _window(
    native: Callable[..., Tensor], length: int, periodic: bool, *shape: float, **options: Any
) -> Tensor:
    def make(kind: DType, device: Device) -> Tensor:
        return native(Tensor, operator.index(length), bool(periodic), kind, device, *shape)

    return create(native.__name__, make, None, cast(Options, options))


@function
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    **options: Any,
) -> Tensor:
    """The window `alpha - beta * cos` over one cycle. The options are those of `ones`."""
    return _window(_parts.hamming_window, window_length, periodic, alpha, beta, **options)


@function
def hann_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    """The raised cosine window. The options are those of `ones`."""
    return _window(_parts.hann_window, window_length, periodic, **options)


@function
def blackman_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    """Blackman's window of three cosine terms. The options are those of `ones`."""
    return _window(_parts.blackman_window, window_length, periodic, **options)


@function
def kaiser_window(
    window_length: int, periodic: bool = True, beta: float = 12.0, **options: Any
) -> Tensor:
    """Kaiser's window, which narrows as `beta` grows. The options are those of `ones`."""
    return _window(_parts.kaiser_window, window_length, periodic, beta, **options)


@function
def bartlett_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    """The triangular window. The options are those of `ones`."""
    return _window(_parts.bartlett_window, window_length, periodic, **options)
