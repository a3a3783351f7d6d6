"""Random tensors. For one seed they do not depend on the engine or the thread count."""

from __future__ import annotations

import operator

from . import _core, _functions, _parts
from ._creation import ShapeLike, as_leaf
from ._device import DeviceLike
from ._dtypes import DTypeLike, int64
from ._tensor import Tensor

__all__ = [
    "Generator",
    "bernoulli",
    "integers",
    "multinomial",
    "normal",
    "permutation",
    "seed",
    "uniform",
]


class Generator:
    """A stream of random numbers, independent of all others. This module's functions use one.

    Without a seed, the operating system gives one.
    """

    def __init__(self, seed: int | None = None) -> None:
        self._stream = _core.Stream(None if seed is None else operator.index(seed) % 2**64)

    def seed(self, value: int) -> None:
        """Restarts the stream."""
        self._stream.seed(operator.index(value) % 2**64)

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
        return as_leaf(
            _parts.normal(Tensor, shape, mean, std, dtype, device, self._stream), requires_grad
        )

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
        return _parts.integers(Tensor, shape, low, high, dtype or int64, device, self._stream)

    def permutation(self, x: int | Tensor, *, device: DeviceLike | None = None) -> Tensor:
        """The numbers below `x` in a random order, or the rows of the tensor `x`."""
        if not isinstance(x, Tensor):
            return _parts.permutation(Tensor, x, device, self._stream)
        rows = x.to(device or x.device)
        return _functions.take(rows, self.permutation(len(rows), device=rows.device), 0)

    def bernoulli(self, probabilities: Tensor) -> Tensor:
        """Bools that are true with the given probabilities."""
        return _parts.bernoulli(Tensor, probabilities, self._stream)

    def multinomial(self, weights: Tensor, count: int, *, replacement: bool = True) -> Tensor:
        """For each row of `weights`, `count` positions drawn in proportion to them."""
        return _parts.multinomial(Tensor, weights, count, replacement, self._stream)


_default = Generator()
_default._stream = _core.DEFAULT_STREAM

seed = _default.seed
uniform = _default.uniform
normal = _default.normal
integers = _default.integers
permutation = _default.permutation
bernoulli = _default.bernoulli
multinomial = _default.multinomial
