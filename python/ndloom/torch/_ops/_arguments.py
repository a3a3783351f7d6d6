"""Checks and conversions of arguments that many functions share."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from ... import _functions as fn
from ... import _parts
from .._dtypes import bool as boolean
from .._dtypes import checked, dtype, float32, get_default_dtype, int64, result_type
from .._tensor import Tensor

Dims: TypeAlias = int | Sequence[int] | None
Value: TypeAlias = Tensor | complex
Parts: TypeAlias = tuple[Any, ...]
DType: TypeAlias = dtype


class ArgumentError(RuntimeError):
    """Becomes an exception of class `kind`, which names the function that was called."""

    def __init__(self, message: str, kind: type[Exception] = RuntimeError) -> None:
        super().__init__(message)
        self.kind = kind


def require(
    condition: object, message: str, *values: Any, kind: type[Exception] = RuntimeError
) -> None:
    """Unless `condition` holds, raises `kind` with `values` in the braces of `message`."""
    if not condition:
        shown = (list(value) if isinstance(value, tuple) else value for value in values)
        raise ArgumentError(message.format(*shown), kind)


def is_inexact(kind: DType) -> bool:
    """Whether `kind` is a real or a complex floating-point dtype."""
    return kind.is_floating_point or kind.is_complex


def require_inexact(input: Tensor, kind: type[Exception] = RuntimeError) -> None:
    """Refuses integers and bools."""
    message = "expected a floating-point or complex dtype, not {}"
    require(is_inexact(input.dtype), message, input.dtype, kind=kind)


def require_one_dtype(first: Tensor, *others: Tensor) -> None:
    """Refuses tensors whose dtypes differ."""
    for other in others:
        if other.dtype is not first.dtype:
            raise ArgumentError(f"the dtypes must be equal, not {first.dtype} and {other.dtype}")


def require_rank(input: Tensor, rank: int, name: str = "input") -> None:
    """Refuses a tensor with another number of dimensions."""
    if input.ndim != rank:
        raise ArgumentError(f"{name} must be {rank}-D, not of shape {list(input.shape)}")


def in_dtype(input: Tensor, kind: DType | None) -> Tensor:
    """`input`, converted only if `kind` names another dtype."""
    if kind is None or kind is input.dtype:
        return input
    return fn.astype(input, checked(kind, "dtype"), copy=False)


def as_inexact(input: Tensor) -> Tensor:
    """Integers and bools in the default dtype, and anything else as it is."""
    return input if is_inexact(input.dtype) else fn.astype(input, get_default_dtype())


def widened(input: Tensor) -> Tensor:
    """`as_inexact`, with half types in float32, for formulas that should round only once."""
    input = as_inexact(input)
    return fn.astype(input, float32) if input.dtype.itemsize < 4 else input


def total_dtype(input: Tensor, wanted: DType | None) -> DType:
    """The dtype of a sum or a product."""
    return wanted or (input.dtype if is_inexact(input.dtype) else int64)


def as_tensor(value: Value, peer: Tensor | None = None) -> Tensor:
    """A number as a tensor with no dimensions, on the device of `peer`."""
    if isinstance(value, Tensor):
        return value
    kind = result_type(value, value)
    return _parts.full(Tensor, (), value, kind, None if peer is None else peer.device)


def filled(peer: Tensor, shape: Sequence[int], value: complex, kind: DType | None = None) -> Tensor:
    """A new tensor on the device of `peer`, and by default with its dtype."""
    return _parts.full(Tensor, shape, value, kind or peer.dtype, peer.device)


def counting(peer: Tensor, stop: int, start: int = 0, step: int = 1) -> Tensor:
    """The int64 range up to `stop`, on the device of `peer`."""
    return _parts.arange(Tensor, start, stop, step, int64, peer.device)


def require_mask(mask: Tensor) -> None:
    """Refuses a mask that does not hold bools."""
    require(mask.dtype is boolean, "the mask must be of torch.bool, not {}", mask.dtype)


def axis_of(dim: int, rank: int) -> int:
    """`dim` counted from the front. A tensor with no dimensions counts as having one."""
    axis, count = operator.index(dim), rank or 1
    if not -count <= axis < count:
        message = f"dimension {axis} is out of range; it must lie from {-count} to {count - 1}"
        raise ArgumentError(message, IndexError)
    return axis % count


def listed(dims: int | Sequence[int]) -> Sequence[int]:
    """One integer, or several, as a sequence."""
    return (dims,) if isinstance(dims, int) or not isinstance(dims, Sequence) else dims


def unpacked(arguments: tuple[Any, ...]) -> Sequence[Any]:
    """The items of `f(a, b)`, which may also be written `f((a, b))`."""
    if len(arguments) == 1 and isinstance(arguments[0], Sequence):
        return arguments[0]
    return arguments


def distinct_axes(dims: int | Sequence[int], rank: int) -> list[int]:
    """The axes that `dims` names, none of them twice."""
    axes = [axis_of(dim, rank) for dim in listed(dims)]
    require(len(set(axes)) == len(axes), "{} names a dimension twice", dims)
    return axes if rank else []


def reduced_axes(input: Tensor, dim: Dims) -> list[int] | None:
    """The axes to reduce, or None for all, which is also what an empty `dim` means."""
    return None if dim is None else distinct_axes(dim, input.ndim) or None


def along(compute: Callable[[Tensor, int], Any], input: Tensor, dim: int) -> Any:
    """`compute(input, axis)`, where a tensor with no dimensions passes for a vector of one."""
    axis = axis_of(dim, input.ndim)
    if input.ndim:
        return compute(input, axis)
    result = compute(fn.reshape(input, 1), 0)
    if isinstance(result, Tensor):
        return fn.reshape(result, ())
    return tuple(fn.reshape(part, ()) for part in result)


def at(axis: int, key: Any) -> tuple[Any, ...]:
    """The subscript that applies `key` to one axis, which is counted from the front."""
    return (*[slice(None)] * axis, key)
