"""Initial values for parameters. Each function fills its tensor, unrecorded, and returns it."""

import math
from typing import Any

from ... import _core, _parts
from .._ops._arguments import ArgumentError, require
from .._ops._forms import checked
from .._tensor import Tensor
from ..random import stream_of

__all__ = """
calculate_gain constant_ dirac_ eye_ kaiming_normal_ kaiming_uniform_ normal_ ones_ orthogonal_
sparse_ trunc_normal_ uniform_ xavier_normal_ xavier_uniform_ zeros_
""".split()  # noqa: SIM905


@checked
def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The scale for weights that suits an activation. `param` is the slope of 'leaky_relu'."""
    slope = param if nonlinearity == "leaky_relu" and param is not None else 0.01
    require(type(slope) in (int, float), "{!r} is no slope", slope, kind=ValueError)
    try:
        gain = _parts.gain(nonlinearity, slope)
    except (TypeError, ValueError):
        raise ArgumentError(f"no gain is known for {nonlinearity!r}", ValueError) from None
    return 1 if gain == 1 and nonlinearity != "leaky_relu" else gain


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


def _fill(tensor: Tensor, sampler: Any, generator: Any, *parameters: Any) -> Tensor:
    stream = stream_of(generator)
    return constant_(
        tensor, sampler(Tensor, tensor.shape, *parameters, tensor.dtype, tensor.device, stream)
    )


@checked
def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Any = None) -> Tensor:
    """Fills with numbers spread evenly from `a` to `b`."""
    return _fill(tensor, _parts.uniform, generator, a, b)


@checked
def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Any = None) -> Tensor:
    """Fills with normally distributed numbers."""
    return _fill(tensor, _parts.normal, generator, mean, std)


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
    return _fill(tensor, _parts.truncated_normal, generator, a, b, mean, std)


def _require_rank(tensor: Tensor, lowest: int, highest: float = math.inf) -> None:
    is_valid = lowest <= tensor.ndim <= highest
    require(is_valid, "not defined for shape {}", tensor.shape, kind=ValueError)


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    """How many inputs reach an output of a layer with these weights, and the reverse."""
    _require_rank(tensor, 2)
    return _parts.fans(tensor.shape)


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    return _calculate_fan_in_and_fan_out(tensor)[("fan_in", "fan_out").index(mode.lower())]


def _kaiming_options(
    tensor: Tensor, slope: float, mode: str, nonlinearity: str
) -> tuple[float, str]:
    _require_rank(tensor, 2)
    is_known = mode.lower() in ("fan_in", "fan_out")
    require(is_known, "mode is 'fan_in' or 'fan_out', not {!r}", mode, kind=ValueError)
    return calculate_gain(nonlinearity, slope), mode.lower()


@checked
def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    """Fills evenly, with the variance `gain**2` over the mean of fan-in and fan-out."""
    _require_rank(tensor, 2)
    return _fill(tensor, _parts.xavier, generator, gain, "uniform")


@checked
def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    """Fills normally, with the variance of `xavier_uniform_`."""
    _require_rank(tensor, 2)
    return _fill(tensor, _parts.xavier, generator, gain, "normal")


@checked
def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    """Fills evenly, with the variance `calculate_gain(nonlinearity, a)**2` over the chosen fan."""
    options = _kaiming_options(tensor, a, mode, nonlinearity)
    return _fill(tensor, _parts.kaiming, generator, *options, "uniform")


@checked
def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    """Fills normally, with the variance of `kaiming_uniform_`."""
    options = _kaiming_options(tensor, a, mode, nonlinearity)
    return _fill(tensor, _parts.kaiming, generator, *options, "normal")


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
    require(
        len(tensor) % groups == 0, "{} does not divide {}", groups, len(tensor), kind=ValueError
    )
    return constant_(
        tensor, _parts.dirac(Tensor, tensor.shape, groups, tensor.dtype, tensor.device)
    )


@checked
def orthogonal_(tensor: Tensor, gain: float = 1, generator: Any = None) -> Tensor:
    """Fills with `gain` times a random matrix whose rows, or else columns, are orthonormal."""
    _require_rank(tensor, 2)
    return _fill(tensor, _parts.orthogonal, generator, abs(gain))


@checked
def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: Any = None) -> Tensor:
    """Fills a matrix normally, but with zeros in the fraction `sparsity` of each column."""
    _require_rank(tensor, 2, 2)
    return _fill(tensor, _parts.sparse, generator, min(max(sparsity, 0), 1), std)


# The names of PyTorch's first releases.
for _name in __all__:
    if _name not in ("calculate_gain", "ones_", "trunc_normal_", "zeros_"):
        globals()[_name.rstrip("_")] = globals()[_name]
