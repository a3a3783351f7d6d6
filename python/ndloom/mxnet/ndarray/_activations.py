"""Activation functions and the softmax family."""

# ruff: noqa: N802

from collections.abc import Callable
from typing import Any

from ... import _functions, _parts
from ..._foundation.shortcut import Plain, shortcut
from .. import autograd
from .._streams import stream_of
from ..base import MXNetError
from ._operator import (
    along,
    also_method,
    axis_of,
    cast_to,
    counting,
    operator,
    require_choice,
    require_float,
    require_shape,
)
from .ndarray import NDArray, scalar_type

__all__ = [
    "Activation", "LeakyReLU", "SoftmaxActivation", "hard_sigmoid", "log_softmax", "softmax",
    "softmin",
]  # fmt: skip

_ACTIVATIONS: dict[str, Callable[[NDArray], NDArray]] = {
    "relu": _functions.relu,
    "sigmoid": _functions.sigmoid,
    "softrelu": _functions.softplus,
    "softsign": _functions.softsign,
    "tanh": _functions.tanh,
}


@operator
def Activation(data: NDArray, act_type: str) -> NDArray:
    """The function "relu", "sigmoid", "softrelu", "softsign" or "tanh" of each element."""
    require_choice(act_type, _ACTIVATIONS, "Activation", "act_type")
    require_float(data, "Activation")
    return _ACTIVATIONS[act_type](data)


@operator
def LeakyReLU(
    data: NDArray,
    gamma: NDArray | None = None,
    act_type: str = "leaky",
    slope: float = 0.25,
    lower_bound: float = 0.125,
    upper_bound: float = 0.334,
) -> NDArray | list[NDArray]:
    """A rectifier that lets some of a negative element through.

    "leaky" scales it by `slope`, and "prelu" by `gamma`, which has one entry for each channel.
    "rrelu" draws slopes between the bounds in training mode, else takes their mean, and returns the
    result and the slopes. "elu" is `slope * expm1(x)`; "selu" and "gelu" have no parameter.
    """
    kinds = ("leaky", "prelu", "rrelu", "elu", "selu", "gelu")
    require_choice(act_type, kinds, "LeakyReLU", "act_type")
    require_float(data, "LeakyReLU")
    if (gamma is not None) != (act_type == "prelu"):
        raise MXNetError("LeakyReLU: gamma must be given for 'prelu', and for nothing else")
    if gamma is not None:
        is_per_channel = gamma.ndim == 1 and data.ndim > 1
        return _functions.leaky_relu(data, along(gamma, 1, data.ndim) if is_per_channel else gamma)
    if act_type == "rrelu":
        stream = stream_of(data.context)
        return [*_parts.rrelu(data, lower_bound, upper_bound, autograd.is_training(), stream)]
    if act_type == "leaky":
        return _functions.leaky_relu(data, slope)
    if act_type == "elu":
        return _functions.elu(data, slope)
    return _functions.selu(data) if act_type == "selu" else _functions.gelu(data)


@operator
def hard_sigmoid(data: NDArray, alpha: float = 0.2, beta: float = 0.5) -> NDArray:
    """`alpha * x + beta`, limited to the range from 0 to 1."""
    require_float(data, "hard_sigmoid")
    return _functions.hard_sigmoid(data, alpha, beta)


def _logits(data: NDArray, temperature: float | None, dtype: Any, title: str) -> NDArray:
    require_float(data, title)
    logits = data if dtype is None else cast_to(data, scalar_type(dtype))
    require_float(logits, title)
    return logits if temperature is None else logits / temperature


def _refuse_length(use_length: bool, title: str) -> None:
    if use_length:
        raise MXNetError(f"{title}: use_length needs a length, which only softmax takes")


@also_method
@shortcut(_functions.softmax, Plain.FLOATS, axis="axis")
@operator
def softmax(
    data: NDArray,
    length: NDArray | None = None,
    axis: int = -1,
    temperature: float | None = None,
    dtype: Any = None,
    use_length: bool = False,
) -> NDArray:
    """`exp(data / temperature)`, scaled to sum to one along `axis`.

    With `use_length`, each line has only its `length` first elements, and the rest give zero.
    """
    axis = axis_of(data, axis, "softmax")
    logits = _logits(data, temperature, dtype, "softmax")
    if (length is not None) != bool(use_length):
        raise MXNetError("softmax: length and use_length=True must be given together")
    if length is None:
        return _functions.softmax(logits, axis)
    others = data.shape[:axis] + data.shape[axis + 1 :]
    require_shape(length, others or (1,), "softmax", "length")
    limits = _functions.reshape(cast_to(length, "int64"), (*others[:axis], 1, *others[axis:]))
    places = along(counting(data, data.shape[axis]), axis, data.ndim)
    return _functions.masked_softmax(logits, cast_to(places < limits, "bool"), axis)


@also_method
@shortcut(_functions.log_softmax, Plain.FLOATS, Plain.AXES, axis="axis")
@operator
def log_softmax(
    data: NDArray,
    axis: int = -1,
    temperature: float | None = None,
    dtype: Any = None,
    use_length: bool = False,
) -> NDArray:
    """The logarithm of `softmax`, computed without overflow."""
    _refuse_length(use_length, "log_softmax")
    return _functions.log_softmax(_logits(data, temperature, dtype, "log_softmax"), axis)


@also_method
@operator
def softmin(
    data: NDArray,
    axis: int = -1,
    temperature: float | None = None,
    dtype: Any = None,
    use_length: bool = False,
) -> NDArray:
    """`softmax` of the negated elements."""
    _refuse_length(use_length, "softmin")
    return _functions.softmax(-_logits(data, temperature, dtype, "softmin"), axis)


@operator
def SoftmaxActivation(data: NDArray, mode: str = "instance") -> NDArray:
    """`softmax` along the last axis ("instance") or along axis 1 ("channel")."""
    require_choice(mode, ("instance", "channel"), "SoftmaxActivation", "mode")
    return softmax(data, axis=-1 if mode == "instance" else 1)
