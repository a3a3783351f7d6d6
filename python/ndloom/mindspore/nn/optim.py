"""Optimizers, which are called with the gradients. Their states have MindSpore's names."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ... import _core, _parts
from ..common import dtype as mstype
from ..common.parameter import Parameter, ParameterTuple
from ..common.tensor import Tensor
from .cell import Cell

__all__ = [
    "SGD", "Adadelta", "Adagrad", "Adam", "AdamWeightDecay", "Momentum", "Optimizer", "RMSProp",
]  # fmt: skip

_rules: Any = _parts


def _number(value: float, name: str) -> Parameter:
    return Parameter(Tensor(value, mstype.float32), name, False)


def _as_rate(rate: Any, name: str) -> Any:
    """A parameter for a fixed rate, and else a function of the step."""
    if callable(rate):
        return rate
    if isinstance(rate, Iterable) and getattr(rate, "ndim", None) != 0:
        table = [float(each) for each in rate]
        return lambda step: Tensor(table[min(int(step), len(table) - 1)], mstype.float32)
    if rate < 0:
        raise ValueError(f"the learning rate must be at least 0, not {rate}")
    return _number(float(rate), name)


class Optimizer(Cell):
    """Takes parameters, or groups: dictionaries with `params` and perhaps `lr` and `weight_decay`.

    A rate is a number, a list with one for each step, or a schedule. Gradients are divided by
    `loss_scale`. Without groups, a `gamma` or `beta` does not decay.
    """

    def __init__(
        self,
        learning_rate: Any,
        parameters: Any,
        weight_decay: float = 0.0,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(auto_prefix=False)
        given = list(parameters)
        if not given or weight_decay < 0 or loss_scale <= 0:
            raise ValueError(
                "an optimizer needs parameters, a decay of at least 0 and a positive scale"
            )
        self.global_step = Parameter(Tensor([0], mstype.int32), "global_step", False)
        self.is_group, self.loss_scale = isinstance(given[0], Mapping), loss_scale
        groups = given if self.is_group else [{"params": given}]
        if unknown := {key for each in groups for key in each} - {
            "params",
            "lr",
            "weight_decay",
            "order_params",
        }:
            raise KeyError(f"a group cannot have {min(unknown)!r}")
        self.is_group_lr = any("lr" in group for group in groups)
        usual, settings = _as_rate(learning_rate, "learning_rate"), {}
        for number, group in enumerate(groups):
            rate = (
                _as_rate(group["lr"], f"learning_rate_group_{number}") if "lr" in group else usual
            )
            for each in group.get("params", ()):
                is_spared = not self.is_group and ("gamma" in each.name or "beta" in each.name)
                if id(each) in settings:
                    raise RuntimeError(f"the parameter {each.name} is given twice")
                settings[id(each)] = (
                    each,
                    rate,
                    0 if is_spared else group.get("weight_decay", weight_decay),
                )
        order = next((x["order_params"] for x in groups if "order_params" in x), None)
        chosen = (
            list(settings.values()) if order is None else [settings[id(each)] for each in order]
        )
        self.parameters = ParameterTuple(each for each, _, _ in chosen)
        self._decays = [decay for _, _, decay in chosen]
        self.learning_rate = tuple(rate for _, rate, _ in chosen) if self.is_group_lr else usual

    def get_lr(self) -> Any:
        """The next step's rate; a tuple with each parameter's if groups have their own."""
        rates = self.learning_rate if self.is_group_lr else [self.learning_rate]
        found = {id(x): x for x in rates}
        found = {key: x(self.global_step[0]) if callable(x) else x for key, x in found.items()}
        return tuple(found[id(x)] for x in rates) if self.is_group_lr else found[id(rates[0])]

    def _states(self, *prefixes: str, init: Any = "zeros") -> list[ParameterTuple]:
        return [self.parameters.clone(prefix, init) for prefix in prefixes]

    def _rows(
        self, gradients: Sequence[Tensor], *states: ParameterTuple
    ) -> list[tuple[Any, float, Any]]:
        """Counts a step, and gives each parameter's arrays, rate, and settings for the gradient."""
        if len(gradients) != len(self.parameters):
            raise ValueError(
                f"{len(self.parameters)} parameters were given {len(gradients)} gradients"
            )
        rates = self.get_lr()
        numbers = map(float, rates) if self.is_group_lr else [float(rates)] * len(gradients)
        self.global_step.data.add_(1)
        arrays = zip(self.parameters, gradients, *states, strict=True)
        return [
            (
                [_core.detach(x) for x in own],
                rate,
                {"gradient_scale": 1 / self.loss_scale, "weight_decay": decay},
            )
            for own, rate, decay in zip(arrays, numbers, self._decays, strict=True)
        ]


