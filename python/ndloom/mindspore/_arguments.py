"""How operators read their arguments."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

from .. import _core, _functions
from . import _target
from .common import dtype as mstype
from .common.tensor import Tensor

Operand: TypeAlias = Tensor | float
Axes: TypeAlias = int | Sequence[int] | None
Shape: TypeAlias = int | Sequence[int | Tensor] | Tensor
Pair: TypeAlias = tuple[Tensor, Tensor]


def require_tensor(operation: str, x: Any) -> Tensor:
    """`x`, which must be a tensor."""
    if not isinstance(x, Tensor):
        raise TypeError(f"{operation}: expected a MindSpore tensor, not a {type(x).__name__}")
    return x


def require_one_dtype(operation: str, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    """`tensors`, which must be a list or tuple of tensors that agree in dtype."""
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"{operation}: expected a list or tuple, not a {type(tensors).__name__}")
    dtypes = dict.fromkeys(require_tensor(operation, x).dtype for x in tensors)
    if len(dtypes) > 1:
        raise TypeError(f"{operation}: the dtypes must match, not be {', '.join(map(str, dtypes))}")
    return tensors


def require_rank(operation: str, x: Tensor, least: int, most: int | None = None) -> Tensor:
    """`x`, which must have from `least` to `most` axes."""
    if require_tensor(operation, x).ndim < least or (most is not None and x.ndim > most):
        wanted = f"at least {least}" if most is None else " to ".join(map(str, {least: 0, most: 0}))
        raise ValueError(f"{operation}: expected a tensor of rank {wanted}, not shape {x.shape}")
    return x


def choose(operation: str, name: str, value: Any, *allowed: Any) -> Any:
    """`value`, which must be one of `allowed`."""
    if value not in allowed:
        raise ValueError(f"{operation}: {name} must be one of {allowed}, not {value!r}")
    return value


def as_operand(x: Any) -> Tensor:
    """`x` as a tensor. A number that an operator is given counts as int64 or float32."""
    return x if isinstance(x, Tensor) else _core.asarray(Tensor, x, None, _target.device(), None)


def as_number(x: Any) -> Any:
    """The Python number that `x` is or, as a tensor, holds."""
    return _core.item(x) if isinstance(x, Tensor) else x


def as_ints(values: Shape) -> tuple[int, ...]:
    """An int, or a sequence or tensor of them, as a tuple."""
    listed = _core.tolist(values) if isinstance(values, Tensor) else values
    return tuple(map(operator.index, listed if isinstance(listed, Sequence) else [listed]))


def unpacked(values: tuple[Any, ...]) -> tuple[int, ...]:
    """The ints that were given either one by one or in a single sequence."""
    return as_ints(values[0] if len(values) == 1 else values)


def as_axes(x: Tensor, axis: Axes | Tensor) -> tuple[int, ...] | None:
    """The axes to work on, or None for all, which an empty sequence means too."""
    require_tensor("operator", x)
    axes = () if axis is None else as_ints(axis)
    return None if not axes or (x.ndim == 0 and axes in ((0,), (-1,))) else axes


def from_start(operation: str, axis: int, rank: int) -> int:
    """`axis`, counted from the first."""
    if not -rank <= axis < rank:
        raise ValueError(f"{operation}: axis {axis} is out of range for rank {rank}")
    return axis % rank


def converted(x: Tensor, dtype: mstype.Type | None) -> Tensor:
    """`x` in `dtype`, if one is given."""
    return x if dtype is None else _functions.astype(x, dtype, copy=False)


def is_exact(x: Tensor) -> bool:
    """Whether `x` holds integers or bools."""
    return not (x.dtype.is_floating_point or x.dtype.is_complex)


def inexact(x: Tensor) -> Tensor:
    """`x`, as float32 if it holds integers or bools."""
    return converted(x, mstype.float32 if is_exact(x) else None)


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """The subscript that applies `key` to one axis, counted from the first."""
    return (*[slice(None)] * axis, key)
