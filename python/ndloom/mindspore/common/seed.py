"""The streams that random numbers come from."""

from __future__ import annotations

from ... import _core

__all__ = ["get_seed", "set_seed"]

_global_seed: int | None = None
# How often `set_seed` was called.
restarts = 0
_global_stream = _core.Stream(None)
_seeded_streams: dict[int, _core.Stream] = {}


def _check(operation: str, seed: int) -> None:
    if not isinstance(seed, int):
        raise TypeError(f"{operation}: the seed must be an int, not {seed!r}")
    if seed < 0:
        raise ValueError(f"{operation}: the seed cannot be negative, but is {seed}")


def set_seed(seed: int) -> None:
    """Restarts the random numbers of operators and initializers, and those of `numpy.random`."""
    global _global_seed, restarts
    import numpy

    _check("set_seed", seed)
    numpy.random.seed(seed)
    _global_stream.seed(seed)
    _seeded_streams.clear()
    _global_seed, restarts = seed, restarts + 1


def get_seed() -> int | None:
    """What `set_seed` was last given, or None."""
    return _global_seed


def new_stream(seed: int, seed2: int = 0) -> _core.Stream:
    """A stream that starts from an operator's two seeds; the global one if both are zero."""
    _check("random operator", seed)
    _check("random operator", seed2)
    return _core.Stream((seed ^ seed2 << 32) % 2**64) if seed or seed2 else _global_stream


def stream(seed: int | _core.Stream | None = None) -> _core.Stream:
    """The global stream, an operator's own, or the one that all calls with this `seed` continue."""
    if seed is None:
        return _global_stream
    if isinstance(seed, _core.Stream):
        return seed
    if seed not in _seeded_streams:
        _seeded_streams[seed] = new_stream(seed, 1)
    return _seeded_streams[seed]
