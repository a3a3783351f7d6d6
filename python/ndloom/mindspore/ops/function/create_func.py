"""New tensors, and what a tensor is."""

from __future__ import annotations

from typing import Any

from .... import _functions as fn
from .... import _parts
from ...._api import type_info as _type_info
from ... import _target
from ..._arguments import (
    Operand,
    Shape,
    as_ints,
    as_number,
    as_operand,
    choose,
    converted,
    require_tensor,
)
from ...common import dtype as mstype
from ...common.tensor import Tensor

__all__ = [
    "arange", "cast", "deepcopy", "dtype", "dyn_shape", "eps", "eye", "fill", "full", "full_like",
    "identity", "is_complex", "is_floating_point", "is_nonzero", "is_tensor", "linspace",
    "logspace", "meshgrid", "numel", "one_hot", "ones", "ones_like", "range", "rank",
    "scalar_to_array", "scalar_to_tensor", "sequence_mask", "shape", "size", "tril_indices",
    "triu_indices", "tuple_to_array", "type_as", "zeros", "zeros_like",
]  # fmt: skip

DType = mstype.Type | None


def zeros(size: Shape, dtype: DType = None) -> Tensor:
    """Zeros; float32 by default."""
    return _parts.zeros(Tensor, as_ints(size), dtype or mstype.float32, _target.device())


def ones(shape: Shape, dtype: DType = None) -> Tensor:
    """Ones; float32 by default."""
    return _parts.ones(Tensor, as_ints(shape), dtype or mstype.float32, _target.device())


def full(size: Shape, fill_value: Operand, *, dtype: DType = None) -> Tensor:
    """`fill_value` everywhere: as int64 if it is an int or a bool, and as float32 if a float."""
    if isinstance(fill_value, Tensor):
        value = converted(fn.reshape(fill_value, ()), dtype)
        return fn.copy(fn.broadcast_to(value, as_ints(size)))
    if dtype is None and isinstance(fill_value, int):
        dtype = mstype.int64
    return _parts.full(Tensor, as_ints(size), fill_value, dtype, _target.device())


def fill(type: mstype.Type, shape: Shape, value: Operand) -> Tensor:
    """`value` everywhere, in the dtype `type`."""
    return full(shape, value, dtype=type)


def full_like(input: Tensor, fill_value: Operand, *, dtype: DType = None) -> Tensor:
    """`fill_value` in the shape of `input`, and by default in its dtype."""
    return full(require_tensor("full_like", input).shape, fill_value, dtype=dtype or input.dtype)


def zeros_like(input: Tensor, *, dtype: DType = None) -> Tensor:
    """Zeros in the shape of `input`, and by default in its dtype."""
    return full_like(input, 0, dtype=dtype)


def ones_like(input: Tensor, *, dtype: DType = None) -> Tensor:
    """Ones in the shape of `input`, and by default in its dtype."""
    return full_like(input, 1, dtype=dtype)


def eps(x: Tensor) -> Tensor:
    """The gap between one and the next number of the dtype of `x`, in the shape of `x`."""
    return full_like(x, _type_info.finfo(x.dtype.native).eps)


def eye(n: int, m: int | None = None, dtype: DType = None) -> Tensor:
    """The identity matrix of `n` rows and `m` columns; float32 by default."""
    columns = n if m is None else m
    return _parts.eye(Tensor, n, columns, 0, dtype or mstype.float32, _target.device())


def arange(
    start: Operand = 0, end: Operand | None = None, step: Operand = 1, *, dtype: DType = None
) -> Tensor:
    """The numbers from `start` up to `end`, which is left out; int64 or float32 by default."""
    first, last, stride = map(as_number, (0, start, step) if end is None else (start, end, step))
    if (last - first) * stride < 0:
        raise ValueError(f"arange: steps of {stride} do not lead from {first} to {last}")
    exact = dtype if dtype is None or dtype.is_floating_point else None
    return converted(_parts.arange(Tensor, first, last, stride, exact, _target.device()), dtype)


def range(start: Operand, end: Operand, step: Operand, maxlen: int = 1000000) -> Tensor:
    """`arange`, with at most `maxlen` elements."""
    numbers = arange(start, end, step)
    if numbers.size > maxlen:
        raise ValueError(f"range: {numbers.size} elements are more than maxlen, {maxlen}")
    return numbers


def linspace(start: Operand, end: Operand, steps: int | Tensor) -> Tensor:
    """`steps` evenly spaced numbers from `start` to `end`, both included."""
    is_double = isinstance(start, Tensor) and start.dtype is mstype.float64
    dtype = mstype.float64 if is_double else mstype.float32
    first, last, count = map(as_number, (start, end, steps))
    return _parts.linspace(Tensor, first, last, count, True, dtype, _target.device())


