"""Operators on batches of sequences. Time is `axis`, 0 or 1, and the batch is the other."""

# ruff: noqa: N802

from ... import _functions
from ..base import MXNetError
from ._indexing import positions_of
from ._operator import (
    cast_to,
    filled_like,
    operator,
    require_choice,
    require_rank,
    require_shape,
)
from .ndarray import NDArray

__all__ = ["SequenceLast", "SequenceMask", "SequenceReverse"]


def _lengths(data: NDArray, given: NDArray | None, is_used: bool, axis: int, title: str) -> NDArray:
    """The int64 length of each sequence."""
    require_choice(axis, (0, 1), title, "axis")
    require_rank(data, 2, title)
    if (given is not None) != bool(is_used):
        raise MXNetError(f"{title}: sequence_length and use_sequence_length=True go together")
    batch = (data.shape[1 - axis],)
    lengths = filled_like(data, data.shape[axis], batch, "int64") if given is None else given
    require_shape(lengths, batch, title, "sequence_length")
    return cast_to(lengths, "int64")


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
    return _functions.mask_sequences(data, lengths, value, axis=axis, batch_axis=1 - axis)


@operator
def SequenceLast(
    data: NDArray,
    sequence_length: NDArray | None = None,
    use_sequence_length: bool = False,
    axis: int = 0,
) -> NDArray:
    """The last step of each sequence."""
    lengths = _lengths(data, sequence_length, use_sequence_length, axis, "SequenceLast")
    return _functions.last_steps(data, lengths, axis=axis, batch_axis=1 - axis)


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
    return _functions.reverse_sequence(data, lengths, axis, 1 - axis)
