"""What a layer's description and its container ask of each other."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple, TypeAlias

from ... import _functions, random
from ..._foundation.device import DeviceLike
from ..._foundation.dtypes import DTypeLike
from .. import init

Array: TypeAlias = Any
"""A tensor of any class. The core's functions give results of the class of their input."""
Fill: TypeAlias = Callable[[Array], object]
Lengths: TypeAlias = int | Sequence[int]

ZEROS: Fill = partial(init.constant, value=0)
ONES: Fill = partial(init.constant, value=1)


def within_root_of(fan: int) -> Fill:
    """Evenly up to `fan ** -0.5` either way, which is PyTorch's default for most weights."""
    bound = 1 / math.sqrt(fan) if fan else 0.0
    return partial(init.uniform, low=-bound, high=bound)


class Slot(NamedTuple):
    """A tensor that a layer needs. Without a `dtype` of its own, it has the layer's."""

    shape: tuple[int, ...]
    fill: Fill
    is_trained: bool = True
    dtype: DTypeLike = None


Slots: TypeAlias = dict[str, Slot | None]


class Layer:
    """A layer's settings, the tensors that it needs, and its `forward`.

    It makes no tensors: it hands their slots to `_declare`, and `forward` reads them as attributes
    of those names, which are PyTorch's. A container defines `_declare` and `_part`. It can be a
    second base class, as `Module` is. One with other names or deferred shapes can instead keep a
    layer, made once the shapes are known, and set its tensors and `training` before each call.
    """

    training: bool

    def _declare(self, slots: Slots, dtype: DTypeLike, device: DeviceLike | None) -> None:
        """Sets an attribute for each slot: a tensor, or None."""
        raise NotImplementedError

    def _part(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """A new layer of the container's class that stands for `ndloom.nn`'s of this name."""
        raise NotImplementedError

    @property
    def _generator(self) -> random.Generator:
        return random._default

    def _require(self, condition: bool, complaint: str) -> None:
        if not condition:
            raise ValueError(f"{type(self).__name__}: {complaint}")

    def _count(self, name: str, value: Any, least: int = 1) -> int:
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise TypeError(f"{type(self).__name__}: {name} must be an integer, not {value!r}")
        self._require(value >= least, f"{name} must be at least {least}, not {value}")
        return operator.index(value)

    def _share(self, name: str, value: float) -> float:
        self._require(0 <= value <= 1, f"{name} must be from 0 to 1, not {value}")
        return value

    def _choice(self, name: str, value: str, *choices: str) -> str:
        self._require(value in choices, f"{name} must be one of {choices}, not {value!r}")
        return value


class Spatial(Layer):
    """A layer over images of shape `([batch,] channels, ...)`, with `dims` axes of space."""

    dims: ClassVar[int]

    def _lengths(self, name: str, value: Lengths, least: int = 1) -> tuple[int, ...]:
        listed = value if isinstance(value, Sequence) else [value] * self.dims
        self._require(len(listed) == self.dims, f"{name} must have {self.dims} entries: {value!r}")
        return tuple(self._count(name, length, least) for length in listed)

    def _over_batch(self, function: Callable[..., Array], x: Array, *args: Any, **kw: Any) -> Array:
        """Calls a function that needs the batch axis."""
        if x.ndim == self.dims + 2:
            return function(x, *args, **kw)
        self._require(
            x.ndim == self.dims + 1,
            f"expected {self.dims + 1} or {self.dims + 2} axes, not shape {tuple(x.shape)}",
        )
        return _functions.squeeze(function(_functions.expand_dims(x, 0), *args, **kw), 0)
