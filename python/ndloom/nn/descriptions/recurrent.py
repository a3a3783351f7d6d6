"""Recurrent layers, and single steps of them."""

from __future__ import annotations

from typing import Any, ClassVar

from ..._api import sequences
from ..._foundation.device import DeviceLike
from ..._foundation.dtypes import DTypeLike
from .layer import Array, Layer, Slot, Slots, within_root_of


class Gated(Layer):
    _gates: ClassVar[int]
    proj_size = 0

    def _set_sizes(self, input_size: int, hidden_size: int, bias: bool) -> None:
        self.input_size = self._count("input_size", input_size)
        self.hidden_size = self._count("hidden_size", hidden_size)
        self.bias = bias

    def _slots(self, inputs: int, suffix: str = "") -> Slots:
        """Those of one layer in one direction, in the order that the core takes."""
        units = self.hidden_size
        rows = self._gates * units
        shapes: dict[str, tuple[int, ...]] = {
            "weight_ih": (rows, inputs),
            "weight_hh": (rows, self.proj_size or units),
        }
        if self.bias:
            shapes |= {"bias_ih": (rows,), "bias_hh": (rows,)}
        if self.proj_size:
            shapes["weight_hr"] = (self.proj_size, units)
        return {name + suffix: Slot(shape, within_root_of(units)) for name, shape in shapes.items()}


class Layers(Gated):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._set_sizes(input_size, hidden_size, bias)
        self.num_layers = self._count("num_layers", num_layers)
        self.dropout = self._share("dropout", dropout)
        self.batch_first, self.bidirectional = batch_first, bidirectional
        directions = ["", "_reverse"] if bidirectional else [""]
        outputs = len(directions) * (self.proj_size or self.hidden_size)
        entries = [
            self._slots(outputs if layer else self.input_size, f"_l{layer}{direction}")
            for layer in range(num_layers)
            for direction in directions
        ]
        self._names = [list(entry) for entry in entries]
        slots = {name: slot for entry in entries for name, slot in entry.items()}
        self._declare(slots, dtype, device)

    def _run(self, function: Any, x: Array, state: Any, **options: Any) -> tuple[Array, Any]:
        result: tuple[Array, Any] = function(
            x,
            [[getattr(self, name) for name in entry] for entry in self._names],
            state,
            bidirectional=self.bidirectional,
            batch_first=self.batch_first,
            dropout=self.dropout if self.training else 0.0,
            generator=self._generator,
            **options,
        )
        return result


class RNN(Layers):
    """`ndloom.rnn` with trained weights: it returns the output and the last state.

    `nonlinearity` is 'tanh' or 'relu'. The other options are those of `GRU`.
    """

    _gates = 1

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        nonlinearity: str = "tanh",
        **options: Any,
    ) -> None:
        self.nonlinearity = self._choice("nonlinearity", nonlinearity, "tanh", "relu")
        super().__init__(input_size, hidden_size, num_layers, **options)

    def forward(self, x: Array, state: Array = None, *, lengths: Array = None) -> tuple[Array, Any]:
        return self._run(sequences.rnn, x, state, lengths=lengths, activation=self.nonlinearity)


class LSTM(Layers):
    """`ndloom.lstm` with trained weights: it returns the output and the last `(hidden, cell)`.

    `proj_size` narrows the hidden state. The other options are those of `GRU`.
    """

    _gates = 4

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        proj_size: int = 0,
        **options: Any,
    ) -> None:
        self.proj_size = self._count("proj_size", proj_size, 0)
        super().__init__(input_size, hidden_size, num_layers, **options)

    def forward(self, x: Array, state: Any = None, *, lengths: Array = None) -> tuple[Array, Any]:
        return self._run(sequences.lstm, x, state, lengths=lengths)


class GRU(Layers):
    """`ndloom.gru` with trained weights: it returns the output and the last state."""

    _gates = 3

    def forward(self, x: Array, state: Array = None, *, lengths: Array = None) -> tuple[Array, Any]:
        return self._run(sequences.gru, x, state, lengths=lengths)


class _Cell(Gated):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        *,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._set_sizes(input_size, hidden_size, bias)
        slots = self._slots(self.input_size)
        self._names = list(slots)
        self._declare(slots, dtype, device)

    def _weights(self) -> list[Array]:
        return [getattr(self, name) for name in self._names]


class RNNCell(_Cell):
    """One step of `RNN`: it returns the next state."""

    _gates = 1

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        *,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self.nonlinearity = self._choice("nonlinearity", nonlinearity, "tanh", "relu")
        super().__init__(input_size, hidden_size, bias, dtype=dtype, device=device)

    def forward(self, x: Array, state: Array = None) -> Array:
        return sequences.rnn_cell(x, self._weights(), state, activation=self.nonlinearity)


class LSTMCell(_Cell):
    """One step of `LSTM`: it returns the next `(hidden, cell)`."""

    _gates = 4

    def forward(self, x: Array, state: tuple[Array, Array] | None = None) -> tuple[Array, Array]:
        return sequences.lstm_cell(x, self._weights(), state)


class GRUCell(_Cell):
    """One step of `GRU`: it returns the next state."""

    _gates = 3

    def forward(self, x: Array, state: Array = None) -> Array:
        return sequences.gru_cell(x, self._weights(), state)
