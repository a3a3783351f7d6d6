"""The same elements in another arrangement."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from .... import _functions as fn
from ...._foundation.shortcut import Plain, shortcut
from ..._arguments import (
    Axes,
    Shape,
    as_axes,
    as_ints,
    as_number,
    choose,
    from_start,
    require_one_dtype,
    require_rank,
    require_tensor,
)
from ...common.tensor import Tensor

__all__ = [
    "adjoint", "atleast_1d", "atleast_2d", "atleast_3d", "block_diag", "broadcast_to",
    "cartesian_prod", "cat", "chunk", "column_stack", "concat", "diag", "diag_embed", "diagflat",
    "diagonal", "dsplit", "dstack", "expand_as", "expand_dims", "flatten", "flip", "fliplr",
    "flipud", "hsplit", "hstack", "matrix_band_part", "moveaxis", "movedim", "pad", "permute",
    "ravel", "repeat_elements", "repeat_interleave", "reshape", "reverse", "roll", "rot90",
    "row_stack", "split", "squeeze", "stack", "swapaxes", "swapdims", "t", "tensor_split", "tile",
    "transpose", "tril", "triu", "unbind", "unsqueeze", "unstack", "view_as", "vsplit", "vstack",
]  # fmt: skip

Tensors = tuple[Tensor, ...]
Sections = int | Sequence[int]


@shortcut(fn.reshape, Plain.TENSOR, Plain.INTS)
def reshape(input: Tensor, shape: Shape) -> Tensor:
    """The elements under another shape, in which one length may be -1; a view where possible."""
    return fn.reshape(require_tensor("reshape", input), as_ints(shape))


def view_as(input: Tensor, other: Tensor) -> Tensor:
    """`input` reshaped like `other`."""
    return reshape(input, other.shape)


def ravel(input: Tensor) -> Tensor:
    """The elements as a vector."""
    return reshape(input, -1)


def flatten(input: Tensor, order: str = "C", *, start_dim: int = 1, end_dim: int = -1) -> Tensor:
    """The axes from `start_dim` to `end_dim` merged; order 'F' first reverses all axes."""
    require_tensor("flatten", input)
    source = input.T if choose("flatten", "order", order, "C", "F") == "F" else input
    if input.ndim <= 1 and start_dim in (-1, 0, 1):
        return ravel(input)
    first, last = (from_start("flatten", axis, input.ndim) for axis in (start_dim, end_dim))
    if first > last:
        raise ValueError(f"flatten: start_dim {start_dim} comes after end_dim {end_dim}")
    lengths = source.shape
    merged = math.prod(lengths[first : last + 1])
    return fn.reshape(source, (*lengths[:first], merged, *lengths[last + 1 :]))


@shortcut(fn.expand_dims, Plain.TENSOR, Plain.INTS)
def expand_dims(input_x: Tensor, axis: int = 0) -> Tensor:
    """A view with a new axis of length one."""
    return fn.expand_dims(input_x, axis)


def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """A view with a new axis of length one."""
    return fn.expand_dims(input, dim)


def squeeze(input: Tensor, axis: Axes = None) -> Tensor:
    """A view without those of the axes, or of all axes, that have length one."""
    axes = as_axes(input, axis)
    if axes is None:
        return fn.squeeze(input)
    chosen = (from_start("squeeze", each, input.ndim) for each in axes)
    return fn.squeeze(input, [each for each in chosen if input.shape[each] == 1])


@shortcut(fn.permute_dims, Plain.TENSOR, Plain.INTS)
def transpose(input: Tensor, dims: Sequence[int]) -> Tensor:
    """A view whose axes are those of `input` in the order `dims`."""
    return fn.permute_dims(input, as_ints(dims))


def permute(input: Tensor, axis: Sequence[int]) -> Tensor:
    """A view whose axes are those of `input` in the order `axis`."""
    return transpose(input, axis)


def t(input: Tensor) -> Tensor:
    """A view of a matrix with its axes swapped; a vector stays as it is."""
    return require_rank("t", input, 0, 2).T


def adjoint(x: Tensor) -> Tensor:
    """The conjugate, with the last two axes swapped."""
    return fn.conj(fn.matrix_transpose(x))


def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """A view with two axes swapped."""
    return fn.swapaxes(input, axis0, axis1)


def swapdims(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two axes swapped."""
    return fn.swapaxes(input, dim0, dim1)


