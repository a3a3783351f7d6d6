"""Operators on batches of sequences. Time is `axis`, 0 or 1, and the batch is the other."""

# ruff: noqa: N802

from ... import _functions
from ..base import MXNetError
from ._indexing import positions_of
from ._operator import (
    along,
    cast_to,
    counting,
    filled_like,
    operator,
    require_choice,
    require_rank,
    require_shape,
)
from .ndarray import NDArray

__all__ = ["SequenceLast", "SequenceMask", "SequenceReverse"]


def _lengths(data: NDArray, given: NDArray | None, is_used: bool, axis: int, title: str) -> NDArray:
    """The int64 length of each sequence, shaped to broadcast against `data`."""
    require_choice(axis, (0, 1), title, "axis")
    require_rank(data, 2, title)
    if (given is not None) != bool(is_used):
        raise MXNetError(f"{title}: sequence_length and use_sequence_length=True go together")
    batch = (data.shape[1 - axis],)
    lengths = filled_like(data, data.shape[axis], batch, "int64") if given is None else given
    require_shape(lengths, batch, title, "sequence_length")
    return _aligned(cast_to(lengths, "int64"), data, 1 - axis)


def _aligned(vector: NDArray, data: NDArray, axis: int) -> NDArray:
    column = along(vector, axis, data.ndim)
    return _functions.expand_dims(column, 0) if axis else column


def _steps(data: NDArray, axis: int) -> NDArray:
    return _aligned(counting(data, data.shape[axis]), data, axis)


@operator
def SequenceMask(
    data: NDArray,
    sequence_length: NDArray | None = None,
    use_sequence_length: bool = False,
    value: float = 0,
    axis: int = 0,
) -> NDArray:
    """A copy with `value` in the steps beyond each sequence's length."""
    lengths = _lengths(data, sequence_length, use_sequence_length, axis, "SequenceMask")
    return _functions.where(_steps(data, axis) < lengths, data, value)


@operator
def SequenceLast(
    data: NDArray,
    sequence_length: NDArray | None = None,
    use_sequence_length: bool = False,
    axis: int = 0,
) -> NDArray:
    """The last step of each sequence."""
    lengths = _lengths(data, sequence_length, use_sequence_length, axis, "SequenceLast")
    last = positions_of(lengths - 1, data.shape[axis], "raise", "SequenceLast")
    return _functions.squeeze(_functions.take_along_axis(data, last, axis), axis)


@operator
def SequenceReverse(
    data: NDArray,
    sequence_length: NDArray | None = None,
    use_sequence_length: bool = False,
    axis: int = 0,
) -> NDArray:
    """Each sequence backwards. The steps beyond its length stay where they are."""
    lengths = _lengths(data, sequence_length, use_sequence_length, axis, "SequenceReverse")
    positions_of(lengths, data.shape[axis] + 1, "raise", "SequenceReverse")
    steps = _steps(data, axis)
    sources = _functions.where(steps < lengths, lengths - 1 - steps, steps)
    return _functions.take_along_axis(data, sources, axis)
