"""The seed of shuffling and of the random transforms, by default `mindspore.set_seed`'s."""

import random

from ..common import seed as _global

__all__ = ["get_seed", "set_seed"]

_draws = random.Random()
# The seeds that the draws have last heard of: its own, and the global one's number.
_seen: dict[str, int | None] = {"own": None, "restarts": 0}


def set_seed(seed: int) -> None:
    _draws.seed(seed)
    _seen.update(own=seed, restarts=_global.restarts)


def draws() -> random.Random:
    if _seen["restarts"] != _global.restarts:
        set_seed(_global.get_seed() or 0)
    return _draws


def get_seed() -> int | None:
    draws()
    return _seen["own"]
