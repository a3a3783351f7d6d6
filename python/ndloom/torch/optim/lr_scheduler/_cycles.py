"""Schedulers whose rates rise as well as fall."""

# ruff: noqa: N803
from __future__ import annotations

import itertools
from typing import Any

from ..optimizer import Optimizer
from ._base import LRScheduler, state_of
from ._decays import falling_cosine


def _between(starts: list[float], ends: list[float], share: float) -> list[float]:
    return [start + (end - start) * share for start, end in zip(starts, ends, strict=True)]


class CosineAnnealingWarmRestarts(LRScheduler):
    """Half a cosine again and again: for `T_0` epochs, and then `T_mult` times longer each time."""

    def __init__(
        self,
        optimizer: Optimizer,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:
        are_counts = all(isinstance(n, int) and n > 0 for n in (T_0, T_mult))
        self._require(
            are_counts, f"T_0 and T_mult must be positive integers, not {T_0} and {T_mult}"
        )
        self.T_0, self.T_i, self.T_mult, self.eta_min = T_0, T_0, T_mult, eta_min
        self.T_cur: float = last_epoch
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        floors = [self.eta_min] * len(self.base_lrs)
        return _between(floors, self.base_lrs, falling_cosine(self.T_cur / self.T_i))

    def step(self, epoch: Any = None) -> None:
        """Goes on to the next epoch, or to the one given, which may be a fraction."""
        self._require(epoch is None or epoch >= 0, f"the epoch {epoch} is negative")
        self.T_cur, self.T_i = (self.T_cur + 1, self.T_i) if epoch is None else (epoch, self.T_0)
        while self.T_cur >= self.T_i:
            self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult
        self._update_lr(None if epoch is None else int(epoch))


class _Cycle(LRScheduler):
    """Its momentum, or Adam's first beta, may move against the rate."""

    def _prepare_momentum(self, cycles: bool, least: Any, most: Any) -> None:
        self.cycle_momentum = cycles
        if cycles:
            known = self.optimizer.defaults.keys() & {"momentum", "betas"}
            self._require(bool(known), "cycle_momentum needs an optimizer with momentum or betas")
            self.use_beta1 = "betas" in known
            self._set("max_momentum", self._for_groups("max_momentum", most))
            self._set("base_momentum", self._for_groups("base_momentum", least))

    def _move_momentum(self, start: str, end: str, share: float) -> None:
        if self.cycle_momentum:
            momenta: Any = _between(self._settings(start), self._settings(end), share)
            if self.use_beta1:
                momenta = [
                    (m, *b[1:]) for m, b in zip(momenta, self._settings("betas"), strict=True)
                ]
            self._set("betas" if self.use_beta1 else "momentum", momenta)


class CyclicLR(_Cycle):
    """Straight lines between `base_lr` and `max_lr`, whose height `mode` or `scale_fn` scales."""

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: Any,
        max_lr: Any,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Any = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.8,
        max_momentum: Any = 0.9,
        last_epoch: int = -1,
    ) -> None:
        is_known = scale_fn is not None or mode in ("triangular", "triangular2", "exp_range")
        self._require(is_known, f"there is no mode {mode!r}")
        self.optimizer, self.mode, self.gamma = optimizer, mode, gamma
        if last_epoch == -1:
            self._set("lr", self._for_groups("base_lr", base_lr))
        self.max_lrs = self._for_groups("max_lr", max_lr)
        self.total_size = float(
            step_size_up + (step_size_up if step_size_down is None else step_size_down)
        )
        self.step_ratio = step_size_up / self.total_size
        self._scale_fn_custom = scale_fn
        self.scale_mode = (
            scale_mode if scale_fn else "iterations" if mode == "exp_range" else "cycle"
        )
        self._prepare_momentum(cycle_momentum, base_momentum, max_momentum)
        if cycle_momentum:
            self.base_momentums, self.max_momentums = map(
                self._settings, ("base_momentum", "max_momentum")
            )
        super().__init__(optimizer, last_epoch)
        self.base_lrs = self._for_groups("base_lr", base_lr)

    def scale_fn(self, x: float) -> float:
        if self._scale_fn_custom is not None:
            return float(self._scale_fn_custom(x))
        return float(
            self.gamma**x
            if self.mode == "exp_range"
            else 0.5 ** (x - 1)
            if self.mode == "triangular2"
            else 1
        )

    def get_lr(self) -> list[float]:
        finished, phase = divmod(self.last_epoch / self.total_size, 1)
        rises = phase <= self.step_ratio
        height = phase / self.step_ratio if rises else (1 - phase) / (1 - self.step_ratio)
        height *= self.scale_fn(
            int(finished) + 1 if self.scale_mode == "cycle" else self.last_epoch
        )
        self._move_momentum("max_momentum", "base_momentum", height)
        return _between(self.base_lrs, self.max_lrs, height)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"_scale_fn_custom": state_of(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if (saved := state_dict["_scale_fn_custom"]) is not None:
            vars(self._scale_fn_custom).update(saved)
        super().load_state_dict(state_dict | {"_scale_fn_custom": self._scale_fn_custom})


class OneCycleLR(_Cycle):
    """Rises to `max_lr` over the share `pct_start` of all steps, then falls below its start."""

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: Any,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.85,
        max_momentum: Any = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        self.total_steps = total_steps or (epochs or 0) * (steps_per_epoch or 0)
        self._require(self.total_steps > 0, "give total_steps, or epochs and steps_per_epoch")
        self._require(0 <= pct_start <= 1, f"pct_start must be from 0 to 1, not {pct_start}")
        self._require(
            anneal_strategy in ("cos", "linear"), f"there is no strategy {anneal_strategy!r}"
        )
        self.optimizer, self._anneal_func_type = optimizer, anneal_strategy
        peak = pct_start * self.total_steps - 1
        # Each corner's step, and the names of its rate and momentum.
        corners = [
            (0, "initial_lr", "max_momentum"),
            (peak, "max_lr", "base_momentum"),
            *([(2 * peak, "initial_lr", "max_momentum")] if three_phase else []),
            (self.total_steps - 1, "min_lr", "max_momentum"),
        ]
        self._schedule_phases: list[dict[str, Any]] = [
            {
                "end_step": b[0],
                "start_lr": a[1],
                "end_lr": b[1],
                "start_momentum": a[2],
                "end_momentum": b[2],
            }
            for a, b in itertools.pairwise(corners)
        ]
        if last_epoch == -1:
            peaks = self._for_groups("max_lr", max_lr)
            self._set("initial_lr", [rate / div_factor for rate in peaks])
            self._set("max_lr", peaks)
            self._set("min_lr", [rate / div_factor / final_div_factor for rate in peaks])
        self._prepare_momentum(cycle_momentum, base_momentum, max_momentum)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        self._require(self.last_epoch <= self.total_steps, f"it has only {self.total_steps} steps")
        ends = [each["end_step"] for each in self._schedule_phases]
        place = sum(self.last_epoch > end for end in ends[:-1])
        phase, start = self._schedule_phases[place], [0, *ends][place]
        share = (self.last_epoch - start) / (ends[place] - start)
        if self._anneal_func_type == "cos":
            share = 1 - falling_cosine(share)
        self._move_momentum(phase["start_momentum"], phase["end_momentum"], share)
        return _between(self._settings(phase["start_lr"]), self._settings(phase["end_lr"]), share)
