"""The scheduler that watches a metric."""

from __future__ import annotations

import math
from typing import Any

from ..optimizer import Optimizer
from ._base import LRScheduler


class ReduceLROnPlateau(LRScheduler):
    """Multiplies the rates by `factor` when more than `patience` values in a row are no better."""

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: Any = 0,
        eps: float = 1e-8,
    ) -> None:
        self._require(factor < 1, f"factor must be below 1, not {factor}")
        is_known = mode in ("min", "max") and threshold_mode in ("rel", "abs")
        self._require(is_known, f"there is no mode {mode!r} with {threshold_mode!r}")
        self.optimizer, self.mode, self.factor, self.patience = optimizer, mode, factor, patience
        self.threshold, self.threshold_mode = threshold, threshold_mode
        self.cooldown, self.eps = cooldown, eps
        self.default_min_lr = None if isinstance(min_lr, list | tuple) else min_lr
        self.min_lrs = self._for_groups("min_lr", min_lr)
        self.best = self.mode_worse = math.inf if mode == "min" else -math.inf
        self.last_epoch = self.cooldown_counter = self.num_bad_epochs = 0
        self._last_lr = self._settings("lr")

    @property
    def in_cooldown(self) -> bool:
        return self.cooldown_counter > 0

    def is_better(self, a: float, best: float) -> bool:
        sign = -1 if self.mode == "min" else 1
        margin = sign * self.threshold
        return sign * a > sign * (
            best * (1 + margin) if self.threshold_mode == "rel" else best + margin
        )

    def _reduce_lr(self, epoch: int) -> None:
        if self.default_min_lr is not None and len(self.min_lrs) != len(
            self.optimizer.param_groups
        ):
            self.min_lrs = self._for_groups("min_lr", self.default_min_lr)
        for group, least in zip(self.optimizer.param_groups, self.min_lrs, strict=True):
            if group["lr"] - (lower := max(group["lr"] * self.factor, least)) > self.eps:
                group["lr"] = lower

    def step(self, metrics: Any, epoch: int | None = None) -> None:  # type: ignore[override]
        """Takes the next value, such as an epoch's validation loss."""
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        if improves := self.is_better(float(metrics), self.best):
            self.best = float(metrics)
        self.num_bad_epochs = 0 if improves or self.in_cooldown else self.num_bad_epochs + 1
        self.cooldown_counter = max(self.cooldown_counter - 1, 0)
        if self.num_bad_epochs > self.patience:
            self._reduce_lr(self.last_epoch)
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
        self._last_lr = self._settings("lr")
