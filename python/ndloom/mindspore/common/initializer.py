"""Recipes for the first values of parameters. They run at once, on the device target."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ... import _functions as fn
from ... import _parts
from .. import _target
from . import dtype as mstype
from .seed import stream
from .tensor import Tensor

__all__ = [
    "Constant", "Dirac", "HeNormal", "HeUniform", "Identity", "Initializer", "Normal", "One",
    "Orthogonal", "Sparse", "TruncatedNormal", "Uniform", "VarianceScaling", "XavierNormal",
    "XavierUniform", "Zero", "initializer",
]  # fmt: skip

Shape = tuple[int, ...]

# The standard deviation of a standard normal distribution cut off at plus and minus two.
_TRUNCATED_STD = 0.8796256610342398


class Initializer:
    """The base of all initializers. A subclass defines `_initialize(arr)` to fill a NumPy array."""

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs

    def make(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        """A new tensor of this initializer's values."""
        overridden = type(self)._initialize is not Initializer._initialize
        if not overridden:
            return Tensor(self._values(shape, dtype), dtype)
        array = _parts.zeros(Tensor, shape, dtype, None).asnumpy()
        self._initialize(array)
        return Tensor(array)

    def __call__(self, arr: Any) -> None:
        """Fills a NumPy array."""
        self._initialize(arr)

    def _initialize(self, arr: Any) -> None:
        arr[...] = self._values(arr.shape, mstype.pytype_to_dtype(arr.dtype)).asnumpy()

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define _initialize")

    def _require_rank(self, shape: Shape, least: int, most: float = math.inf) -> None:
        if not least <= len(shape) <= most:
            raise ValueError(f"{type(self).__name__}: cannot initialize a tensor of shape {shape}")

    def _fans(self, shape: Shape) -> dict[str, float]:
        """How many inputs reach each output of a layer with such weights, and the reverse."""
        self._require_rank(shape, 2)
        field = math.prod(shape[2:])
        fan_in, fan_out = shape[1] * field, shape[0] * field
        return {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}

    def _choice(self, value: str, *allowed: str) -> str:
        if value not in allowed:
            raise ValueError(f"{type(self).__name__}: {value!r} is not one of {', '.join(allowed)}")
        return value


def _drawn_as(dtype: mstype.Type) -> mstype.Type:
    return dtype if dtype is mstype.float64 else mstype.float32


def _normal(shape: Shape, dtype: mstype.Type, std: float, mean: float = 0.0) -> Tensor:
    return _parts.normal(Tensor, shape, mean, std, _drawn_as(dtype), _target.device(), stream())


def _uniform(shape: Shape, dtype: mstype.Type, bound: float) -> Tensor:
    device = _target.device()
    return _parts.uniform(Tensor, shape, -bound, bound, _drawn_as(dtype), device, stream())


class Constant(Initializer):
    """`value` everywhere; an array broadcasts."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return fn.copy(fn.broadcast_to(Tensor(self.value, dtype), shape))


class Zero(Constant):
    """Zeros."""

    def __init__(self) -> None:
        super().__init__(0)


class One(Constant):
    """Ones."""

    def __init__(self) -> None:
        super().__init__(1)


class Uniform(Initializer):
    """Numbers spread evenly between `-scale` and `scale`."""

    def __init__(self, scale: float = 0.07) -> None:
        self.scale = scale

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _uniform(shape, dtype, self.scale)


class Normal(Initializer):
    """Normally distributed numbers."""

    def __init__(self, sigma: float = 0.01, mean: float = 0.0) -> None:
        self.sigma = sigma
        self.mean = mean

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _normal(shape, dtype, self.sigma, self.mean)


class TruncatedNormal(Normal):
    """Normal numbers that lie between `a` and `b` times `sigma` from the mean."""

    def __init__(
        self, sigma: float = 0.01, mean: float = 0.0, a: float = -2.0, b: float = 2.0
    ) -> None:
        super().__init__(sigma, mean)
        self.a = a
        self.b = b

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        standard = _parts.truncated_normal(
            Tensor, shape, self.a, self.b, 0.0, 1.0, _drawn_as(dtype), _target.device(), stream()
        )
        return standard * self.sigma + self.mean


class XavierNormal(Initializer):
    """Normal numbers whose variance is `gain` squared over the mean of the two fans."""

    def __init__(self, gain: float = 1) -> None:
        self.gain = gain

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _normal(shape, dtype, self.gain / math.sqrt(self._fans(shape)["fan_avg"]))


class XavierUniform(XavierNormal):
    """Evenly spread numbers with the variance of `XavierNormal`."""

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _uniform(shape, dtype, self.gain * math.sqrt(3 / self._fans(shape)["fan_avg"]))


class HeNormal(Initializer):
    """Normal numbers whose variance keeps a signal's size through `nonlinearity`."""

    def __init__(
        self, negative_slope: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
    ) -> None:
        self.negative_slope = negative_slope
        self.mode = mode
        self.nonlinearity = nonlinearity

    def _std(self, shape: Shape) -> float:
        linear = [f"conv{kind}{rank}d" for kind in ("", "_transpose") for rank in (1, 2, 3)]
        gains = dict.fromkeys(["linear", "sigmoid", *linear], 1.0)
        gains |= {"tanh": 5 / 3, "relu": math.sqrt(2)}
        gains["leaky_relu"] = math.sqrt(2 / (1 + self.negative_slope**2))
        fan = self._fans(shape)[self._choice(self.mode.lower(), "fan_in", "fan_out")]
        return gains[self._choice(self.nonlinearity, *gains)] / math.sqrt(fan)

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _normal(shape, dtype, self._std(shape))


