"""The same elements in another arrangement, and choices among them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ... import _functions as fn
from ... import _parts
from .._arguments import Axes, Shape, as_ints, choose, converted, from_start
from .._overloads import Overloads
from ..common import dtype as mstype
from ..common.tensor import Tensor
from ..ops import function as f
from .array_creations import asarray

__all__ = [
    "append", "argwhere", "array_split", "atleast_1d", "atleast_2d", "broadcast_arrays",
    "broadcast_to", "column_stack", "concatenate", "diag", "diagonal", "dstack", "expand_dims",
    "flip", "fliplr", "flipud", "hstack", "isin", "moveaxis", "pad", "ravel", "repeat", "reshape",
    "roll", "rot90", "searchsorted", "size", "split", "squeeze", "stack", "swapaxes", "take",
    "take_along_axis", "tile", "transpose", "tril", "triu", "unique", "vstack", "where",
]  # fmt: skip

Sections = int | Sequence[int]

diagonal = Overloads.diagonal
take = Overloads.take
fliplr = f.fliplr
flipud = f.flipud


def _in_one_dtype(tensors: Sequence[Tensor]) -> list[Tensor]:
    dtype = fn.concat([f.zeros(0, asarray(x).dtype) for x in tensors]).dtype
    return [asarray(x, dtype) for x in tensors]


def reshape(x: Tensor, new_shape: Shape) -> Tensor:
    """The elements under another shape."""
    return f.reshape(x, new_shape)


def ravel(x: Tensor) -> Tensor:
    """The elements as a vector."""
    return f.ravel(x)


def size(a: Tensor, axis: int | None = None) -> int:
    """The number of elements, or the length of one axis."""
    return a.size if axis is None else a.shape[from_start("size", axis, a.ndim)]


def expand_dims(a: Tensor, axis: Sections) -> Tensor:
    """A view with new axes of length one."""
    return fn.expand_dims(a, axis)


def squeeze(a: Tensor, axis: Axes = None) -> Tensor:
    """A view without these axes of length one, or without all such."""
    return fn.squeeze(a, axis)


def transpose(a: Tensor, axes: Sequence[int] | None = None) -> Tensor:
    """A view with the axes in this order, or reversed."""
    return a.T if axes is None else fn.permute_dims(a, axes)


def swapaxes(x: Tensor, axis1: int, axis2: int) -> Tensor:
    """A view with two axes swapped."""
    return fn.swapaxes(x, axis1, axis2)


def moveaxis(a: Tensor, source: Sections, destination: Sections) -> Tensor:
    """A view with the axes `source` at the places `destination`."""
    return fn.moveaxis(a, source, destination)


def broadcast_to(array: Tensor, shape: Shape) -> Tensor:
    """A view that repeats `array` to fill `shape`."""
    return fn.broadcast_to(array, as_ints(shape))


def broadcast_arrays(*args: Tensor) -> list[Tensor]:
    """Views of one shape."""
    return list(_parts.broadcast_arrays(args))


def atleast_1d(*arys: Tensor) -> Any:
    """Each tensor with at least one axis; a list unless there is only one."""
    return f.atleast_1d(arys[0]) if len(arys) == 1 else list(f.atleast_1d(arys))


def atleast_2d(*arys: Tensor) -> Any:
    """Each tensor with at least two axes; a list unless there is only one."""
    return f.atleast_2d(arys[0]) if len(arys) == 1 else list(f.atleast_2d(arys))


def concatenate(arrays: Sequence[Tensor], axis: int | None = 0) -> Tensor:
    """Tensors joined along an existing axis, in their promoted dtype."""
    return fn.concat(list(arrays), axis)


def append(arr: Tensor, values: Tensor, axis: int | None = None) -> Tensor:
    """`values` joined to the end of `arr`; with no axis, both as vectors."""
    return concatenate((arr, values), axis)


def stack(arrays: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Tensors joined along a new axis, in their promoted dtype."""
    return fn.stack(list(arrays), axis)


def hstack(tup: Sequence[Tensor]) -> Tensor:
    """Vectors joined end to end, or other tensors along their second axis."""
    return f.hstack(_in_one_dtype(tup))


def vstack(tup: Sequence[Tensor]) -> Tensor:
    """Tensors joined along their first axis, with vectors as rows."""
    return f.vstack(_in_one_dtype(tup))


