"""Recurrent layers, and single steps of them."""

from __future__ import annotations

from typing import Any

from ...nn.descriptions import recurrent
from ...nn.descriptions.layer import Slots
from ..common import dtype as mstype
from ..common.tensor import Tensor
from ._bases import Described

__all__ = ["GRU", "LSTM", "RNN", "GRUCell", "LSTMCell", "RNNCell"]

_ROLES = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


class _Layers(Described):
    forward: Any

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        has_bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        dtype: Any = mstype.float32,
    ) -> None:
        options = {"batch_first": batch_first, "dropout": dropout, "bidirectional": bidirectional}
        self._build(
            recurrent.Layers,
            input_size,
            hidden_size,
            num_layers,
            bias=has_bias,
            dtype=dtype,
            **options,
        )

    def _declare(self, slots: Slots, dtype: Any, device: Any) -> None:
        by_role = {name: slots[name] for role in _ROLES for name in slots if name.startswith(role)}
        super()._declare(by_role, dtype, device)

    def construct(self, x: Tensor, hx: Any = None, seq_length: Tensor | None = None) -> Any:
        return self.forward(x, hx, lengths=seq_length)


class LSTM(_Layers, recurrent.LSTM):
    """Gives the output and the last `(hidden, cell)`."""


class GRU(_Layers, recurrent.GRU):
    """Gives the output and the last state."""


class RNN(_Layers, recurrent.RNN):
    """The like, with "tanh" or "relu"."""

    def __init__(self, *args: Any, nonlinearity: str = "tanh", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.nonlinearity = self._choice("nonlinearity", nonlinearity, "tanh", "relu")


class _Step(Described):
    forward: Any

    def __init__(
        self, input_size: int, hidden_size: int, has_bias: bool = True, dtype: Any = mstype.float32
    ) -> None:
        self._build(recurrent._Cell, input_size, hidden_size, has_bias, dtype=dtype)

    def construct(self, x: Tensor, hx: Any) -> Any:
        return self.forward(x, hx)


class LSTMCell(_Step, recurrent.LSTMCell):
    """Gives the next `(hidden, cell)`."""


class GRUCell(_Step, recurrent.GRUCell):
    """Gives the next state."""


class RNNCell(_Step, recurrent.RNNCell):
    """The like, with "tanh" or "relu"."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        has_bias: bool = True,
        nonlinearity: str = "tanh",
        dtype: Any = mstype.float32,
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias, dtype)
        self.nonlinearity = self._choice("nonlinearity", nonlinearity, "tanh", "relu")