def logspace(
    start: Operand, end: Operand, steps: int, base: int = 10, *, dtype: DType = mstype.float32
) -> Tensor:
    """`base` to the powers that `linspace` gives."""
    first, last, count, radix = map(as_number, (start, end, steps, base))
    kind = dtype or mstype.float64
    return _parts.logspace(Tensor, first, last, count, radix, True, kind, _target.device())


def meshgrid(*inputs: Tensor, indexing: str = "xy") -> tuple[Tensor, ...]:
    """For each vector, the grid of its coordinates; 'xy' swaps the first two axes of 'ij'."""
    choose("meshgrid", "indexing", indexing, "xy", "ij")
    return tuple(map(fn.copy, _parts.meshgrid(inputs, indexing)))


def tril_indices(row: int, col: int, offset: int = 0, *, dtype: DType = mstype.int64) -> Tensor:
    """The rows and the columns of the elements that `tril` keeps."""
    return converted(_parts.tril_indices(Tensor, row, col, offset, _target.device()), dtype)


def triu_indices(row: int, col: int, offset: int = 0, *, dtype: DType = mstype.int64) -> Tensor:
    """The rows and the columns of the elements that `triu` keeps."""
    return converted(_parts.triu_indices(Tensor, row, col, offset, _target.device()), dtype)


def one_hot(
    indices: Tensor, depth: int, on_value: Operand = 1, off_value: Operand = 0, axis: int = -1
) -> Tensor:
    """A new axis of length `depth`, with `on_value` at each index that lies within it.

    A depth of -1 is one more than the largest index.
    """
    require_tensor("one_hot", indices)
    is_on = _parts.one_hot_mask(indices, int(fn.max(indices)) + 1 if depth == -1 else int(depth))
    chosen = fn.where(fn.moveaxis(is_on, -1, axis), as_operand(on_value), off_value)
    return fn.contiguous(chosen)


def sequence_mask(lengths: Tensor, maxlen: int | None = None) -> Tensor:
    """A new last axis of bools, of which the first `lengths` are true."""
    longest = int(fn.max(lengths)) if maxlen is None else maxlen
    return arange(longest) < fn.expand_dims(lengths, -1)


def scalar_to_tensor(input_x: float, dtype: DType = mstype.float32) -> Tensor:
    """A number as a tensor with no axes."""
    if not isinstance(input_x, int | float):
        raise TypeError(f"scalar_to_tensor: expected a number, not a {type(input_x).__name__}")
    return Tensor(input_x, dtype)


def scalar_to_array(input_x: float) -> Tensor:
    """A number as a tensor with no axes: int32 for an int, and float32 for a float."""
    return scalar_to_tensor(input_x, None)


def tuple_to_array(input_x: tuple[float, ...]) -> Tensor:
    """A tuple of ints as an int32 vector, or one of floats as a float32 vector."""
    if not isinstance(input_x, tuple) or len({type(number) for number in input_x}) > 1:
        raise TypeError(f"tuple_to_array: expected a tuple of one type of number, not {input_x!r}")
    return Tensor(input_x)


def cast(input: Operand, dtype: mstype.Type) -> Tensor:
    """A tensor or number in `dtype`. Floats are truncated on the way to integers."""
    return Tensor(input, dtype)


def type_as(input: Tensor, other: Tensor) -> Tensor:
    """`input` in the dtype of `other`."""
    return cast(input, other.dtype)


def deepcopy(input_x: Tensor) -> Tensor:
    """A tensor with its own copy of the elements."""
    return fn.copy(input_x)


identity = deepcopy


def shape(input_x: Tensor) -> tuple[int, ...]:
    """The length of each axis."""
    return require_tensor("shape", input_x).shape


def dyn_shape(input_x: Tensor) -> Tensor:
    """The length of each axis, as an int64 vector."""
    return Tensor(shape(input_x), mstype.int64)


def dtype(input_x: Tensor) -> mstype.Type:
    """The type of the elements."""
    return require_tensor("dtype", input_x).dtype


def rank(input_x: Tensor) -> int:
    """The number of axes."""
    return require_tensor("rank", input_x).ndim


def size(input_x: Tensor) -> int:
    """The number of elements."""
    return require_tensor("size", input_x).size


def numel(input: Tensor) -> int:
    """The number of elements."""
    return size(input)


def is_tensor(obj: Any) -> bool:
    """Whether `obj` is a MindSpore tensor."""
    return isinstance(obj, Tensor)


def is_floating_point(input: Tensor) -> bool:
    """Whether the elements are real floats."""
    return dtype(input).is_floating_point


def is_complex(input: Tensor) -> bool:
    """Whether the elements are complex."""
    return dtype(input).is_complex


def is_nonzero(input: Tensor) -> bool:
    """Whether the only element is not zero."""
    return bool(require_tensor("is_nonzero", input))