class HeUniform(HeNormal):
    """Evenly spread numbers with the variance of `HeNormal`."""

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _uniform(shape, dtype, math.sqrt(3) * self._std(shape))


class VarianceScaling(Initializer):
    """Numbers whose variance is `scale` over the fan that `mode` names."""

    def __init__(
        self, scale: float = 1.0, mode: str = "fan_in", distribution: str = "truncated_normal"
    ) -> None:
        if scale <= 0:
            raise ValueError(f"VarianceScaling: the scale must be positive, not {scale}")
        self.scale = scale
        self.mode = self._choice(mode, "fan_in", "fan_out", "fan_avg")
        self.distribution = self._choice(
            distribution, "uniform", "truncated_normal", "untruncated_normal"
        )

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        std = math.sqrt(self.scale / max(1, self._fans(shape)[self.mode]))
        if self.distribution == "uniform":
            return _uniform(shape, dtype, math.sqrt(3) * std)
        if self.distribution == "untruncated_normal":
            return _normal(shape, dtype, std)
        return TruncatedNormal(std / _TRUNCATED_STD).make(shape, dtype)


class Identity(Initializer):
    """A matrix with ones on its diagonal."""

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        self._require_rank(shape, 2, 2)
        return _parts.eye(Tensor, shape[0], shape[1], 0, dtype, _target.device())


class Dirac(Initializer):
    """Convolution weights that pass each channel through unchanged, in each of `groups`."""

    def __init__(self, groups: int = 1) -> None:
        self.groups = groups

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        self._require_rank(shape, 3, 5)
        if shape[0] % self.groups:
            raise ValueError(f"Dirac: {shape[0]} channels do not form {self.groups} equal groups")
        passing = Identity().make((shape[0] // self.groups, shape[1]), dtype)
        weights = Zero().make(shape, dtype)
        centre = (length // 2 for length in shape[2:])
        weights[:, :, *centre] = fn.tile(passing, (self.groups, 1))
        return weights


class Orthogonal(Initializer):
    """A random matrix with orthonormal rows or columns, times `gain`; later axes count as one."""

    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        self._require_rank(shape, 2)
        rows, columns = shape[0], math.prod(shape[1:])
        q, r = _parts.qr(_normal((max(rows, columns), min(rows, columns)), dtype, 1), "reduced")
        tall = q * fn.sign(fn.diagonal(r)) * self.gain
        return fn.reshape(fn.contiguous(tall if rows >= columns else tall.T), shape)


class Sparse(Initializer):
    """A normal matrix in each of whose columns the fraction `sparsity` is zero."""

    def __init__(self, sparsity: float, sigma: float = 0.01) -> None:
        self.sparsity = sparsity
        self.sigma = sigma

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        self._require_rank(shape, 2, 2)
        ranks = fn.argsort(_uniform(shape, dtype, 1), 0)
        return fn.where(
            ranks < math.ceil(self.sparsity * shape[0]), 0, _normal(shape, dtype, self.sigma)
        )


_BY_NAME: dict[str, type[Initializer]] = {
    kind.__name__.lower(): kind
    for kind in (
        Dirac, HeNormal, HeUniform, Identity, Normal, One, Orthogonal, TruncatedNormal, Uniform,
        VarianceScaling, XavierNormal, XavierUniform, Zero,
    )
} | {"zeros": Zero, "ones": One}  # fmt: skip


def initializer(
    init: Tensor | Initializer | str | float,
    shape: int | Sequence[int] | None = None,
    dtype: mstype.Type = mstype.float32,
) -> Tensor:
    """A tensor filled by an initializer, by the one with this name, or with a number.

    A tensor is returned as it is, if it has the shape.
    """
    if not isinstance(init, Tensor | Initializer | str | int | float):
        raise TypeError(f"initializer: {init!r} is not a tensor, number, name or Initializer")
    lengths = (shape,) if isinstance(shape, int) else None if shape is None else tuple(shape)
    if isinstance(init, Tensor):
        if lengths not in (None, init.shape):
            raise ValueError(f"initializer: the tensor has shape {init.shape}, not {lengths}")
        return init
    if lengths is None or any(length <= 0 for length in lengths):
        raise ValueError(f"initializer: the shape must hold positive lengths, not {shape}")
    if isinstance(init, str):
        kind = _BY_NAME.get(init.lower().replace("_", ""))
        if kind is None:
            raise ValueError(f"initializer: {init!r} is not one of {', '.join(_BY_NAME)}")
        init = kind()
    recipe = init if isinstance(init, Initializer) else Constant(init)
    return Tensor(dtype=dtype, shape=lengths, init=recipe)
