"""MXNet's settings for the core's rules. `lazy_update` concerns sparse gradients only."""

import math
from typing import Any

from ... import _functions, _parts
from .. import ndarray as nd
from ..ndarray import NDArray, _updates
from .optimizer import Optimizer, register

__all__ = [
    "FTML", "LAMB", "NAG", "SGD", "SGLD", "AdaDelta", "AdaGrad", "Adam", "Adamax", "Ftrl", "Nadam",
    "RMSProp", "Signum",
]  # fmt: skip

_rules: Any = _parts
_as_in_nd: Any = _updates


class _Rule(Optimizer):
    """`_step` gets the weight, the gradient and the state's arrays, then the rate and the count."""

    _state_size = 0

    def create_state(self, index: Any, weight: NDArray) -> Any:
        arrays = tuple(nd.zeros_like(weight.detach()) for _ in range(self._state_size))
        return arrays[0] if len(arrays) == 1 else arrays or None

    def update(self, index: Any, weight: NDArray, grad: NDArray, state: Any) -> None:
        self._update_count(index)
        arrays = (weight.detach(), grad, *(state if isinstance(state, tuple) else [state]))
        self._step(
            arrays,
            self._get_lr(index),
            self._index_update_count[index],
            self._get_wd(index),
            gradient_scale=self.rescale_grad,
            gradient_limit=self.clip_gradient or None,
        )

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        raise NotImplementedError