class SGD(Optimizer):
    """Gradient descent. The first step is not dampened."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum = _number(momentum, "momentum")
        self.dampening, self.nesterov = dampening, nesterov
        (self.accum,) = self._states("accum")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        momentum, dampening = (
            float(self.momentum),
            self.dampening if int(self.global_step[0]) else 0,
        )
        for (weight, gradient, velocity), rate, common in self._rows(gradients, self.accum):
            _rules.sgd(
                weight,
                gradient,
                velocity if momentum else None,
                rate,
                momentum,
                dampening,
                self.nesterov,
                **common,
            )
        return True


class Momentum(Optimizer):
    """Gradient descent with a velocity."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any,
        momentum: float,
        weight_decay: float = 0.0,
        loss_scale: float = 1.0,
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum, self.use_nesterov = _number(momentum, "momentum"), use_nesterov
        (self.moments,) = self._states("moments")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        momentum = float(self.momentum)
        for arrays, rate, common in self._rows(gradients, self.moments):
            _rules.sgd(*arrays, rate, momentum, nesterov=self.use_nesterov, **common)
        return True


class Adam(Optimizer):
    """Adam, with the correction of its bias in the rate. `use_locking` is a hint."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        use_locking: bool = False,
        *,
        weight_decay: float = 0.0,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.beta1, self.beta2, self.eps = beta1, beta2, eps
        self.beta1_power, self.beta2_power = _number(1, "beta1_power"), _number(1, "beta2_power")
        self.moment1, self.moment2 = self._states("moment1", "moment2")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        rows = self._rows(gradients, self.moment1, self.moment2)
        first, second = (
            self.beta1_power.data.mul_(self.beta1),
            self.beta2_power.data.mul_(self.beta2),
        )
        correction = math.sqrt(1 - float(second)) / (1 - float(first))
        for arrays, rate, common in rows:
            _rules.adam(
                *arrays, None, rate * correction, None, self.beta1, self.beta2, self.eps, **common
            )
        return True


class AdamWeightDecay(Optimizer):
    """Adam without the correction of its bias, and with the decay outside the gradient."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-6,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self.beta1, self.beta2, self.eps = beta1, beta2, eps
        self.moments1, self.moments2 = self._states("adam_m", "adam_v")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        for arrays, rate, common in self._rows(gradients, self.moments1, self.moments2):
            decay = common["weight_decay"]
            _rules.adam(
                *arrays, None, rate, None, self.beta1, self.beta2, self.eps, decoupled_decay=decay
            )
        return True


class Adagrad(Optimizer):
    """Divides by the root of the sum of the squared gradients, which starts at `accum`."""

    def __init__(
        self,
        params: Any,
        accum: float = 0.1,
        learning_rate: Any = 1e-3,
        *,
        loss_scale: float = 1.0,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        (self.accum,) = self._states("accum", init=accum)

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        for arrays, rate, common in self._rows(gradients, self.accum):
            _rules.adagrad(*arrays, rate, 1e-30, **common)
        return True


class Adadelta(Optimizer):
    """Zeiler's rule."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1.0,
        rho: float = 0.9,
        epsilon: float = 1e-6,
        loss_scale: float = 1.0,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.rho, self.epsilon = rho, epsilon
        self.accum, self.accum_update = self._states("accum", "accum_update")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        for arrays, rate, common in self._rows(gradients, self.accum, self.accum_update):
            _rules.adadelta(*arrays, rate, self.rho, self.epsilon, **common)
        return True


class RMSProp(Optimizer):
    """Divides by the gradient's recent size, or if `centered` its deviation.

    `use_locking` is a hint.
    """

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        decay: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        loss_scale: float = 1.0,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.decay, self.momentum, self.epsilon, self.centered = decay, momentum, epsilon, centered
        (self.ms,), (self.moment,) = (
            self._states("mean_square", init="ones"),
            self._states("moment"),
        )
        self.mg = self._states("mean_grad")[0] if centered else self.ms

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        for (*arrays, mean, moment), rate, common in self._rows(
            gradients, self.ms, self.mg, self.moment
        ):
            # The core's velocity holds the steps, and MindSpore's what is subtracted.
            steps, settings = -moment, (rate, self.decay, self.epsilon, True, self.momentum, True)
            _rules.rmsprop(*arrays, mean if self.centered else None, steps, *settings, **common)
            moment[...] = -steps
        return True
