"""Arguments that several of the classes take."""

from __future__ import annotations

import operator
from typing import Any, TypeAlias

from .. import random

Seed: TypeAlias = int | random.Generator | None
"""A number starts a stream of its own; None means the one that `ndloom.random.seed` restarts."""


def generator_of(seed: Seed) -> random.Generator:
    if seed is None:
        return random._default
    return seed if isinstance(seed, random.Generator) else random.Generator(seed)


def checked_count(owner: str, name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{owner}: {name} must be an integer, not {value!r}")
    if value < least:
        raise ValueError(f"{owner}: {name} must be at least {least}, not {value}")
    return operator.index(value)
