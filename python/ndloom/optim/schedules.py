"""Functions from the number of steps so far to a factor on the learning rate.

One that has an end stays at its last value.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from .. import _core

__all__ = [
    "Schedule",
    "cosine",
    "cosine_restarts",
    "exponential",
    "linear",
    "multi_step",
    "one_cycle",
    "polynomial",
    "step_decay",
    "warm_up",
]

Schedule: TypeAlias = Callable[[int], float]


class _Native:
    """One of the core's schedules, which prints and pickles as the call that made it."""

    def __init__(self, name: str, *settings: Any) -> None:
        self._name, self._settings = name, settings
        self._factor: Schedule = getattr(_core.schedules, name)(*settings)

    def __call__(self, step: int) -> float:
        return self._factor(step)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Native, (self._name, *self._settings)

    def __repr__(self) -> str:
        return f"{self._name}({', '.join(map(repr, self._settings))})"


def step_decay(period: int, factor: float = 0.1) -> Schedule:
    """Multiplies by `factor` after every `period` steps."""
    return _Native("step_decay", period, factor)


def multi_step(milestones: Iterable[int], factor: float = 0.1) -> Schedule:
    """Multiplies by `factor` at each milestone."""
    return _Native("multi_step", list(milestones), factor)


def exponential(factor: float) -> Schedule:
    """Multiplies by `factor` at each step."""
    return _Native("exponential", factor)


def linear(steps: int, start: float = 1.0, end: float = 0.0) -> Schedule:
    """A straight line from `start` to `end`."""
    return _Native("linear", steps, start, end)


def polynomial(steps: int, power: float, end: float = 0.0) -> Schedule:
    """From one to `end`, as a power of the share of the steps that is left."""
    return _Native("polynomial", steps, power, end)


def cosine(steps: int, end: float = 0.0) -> Schedule:
    """Half a cosine, from one to `end`."""
    return _Native("cosine", steps, end)


def cosine_restarts(period: int, growth: int = 1, end: float = 0.0) -> Schedule:
    """`cosine` again and again, each period `growth` times as long as the last."""
    return _Native("cosine_restarts", period, growth, end)


def one_cycle(
    steps: int, rise: float = 0.3, start: float = 0.04, end: float = 4e-6, linear: bool = False
) -> Schedule:
    """Rises from `start` to one for the share `rise` of the steps, then falls to `end`.

    It follows cosines, or if `linear` straight lines.
    """
    return _Native("one_cycle", steps, rise, start, end, linear)


def warm_up(steps: int, then: Schedule | None = None, start: float = 0.0) -> Schedule:
    """A straight line from `start` to the first value of `then`, which begins after `steps`.

    Without `then`, the factor stays at one.
    """
    return _Native("warm_up", steps, then, start)
