"""Functions whose results have named parts, or that take any number of tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .. import _parts
from .tensor import Tensor

Axis = int | Sequence[int] | None


class ValuesAndIndices(NamedTuple):
    """Chosen elements, and their positions along the axis or axes they were chosen from."""

    values: Tensor
    indices: Tensor


class Histogram(NamedTuple):
    """What lies in each bin, and the bins' edges, which are one more."""

    counts: Tensor
    edges: Tensor


class UniqueAllResult(NamedTuple):
    """The distinct values, their first positions, each element's value, and their counts."""

    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCountsResult(NamedTuple):
    """The distinct values, and how often each occurs."""

    values: Tensor
    counts: Tensor


class UniqueInverseResult(NamedTuple):
    """The distinct values, and each element's place among them."""

    values: Tensor
    inverse_indices: Tensor


def max_with_indices(x: Tensor, axis: Axis = None, *, keepdims: bool = False) -> ValuesAndIndices:
    """`max` and `argmax`. The gradient goes to the one element that is chosen."""
    return ValuesAndIndices(*_parts.max_with_indices(x, axis, keepdims=keepdims))


def min_with_indices(x: Tensor, axis: Axis = None, *, keepdims: bool = False) -> ValuesAndIndices:
    """`min` and `argmin`. The gradient goes to the one element that is chosen."""
    return ValuesAndIndices(*_parts.min_with_indices(x, axis, keepdims=keepdims))


def median_with_indices(
    x: Tensor, axis: Axis = None, *, keepdims: bool = False
) -> ValuesAndIndices:
    """The middle element, or the lower of the two, and its position; NaN if there is one."""
    return ValuesAndIndices(*_parts.median_with_indices(x, axis, keepdims=keepdims))


def cumulative_max_with_indices(x: Tensor, axis: int | None = None) -> ValuesAndIndices:
    """Running maxima along `axis`, and their positions; of equal elements, the last."""
    return ValuesAndIndices(*_parts.cumulative_max_with_indices(x, axis))


def cumulative_min_with_indices(x: Tensor, axis: int | None = None) -> ValuesAndIndices:
    """Running minima along `axis`, and their positions; of equal elements, the last."""
    return ValuesAndIndices(*_parts.cumulative_min_with_indices(x, axis))


def histogram(
    x: Tensor,
    bins: int | Tensor = 10,
    range: tuple[float, float] | None = None,
    *,
    weights: Tensor | None = None,
    density: bool = False,
) -> Histogram:
    """How many elements lie in each bin, or the sum of their `weights`.

    `bins` holds the edges, or counts equal bins over `range`, which is by default that of `x`. A
    bin includes its left edge, and the last one its right edge too. With `density`, the result
    integrates to one.
    """
    if not isinstance(bins, Tensor):
        low, high = (None, None) if range is None else range
        return Histogram(*_parts.histogram(x, bins, low, high, weights, density))
    if range is not None:
        raise ValueError("histogram: the edges fix the range, so it cannot be given as well")
    return Histogram(_parts.histogram_with_edges(x, bins, weights, density), bins)


def mode(x: Tensor, axis: Axis = None, *, keepdims: bool = False) -> ValuesAndIndices:
    """The smallest of the most frequent values, and where it first occurs."""
    return ValuesAndIndices(*_parts.mode(x, axis, keepdims=keepdims))


def topk(x: Tensor, k: int, axis: int = -1, *, largest: bool = True) -> ValuesAndIndices:
    """The `k` largest elements along `axis`, or the smallest, most extreme first."""
    return ValuesAndIndices(*_parts.topk(x, k, axis, largest))


def unique_all(x: Tensor, /) -> UniqueAllResult:
    """The distinct elements in order, with their first positions, the inverse, and counts."""
    return UniqueAllResult(*_parts.unique_all(x))


def unique_counts(x: Tensor, /) -> UniqueCountsResult:
    """The distinct elements in order, and how often each occurs."""
    found = unique_all(x)
    return UniqueCountsResult(found.values, found.counts)


def unique_inverse(x: Tensor, /) -> UniqueInverseResult:
    """The distinct elements in order, and the indices that rebuild `x` from them."""
    found = unique_all(x)
    return UniqueInverseResult(found.values, found.inverse_indices)


def unique_consecutive(x: Tensor, /, axis: int | None = None) -> UniqueAllResult:
    """`unique_all` for each run of equal neighbours: of elements, or of slices along `axis`."""
    return UniqueAllResult(*_parts.unique_consecutive(x, axis))


def broadcast_arrays(*arrays: Tensor) -> tuple[Tensor, ...]:
    """Views of the tensors, all of one shape."""
    return _parts.broadcast_arrays(arrays)


def meshgrid(*arrays: Tensor, indexing: str = "xy") -> tuple[Tensor, ...]:
    """For each vector, the grid of its coordinates. 'xy' swaps the first two axes of 'ij'."""
    return _parts.meshgrid(arrays, indexing)


def tensordot(x1: Tensor, x2: Tensor, /, axes: int | Sequence[int | Sequence[int]] = 2) -> Tensor:
    """Sums products over the last `axes` axes of `x1` and the first of `x2`, or over two lists."""
    if not isinstance(axes, Sequence):
        return _parts.tensordot(x1, x2, axes)
    first, second = axes
    return _parts.tensordot_pairs(x1, x2, first, second)


def einsum(subscripts: str, /, *operands: Tensor) -> Tensor:
    """Sums products as Einstein's notation says, such as `"...ij,...jk->...ik"`."""
    return _parts.einsum(subscripts, operands)