class _WithMomentum(_Rule):
    def __init__(self, momentum: float = 0.0, lazy_update: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.momentum, self.lazy_update, self._state_size = (
            momentum,
            lazy_update,
            int(momentum != 0),
        )


@register
class SGD(_WithMomentum):
    """Gradient descent."""

    _master_place = 1

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        _as_in_nd._sgd(*arrays, lr, self.momentum, weight_decay=wd, **common)


@register
class NAG(_WithMomentum):
    """Nesterov's accelerated gradient."""

    _master_place = 1

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        _as_in_nd._sgd(
            *arrays, lr, self.momentum, nesterov=bool(self.momentum), weight_decay=wd, **common
        )


@register
class Signum(_WithMomentum):
    """Steps along the sign of the velocity. `wd_lh` decays the weight directly."""

    def __init__(
        self, learning_rate: float = 0.01, momentum: float = 0.9, wd_lh: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(momentum, learning_rate=learning_rate, **kwargs)
        self.wd_lh = wd_lh

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        wd, direct = (wd, self.wd_lh) if self.momentum else (0, wd + self.wd_lh)
        _rules.signum(*arrays, lr, self.momentum, weight_decay=wd, decoupled_decay=direct, **common)


@register
class SGLD(_Rule):
    """Langevin dynamics: half a step of descent, and noise with the rate as its variance."""

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        weight = _as_in_nd._sgd(*arrays, lr / 2, weight_decay=wd, **common)
        weight += nd.random.normal_like(weight, 0, math.sqrt(lr))


class _WithMoments(_Rule):
    _state_size = 2

    def __init__(
        self,
        learning_rate: float | None = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        lazy_update: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta1, self.beta2, self.epsilon, self.lazy_update = beta1, beta2, epsilon, lazy_update

    @property
    def _moments(self) -> tuple[float, float, float]:
        return self.beta1, self.beta2, self.epsilon


@register
class Adam(_WithMoments):
    """Adam, with the correction of its bias in the rate."""

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        lr *= math.sqrt(1 - self.beta2**count) / (1 - self.beta1**count)
        _as_in_nd._adam(*arrays, None, lr, None, *self._moments, weight_decay=wd, **common)


@register
class Adamax(_WithMoments):
    """Adam with the maximum norm. Where MXNet would divide zero by zero, the weight stays."""

    def __init__(
        self, learning_rate: float = 0.002, beta1: float = 0.9, beta2: float = 0.999, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, 1e-30, **kwargs)

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        common.update(weight_decay=wd, limit_after_decay=True)
        _rules.adamax(*arrays, lr, count, *self._moments, **common)


@register
class Nadam(_WithMoments):
    """Adam with Nesterov's momentum. As in MXNet, all weights advance one `m_schedule`."""

    def __init__(self, *args: Any, schedule_decay: float = 0.004, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.schedule_decay, self.m_schedule = schedule_decay, 1.0

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        now, later = (
            self.beta1 * (1 - 0.96 ** (t * self.schedule_decay) / 2) for t in (count, count + 1)
        )
        self.m_schedule *= now
        common.update(weight_decay=wd, limit_after_decay=True)
        _rules.nadam(*arrays, lr, now, later, self.m_schedule, count, *self._moments, **common)


@register
class FTML(_WithMoments):
    """Follow the moving leader."""

    _state_size = 3

    def __init__(
        self, beta1: float = 0.6, beta2: float = 0.999, epsilon: float = 1e-8, **kwargs: Any
    ) -> None:
        super().__init__(kwargs.pop("learning_rate", None), beta1, beta2, epsilon, **kwargs)

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        _as_in_nd._ftml(*arrays, lr, count, *self._moments, weight_decay=wd, **common)


@register
class LAMB(_WithMoments):
    """Adam's direction, at a length in proportion to the weight's norm within bounds."""

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-6,
        lower_bound: float | None = None,
        upper_bound: float | None = None,
        bias_correction: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, **kwargs)
        self.lower_bound, self.upper_bound, self.bias_correction = (
            lower_bound,
            upper_bound,
            bias_correction,
        )

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        step = count if self.bias_correction else None
        direction = _rules.lamb_direction(
            *arrays, step, *self._moments, decoupled_decay=wd, **common
        )
        _rules.lamb_descend(arrays[0], direction, lr, self.lower_bound, self.upper_bound)


@register
class AdaGrad(_Rule):
    """Divides by the root of the sum of the squared gradients."""

    _state_size = 1

    def __init__(self, eps: float = 1e-7, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.float_stable_eps = eps

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        _rules.adagrad(*arrays, lr, self.float_stable_eps, True, decoupled_decay=wd, **common)


@register
class AdaDelta(_Rule):
    """Zeiler's rule, which has no learning rate."""

    _state_size = 2

    def __init__(self, rho: float = 0.9, epsilon: float = 1e-5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rho, self.epsilon = rho, epsilon

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        _rules.adadelta(*arrays, 1, self.rho, self.epsilon, decoupled_decay=wd, **common)


@register
class RMSProp(_Rule):
    """Divides by the gradient's recent size; if `centered` its deviation, with momentum."""

    def __init__(
        self,
        learning_rate: float = 0.001,
        gamma1: float = 0.9,
        gamma2: float = 0.9,
        epsilon: float = 1e-8,
        centered: bool = False,
        clip_weights: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.gamma1, self.gamma2, self.epsilon = gamma1, gamma2, epsilon
        self.centered, self.clip_weights, self._state_size = (
            centered,
            clip_weights,
            1 + 2 * centered,
        )

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        common.update(weight_decay=wd, momentum=self.gamma2 if self.centered else 0)
        weight = _as_in_nd._rmsprop(
            *(*arrays, None, None)[:5], lr, self.gamma1, self.epsilon, **common
        )
        if self.clip_weights:
            _functions.clamp(weight, -self.clip_weights, self.clip_weights, out=weight)


@register
class Ftrl(_Rule):
    """Follow the regularised leader, with the L1 strength `lamda1`."""

    _state_size = 2

    def __init__(
        self, lamda1: float = 0.01, learning_rate: float = 0.1, beta: float = 1, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.lamda1, self.beta = lamda1, beta

    def _step(self, arrays: Any, lr: float, count: int, wd: float, **common: Any) -> None:
        _rules.ftrl(*arrays, lr, self.lamda1, wd, self.beta, **common)
