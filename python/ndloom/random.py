"""Random tensors. For one seed they do not depend on the engine or the thread count."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _core, _parts
from ._api.creation import ShapeLike, as_leaf
from ._api.tensor import Tensor
from ._foundation.device import DeviceLike
from ._foundation.dtypes import DTypeLike, int64
from ._foundation.near_misses import missing_name

__all__ = [
    "Generator",
    "bernoulli",
    "dropout",
    "exponential",
    "get_state",
    "integers",
    "multinomial",
    "normal",
    "permutation",
    "poisson",
    "seed",
    "set_state",
    "standard_gamma",
    "truncated_normal",
    "uniform",
]


def _check_order(name: str, first: object, second: object, last: object) -> None:
    """NumPy and PyTorch take the shape last."""
    if isinstance(last, tuple | list):
        raise TypeError(f"{name}: the shape comes first: call {name}({last}, {first}, {second})")


class Generator:
    """A stream of random numbers, independent of all others. This module's functions use one.

    Without a seed, the operating system gives one.
    """

    def __init__(self, seed: int | None = None) -> None:
        self._stream = _core.Stream(None if seed is None else operator.index(seed) % 2**64)

    def seed(self, value: int) -> None:
        """Restarts the stream."""
        self._stream.seed(operator.index(value) % 2**64)

    def get_state(self) -> tuple[int, int]:
        """Where the stream stands: its seed and its counter."""
        return self._stream.state

    def set_state(self, state: tuple[int, int]) -> None:
        """Returns to a state from `get_state`, so that the same draws follow."""
        if len(state) != 2 or not all(0 <= operator.index(word) < 2**64 for word in state):
            raise ValueError(f"set_state: {state!r} is not two unsigned 64-bit integers")
        self._stream.state = state

    def uniform(
        self,
        shape: ShapeLike,
        low: float = 0.0,
        high: float = 1.0,
        dtype: DTypeLike = None,
        *,
        device: DeviceLike | None = None,
        requires_grad: bool = False,
    ) -> Tensor:
        """Numbers spread evenly over `[low, high)`; float32 by default."""
        _check_order("uniform", shape, low, high)
        return as_leaf(
            _parts.uniform(Tensor, shape, low, high, dtype, device, self._stream), requires_grad
        )

    def normal(
        self,
        shape: ShapeLike,
        mean: float = 0.0,
        std: float = 1.0,
        dtype: DTypeLike = None,
        *,
        device: DeviceLike | None = None,
        requires_grad: bool = False,
    ) -> Tensor:
        """Normally distributed numbers; float32 by default."""
        _check_order("normal", shape, mean, std)
        return as_leaf(
            _parts.normal(Tensor, shape, mean, std, dtype, device, self._stream), requires_grad
        )

    def truncated_normal(
        self,
        shape: ShapeLike,
        low: float,
        high: float,
        mean: float = 0.0,
        std: float = 1.0,
        dtype: DTypeLike = None,
        *,
        device: DeviceLike | None = None,
        requires_grad: bool = False,
    ) -> Tensor:
        """`normal`, but only from `low` to `high`, which may be infinite."""
        draws = _parts.truncated_normal(
            Tensor, shape, low, high, mean, std, dtype, device, self._stream
        )
        return as_leaf(draws, requires_grad)

    def integers(
        self,
        shape: ShapeLike,
        low: int,
        high: int,
        dtype: DTypeLike = int64,
        *,
        device: DeviceLike | None = None,
    ) -> Tensor:
        """Integers spread evenly over `[low, high)`."""
        _check_order("integers", shape, low, high)
        return _parts.integers(Tensor, shape, low, high, dtype or int64, device, self._stream)

    def permutation(self, x: int | Tensor, *, device: DeviceLike | None = None) -> Tensor:
        """The numbers below `x` in a random order, or the rows of the tensor `x`."""
        if not isinstance(x, Tensor):
            return _parts.permutation(Tensor, x, device, self._stream)
        return _parts.shuffle(Tensor, x.to(device or x.device), self._stream)

    def bernoulli(self, probabilities: Tensor) -> Tensor:
        """Bools that are true with the given probabilities."""
        return _parts.bernoulli(Tensor, probabilities, self._stream)

    def multinomial(self, weights: Tensor, count: int, *, replacement: bool = True) -> Tensor:
        """For each row of `weights`, `count` positions drawn in proportion to them."""
        return _parts.multinomial(Tensor, weights, count, replacement, self._stream)

    def exponential(self, rates: Tensor) -> Tensor:
        """One exponential draw for each rate, whose reciprocal is its mean. It has a gradient."""
        return _parts.exponential(Tensor, rates, self._stream)

    def standard_gamma(self, concentrations: Tensor) -> Tensor:
        """One gamma draw of scale one for each concentration. It has no gradient."""
        return _parts.standard_gamma(Tensor, concentrations, self._stream)

    def poisson(self, rates: Tensor) -> Tensor:
        """One Poisson count for each rate, as a float."""
        return _parts.poisson(Tensor, rates, self._stream)

    def dropout(
        self, x: Tensor, p: float = 0.5, *, shared_axes: int | Sequence[int] = ()
    ) -> Tensor:
        """Zeroes each element with probability `p`, and divides the others by `1 - p`.

        One choice serves for all elements along `shared_axes`.
        """
        return _parts.dropout(Tensor, x, p, shared_axes, self._stream)


_default = Generator()
_default._stream = _core.DEFAULT_STREAM

seed = _default.seed
uniform = _default.uniform
normal = _default.normal
integers = _default.integers
permutation = _default.permutation
bernoulli = _default.bernoulli
multinomial = _default.multinomial
truncated_normal = _default.truncated_normal
exponential = _default.exponential
standard_gamma = _default.standard_gamma
poisson = _default.poisson
dropout = _default.dropout
get_state = _default.get_state
set_state = _default.set_state

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise missing_name(__name__, name, __all__)
