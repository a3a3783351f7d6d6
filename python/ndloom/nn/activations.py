"""Activation functions as modules."""

from __future__ import annotations

from dataclasses import dataclass

from .. import _functions
from .._api.tensor import Tensor
from .module import Module


class ReLU(Module):
    """`max(x, 0)`."""

    def forward(self, x: Tensor) -> Tensor:
        return _functions.relu(x)


class ReLU6(Module):
    """`min(max(x, 0), 6)`."""

    def forward(self, x: Tensor) -> Tensor:
        return _functions.hard_tanh(x, 0, 6)


@dataclass(eq=False, repr=False)
class LeakyReLU(Module):
    """`x` above zero, else `negative_slope * x`."""

    negative_slope: float = 0.01

    def forward(self, x: Tensor) -> Tensor:
        return _functions.leaky_relu(x, self.negative_slope)


@dataclass(eq=False, repr=False)
class ELU(Module):
    """`x` above zero, else `alpha * expm1(x)`."""

    alpha: float = 1.0

    def forward(self, x: Tensor) -> Tensor:
        return _functions.elu(x, self.alpha)


class SELU(Module):
    """`ndloom.selu`."""

    def forward(self, x: Tensor) -> Tensor:
        return _functions.selu(x)


@dataclass(eq=False, repr=False)
class GELU(Module):
    """`x` times the normal distribution function, or its 'tanh' approximation."""

    approximate: str = "none"

    def forward(self, x: Tensor) -> Tensor:
        return _functions.gelu(x, self.approximate)


class SiLU(Module):
    """`x * sigmoid(x)`."""

    def forward(self, x: Tensor) -> Tensor:
        return _functions.silu(x)


class Mish(Module):
    """`x * tanh(softplus(x))`."""

    def forward(self, x: Tensor) -> Tensor:
        return _functions.mish(x)


class Sigmoid(Module):
    """`1 / (1 + exp(-x))`."""

    def forward(self, x: Tensor) -> Tensor:
        return _functions.sigmoid(x)


class Tanh(Module):
    """The hyperbolic tangent."""

    def forward(self, x: Tensor) -> Tensor:
        return _functions.tanh(x)


class Hardsigmoid(Module):
    """`x / 6 + 1 / 2`, limited to the range from zero to one."""

    def forward(self, x: Tensor) -> Tensor:
        return _functions.hard_sigmoid(x)


class Hardswish(Module):
    """`x * hard_sigmoid(x)`."""

    def forward(self, x: Tensor) -> Tensor:
        return _functions.hard_swish(x)


@dataclass(eq=False, repr=False)
class Softplus(Module):
    """`log(1 + exp(beta * x)) / beta`."""

    beta: float = 1.0

    def forward(self, x: Tensor) -> Tensor:
        return _functions.softplus(x, self.beta)


@dataclass(eq=False, repr=False)
class GLU(Module):
    """The first half along `axis`, times the sigmoid of the second."""

    axis: int = -1

    def forward(self, x: Tensor) -> Tensor:
        return _functions.glu(x, self.axis)


@dataclass(eq=False, repr=False)
class Softmax(Module):
    """Exponentials that sum to one along `axis`."""

    axis: int = -1

    def forward(self, x: Tensor) -> Tensor:
        return _functions.softmax(x, self.axis)


@dataclass(eq=False, repr=False)
class LogSoftmax(Module):
    """The logarithm of `Softmax`."""

    axis: int = -1

    def forward(self, x: Tensor) -> Tensor:
        return _functions.log_softmax(x, self.axis)
