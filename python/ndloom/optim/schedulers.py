"""What sets an optimizer's learning rates as training goes on."""

from collections.abc import Mapping
from typing import Any, SupportsFloat

from .. import _core
from .._files import leaves
from .optimizer import Optimizer
from .schedules import Schedule


def _with_later_rates(known: list[float], optimizer: Optimizer) -> list[float]:
    return known + [float(group["lr"]) for group in optimizer.param_groups[len(known) :]]


def _set_rates(optimizer: Optimizer, rates: list[float]) -> None:
    for group, rate in zip(optimizer.param_groups, rates, strict=True):
        group["lr"] = rate


class Scheduler:
    """Keeps each group's rate at the one it started with, times `schedule(steps)`."""

    def __init__(self, optimizer: Optimizer, schedule: Schedule) -> None:
        self.optimizer, self.schedule = optimizer, schedule
        self._move_to(0, [])

    def _move_to(self, steps: int, base_rates: list[float]) -> None:
        base_rates = _with_later_rates(base_rates, self.optimizer)
        _set_rates(self.optimizer, _core.scheduled_rates(base_rates, self.schedule(steps), steps))
        self.steps, self._base_rates = steps, base_rates

    def step(self) -> None:
        """Call it after each step of the optimizer, or after each epoch."""
        self._move_to(self.steps + 1, self._base_rates)

    def state_dict(self) -> dict[str, Any]:
        """The count and the first rates; the schedule is no part of it."""
        rates = _with_later_rates(self._base_rates, self.optimizer)
        return {"steps": self.steps, "base_lrs": rates}

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        """Takes those back, and sets the rates."""
        groups = len(self.optimizer.param_groups)
        self._move_to(*_core.read_scheduler_state(saved, groups, leaves.describe))


class Plateau:
    """Multiplies the rates by `factor` when a measure has stopped improving.

    That is when more than `patience` values in a row fail to beat the best by `threshold`: a share
    of its size, or unless `relative` a plain amount. The `cooldown` values after a reduction do not
    count. Lower values are better, unless `maximize`.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 0.1,
        patience: int = 10,
        *,
        threshold: float = 1e-4,
        relative: bool = True,
        cooldown: int = 0,
        min_lr: float = 0.0,
        maximize: bool = False,
    ) -> None:
        self.optimizer = optimizer
        self._settings = (factor, patience, threshold, relative, cooldown, min_lr, maximize)
        self._native = _core.Plateau(*self._settings)

    def step(self, value: SupportsFloat) -> None:
        """Takes the next value, such as an epoch's validation loss. NaN is no improvement."""
        rates = _with_later_rates([], self.optimizer)
        _set_rates(self.optimizer, self._native.step(rates, float(value)))

    def state_dict(self) -> dict[str, Any]:
        """What it has seen; the settings are no part of it."""
        return self._native.save(leaves.revive)

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        """Takes that back."""
        self._native.load(saved, leaves.describe)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": self.state_dict()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_core.Plateau(*state["_settings"]))
        self.load_state_dict(state["_native"])
