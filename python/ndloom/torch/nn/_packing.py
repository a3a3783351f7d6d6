"""Sequences of different lengths, padded or packed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from ... import _functions as fn
from .._creation import arange, as_tensor
from .._dtypes import int64

__all__ = """
PackedSequence invert_permutation pack_padded_sequence pack_sequence pad_packed_sequence
pad_sequence unpack_sequence unpad_sequence
""".split()  # noqa: SIM905


class _Packed(NamedTuple):
    data: Any
    batch_sizes: Any
    sorted_indices: Any
    unsorted_indices: Any


def invert_permutation(permutation: Any) -> Any:
    return None if permutation is None else fn.argsort(permutation)


class PackedSequence(_Packed):
    """The first steps of all sequences, from the longest, then their second steps, and so on."""

    def __new__(
        cls,
        data: Any,
        batch_sizes: Any = None,
        sorted_indices: Any = None,
        unsorted_indices: Any = None,
    ) -> Self:
        if batch_sizes is None:
            return cls(*data)
        inverse = (
            invert_permutation(sorted_indices) if unsorted_indices is None else unsorted_indices
        )
        return super().__new__(cls, data, batch_sizes, sorted_indices, inverse)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        data = self.data.to(*args, **kwargs)
        orders = (None if x is None else x.to(data.device) for x in self[2:])
        return type(self)(data, self.batch_sizes, *orders)

    def cpu(self) -> Self:
        return self.to("cpu")

    def cuda(self, device: Any = "cuda") -> Self:
        return self.to(device)


def _is_present(batch_sizes: Any) -> Any:
    """For each step and each sequence, from the longest, whether it has that step."""
    return arange(int(batch_sizes[0]), device="cpu") < batch_sizes[:, None]


def repack(padded: Any, model: PackedSequence) -> PackedSequence:
    """Padded `(steps, batch, ...)` sequences in their first order, packed as `model` is."""
    steps, places = _is_present(model.batch_sizes).to(padded.device).nonzero(as_tuple=True)
    order = model.sorted_indices
    return PackedSequence(padded[steps, places if order is None else order[places]], *model[1:])


def pack_padded_sequence(
    input: Any, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """Packs the first `lengths` steps of each sequence. They must descend, if `enforce_sorted`."""
    padded = input.transpose(0, 1) if batch_first else input
    lengths = as_tensor(lengths, dtype=int64, device="cpu")
    if lengths.shape != padded.shape[1:2] or not 0 < lengths.min() <= lengths.max() <= len(padded):
        raise RuntimeError(
            f"pack_padded_sequence: expected {padded.shape[1]} lengths from 1 to {len(padded)}, "
            f"not {lengths.tolist()}"
        )
    if enforce_sorted and (lengths[1:] > lengths[:-1]).any():
        raise RuntimeError(
            "pack_padded_sequence: sort by descending length, or pass enforce_sorted=False"
        )
    order = None if enforce_sorted else lengths.argsort(descending=True).to(padded.device)
    batch_sizes = (arange(int(lengths.max()), device="cpu")[:, None] < lengths).sum(1)
    return repack(padded, PackedSequence(None, batch_sizes, order))


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Any, Any]:
    """The padded sequences, in their first order, and their lengths."""
    data, batch_sizes, _, inverse = sequence
    present = _is_present(batch_sizes)
    if total_length is not None and total_length < len(present):
        raise ValueError(f"pad_packed_sequence: total_length must be at least {len(present)}")
    shape = (total_length or len(present), present.shape[1], *data.shape[1:])
    padded, lengths = data.new_full(shape, padding_value), present.sum(0)
    padded[present.to(data.device).nonzero(as_tuple=True)] = data
    if inverse is not None:
        padded, lengths = padded[:, inverse], lengths[inverse.cpu()]
    return padded.transpose(0, 1) if batch_first else padded, lengths


def pad_sequence(
    sequences: Iterable[Any],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Any:
    """Stacks sequences of different lengths."""
    listed = list(sequences)
    if not listed or padding_side not in ("left", "right"):
        raise RuntimeError("pad_sequence: it takes some sequences, and the side 'left' or 'right'")
    first, longest = listed[0], max(map(len, listed))
    counts = (len(listed), longest) if batch_first else (longest, len(listed))
    padded = first.new_full((*counts, *first.shape[1:]), padding_value)
    for place, x in enumerate(listed):
        steps = slice(longest - len(x), None) if padding_side == "left" else slice(len(x))
        padded[(place, steps) if batch_first else (steps, place)] = x
    return padded


def unpad_sequence(padded_sequences: Any, lengths: Any, batch_first: bool = False) -> list[Any]:
    """The reverse of `pad_sequence`."""
    each = padded_sequences.unbind(0 if batch_first else 1)
    return [x[: int(length)] for x, length in zip(each, lengths, strict=True)]


def pack_sequence(sequences: list[Any], enforce_sorted: bool = True) -> PackedSequence:
    """Packs a list of sequences."""
    return pack_padded_sequence(
        pad_sequence(sequences), [*map(len, sequences)], False, enforce_sorted
    )


def unpack_sequence(packed_sequences: PackedSequence) -> list[Any]:
    """The reverse of `pack_sequence`."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))
