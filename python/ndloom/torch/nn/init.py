"""Initial values for parameters. Each function fills its tensor, unrecorded, and returns it."""

import math
from typing import Any

from ... import _core, _parts
from ... import _functions as fn
from .._ops._arguments import ArgumentError, require, widened
from .._ops._forms import checked
from .._tensor import Tensor
from ..random import stream_of

__all__ = """
calculate_gain constant_ dirac_ eye_ kaiming_normal_ kaiming_uniform_ normal_ ones_ orthogonal_
sparse_ trunc_normal_ uniform_ xavier_normal_ xavier_uniform_ zeros_
""".split()  # noqa: SIM905

_GAINS = {
    **dict.fromkeys(("linear", "sigmoid", "conv1d", "conv2d", "conv3d"), 1),
    **dict.fromkeys(("conv_transpose1d", "conv_transpose2d", "conv_transpose3d"), 1),
    "tanh": 5 / 3,
    "relu": math.sqrt(2),
    "selu": 3 / 4,
}


@checked
def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The scale for weights that suits an activation. `param` is the slope of 'leaky_relu'."""
    if nonlinearity == "leaky_relu":
        slope = 0.01 if param is None else param
        require(type(slope) in (int, float), "{!r} is no slope", slope, kind=ValueError)
        return math.sqrt(2 / (1 + slope**2))
    if nonlinearity not in _GAINS:
        raise ArgumentError(f"no gain is known for {nonlinearity!r}", ValueError)
    return _GAINS[nonlinearity]


@checked
def constant_(tensor: Tensor, val: Any) -> Tensor:
    """Fills with `val`."""
    _core.detach(tensor)[...] = _core.detach(val) if isinstance(val, Tensor) else val
    return tensor


def zeros_(tensor: Tensor) -> Tensor:
    """Fills with zeros."""
    return constant_(tensor, 0)


def ones_(tensor: Tensor) -> Tensor:
    """Fills with ones."""
    return constant_(tensor, 1)


def _draws(sampler: Any, like: Tensor, generator: Any, *parameters: float) -> Tensor:
    stream = stream_of(generator)
    result: Tensor = sampler(Tensor, like.shape, *parameters, like.dtype, like.device, stream)
    return result


@checked
def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Any = None) -> Tensor:
    """Fills with numbers spread evenly from `a` to `b`."""
    return constant_(tensor, _draws(_parts.uniform, tensor, generator, a, b))


@checked
def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Any = None) -> Tensor:
    """Fills with normally distributed numbers."""
    return constant_(tensor, _draws(_parts.normal, tensor, generator, mean, std))


@checked
def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Any = None,
) -> Tensor:
    """Fills with numbers from the part of a normal distribution between `a` and `b`."""
    return constant_(tensor, _draws(_parts.truncated_normal, tensor, generator, a, b, mean, std))


def _require_rank(tensor: Tensor, lowest: int, highest: float = math.inf) -> None:
    is_valid = lowest <= tensor.ndim <= highest
    require(is_valid, "not defined for shape {}", tensor.shape, kind=ValueError)


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    """How many inputs reach an output of a layer with these weights, and the reverse."""
    _require_rank(tensor, 2)
    outputs, inputs, *window = tensor.shape
    return inputs * math.prod(window), outputs * math.prod(window)


def _xavier_std(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / max(sum(_calculate_fan_in_and_fan_out(tensor)), 1))


def _kaiming_std(tensor: Tensor, slope: float, mode: str, nonlinearity: str) -> float:
    fans = dict(zip(("fan_in", "fan_out"), _calculate_fan_in_and_fan_out(tensor), strict=True))
    require(mode.lower() in fans, "mode is 'fan_in' or 'fan_out', not {!r}", mode, kind=ValueError)
    return calculate_gain(nonlinearity, slope) / math.sqrt(max(fans[mode.lower()], 1))


def _uniform_with_std(tensor: Tensor, std: float, generator: Any) -> Tensor:
    return uniform_(tensor, -math.sqrt(3) * std, math.sqrt(3) * std, generator)


@checked
def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    """Fills evenly, with the variance `gain**2` over the mean of fan-in and fan-out."""
    return _uniform_with_std(tensor, _xavier_std(tensor, gain), generator)


@checked
def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    """Fills normally, with the variance of `xavier_uniform_`."""
    return normal_(tensor, 0.0, _xavier_std(tensor, gain), generator)


@checked
def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    """Fills evenly, with the variance `calculate_gain(nonlinearity, a)**2` over the chosen fan."""
    return _uniform_with_std(tensor, _kaiming_std(tensor, a, mode, nonlinearity), generator)


@checked
def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    """Fills normally, with the variance of `kaiming_uniform_`."""
    return normal_(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


@checked
def eye_(tensor: Tensor) -> Tensor:
    """Fills a matrix with ones on its diagonal and zeros elsewhere."""
    _require_rank(tensor, 2, 2)
    rows, columns = tensor.shape
    return constant_(tensor, _parts.eye(Tensor, rows, columns, 0, tensor.dtype, tensor.device))


@checked
def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Fills the weights of a convolution so that each group passes its inputs through."""
    _require_rank(tensor, 3, 5)
    outputs, _, *window = tensor.shape
    require(outputs % groups == 0, "{} does not divide {}", groups, outputs, kind=ValueError)
    centers = _core.detach(zeros_(tensor))[(..., *(length // 2 for length in window))]
    for group in fn.chunk(centers, groups):
        eye_(group)
    return tensor


@checked
def orthogonal_(tensor: Tensor, gain: float = 1, generator: Any = None) -> Tensor:
    """Fills with `gain` times a random matrix whose rows, or else columns, are orthonormal."""
    _require_rank(tensor, 2)
    if tensor.numel() == 0:
        return tensor
    matrix = fn.reshape(widened(_core.detach(tensor)), (len(tensor), -1))
    is_wide = matrix.shape[0] < matrix.shape[1]
    noise = _draws(_parts.normal, matrix.mT if is_wide else matrix, generator, 0.0, 1.0)
    columns, triangle = _parts.qr(noise, "reduced")
    # Without these signs, LAPACK's choice of them would bias the draw.
    columns = columns * fn.copysign(gain, fn.diagonal(triangle))
    return constant_(tensor, fn.reshape(columns.mT if is_wide else columns, tensor.shape))


@checked
def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: Any = None) -> Tensor:
    """Fills a matrix normally, but with zeros in the fraction `sparsity` of each column."""
    _require_rank(tensor, 2, 2)
    ranks = fn.argsort(_draws(_parts.uniform, widened(tensor), generator, 0.0, 1.0), 0)
    noise = _draws(_parts.normal, tensor, generator, 0.0, std)
    return constant_(tensor, fn.where(ranks < math.ceil(sparsity * len(tensor)), 0, noise))
