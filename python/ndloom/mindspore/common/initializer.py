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

    def _choice(self, value: str, *allowed: str) -> str:
        if value not in allowed:
            raise ValueError(f"{type(self).__name__}: {value!r} is not one of {', '.join(allowed)}")
        return value


def _draw(sampler: Any, shape: Shape, dtype: mstype.Type, *parameters: Any) -> Tensor:
    drawn_as = dtype if dtype is mstype.float64 else mstype.float32
    draws: Tensor = sampler(Tensor, shape, *parameters, drawn_as, _target.device(), stream())
    return draws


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
        return _draw(_parts.uniform, shape, dtype, -self.scale, self.scale)


class Normal(Initializer):
    """Normally distributed numbers."""

    def __init__(self, sigma: float = 0.01, mean: float = 0.0) -> None:
        self.sigma = sigma
        self.mean = mean

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _draw(_parts.normal, shape, dtype, self.mean, self.sigma)


class TruncatedNormal(Normal):
    """Normal numbers that lie between `a` and `b` times `sigma` from the mean."""

    def __init__(
        self, sigma: float = 0.01, mean: float = 0.0, a: float = -2.0, b: float = 2.0
    ) -> None:
        super().__init__(sigma, mean)
        self.a = a
        self.b = b

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _draw(_parts.normal_within, shape, dtype, self.a, self.b, self.mean, self.sigma)


class XavierNormal(Initializer):
    """Normal numbers whose variance is `gain` squared over the mean of the two fans."""

    def __init__(self, gain: float = 1) -> None:
        self.gain = gain

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _draw(_parts.xavier, shape, dtype, self.gain, "normal")


class XavierUniform(XavierNormal):
    """Evenly spread numbers with the variance of `XavierNormal`."""

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _draw(_parts.xavier, shape, dtype, self.gain, "uniform")


class HeNormal(Initializer):
    """Normal numbers whose variance keeps a signal's size through `nonlinearity`."""

    def __init__(
        self, negative_slope: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
    ) -> None:
        self.negative_slope = negative_slope
        self.mode = mode
        self.nonlinearity = nonlinearity

    def _options(self) -> tuple[float, str]:
        if self.nonlinearity == "selu" or not isinstance(self.nonlinearity, str):
            raise ValueError(f"{type(self).__name__}: no gain is known for {self.nonlinearity!r}")
        gain = _parts.gain(self.nonlinearity, self.negative_slope)
        return gain, self._choice(self.mode.lower(), "fan_in", "fan_out")

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _draw(_parts.kaiming, shape, dtype, *self._options(), "normal")


class HeUniform(HeNormal):
    """Evenly spread numbers with the variance of `HeNormal`."""

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _draw(_parts.kaiming, shape, dtype, *self._options(), "uniform")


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
        distribution = self.distribution.removeprefix("untruncated_")
        return _draw(_parts.variance_scaling, shape, dtype, self.scale, self.mode, distribution)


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
        return _parts.dirac(Tensor, shape, self.groups, dtype, _target.device())


class Orthogonal(Initializer):
    """A random matrix with orthonormal rows or columns, times `gain`; later axes count as one."""

    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _draw(_parts.orthogonal, shape, dtype, self.gain)


class Sparse(Initializer):
    """A normal matrix in each of whose columns the fraction `sparsity` is zero."""

    def __init__(self, sparsity: float, sigma: float = 0.01) -> None:
        self.sparsity = sparsity
        self.sigma = sigma

    def _values(self, shape: Shape, dtype: mstype.Type) -> Tensor:
        return _draw(_parts.sparse, shape, dtype, min(max(self.sparsity, 0), 1), self.sigma)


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
