"""Seeding, and the samplers of `nd.random`."""

from __future__ import annotations

from . import _streams
from .base import integer_types
from .context import Context
from .ndarray.random import (
    exponential,
    gamma,
    generalized_negative_binomial,
    multinomial,
    negative_binomial,
    normal,
    poisson,
    randint,
    randn,
    shuffle,
    uniform,
)

__all__ = [
    "exponential",
    "gamma",
    "generalized_negative_binomial",
    "multinomial",
    "negative_binomial",
    "normal",
    "poisson",
    "randint",
    "randn",
    "seed",
    "shuffle",
    "uniform",
]


def seed(seed_state: int, ctx: Context | str = "all") -> None:
    """Restarts the random numbers of every context, or of `ctx` alone.

    All CPU contexts share one stream. Devices that are each given the same seed draw alike.
    """
    if not isinstance(seed_state, integer_types):
        raise ValueError(f"seed_state must be int, not {seed_state!r}")
    _streams.restart(int(seed_state), None if ctx == "all" else Context(ctx))
