"""Copies whose elements are reversed, repeated, shifted or laid along diagonals."""

from collections.abc import Sequence
from typing import Any

from ... import _core
from ... import _functions as fn
from .. import _graph
from .._tensor import Tensor
from ._arguments import (
    Dims,
    Value,
    at,
    axis_of,
    counting,
    distinct_axes,
    listed,
    require,
    require_rank,
)
from ._forms import both, function, method, writable
from .views import as_strided, diagonal, given_lengths, select


@both
def flip(input: Tensor, *axes: Any, dims: Dims = None) -> Tensor:
    """A copy in reverse order along `dims`."""
    named = given_lengths(axes, None if dims is None else listed(dims))
    return fn.positive(fn.flip(input, distinct_axes(named, input.ndim)))


@both
def fliplr(input: Tensor) -> Tensor:
    """A copy with the columns in reverse order."""
    require(input.ndim >= 2, "expected at least two dimensions, not shape {}", input.shape)
    return flip(input, 1)


@both
def flipud(input: Tensor) -> Tensor:
    """A copy with the rows in reverse order."""
    require(input.ndim, "expected at least one dimension")
    return flip(input, 0)


@both
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """A copy turned by `k` right angles, from the first of `dims` towards the second."""
    is_plane = len(dims) == 2 <= input.ndim and all(-input.ndim <= x < input.ndim for x in dims)
    require(is_plane, "{} is no plane of shape {}", dims, input.shape)
    return fn.copy(fn.rot90(input, k, distinct_axes(dims, input.ndim)))


@both
def roll(input: Tensor, shifts: int | Sequence[int], dims: int | Sequence[int] = ()) -> Tensor:
    """The elements shifted along `dims`, or in row-major order, wrapping around."""
    steps, axes = listed(shifts), listed(dims)
    require(len(steps) == max(len(axes), 1), "shifts {} do not match dims {}", shifts, dims)
    for step, axis in zip(steps, axes or (None,), strict=True):
        input = fn.roll(input, step, axis)
    return input


@both
def tile(input: Tensor, *counts: Any, dims: Sequence[int] | None = None) -> Tensor:
    """Copies of `input` side by side: as many along each of the last dimensions as given."""
    return fn.tile(input, given_lengths(counts, dims))


@method
def repeat(input: Tensor, *counts: Any, repeats: Sequence[int] | None = None) -> Tensor:
    """`tile`, with a count for every dimension."""
    repeats = given_lengths(counts, repeats)
    require(len(repeats) >= input.ndim, "{} is too short for shape {}", repeats, input.shape)
    return fn.tile(input, repeats)


@both
def repeat_interleave(
    input: Tensor,
    repeats: Value | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Each slice along `dim`, or each element, repeated by one count or by its own.

    Counts alone repeat their own positions. `output_size` must be the resulting length.
    """
    if repeats is None:
        require_rank(input, 1, "repeats")
        input, repeats = fn.astype(counting(input, len(input)), input.dtype), input
    result = fn.repeat(input, repeats, dim)
    length = result.shape[dim or 0]
    require(output_size in (None, length), "output_size is {}, not {}", output_size, length)
    return result


@writable
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros above the given diagonal."""
    return fn.tril(fn.contiguous(input), diagonal)


@writable
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros below the given diagonal."""
    return fn.triu(fn.contiguous(input), diagonal)


@both
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """A matrix with a vector on the given diagonal, or a copy of that diagonal of a matrix."""
    return fn.diag(input, diagonal)


@both
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A matrix with all elements of `input` on the given diagonal."""
    return fn.diag(fn.reshape(input, input.numel()), offset)


@both
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Matrices over `dim1` and `dim2`, each with a vector of the last dimension on a diagonal."""
    return fn.diag_embed(input, offset, distinct_axes((dim1, dim2), input.ndim + 1))


@method
def fill_diagonal_(input: Tensor, fill_value: Value, wrap: bool = False) -> Tensor:
    """Writes the main diagonal. With `wrap`, it starts again further down a tall matrix."""
    is_even = input.ndim == 2 or (input.ndim > 2 and len(set(input.shape)) == 1)
    require(is_even, "expected a matrix, or equal lengths, not shape {}", input.shape)
    for row in range(0, len(input) if wrap else 1, input.shape[1] + 1):
        part = input[row:]
        while part.ndim > 1:
            part = fn.diagonal(part)
        part[...] = fill_value
    return input


def _replace(part: Tensor, src: Tensor) -> None:
    require(part.shape == src.shape, "src must have shape {}, not {}", part.shape, src.shape)
    part[...] = src


@both
def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    """A copy of `input`, with `src` where `diagonal` would read."""
    result = fn.copy(input)
    _replace(diagonal(result, offset, dim1, dim2), src)
    return result


@both
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """A copy of `input`, with `src` where `select` would read."""
    result = fn.copy(input)
    _replace(select(result, dim, index), src)
    return result


@both
def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Tensor:
    """A copy of `input`, with `src` in a slice along `dim`."""
    result = fn.copy(input)
    _replace(result[at(axis_of(dim, input.ndim), slice(start, end, step))], src)
    return result


@both
def as_strided_scatter(
    input: Tensor,
    src: Tensor,
    size: Sequence[int],
    stride: Sequence[int],
    storage_offset: int | None = None,
) -> Tensor:
    """A copy of `input`, which must start its storage, with `src` where `as_strided` would read."""
    is_plain = _core.is_contiguous(input) and _core.storage_offset(input) == 0
    require(is_plain, "input must be contiguous and start its storage", kind=NotImplementedError)
    result = fn.copy(input)
    _replace(as_strided(result, size, stride, storage_offset), src)
    return result


@function
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """Larger images, whose squares of pixels come from as many channels."""
    return fn.pixel_shuffle(input, upscale_factor)


@function
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """The reverse of `pixel_shuffle`."""
    return fn.pixel_unshuffle(input, downscale_factor)


@function
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """The channels of `groups` equal groups, taken one from each in turn."""
    require(input.ndim > 2, "expected at least three dimensions, not shape {}", input.shape)
    return fn.channel_shuffle(input, groups)


@function
def constant_pad_nd(input: Tensor, pad: Sequence[int], value: complex = 0) -> Tensor:
    """`input` with `value` around it. `pad` holds pairs of widths from the last dimension back."""
    return _graph.named(padded(input, pad, "constant", value), "constant_pad_nd")


def padded(input: Tensor, pad: Sequence[int], mode: str, value: complex) -> Tensor:
    """The core's `pad`, given PyTorch's list of widths, where a negative one cuts."""
    is_valid = len(pad) % 2 == 0 and len(pad) <= 2 * input.ndim
    require(is_valid, "{} is no list of pairs for shape {}", pad, input.shape)
    pairs = list(zip(pad[::2], pad[1::2], strict=True))[::-1]
    pairs = [(0, 0)] * (input.ndim - len(pairs)) + pairs
    grown = fn.pad(input, [(max(a, 0), max(b, 0)) for a, b in pairs], mode=mode, value=value)
    if min(pad, default=0) >= 0:
        return grown
    ends = [(max(-a, 0), n + min(b, 0)) for n, (a, b) in zip(grown.shape, pairs, strict=True)]
    require(all(a <= b for a, b in ends), "{} cuts more than shape {} holds", pad, input.shape)
    return fn.copy(grown[tuple(slice(*pair) for pair in ends)])
