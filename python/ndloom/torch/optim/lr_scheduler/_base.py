"""The base of schedulers, those that follow the program's functions, and combinations."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from ..optimizer import Optimizer


class LRScheduler:
    """A subclass defines `get_lr`, the rates for `last_epoch`."""

    _is_initial = False
    _get_lr_called_within_step = False

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"{type(optimizer).__name__} is not an Optimizer")
        self.optimizer = optimizer
        for group in optimizer.param_groups:
            if last_epoch != -1 and "initial_lr" not in group:
                raise KeyError("a scheduler resumes only where the groups have their 'initial_lr'")
            group.setdefault("initial_lr", group["lr"])
        self.base_lrs = self._settings("initial_lr")
        self.last_epoch = last_epoch
        self._initial_step()

    def _settings(self, name: str) -> list[Any]:
        return [group[name] for group in self.optimizer.param_groups]

    def _set(self, name: str, values: Sequence[Any]) -> None:
        for group, value in zip(self.optimizer.param_groups, values, strict=True):
            group[name] = value

    def _for_groups(self, name: str, given: Any) -> list[Any]:
        count = len(self.optimizer.param_groups)
        listed = list(given) if isinstance(given, list | tuple) else [given] * count
        self._require(len(listed) == count, f"expected {count} values of {name}, not {len(listed)}")
        return listed

    def _require(self, condition: bool, complaint: str) -> None:
        if not condition:
            raise ValueError(f"{type(self).__name__}: {complaint}")

    def _initial_step(self) -> None:
        self._step_count, self._is_initial = 0, True
        self.step()
        self._is_initial = False

    def get_lr(self) -> list[float]:
        raise NotImplementedError(f"{type(self).__name__} does not define get_lr")

    def get_last_lr(self) -> list[float]:
        """The rates that the last step set."""
        return self._last_lr

    def _update_lr(self, epoch: int | None = None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self._get_lr_called_within_step = True
        rates = self.get_lr if epoch is None else getattr(self, "_get_closed_form_lr", self.get_lr)
        self._set("lr", rates())
        self._get_lr_called_within_step = False
        self._last_lr = self._settings("lr")

    def step(self, epoch: Any = None) -> None:
        """Goes on to the next epoch, or to the one given."""
        self._step_count += 1
        self._update_lr(epoch)

    def state_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


def state_of(function: Any) -> Any:
    """Only an object that is callable has any."""
    return None if function is None or isinstance(function, FunctionType) else dict(vars(function))


class LambdaLR(LRScheduler):
    """The first rate times `lr_lambda(epoch)`, which may be a list with one for each group."""

    def __init__(self, optimizer: Optimizer, lr_lambda: Any, last_epoch: int = -1) -> None:
        self.optimizer = optimizer
        self.lr_lambdas = self._for_groups("lr_lambda", lr_lambda)
        super().__init__(optimizer, last_epoch)

    def _times_factors(self, rates: list[float]) -> list[float]:
        return [rate * f(self.last_epoch) for rate, f in zip(rates, self.lr_lambdas, strict=True)]

    def get_lr(self) -> list[float]:
        return self._times_factors(self.base_lrs)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"lr_lambdas": [*map(state_of, self.lr_lambdas)]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for function, saved in zip(self.lr_lambdas, state_dict["lr_lambdas"], strict=True):
            if saved is not None:
                vars(function).update(saved)
        super().load_state_dict(state_dict | {"lr_lambdas": self.lr_lambdas})


class MultiplicativeLR(LambdaLR):
    """The last rate times `lr_lambda(epoch)`."""

    def get_lr(self) -> list[float]:
        rates = self._settings("lr")
        return rates if self._is_initial else self._times_factors(rates)


class ChainedScheduler(LRScheduler):
    """Steps all of `schedulers` each time."""

    def __init__(
        self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None
    ) -> None:
        self._require(len(schedulers) > 0, "it needs a scheduler")
        self.optimizer = optimizer or schedulers[0].optimizer
        for each in schedulers:
            self._require(each.optimizer is self.optimizer, "all must have the same optimizer")
            self._require(hasattr(each, "_step_count"), "it cannot hold one that needs a metric")
        self._schedulers, self._step_count = schedulers, 0
        self._last_lr = self._settings("lr")

    def step(self) -> None:  # type: ignore[override]
        for each in self._schedulers:
            each.step()
        self._last_lr = self._settings("lr")

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"_schedulers": [x.state_dict() for x in self._schedulers]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for each, saved in zip(self._schedulers, state_dict["_schedulers"], strict=True):
            each.load_state_dict(saved)
        super().load_state_dict(state_dict | {"_schedulers": self._schedulers})

    def _undo_first_steps(self) -> None:
        for each in self._schedulers:
            if isinstance(each, ChainedScheduler):
                each._undo_first_steps()
            else:
                each.last_epoch -= 1


class SequentialLR(ChainedScheduler):
    """Follows each of `schedulers` from its own start, changing at the `milestones`."""

    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: list[LRScheduler],
        milestones: list[int],
        last_epoch: int = -1,
    ) -> None:
        super().__init__(schedulers, optimizer)
        self._require(len(milestones) == len(schedulers) - 1, "give a milestone between each two")
        self._milestones, self.last_epoch = milestones, last_epoch + 1
        self._set("lr", self._settings("initial_lr"))
        self._undo_first_steps()
        schedulers[0]._initial_step()
        self._last_lr = schedulers[0].get_last_lr()

    def step(self) -> None:  # type: ignore[override]
        self.last_epoch += 1
        current = self._schedulers[bisect.bisect_right(self._milestones, self.last_epoch)]
        if self.last_epoch in self._milestones:
            current._update_lr(0)
        else:
            current.step()
        self._last_lr = current.get_last_lr()
