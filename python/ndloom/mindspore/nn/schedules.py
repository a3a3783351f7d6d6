"""Learning rates: as lists with one for each step, and as cells that take the step."""

# ruff: noqa: N802

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Sequence
from typing import Any

from ...optim import schedules
from ..common import dtype as mstype
from ..common.tensor import Tensor
from ._bases import cell_of
from .cell import Cell

__all__ = [
    "CosineDecayLR", "ExponentialDecayLR", "InverseDecayLR", "LearningRateSchedule",
    "NaturalExpDecayLR", "PolynomialDecayLR", "WarmUpLR", "cosine_decay_lr", "exponential_decay_lr",
    "inverse_decay_lr", "natural_exp_decay_lr", "piecewise_constant_lr", "polynomial_decay_lr",
    "warmup_lr",
]  # fmt: skip


class LearningRateSchedule(Cell):
    """A subclass's `construct` takes the step as a tensor."""


class _OfNumbers(LearningRateSchedule):
    def __call__(self, global_step: Any) -> Tensor:
        return Tensor(self.construct(int(global_step)), mstype.float32)


def _schedule(function: Callable[..., float]) -> Any:
    return cell_of(function, base=_OfNumbers)


def _periods(step: int, length: int, is_stair: bool) -> float:
    return step // length if is_stair else step / length


@_schedule
def ExponentialDecayLR(
    step: int, /, learning_rate: float, decay_rate: float, decay_steps: int, is_stair: bool = False
) -> float:
    """Multiplies by `decay_rate` in every `decay_steps`."""
    return learning_rate * math.pow(decay_rate, _periods(step, decay_steps, is_stair))


@_schedule
def NaturalExpDecayLR(
    step: int, /, learning_rate: float, decay_rate: float, decay_steps: int, is_stair: bool = False
) -> float:
    """Multiplies by `exp(-decay_rate)` for each step; if `is_stair`, `decay_steps` at once."""
    return learning_rate * math.exp(-decay_rate * (step - step % decay_steps * is_stair))


@_schedule
def InverseDecayLR(
    step: int, /, learning_rate: float, decay_rate: float, decay_steps: int, is_stair: bool = False
) -> float:
    """Divides by a number that grows from one by `decay_rate` in every `decay_steps`."""
    return learning_rate / (1 + decay_rate * _periods(step, decay_steps, is_stair))


@_schedule
def CosineDecayLR(step: int, /, min_lr: float, max_lr: float, decay_steps: int) -> float:
    """Falls along half a cosine."""
    return min_lr + (max_lr - min_lr) * schedules.cosine(decay_steps)(step)


@_schedule
def PolynomialDecayLR(
    step: int,
    /,
    learning_rate: float,
    end_learning_rate: float,
    decay_steps: int,
    power: float,
    update_decay_steps: bool = False,
) -> float:
    """Falls as a power of the share that is left.

    `update_decay_steps` moves the end once it is past.
    """
    end = decay_steps * (max(math.ceil(step / decay_steps), 1) if update_decay_steps else 1)
    return end_learning_rate + (learning_rate - end_learning_rate) * schedules.polynomial(
        end, power
    )(step)


@_schedule
def WarmUpLR(step: int, /, learning_rate: float, warmup_steps: int) -> float:
    """Rises from zero in a straight line."""
    return learning_rate * schedules.warm_up(warmup_steps)(step)


def _by_epochs(schedule: Any, total_step: int, step_per_epoch: int) -> list[float]:
    return [schedule.construct(step // step_per_epoch) for step in range(total_step)]


def _listed(kind: Any, name: str) -> Callable[..., list[float]]:
    def rates(
        learning_rate: float,
        decay_rate: float,
        total_step: int,
        step_per_epoch: int,
        decay_epoch: int,
        is_stair: bool = False,
    ) -> list[float]:
        return _by_epochs(
            kind(learning_rate, decay_rate, decay_epoch, is_stair), total_step, step_per_epoch
        )

    rates.__name__, rates.__doc__ = name, f"`{kind.__name__}` of each step's epoch."
    return rates


exponential_decay_lr = _listed(ExponentialDecayLR, "exponential_decay_lr")
natural_exp_decay_lr = _listed(NaturalExpDecayLR, "natural_exp_decay_lr")
inverse_decay_lr = _listed(InverseDecayLR, "inverse_decay_lr")


def cosine_decay_lr(
    min_lr: float, max_lr: float, total_step: int, step_per_epoch: int, decay_epoch: int
) -> list[float]:
    """`CosineDecayLR` of each step's epoch."""
    return _by_epochs(CosineDecayLR(min_lr, max_lr, decay_epoch), total_step, step_per_epoch)


def polynomial_decay_lr(
    learning_rate: float,
    end_learning_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    power: float,
    update_decay_epoch: bool = False,
) -> list[float]:
    """`PolynomialDecayLR` of each step's epoch."""
    schedule = PolynomialDecayLR(
        learning_rate, end_learning_rate, decay_epoch, power, update_decay_epoch
    )
    return _by_epochs(schedule, total_step, step_per_epoch)


def warmup_lr(
    learning_rate: float, total_step: int, step_per_epoch: int, warmup_epoch: int
) -> list[float]:
    """`WarmUpLR` of each step's epoch."""
    return _by_epochs(WarmUpLR(learning_rate, warmup_epoch), total_step, step_per_epoch)


def piecewise_constant_lr(milestone: Sequence[int], learning_rates: Sequence[float]) -> list[float]:
    """Each rate up to its milestone."""
    if len(milestone) != len(learning_rates) or list(milestone) != sorted(milestone):
        raise ValueError(f"the milestones {milestone} must increase, and have a rate each")
    return [learning_rates[bisect.bisect(milestone, step)] for step in range(milestone[-1])]
