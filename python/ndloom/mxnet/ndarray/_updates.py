"""The steps of the optimizers.

Each returns the new weight, which `out=weight` stores, and updates its state arrays in place. The
gradient is first multiplied by `rescale_grad`, and limited to `clip_gradient` unless that is
negative. `lazy_update` concerns sparse gradients only.
"""

import functools
from collections.abc import Callable
from typing import Any

from ... import _core, _functions
from .. import autograd
from ..base import MXNetError
from ._operator import describe, operator, require_count
from .ndarray import NDArray

__all__ = """
adam_update ftml_update ftrl_update lamb_update_phase1 lamb_update_phase2 multi_lars nag_mom_update
reset_arrays rmsprop_update rmspropalex_update sgd_mom_update sgd_update signsgd_update
signum_update
""".split()  # noqa: SIM905

_Step = Callable[..., NDArray]


def _step(function: _Step) -> _Step:
    """An operator that is never recorded."""

    @functools.wraps(function)
    def unrecorded(*args: Any, **kwargs: Any) -> NDArray:
        with autograd.pause():
            return function(*args, **kwargs)

    return operator(unrecorded)


def _alike(weight: NDArray, *others: NDArray) -> None:
    for other in others:
        if (other.shape, other.dtype, other.device) != (weight.shape, weight.dtype, weight.device):
            raise MXNetError(f"update: the weight is {describe(weight)}, not {describe(other)}")


def _clipped(array: NDArray, limit: float) -> NDArray:
    return _functions.clamp(array, -limit, limit) if limit >= 0 else array


def _blend(state: NDArray, value: NDArray, decay: float) -> None:
    state[...] = state * decay + value * (1 - decay)


@_step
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
    _alike(weight, grad)
    return weight * (1 - lr * wd) - _clipped(grad * rescale_grad, clip_gradient) * lr


@_step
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
    _alike(weight, grad, mom)
    mom[...] = mom * momentum - (_clipped(grad * rescale_grad, clip_gradient) + weight * wd) * lr
    return weight + mom


@_step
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
    _alike(weight, grad, mom)
    descent = (_clipped(grad * rescale_grad, clip_gradient) + weight * wd) * lr
    mom[...] = mom * momentum - descent
    return weight + mom * momentum - descent


@_step
def signsgd_update(
    weight: NDArray,
    grad: NDArray,
    lr: float,
    wd: float = 0,
    rescale_grad: float = 1,
    clip_gradient: float = -1,
) -> NDArray:
    """`sgd_update` with the sign of the gradient."""
    signs = _functions.sign(_clipped(grad * rescale_grad, clip_gradient))
    return sgd_update(weight, signs, lr, wd)


@_step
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
    _alike(weight, grad, mom)
    _blend(mom, -(_clipped(grad * rescale_grad, clip_gradient) + weight * wd), momentum)
    return weight * (1 - lr * wd_lh) + _functions.sign(mom) * lr


@_step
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
    _alike(weight, grad, mean, var)
    slope = _clipped(grad * rescale_grad + weight * wd, clip_gradient)
    _blend(mean, slope, beta1)
    _blend(var, slope * slope, beta2)
    return weight - mean * lr / (_functions.sqrt(var) + epsilon)


@_step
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
    _alike(weight, grad, n)
    slope = _clipped(grad * rescale_grad + weight * wd, clip_gradient)
    _blend(n, slope * slope, gamma1)
    return _clipped(weight - slope * lr / _functions.sqrt(n + epsilon), clip_weights)


@_step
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
    _alike(weight, grad, n, g, delta)
    slope = _clipped(grad * rescale_grad + weight * wd, clip_gradient)
    _blend(n, slope * slope, gamma1)
    _blend(g, slope, gamma1)
    delta[...] = delta * gamma2 - slope * lr / _functions.sqrt(n - g * g + epsilon)
    return _clipped(weight + delta, clip_weights)


@_step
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
    _alike(weight, grad, z, n)
    slope = _clipped(grad * rescale_grad, clip_gradient)
    squares = n + slope * slope
    z += slope - (_functions.sqrt(squares) - _functions.sqrt(n)) * weight / lr
    n[...] = squares
    return -_functions.soft_shrink(z, lamda1) / ((_functions.sqrt(n) + beta) / lr + wd)


@_step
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
    _alike(weight, grad, d, v, z)
    _require_step_number(t, "ftml_update")
    slope = _clipped(grad * rescale_grad + weight * wd, clip_grad)
    _blend(v, slope * slope, beta2)
    scale = (_functions.sqrt(v / (1 - beta2**t)) + epsilon) * ((1 - beta1**t) / lr)
    z[...] = z * beta1 + slope * (1 - beta1) - (scale - d * beta1) * weight
    d[...] = scale
    return -z / scale


def _require_step_number(t: int, title: str) -> None:
    if t < 1:
        raise MXNetError(f"{title}: t must be given, and counts the steps from 1")


@_step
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
    _alike(weight, grad, mean, var)
    _require_step_number(t, "lamb_update_phase1")
    slope = _clipped(grad * rescale_grad, clip_gradient)
    _blend(mean, slope, beta1)
    _blend(var, slope * slope, beta2)
    if bias_correction:
        mean, var = mean / (1 - beta1**t), var / (1 - beta2**t)
    return mean / (_functions.sqrt(var) + epsilon) + weight * wd


@_step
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
    r1 = _functions.maximum(r1, lower_bound) if lower_bound >= 0 else r1
    r1 = _functions.minimum(r1, upper_bound) if upper_bound >= 0 else r1
    return weight - g * (_functions.where(_functions.logical_and(r1, r2), r1 / r2, 1) * lr)


@_step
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
    norms = _functions.sqrt(weights_sum_sq)
    ratios = norms * eta / (_functions.sqrt(grads_sum_sq) * rescale_grad + wds * norms + eps)
    return lrs * _functions.where(_functions.logical_and(norms, grads_sum_sq), ratios, 1)


def reset_arrays(*data: NDArray, num_arrays: int) -> None:
    """Fills each array with zeros."""
    require_count(data, num_arrays, "reset_arrays")
    for array in data:
        _core.detach(array)[...] = 0
