"""The steps of the optimizers.

Each is unrecorded, returns the new weight, which `out=weight` stores, and updates its state arrays
in place. The gradient is first multiplied by `rescale_grad`, and limited to `clip_gradient` unless
that is negative. `lazy_update` concerns sparse gradients only.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ... import _core, _functions, _parts
from ..base import MXNetError
from ._operator import cast_to, describe, is_float, operator, require_count
from .ndarray import NDArray

__all__ = [
    "adam_update", "ftml_update", "ftrl_update", "lamb_update_phase1", "lamb_update_phase2",
    "multi_lars", "nag_mom_update", "reset_arrays", "rmsprop_update", "rmspropalex_update",
    "sgd_mom_update", "sgd_update", "signsgd_update", "signum_update",
]  # fmt: skip

_Step = Callable[..., NDArray]


def _alike(weight: NDArray, *others: NDArray | None) -> None:
    kind = (weight.shape, weight.dtype, weight.device)
    for other in others:
        if other is not None and (other.shape, other.dtype, other.device) != kind:
            raise MXNetError(f"update: the weight is {describe(weight)}, not {describe(other)}")


def _copied(weight: NDArray) -> NDArray:
    """Integers take their step as float64."""
    plain = _core.detach(weight)
    return _functions.copy(plain) if is_float(weight) else cast_to(plain, "float64")


def _unless_negative(limit: float) -> float | None:
    return limit if limit >= 0 else None


def _stepped(
    rule: _Step, arrays: Sequence[Any], rescale_grad: float, limit: float, *args: Any, **kwargs: Any
) -> NDArray:
    """The result of a rule of the core on a copy of the weight, the first of `arrays`."""
    _alike(*arrays)
    kwargs.update(gradient_scale=rescale_grad, gradient_limit=_unless_negative(limit))
    if is_float(arrays[0]):
        return rule(_copied(arrays[0]), *arrays[1:], *args, **kwargs)
    wide = [each if each is None else _copied(each) for each in arrays]
    result = rule(*wide, *args, **kwargs)
    for state, moved in zip(arrays[2:], wide[2:], strict=True):
        if state is not None:
            _core.detach(state)[...] = moved
    return cast_to(result, arrays[0].dtype)


# The core's rules under MXNet's conventions.
_sgd = functools.partial(_parts.sgd, velocity_holds_steps=True)
_adam = functools.partial(_parts.adam, limit_after_decay=True)
_ftml = functools.partial(_parts.ftml, limit_after_decay=True)
_rmsprop = functools.partial(
    _parts.rmsprop, limit_after_decay=True, epsilon_in_root=True, velocity_holds_steps=True
)


def _clipped(array: NDArray, limit: float) -> NDArray:
    return _functions.clamp(array, -limit, limit) if limit >= 0 else array


@operator
def sgd_update(
    weight: NDArray,
    grad: NDArray,
    lr: float,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
    lazy_update: bool = True,
) -> NDArray:
    """`weight - lr * (grad + wd * weight)`. `lazy_update` has no bearing on dense arrays."""
    return _stepped(_sgd, (weight, grad, None), rescale_grad, clip_gradient, lr, decoupled_decay=wd)


@operator
def sgd_mom_update(
    weight: NDArray,
    grad: NDArray,
    mom: NDArray,
    lr: float,
    momentum: float = 0,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
    lazy_update: bool = True,
) -> NDArray:
    """`sgd_update` with the velocity `mom`. `lazy_update` has no bearing on dense arrays."""
    arrays = (weight, grad, mom)
    return _stepped(_sgd, arrays, rescale_grad, clip_gradient, lr, momentum, weight_decay=wd)


@operator
def nag_mom_update(
    weight: NDArray,
    grad: NDArray,
    mom: NDArray,
    lr: float,
    momentum: float = 0,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
) -> NDArray:
    """A step of Nesterov's accelerated gradient, with the velocity `mom`."""
    arrays = (weight, grad, mom)
    return _stepped(
        _sgd, arrays, rescale_grad, clip_gradient, lr, momentum, nesterov=True, weight_decay=wd
    )


@operator
def signsgd_update(
    weight: NDArray,
    grad: NDArray,
    lr: float,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
) -> NDArray:
    """`sgd_update` with the sign of the gradient."""
    arrays = (weight, grad, None)
    return _stepped(_parts.signum, arrays, rescale_grad, clip_gradient, lr, decoupled_decay=wd)


@operator
def signum_update(
    weight: NDArray,
    grad: NDArray,
    mom: NDArray,
    lr: float,
    momentum: float = 0,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
    wd_lh: float = 0,
) -> NDArray:
    """A step along the sign of the velocity `mom`. `wd_lh` decays the weight directly."""
    arrays, decays = (weight, grad, mom), {"weight_decay": wd, "decoupled_decay": wd_lh}
    return _stepped(_parts.signum, arrays, rescale_grad, clip_gradient, lr, momentum, **decays)


