"""Joining tensors, and splitting them into views."""

import functools
from collections.abc import Sequence
from typing import Any

from ... import _core
from ... import _functions as fn
from ..._foundation.shortcut import Plain
from .. import _graph
from .._dtypes import promote_types
from .._tensor import Tensor
from ._arguments import axis_of, in_dtype, require
from ._forms import FUNCTIONS, alias, both, fast, function
from .views import offer_copying_form

Tensors = Sequence[Tensor]
Views = tuple[Tensor, ...]


def _require_tensors(tensors: Any, if_empty: type[Exception] = RuntimeError) -> None:
    is_valid = isinstance(tensors, list | tuple) and all(isinstance(x, Tensor) for x in tensors)
    require(is_valid, "expected a list or a tuple of tensors", kind=TypeError)
    require(tensors, "expected at least one tensor", kind=if_empty)


def _promoted(tensors: Tensors) -> list[Tensor]:
    kind = functools.reduce(promote_types, (x.dtype for x in tensors))
    return [in_dtype(x, kind) for x in tensors]


@function
@fast(fn.concat, Plain.TENSORS, Plain.AXES, axis="dim axis")
def cat(tensors: Tensors, dim: int = 0) -> Tensor:
    """The tensors joined along `dim`. Empty vectors count only towards the dtype."""
    _require_tensors(tensors, ValueError)
    require(all(x.ndim for x in tensors), "a tensor with no dimensions cannot be joined")
    promoted = _promoted(tensors)
    kept = [x for x in promoted if x.shape != (0,)]
    return fn.concat(kept, axis_of(dim, kept[0].ndim)) if kept else fn.copy(promoted[0])


@function
@fast(fn.stack, Plain.TENSORS, Plain.AXES, axis="dim axis")
def stack(tensors: Tensors, dim: int = 0) -> Tensor:
    """Tensors of one shape, joined along the new dimension `dim`."""
    _require_tensors(tensors)
    return fn.stack(tensors, dim)


def _at_least(rank: int, tensors: Tensors) -> Views:
    _require_tensors(tensors)
    raised: Views = FUNCTIONS[f"atleast_{rank}d"](tensors)
    return raised


@function
def hstack(tensors: Tensors) -> Tensor:
    """Vectors joined end to end, or other tensors along their second dimension."""
    raised = _at_least(1, tensors)
    return cat(raised, 0 if raised[0].ndim == 1 else 1)


@function
def vstack(tensors: Tensors) -> Tensor:
    """The tensors joined along their first dimension, with vectors as rows."""
    return cat(_at_least(2, tensors), 0)


@function
def dstack(tensors: Tensors) -> Tensor:
    """The tensors joined along their third dimension, which is added where it is missing."""
    return cat(_at_least(3, tensors), 2)


@function
def column_stack(tensors: Tensors) -> Tensor:
    """The tensors joined along their second dimension, with vectors as columns."""
    return cat([x[:, None] if x.ndim == 1 else x for x in _at_least(1, tensors)], 1)


@function
def block_diag(*tensors: Tensor) -> Tensor:
    """A matrix with the tensors along its diagonal, and zeros elsewhere."""
    _require_tensors(tensors)
    return fn.block_diag(_promoted(tensors))


def _split_axis(input: Tensor, dim: int) -> int:
    require(input.ndim, "a tensor with no dimensions cannot be split")
    return axis_of(dim, input.ndim)


@both
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> Views:
    """Views of consecutive parts along `dim`, with lengths that add up to the whole."""
    axis = _split_axis(input, dim)
    whole = input.shape[axis]
    require(sum(split_sizes) == whole, "the lengths {} must add up to {}", split_sizes, whole)
    return fn.split(input, split_sizes, axis)


@both
def split(
    tensor: Tensor, split_size_or_sections: Any = None, dim: int = 0, *, split_size: Any = None
) -> Views:
    """Views of parts along `dim`: all of one length but for the last, or of the listed lengths."""
    is_given_once = (split_size is None) != (split_size_or_sections is None)
    require(is_given_once, "give the length of the parts once", kind=TypeError)
    lengths = split_size_or_sections if split_size is None else split_size
    if isinstance(lengths, Sequence):
        return split_with_sizes(tensor, lengths, dim)
    return fn.split(tensor, lengths, _split_axis(tensor, dim))


@both
def chunk(input: Tensor, chunks: int, dim: int = 0) -> Views:
    """Views of at most `chunks` parts along `dim`, of equal length but for the last."""
    axis = _split_axis(input, dim)
    if input.shape[axis] == 0:
        return tensor_split(input, chunks, axis)
    return fn.chunk(input, chunks, axis)


@both
def tensor_split(
    input: Tensor,
    indices_or_sections: Any = None,
    dim: int = 0,
    *,
    sections: int | None = None,
    indices: Sequence[int] | None = None,
) -> Views:
    """Views of exactly so many nearly equal parts along `dim`, or of those between the indices."""
    given = [x for x in (indices_or_sections, sections, indices) if x is not None]
    require(len(given) == 1, "give one count of parts, or one list of indices", kind=TypeError)
    cuts = _core.tolist(given[0]) if isinstance(given[0], Tensor) else given[0]
    axis = _split_axis(input, dim)
    cut: Any = fn.split_at if isinstance(cuts, Sequence) else fn.split_evenly
    parts: Views = cut(input, cuts, axis)
    return tuple(_graph.named(part, "index") for part in parts) if input.requires_grad else parts


def _split_evenly(input: Tensor, cuts: int | Sequence[int], axis: int) -> Views:
    require(axis < input.ndim, "shape {} has no dimension {}", input.shape, axis)
    if isinstance(cuts, int) and cuts > 0:
        length = input.shape[axis]
        require(length % cuts == 0, "{} does not divide a length of {}", cuts, length)
    return tensor_split(input, cuts, axis)


@both
def vsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> Views:
    """`tensor_split` of the rows; a count must divide them."""
    require(input.ndim >= 2, "expected at least two dimensions, not shape {}", input.shape)
    return _split_evenly(input, indices_or_sections, 0)


@both
def hsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> Views:
    """`tensor_split` of the columns, or of a vector; a count must divide them."""
    return _split_evenly(input, indices_or_sections, 0 if input.ndim == 1 else 1)


@both
def dsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> Views:
    """`tensor_split` of the third dimension; a count must divide it."""
    return _split_evenly(input, indices_or_sections, 2)


@both
def unbind(input: Tensor, dim: int = 0) -> Views:
    """Views of the slices along `dim`, without that dimension."""
    return fn.unstack(input, dim)


for _split in (split, split_with_sizes, unbind):
    offer_copying_form(_split)

alias(concat="cat", concatenate="cat", row_stack="vstack")
alias(unsafe_chunk="chunk", unsafe_split="split", unsafe_split_with_sizes="split_with_sizes")