def moveaxis(x: Tensor, source: Sections, destination: Sections) -> Tensor:
    """A view with the axes `source` at the places `destination`."""
    return fn.moveaxis(x, source, destination)


movedim = moveaxis


def broadcast_to(input: Tensor, shape: Shape) -> Tensor:
    """A view that repeats `input` to fill `shape`, in which -1 keeps an axis's length."""
    lengths = list(as_ints(shape))
    for back in range(1, min(len(lengths), require_tensor("broadcast_to", input).ndim) + 1):
        if lengths[-back] == -1:
            lengths[-back] = input.shape[-back]
    return fn.broadcast_to(input, lengths)


def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """`input` broadcast to the shape of `other`."""
    return fn.broadcast_to(input, other.shape)


def tile(input: Tensor, dims: Shape) -> Tensor:
    """Copies of the whole side by side, `dims` of them along each of the last axes."""
    return fn.tile(input, as_ints(dims))


def repeat_interleave(input: Tensor, repeats: Any, axis: int | None = None) -> Tensor:
    """Each slice along `axis`, or each element, repeated by one count or by its own."""
    return fn.repeat(input, Tensor(repeats) if isinstance(repeats, Sequence) else repeats, axis)


def repeat_elements(x: Tensor, rep: int, axis: int = 0) -> Tensor:
    """Each slice along `axis`, `rep` times."""
    return fn.repeat(x, rep, axis)


def flip(input: Tensor, dims: Sections) -> Tensor:
    """A copy with the order reversed along `dims`."""
    return fn.copy(fn.flip(input, dims))


def reverse(x: Tensor, axis: Sections) -> Tensor:
    """A copy with the order reversed along `axis`."""
    return flip(x, axis)


def fliplr(input: Tensor) -> Tensor:
    """A copy with the columns reversed."""
    return flip(input, 1)


def flipud(input: Tensor) -> Tensor:
    """A copy with the rows reversed."""
    return flip(input, 0)


def roll(input: Tensor, shifts: Sections, dims: Axes = None) -> Tensor:
    """The elements shifted along `dims`, or in row-major order, wrapping around."""
    return fn.roll(input, shifts, dims)


def rot90(input: Tensor, k: int, dims: Sequence[int]) -> Tensor:
    """`k` quarter turns, from the first of two axes toward the second."""
    return fn.copy(fn.rot90(input, k, dims))


def pad(
    input_x: Tensor, padding: Shape, mode: str = "constant", value: float | None = None
) -> Tensor:
    """A border, whose widths are pairs that start at the last axis; a negative width cuts."""
    modes = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
    widths = as_ints(padding)
    if len(widths) % 2 or len(widths) > 2 * require_tensor("pad", input_x).ndim:
        raise ValueError(f"pad: {widths} is not a pair of widths for the last axes of the tensor")
    if choose("pad", "mode", mode, *modes) != "constant" and value is not None:
        raise ValueError(f"pad: mode {mode!r} takes no value")
    pairs = [(0, 0)] * (input_x.ndim - len(widths) // 2)
    pairs += reversed(list(zip(widths[::2], widths[1::2], strict=True)))
    grown = [(max(before, 0), max(after, 0)) for before, after in pairs]
    padded = fn.pad(input_x, grown, mode=modes[mode], value=as_number(value) or 0)
    return padded[tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in pairs)]