@operator
def adam_update(
    weight: NDArray,
    grad: NDArray,
    mean: NDArray,
    var: NDArray,
    lr: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
    lazy_update: bool = True,
) -> NDArray:
    """A step of Adam, with no bias correction. `lazy_update` has no bearing on dense arrays."""
    arrays, settings = (weight, grad, mean, var, None), (lr, None, beta1, beta2, epsilon)
    return _stepped(_adam, arrays, rescale_grad, clip_gradient, *settings, weight_decay=wd)


@operator
def rmsprop_update(
    weight: NDArray,
    grad: NDArray,
    n: NDArray,
    lr: float,
    gamma1: float = 0.95,
    epsilon: float = 1e-8,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
    clip_weights: float = -1,
) -> NDArray:
    """A step of RMSProp; `n` is the moving mean of the squared gradient."""
    arrays = (weight, grad, n, None, None)
    new = _stepped(
        _rmsprop, arrays, rescale_grad, clip_gradient, lr, gamma1, epsilon, weight_decay=wd
    )
    return _clipped(new, clip_weights)


@operator
def rmspropalex_update(
    weight: NDArray,
    grad: NDArray,
    n: NDArray,
    g: NDArray,
    delta: NDArray,
    lr: float,
    gamma1: float = 0.95,
    gamma2: float = 0.9,
    epsilon: float = 1e-8,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
    clip_weights: float = -1,
) -> NDArray:
    """A step of centred RMSProp; `g` is the moving mean of the gradient, `delta` the velocity."""
    arrays = (weight, grad, n, g, delta)
    new = _stepped(
        _rmsprop,
        arrays,
        rescale_grad,
        clip_gradient,
        lr,
        gamma1,
        epsilon,
        momentum=gamma2,
        weight_decay=wd,
    )
    return _clipped(new, clip_weights)


@operator
def ftrl_update(
    weight: NDArray,
    grad: NDArray,
    z: NDArray,
    n: NDArray,
    lr: float,
    lamda1: float = 0.01,
    beta: float = 1,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
) -> NDArray:
    """A step of follow-the-regularised-leader, with the L1 strength `lamda1`."""
    arrays = (weight, grad, z, n)
    return _stepped(_parts.ftrl, arrays, rescale_grad, clip_gradient, lr, lamda1, wd, beta)


@operator
def ftml_update(
    weight: NDArray,
    grad: NDArray,
    d: NDArray,
    v: NDArray,
    z: NDArray,
    lr: float,
    beta1: float = 0.6,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    t: int = 0,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_grad: float = -1,
) -> NDArray:
    """Step number `t`, from 1, of follow-the-moving-leader."""
    arrays, settings = (
        (weight, grad, d, v, z),
        (lr, _step_number(t, "ftml_update"), beta1, beta2, epsilon),
    )
    return _stepped(_ftml, arrays, rescale_grad, clip_grad, *settings, weight_decay=wd)


def _step_number(t: float, title: str) -> float:
    if t < 1:
        raise MXNetError(f"{title}: t must be given, and counts the steps from 1")
    return t


@operator
def lamb_update_phase1(
    weight: NDArray,
    grad: NDArray,
    mean: NDArray,
    var: NDArray,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-6,
    t: int = 0,
    bias_correction: bool = True,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
) -> NDArray:
    """The direction of LAMB's step number `t`, from 1."""
    step = _step_number(t, "lamb_update_phase1")
    arrays, settings = (
        (weight, grad, mean, var),
        (step if bias_correction else None, beta1, beta2, epsilon),
    )
    direction = _stepped(
        _parts.lamb_direction, arrays, rescale_grad, clip_gradient, *settings, decoupled_decay=wd
    )
    return cast_to(direction, weight.dtype)


@operator
def lamb_update_phase2(
    weight: NDArray,
    g: NDArray,
    r1: NDArray,
    r2: NDArray,
    lr: float,
    lower_bound: float = -1,
    upper_bound: float = -1,
) -> NDArray:
    """LAMB's step along `g`, times the weight's norm `r1`, within bounds, over its own, `r2`."""
    _alike(weight, g)
    low, high = _unless_negative(lower_bound), _unless_negative(upper_bound)
    direction = g if is_float(g) else _copied(g)
    new = _parts.lamb_descend(_copied(weight), direction, lr, low, high, r1, r2)
    return cast_to(new, weight.dtype)


@operator
def multi_lars(
    lrs: NDArray,
    weights_sum_sq: NDArray,
    grads_sum_sq: NDArray,
    wds: NDArray,
    eta: float,
    eps: float,
    rescale_grad: float = 1,
) -> NDArray:
    """Learning rates scaled by LARS's ratio of each layer's weight norm to its gradient norm."""
    _alike(lrs, weights_sum_sq, grads_sum_sq, wds)
    return _parts.lars_rates(lrs, weights_sum_sq, grads_sum_sq, wds, eta, eps, rescale_grad)


def reset_arrays(*data: NDArray, num_arrays: int) -> None:
    """Fills each array with zeros."""
    require_count(data, num_arrays, "reset_arrays")
    for array in data:
        _core.detach(array)[...] = 0
