"""Generators and their seeds."""

from __future__ import annotations

import contextlib
import operator
import secrets
from collections.abc import Iterator
from typing import Any, Self

from .. import _core, _parts
from .. import random as native
from . import _device, _dtypes
from ._tensor import Tensor

__all__ = [
    "Generator",
    "default_generator",
    "get_rng_state",
    "initial_seed",
    "manual_seed",
    "seed",
    "set_rng_state",
]

_FIRST_SEED = 67280421310721


class Generator:
    """A stream of random numbers. It serves tensors on any device, with the same draws."""

    __module__ = "ndloom.torch"

    def __init__(self, device: _device.DeviceLike = "cpu") -> None:
        self.device = _device.device(device)
        self.stream = _core.Stream(_FIRST_SEED)

    def manual_seed(self, seed: int) -> Self:
        """Restarts the stream."""
        self.stream.seed(operator.index(seed) % 2**64)
        return self

    def seed(self) -> int:
        """Restarts the stream from a seed that the operating system gives, and returns that."""
        return self.manual_seed(secrets.randbits(63)).initial_seed()

    def initial_seed(self) -> int:
        """The seed that the stream started from."""
        return self.stream.state[0]

    def get_state(self) -> Tensor:
        """Where the stream stands, as bytes for `set_state`."""
        words = _core.asarray(Tensor, self.stream.state, _dtypes.uint64, None, None)
        return _parts.reinterpret(words, _dtypes.uint8)

    def set_state(self, new_state: Tensor) -> Self:
        """Puts the stream back where `get_state` found it."""
        if (new_state.dtype, new_state.shape) != (_dtypes.uint8, (16,)):
            raise RuntimeError("set_state: the state must come from ndloom's get_state")
        words = _parts.reinterpret(_core.asarray(Tensor, new_state, None, None, True), "uint64")
        self.stream.state = tuple(_core.tolist(words))
        return self

    def __getstate__(self) -> tuple[Any, ...]:
        return self.device, self.stream.state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.device, self.stream = state[0], _core.Stream(0)
        self.stream.state = state[1]


default_generator = Generator()
default_generator.stream = _core.DEFAULT_STREAM


def stream_of(generator: Generator | None) -> _core.Stream:
    """The stream for a `generator` argument."""
    if not isinstance(generator, Generator | None):
        raise TypeError(f"generator must be a torch.Generator, not {type(generator).__name__}")
    return (generator or default_generator).stream


def native_generator(generator: Generator | None) -> native.Generator:
    """The same stream, for the native API."""
    made = native.Generator(0)
    made._stream = stream_of(generator)
    return made


def manual_seed(seed: Any) -> Generator:
    """Restarts the default generator, which every device uses, and returns it."""
    return default_generator.manual_seed(int(seed))


seed = default_generator.seed
initial_seed = default_generator.initial_seed
get_rng_state = default_generator.get_state


def set_rng_state(new_state: Tensor) -> None:
    """Puts the default generator back where `get_rng_state` found it."""
    default_generator.set_state(new_state)


@contextlib.contextmanager
def fork_rng(devices: Any = None, enabled: bool = True) -> Iterator[None]:
    """A `with` block whose draws leave the default generator as it was, for all `devices`."""
    state = get_rng_state()
    try:
        yield
    finally:
        if enabled:
            set_rng_state(state)
