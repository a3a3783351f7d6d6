"""Operators that join, repeat and pad arrays."""

from collections.abc import Sequence

from ... import _functions
from ..base import MXNetError
from ._operator import (
    also_method,
    as_tuple,
    operator,
    require_choice,
    require_count,
)
from .ndarray import NDArray

__all__ = ["Concat", "Pad", "concat", "concatenate", "diag", "pad", "repeat", "stack", "tile"]


@operator
def concat(*data: NDArray, dim: int = 1, num_args: int | None = None) -> NDArray:
    """The arrays joined along the axis `dim`."""
    require_count(data, num_args, "concat")
    return _functions.concat(data, dim)


def concatenate(arrays: list[NDArray], axis: int = 0, always_copy: bool = True) -> NDArray:
    """A list of arrays joined along `axis`. Without `always_copy`, a lone one is returned as is."""
    if not isinstance(arrays, list) or not arrays:
        raise AssertionError("concatenate: expected a list of at least one NDArray")
    return arrays[0] if len(arrays) == 1 and not always_copy else concat(*arrays, dim=axis)


@operator
def stack(*data: NDArray, axis: int = 0, num_args: int | None = None) -> NDArray:
    """Arrays of one shape joined along a new axis."""
    require_count(data, num_args, "stack")
    return _functions.stack(data, axis)


@also_method
@operator
def tile(data: NDArray, reps: int | Sequence[int]) -> NDArray:
    """Copies of the whole array side by side, `reps` of them along each of the last axes."""
    return _functions.tile(data, as_tuple(reps))


@also_method
@operator
def repeat(data: NDArray, repeats: int, axis: int | None = None) -> NDArray:
    """Each slice along `axis`, or each element of the flattened array, `repeats` times."""
    return _functions.repeat(data, repeats, axis)


@also_method
@operator
def pad(data: NDArray, mode: str, pad_width: Sequence[int], constant_value: float = 0) -> NDArray:
    """Adds elements around each axis: a "constant", those at the "edge", or a "reflect"ion.

    `pad_width` holds the number before and after axis 0, then those of axis 1, and so on.
    """
    require_choice(mode, ("constant", "edge", "reflect"), "pad", "mode")
    if len(pad_width) != 2 * data.ndim:
        raise MXNetError(f"pad: shape {data.shape} needs {2 * data.ndim} widths, not {pad_width}")
    widths = list(zip(pad_width[::2], pad_width[1::2], strict=True))
    return _functions.pad(data, widths, mode=mode, value=constant_value)


@also_method
@operator
def diag(data: NDArray, k: int = 0, axis1: int = 0, axis2: int = 1) -> NDArray:
    """A matrix with a vector on its `k`-th diagonal, or that diagonal of two axes, put last."""
    if data.ndim == 1:
        return _functions.diag(data, k)
    matrices = _functions.moveaxis(data, (axis1, axis2), (-2, -1))
    diagonal = _functions.diagonal(matrices, k)
    if diagonal.shape[-1] == 0:
        raise MXNetError(f"diag: shape {data.shape} has no diagonal {k}")
    return diagonal.copy()


Concat, Pad = concat, pad
