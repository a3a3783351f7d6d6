"""Modules that change a tensor's shape or an image's size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from .. import _functions
from .._api.tensor import Tensor
from .._foundation.errors import AxisError
from .module import Module


def _axis_of(owner: Module, x: Tensor, axis: int) -> int:
    if not -x.ndim <= axis < x.ndim:
        raise AxisError(f"{type(owner).__name__}: shape {x.shape} has no axis {axis}")
    return axis % x.ndim


class Identity(Module):
    """Returns its input."""

    def forward(self, x: Any) -> Any:
        return x


@dataclass(eq=False, repr=False)
class Flatten(Module):
    """Joins the axes from `first` to `last`: by default, all but the batch's."""

    first: int = 1
    last: int = -1

    def forward(self, x: Tensor) -> Tensor:
        start, stop = _axis_of(self, x, self.first), _axis_of(self, x, self.last) + 1
        if start >= stop:
            raise AxisError(f"Flatten: axis {self.first} of {x.shape} follows axis {self.last}")
        shape = x.shape
        return _functions.reshape(x, (*shape[:start], math.prod(shape[start:stop]), *shape[stop:]))


@dataclass(eq=False, repr=False)
class Unflatten(Module):
    """Splits `axis` into axes of the given `lengths`."""

    axis: int
    lengths: Sequence[int]

    def forward(self, x: Tensor) -> Tensor:
        axis = _axis_of(self, x, self.axis)
        return _functions.reshape(x, (*x.shape[:axis], *self.lengths, *x.shape[axis + 1 :]))


@dataclass(eq=False, repr=False)
class Upsample(Module):
    """`ndloom.interpolate`, to the lengths `size` or by `scale_factor`."""

    size: int | Sequence[int] | None = None
    scale_factor: float | Sequence[float] | None = None
    mode: str = "nearest"
    _: KW_ONLY
    align_corners: bool = False
    antialias: bool = False

    def __post_init__(self) -> None:
        if (self.size is None) == (self.scale_factor is None):
            raise ValueError(
                f"Upsample: give one of size and scale_factor, not {self.size} and "
                f"{self.scale_factor}"
            )

    def forward(self, x: Tensor) -> Tensor:
        return _functions.interpolate(
            x,
            self.size,
            scale=self.scale_factor,
            mode=self.mode,
            align_corners=self.align_corners,
            antialias=self.antialias,
        )


@dataclass(eq=False, repr=False)
class PixelShuffle(Module):
    """Turns each run of `side * side` channels into a square of pixels."""

    side: int

    def forward(self, x: Tensor) -> Tensor:
        return _functions.pixel_shuffle(x, self.side)
