"""Seeding, and the samplers of `nd.random`."""

from .. import random as _native
from .ndarray.random import normal, randn, uniform

__all__ = ["normal", "randn", "seed", "uniform"]


def seed(seed_state: int) -> None:
    """Restarts the random numbers of every device."""
    if not isinstance(seed_state, int):
        raise ValueError("seed_state must be int")
    _native.seed(seed_state)
