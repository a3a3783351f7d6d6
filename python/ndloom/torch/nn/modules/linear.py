"""Layers that are a matrix."""

from __future__ import annotations

from typing import Any

from ....nn.descriptions import dense
from ....nn.descriptions.layer import Slot
from .. import functional as F
from .. import init
from ._bases import Described
from .lazy import Deferred
from .module import Module

__all__ = ["Bilinear", "Identity", "LazyLinear", "Linear"]


def fill_evenly(fan: int, *tensors: Any) -> None:
    """Up to `fan ** -0.5` either way."""
    bound = fan**-0.5 if fan else 0
    for x in tensors:
        if x is not None:
            init.uniform_(x, -bound, bound)


class Identity(Module):
    """Returns its input. It takes any arguments, so that it can stand in for another layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


class Linear(Described):
    """`input @ weight.T + bias`, over the last dimension."""

    _shown = "in_features out_features bias"

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        self._build(dense.Linear, in_features, out_features, bias, device=device, dtype=dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        fill_evenly(self.weight.shape[1], self.weight, self.bias)

    def forward(self, input: Any) -> Any:
        return F.linear(input, self.weight, self.bias)


class NonDynamicallyQuantizableLinear(Linear):
    """The name under which attention's last projection is printed and pickled."""


class LazyLinear(Deferred, Linear, width="in_features"):
    """`Linear`, without its first argument."""

    def _width_of(self, input: Any) -> int:
        return int(input.shape[-1])

    def _shape_for(self, name: str, shape: tuple[int, ...], width: int) -> tuple[int, ...]:
        return (shape[0], width) if name == "weight" else shape


class Bilinear(Described):
    """`input1 @ W @ input2` for each matrix W of `weight`, plus `bias`."""

    _shown = "in1_features in2_features out_features bias"

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in1_features, self.in2_features = in1_features, in2_features
        self.out_features = out_features
        weight = Slot((out_features, in1_features, in2_features), init.zeros_)
        biases = Slot((out_features,), init.zeros_) if bias else None
        self._declare({"weight": weight, "bias": biases}, dtype, device)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        fill_evenly(self.in1_features, self.weight, self.bias)

    def forward(self, input1: Any, input2: Any) -> Any:
        return F.bilinear(input1, input2, self.weight, self.bias)
