"""Schedulers that follow one of the core's schedules.

Each changes the present rate by the schedule's ratio, so several can act on one optimizer.
"""

# ruff: noqa: N803
from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable

from ....optim import schedules
from ..optimizer import Optimizer
from ._base import LRScheduler


class _Decay(LRScheduler):
    eta_min = 0.0
    # Whether one that starts at a later epoch makes that epoch's change, as PyTorch's do.
    _is_stepwise = False

    def _factor(self, epoch: int) -> float:
        raise NotImplementedError

    def _get_closed_form_lr(self) -> list[float]:
        return self._scaled(self.base_lrs, self._factor(self.last_epoch))

    def _scaled(self, rates: list[float], factor: float) -> list[float]:
        return [self.eta_min + (rate - self.eta_min) * factor for rate in rates]

    def get_lr(self) -> list[float]:
        rates, epoch = self._settings("lr"), self.last_epoch
        if self._is_initial and epoch > 0 and not self._is_stepwise:
            return rates
        before = self._factor(epoch - 1) if epoch > 0 else 1
        if before == 0:
            return self._get_closed_form_lr()
        return self._scaled(rates, self._factor(epoch) / before)


class StepLR(_Decay):
    """Multiplies by `gamma` every `step_size` epochs."""

    _is_stepwise = True

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return schedules.exponential(self.gamma)(int(epoch // self.step_size))


class MultiStepLR(_Decay):
    """Multiplies by `gamma` at each of the `milestones`."""

    _is_stepwise = True

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        passed = sum(count for milestone, count in self.milestones.items() if milestone <= epoch)
        return schedules.exponential(self.gamma)(passed)


class ExponentialLR(_Decay):
    """Multiplies by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return schedules.exponential(self.gamma)(epoch)


class ConstantLR(_Decay):
    """Has the rate times `factor` for the first `total_iters` epochs."""

    _is_stepwise = True

    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 1 / 3,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self._require(0 <= factor <= 1, f"factor must be from 0 to 1, not {factor}")
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.factor if epoch < self.total_iters else 1.0


class LinearLR(_Decay):
    """Has a factor that follows a straight line for `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        is_valid = 0 < start_factor <= 1 and 0 <= end_factor <= 1
        self._require(is_valid, "the factors must be at most 1, and the first above 0")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        if self.total_iters == 0:
            return self.start_factor
        return schedules.linear(int(self.total_iters), self.start_factor, self.end_factor)(epoch)


class PolynomialLR(_Decay):
    """Falls to zero, as a power of the share of `total_iters` that is left."""

    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return schedules.polynomial(int(self.total_iters), self.power)(epoch)


def falling_cosine(share: float) -> float:
    """From one to zero as `share` goes from zero to one, and then up again."""
    return (1 + math.cos(math.pi * share)) / 2


class CosineAnnealingLR(_Decay):
    """Falls to `eta_min` along half a cosine in `T_max` epochs, and then rises again."""

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return falling_cosine(epoch / self.T_max)