def dstack(tup: Sequence[Tensor]) -> Tensor:
    """Tensors joined along their third axis."""
    return f.dstack(_in_one_dtype(tup))


def column_stack(tup: Sequence[Tensor]) -> Tensor:
    """Tensors joined along their second axis, with vectors as columns."""
    return f.column_stack(_in_one_dtype(tup))


def array_split(x: Tensor, indices_or_sections: Sections, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of the parts between indices, or of so many nearly equal parts."""
    return f.tensor_split(x, indices_or_sections, axis)


def split(x: Tensor, indices_or_sections: Sections, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of the parts between indices, or of so many equal parts."""
    parts = array_split(x, indices_or_sections, axis)
    if isinstance(indices_or_sections, int) and x.shape[axis] % indices_or_sections:
        raise ValueError(f"split: axis {axis} of {x.shape} has no {len(parts)} equal parts")
    return parts


def tile(a: Tensor, reps: Shape) -> Tensor:
    """Copies of the whole side by side."""
    return f.tile(a, reps)


def repeat(a: Tensor, repeats: Sections, axis: int | None = None) -> Tensor:
    """Each slice along `axis`, or each element, repeated."""
    return f.repeat_interleave(a, repeats, axis)


def flip(m: Tensor, axis: Axes = None) -> Tensor:
    """A copy with the order reversed along `axis`, or along all."""
    return fn.copy(fn.flip(m, axis))


def roll(a: Tensor, shift: Sections, axis: Axes = None) -> Tensor:
    """The elements shifted along `axis`, or in row-major order, wrapping around."""
    return fn.roll(a, shift, axis)


def rot90(a: Tensor, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    """`k` quarter turns, from the first of two axes toward the second."""
    return f.rot90(a, k, axes)


def pad(
    arr: Tensor, pad_width: Any, mode: str = "constant", *, constant_values: float = 0
) -> Tensor:
    """A border with a pair of widths for each axis, in mode constant, edge, reflect or wrap."""
    choose("pad", "mode", mode, "constant", "edge", "reflect", "wrap")
    widths = fn.broadcast_to(Tensor(pad_width), (arr.ndim, 2)).tolist()
    return fn.pad(arr, widths, mode=mode, value=constant_values)


def tril(m: Tensor, k: int = 0) -> Tensor:
    """Each matrix with zeros above its `k`-th diagonal."""
    return fn.tril(m, k)


def triu(m: Tensor, k: int = 0) -> Tensor:
    """Each matrix with zeros below its `k`-th diagonal."""
    return fn.triu(m, k)


def diag(v: Tensor, k: int = 0) -> Tensor:
    """A vector put on the `k`-th diagonal of a matrix, or that diagonal read from one."""
    return fn.diag(v, k)


def where(condition: Tensor, x: Any = None, y: Any = None) -> Tensor:
    """`x` where the condition is not zero, else `y`."""
    if x is None or y is None:
        raise TypeError("where: both x and y must be given; see argwhere for positions")
    chosen = fn.where(condition, x, y)
    has_tensor = isinstance(x, Tensor) or isinstance(y, Tensor)
    return chosen if has_tensor else converted(chosen, Tensor([x, y]).dtype)


def argwhere(a: Tensor) -> Any:
    """The index of each element that is not zero, as rows."""
    return f.argwhere(a)


def take_along_axis(arr: Tensor, indices: Tensor, axis: int | None) -> Tensor:
    """Each line along `axis`, read at the matching line of `indices`."""
    return fn.take(arr, indices) if axis is None else fn.take_along_axis(arr, indices, axis)


def unique(x: Tensor, return_inverse: bool = False) -> Any:
    """The distinct elements in order of first occurrence; on request, each element's place."""
    values, places = f.unique(f.ravel(x))
    return (values, places) if return_inverse else values


def isin(element: Any, test_elements: Any, invert: bool = False) -> Tensor:
    """Whether each element is among `test_elements`; with `invert`, whether it is not."""
    return fn.isin(asarray(element), asarray(test_elements), invert=invert)


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Tensor:
    """Where `v` would go in the sorted vector `a`."""
    order = None if sorter is None else asarray(sorter)
    return converted(fn.searchsorted(asarray(a), asarray(v), side=side, sorter=order), mstype.int32)
