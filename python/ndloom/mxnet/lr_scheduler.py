"""Learning rates as functions of the number of updates."""

from collections.abc import Sequence
from typing import Any

from ..optim import schedules

__all__ = [
    "CosineScheduler", "FactorScheduler", "LRScheduler", "MultiFactorScheduler", "PolyScheduler",
]  # fmt: skip


class LRScheduler:
    """For `warmup_steps`, the rate is "constant" at `warmup_begin_lr`, or rises from it."""

    def __init__(
        self,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        if (
            warmup_begin_lr > base_lr
            or warmup_steps < 0
            or warmup_mode not in ("linear", "constant")
        ):
            raise ValueError("a warm-up is 'linear' or 'constant', and starts at most at base_lr")
        self.base_lr = self.warmup_final_lr = base_lr
        self.warmup_steps, self.warmup_begin_lr = warmup_steps, warmup_begin_lr
        self.warmup_mode = warmup_mode

    def get_warmup_lr(self, num_update: int) -> float:
        end = self.warmup_final_lr if self.warmup_mode == "linear" else self.warmup_begin_lr
        return schedules.linear(self.warmup_steps, self.warmup_begin_lr, end)(num_update)

    def _after_warmup(self, num_update: int) -> float:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")

    def __call__(self, num_update: int) -> float:
        is_warm = num_update >= self.warmup_steps
        return self._after_warmup(num_update) if is_warm else self.get_warmup_lr(num_update)


class FactorScheduler(LRScheduler):
    """Multiplies by `factor` after every `step` updates, down to `stop_factor_lr`."""

    def __init__(
        self, step: int, factor: float = 1, stop_factor_lr: float = 1e-8, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        if step < 1 or factor > 1:
            raise ValueError(
                f"step must be at least 1 and factor at most 1, not {step} and {factor}"
            )
        self.step, self.factor, self.stop_factor_lr = step, factor, stop_factor_lr

    def _after_warmup(self, num_update: int) -> float:
        share = schedules.step_decay(int(self.step), self.factor)(max(num_update - 1, 0))
        return max(self.base_lr * share, min(self.stop_factor_lr, self.base_lr))


class MultiFactorScheduler(LRScheduler):
    """Multiplies by `factor` after each of the updates in `step`."""

    def __init__(self, step: Sequence[int], factor: float = 1, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if list(step) != sorted(set(step)) or min(step, default=0) < 1 or factor > 1:
            raise ValueError(f"the steps {step} must increase from 1, and factor be at most 1")
        self.step, self.factor = step, factor

    def _after_warmup(self, num_update: int) -> float:
        decay = schedules.multi_step(map(int, self.step), self.factor)
        return self.base_lr * decay(max(num_update - 1, 0))


class _Falling(LRScheduler):
    def __init__(
        self, max_update: int, base_lr: float, final_lr: float, *args: Any, **kw: Any
    ) -> None:
        super().__init__(base_lr, *args, **kw)
        if max_update < 1:
            raise ValueError(f"max_update must be positive, not {max_update}")
        # An optimizer's learning_rate replaces base_lr, but in MXNet these go on from the first.
        self.max_update, self.base_lr_orig, self.final_lr = max_update, base_lr, final_lr
        self.max_steps = max_update - self.warmup_steps

    def _curve(self) -> schedules.Schedule:
        return schedules.cosine(self.max_steps)

    def _after_warmup(self, num_update: int) -> float:
        share = self._curve()(num_update - self.warmup_steps)
        return self.final_lr + (self.base_lr_orig - self.final_lr) * share


class PolyScheduler(_Falling):
    """Falls to `final_lr` at `max_update`, as the power `pwr` of the share that is left."""

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        pwr: float = 2,
        final_lr: float = 0,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(max_update, base_lr, final_lr, *args, **kwargs)
        self.power = pwr

    def _curve(self) -> schedules.Schedule:
        return schedules.polynomial(self.max_steps, self.power)


class CosineScheduler(_Falling):
    """Falls to `final_lr` at `max_update`, along half a cosine."""

    def __init__(
        self, max_update: int, base_lr: float = 0.01, final_lr: float = 0, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(max_update, base_lr, final_lr, *args, **kwargs)