def cat(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Tensors of one dtype, joined along an existing axis."""
    return fn.concat(require_one_dtype("concat", tensors), axis)


concat = cat


def stack(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Tensors of one shape and dtype, joined along a new axis."""
    return fn.stack(require_one_dtype("stack", tensors), axis)


def _each(grow: Callable[[Tensor], Tensor], inputs: Tensor | Sequence[Tensor]) -> Any:
    if isinstance(inputs, Tensor):
        return grow(inputs)
    return tuple(grow(require_tensor("atleast", x)) for x in inputs)


def atleast_1d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """A tensor, or each of several, with at least one axis."""
    return _each(lambda x: x if x.ndim else x[None], inputs)


def atleast_2d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """A tensor, or each of several, with at least two axes; a vector becomes a row."""
    return _each(lambda x: x if x.ndim >= 2 else atleast_1d(x)[None], inputs)


def atleast_3d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """A tensor, or each of several, with at least three axes; a matrix gains a last one."""
    return _each(lambda x: x if x.ndim >= 3 else atleast_2d(x)[..., None], inputs)


def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Vectors joined end to end, or other tensors along their second axis."""
    parts = atleast_1d(tensors)
    return cat(parts, 0 if parts and parts[0].ndim == 1 else 1)


def vstack(inputs: Sequence[Tensor]) -> Tensor:
    """Tensors joined along their first axis, with vectors as rows."""
    return cat(atleast_2d(inputs), 0)


def row_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Tensors joined along their first axis, with vectors as rows."""
    return vstack(tensors)


def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Tensors joined along their third axis."""
    return cat(atleast_3d(tensors), 2)


def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Tensors joined along their second axis, with vectors as columns."""
    return cat([x if x.ndim > 1 else fn.reshape(x, (-1, 1)) for x in tensors], 1)


def unstack(input_x: Tensor, axis: int = 0) -> Tensors:
    """Views of the slices along `axis`."""
    return fn.unstack(input_x, axis)


def unbind(input: Tensor, dim: int = 0) -> Tensors:
    """Views of the slices along `dim`."""
    return fn.unstack(input, dim)


def split(tensor: Tensor, split_size_or_sections: Sections, axis: int = 0) -> Tensors:
    """Views of parts with the given lengths, or all of one length but for the last."""
    return fn.split(tensor, split_size_or_sections, axis)


def chunk(input: Tensor, chunks: int, axis: int = 0) -> Tensors:
    """Views of at most `chunks` parts of equal length, but for the last."""
    return fn.chunk(input, chunks, axis)


def tensor_split(input: Tensor, indices_or_sections: Sections, axis: int = 0) -> Tensors:
    """Views of the parts between indices, or of so many parts that differ in length by one."""
    if isinstance(indices_or_sections, int):
        return fn.split_evenly(input, indices_or_sections, axis)
    return fn.split_at(input, list(indices_or_sections), axis)


def vsplit(input: Tensor, indices_or_sections: Sections) -> Tensors:
    """`tensor_split` along the first axis."""
    return tensor_split(input, indices_or_sections, 0)


def hsplit(input: Tensor, indices_or_sections: Sections) -> Tensors:
    """`tensor_split` along the second axis."""
    return tensor_split(input, indices_or_sections, 1)


def dsplit(input: Tensor, indices_or_sections: Sections) -> Tensors:
    """`tensor_split` along the third axis."""
    return tensor_split(input, indices_or_sections, 2)


def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros above a diagonal."""
    return fn.tril(input, diagonal)


def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros below a diagonal."""
    return fn.triu(input, diagonal)


def matrix_band_part(x: Tensor, lower: int, upper: int) -> Tensor:
    """Each matrix with only so many diagonals below and above the main one; negative keeps all."""
    return fn.band_part(x, int(lower), int(upper))


def diag(input: Tensor) -> Tensor:
    """A tensor of twice the rank, with `input` where both halves of an index agree."""
    return fn.reshape(diagflat(require_rank("diag", input, 1)), input.shape * 2)


def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A matrix with all elements of `input` on one diagonal."""
    return fn.diag(ravel(input), offset)


def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A view of a diagonal across two axes, as the last axis."""
    return fn.diagonal(fn.moveaxis(input, (dim1, dim2), (-2, -1)), offset)


def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Matrices across two axes, with the last axis of `input` as a diagonal of each."""
    return fn.diag_embed(require_tensor("diag_embed", input), offset, (dim1, dim2))


def block_diag(*inputs: Tensor) -> Tensor:
    """A matrix with the given ones along its diagonal, and zeros elsewhere."""
    return fn.block_diag(require_one_dtype("block_diag", inputs))


def cartesian_prod(*inputs: Tensor) -> Tensor:
    """Every way to take one element from each vector, as rows."""
    return fn.cartesian_prod(require_one_dtype("cartesian_prod", inputs))
