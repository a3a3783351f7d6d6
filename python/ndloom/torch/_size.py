"""Shapes."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Self, SupportsIndex

from .. import _core


class Size(tuple[int, ...]):
    """The length of each dimension of a tensor."""

    __slots__ = ()
    __module__ = "ndloom.torch"

    def __new__(cls, lengths: Iterable[SupportsIndex] = ()) -> Self:
        return super().__new__(cls, map(operator.index, lengths))

    def numel(self) -> int:
        """How many elements a tensor of this size has."""
        return math.prod(self)

    __getitem__: Any = _core.function(_core.part_of_shape)

    def __add__(self, other: Any) -> Any:
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return Size((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, count: SupportsIndex) -> Size:
        return Size(tuple(self) * count)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


def given_size(lengths: tuple[Any, ...], size: Sequence[int] | None, name: str) -> Any:
    """The size that a function got length by length, as one sequence, or as `size=`."""
    if (size is None) == (not lengths):
        raise TypeError(f"{name}: give the size once, as integers or as a sequence of them")
    if size is not None:
        return size
    return lengths[0] if len(lengths) == 1 else lengths
