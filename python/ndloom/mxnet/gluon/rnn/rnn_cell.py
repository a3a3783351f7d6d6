"""Cells. They are written in operators, so that they export."""

from typing import Any, ClassVar

from ..nn._containers import Row
from ._unrolling import HybridRecurrentCell, RecurrentCell, finished, steps_of

__all__ = [
    "BidirectionalCell", "DropoutCell", "GRUCell", "HybridRecurrentCell", "HybridSequentialRNNCell",
    "LSTMCell", "ModifierCell", "RNNCell", "RecurrentCell", "ResidualCell", "SequentialRNNCell",
    "ZoneoutCell",
]  # fmt: skip

_Step = tuple[Any, list[Any]]


def _activated(F: Any, x: Any, activation: Any) -> Any:
    return F.Activation(x, act_type=activation) if isinstance(activation, str) else activation(x)


class _GatedCell(HybridRecurrentCell):
    _gates: ClassVar[int]

    def __init__(
        self,
        hidden_size: int,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: Any = None,
    ) -> None:
        super().__init__(prefix, params)
        self._hidden_size, rows = hidden_size, self._gates * hidden_size
        for name, shape, init in (
            ("i2h_weight", (rows, input_size), i2h_weight_initializer),
            ("h2h_weight", (rows, hidden_size), h2h_weight_initializer),
            ("i2h_bias", (rows,), i2h_bias_initializer),
            ("h2h_bias", (rows,), h2h_bias_initializer),
        ):
            setattr(
                self, name, self.params.get(name, shape=shape, init=init, allow_deferred_init=True)
            )

    def _alias(self) -> str:
        return {1: "rnn", 3: "gru", 4: "lstm"}[self._gates]

    def state_info(self, batch_size: int = 0) -> list[Any]:
        count = 2 if self._gates == 4 else 1
        return [
            {"shape": (batch_size, self._hidden_size), "__layout__": "NC"} for _ in range(count)
        ]

    def _step(self, F: Any, of_input: Any, of_state: Any, states: list[Any]) -> list[Any]:
        raise NotImplementedError

    def hybrid_forward(self, F: Any, inputs: Any, states: list[Any], **own: Any) -> _Step:
        rows = self._gates * self._hidden_size
        of_input, of_state = (
            F.FullyConnected(
                x, own[f"{kind}_weight"], own[f"{kind}_bias"], rows, name=f"t{self._counter}_{kind}"
            )
            for kind, x in (("i2h", inputs), ("h2h", states[0]))
        )
        later = self._step(F, of_input, of_state, states)
        return later[0], later

    def __repr__(self) -> str:
        rows, inputs = self._reg_params["i2h_weight"].shape
        return f"{type(self).__name__}({inputs or None} -> {rows})"


class RNNCell(_GatedCell):
    """Elman's cell."""

    _gates = 1

    def __init__(
        self, hidden_size: int, activation: Any = "tanh", *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(hidden_size, *args, **kwargs)
        self._activation = activation

    def _step(self, F: Any, of_input: Any, of_state: Any, states: list[Any]) -> list[Any]:
        return [_activated(F, of_input + of_state, self._activation)]


class LSTMCell(_GatedCell):
    """One step of `LSTM`."""

    _gates = 4

    def __init__(
        self,
        *args: Any,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._activation, self._recurrent_activation = activation, recurrent_activation

    def _step(self, F: Any, of_input: Any, of_state: Any, states: list[Any]) -> list[Any]:
        write, keep, new, read = F.split(of_input + of_state, 4)
        write, keep, read = (
            _activated(F, x, self._recurrent_activation) for x in (write, keep, read)
        )
        cell = keep * states[1] + write * _activated(F, new, self._activation)
        return [read * _activated(F, cell, self._activation), cell]


class GRUCell(_GatedCell):
    """One step of `GRU`."""

    _gates = 3

    def _step(self, F: Any, of_input: Any, of_state: Any, states: list[Any]) -> list[Any]:
        now, before = F.split(of_input, 3), F.split(of_state, 3)
        reset, keep = (F.sigmoid(now[gate] + before[gate]) for gate in (0, 1))
        new = F.tanh(now[2] + reset * before[2])
        return [new + keep * (states[0] - new)]


class SequentialRNNCell(Row, RecurrentCell):
    """A stack of cells, whose states follow one another in one list."""

    def _with_states(self, states: Any) -> list[tuple[Any, Any]]:
        rest = iter(states or ())
        return [
            (x, states and [next(rest) for _ in x.state_info()]) for x in self._children.values()
        ]

    def __call__(self, inputs: Any, states: list[Any]) -> _Step:
        later: list[Any] = []
        for cell, own in self._with_states(states):
            inputs, own = cell(inputs, own)
            later += own
        return inputs, later

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> _Step:
        later: list[Any] = []
        for cell, own in self._with_states(begin_state):
            inputs, own = cell.unroll(length, inputs, own, layout, None, valid_length)
            later += own
        return finished(*steps_of(inputs, length, layout), layout, merge_outputs, None), later


class HybridSequentialRNNCell(SequentialRNNCell, HybridRecurrentCell):
    """A `SequentialRNNCell` that can be part of a graph."""


class DropoutCell(HybridRecurrentCell):
    """Dropout, as a cell with no state."""

    def __init__(
        self, rate: float, axes: Any = (), prefix: str | None = None, params: Any = None
    ) -> None:
        super().__init__(prefix, params)
        self._rate, self._axes = rate, axes

    def _alias(self) -> str:
        return "dropout"

    def hybrid_forward(self, F: Any, inputs: Any, states: list[Any]) -> _Step:
        return F.Dropout(inputs, p=self._rate, axes=self._axes), states


class ModifierCell(HybridRecurrentCell):
    """A cell around another, whose parameters and states it has."""

    def __init__(self, base_cell: Any) -> None:
        super().__init__(base_cell.prefix + self._alias())
        self.base_cell = base_cell


class ResidualCell(ModifierCell):
    """Adds the input to the output."""

    def hybrid_forward(self, F: Any, inputs: Any, states: list[Any]) -> _Step:
        output, later = self.base_cell(inputs, states)
        return output + inputs, later


class ZoneoutCell(ModifierCell):
    """In training, each element of the output and of the states may keep its earlier value."""

    _earlier: Any = None

    def __init__(
        self, base_cell: Any, zoneout_outputs: float = 0, zoneout_states: float = 0
    ) -> None:
        super().__init__(base_cell)
        self.zoneout_outputs, self.zoneout_states = zoneout_outputs, zoneout_states

    def reset(self) -> None:
        super().reset()
        self._earlier = None

    def hybrid_forward(self, F: Any, inputs: Any, states: list[Any]) -> _Step:
        def mixed(new: Any, old: Any, rate: float) -> Any:
            return F.where(F.Dropout(F.ones_like(new), p=rate), new, old) if rate else new

        output, later = self.base_cell(inputs, states)
        earlier = F.zeros_like(output) if self._earlier is None else self._earlier
        self._earlier = mixed(output, earlier, self.zoneout_outputs)
        return self._earlier, [
            mixed(*x, self.zoneout_states) for x in zip(later, states, strict=True)
        ]


class BidirectionalCell(HybridRecurrentCell):
    """Unrolls one cell forward and one backward, and joins their outputs."""

    def __init__(self, l_cell: Any, r_cell: Any, output_prefix: str = "bi_") -> None:
        super().__init__("")
        self.l_cell, self.r_cell, self._output_prefix = l_cell, r_cell, output_prefix

    def __call__(self, *args: Any) -> Any:
        raise NotImplementedError("BidirectionalCell cannot take one step: use unroll")

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> _Step:
        F, steps = steps_of(inputs, length, layout)

        def backward(sequence: list[Any]) -> list[Any]:
            if valid_length is None:
                return sequence[::-1]
            return steps_of(
                F.SequenceReverse(F.stack(*sequence), valid_length, True), length, "TNC"
            )[1]

        states, count = self._first_states(F, steps[0], begin_state), len(self.l_cell.state_info())
        options = (layout, False, valid_length)
        left, left_states = self.l_cell.unroll(length, steps, states[:count], *options)
        right, right_states = self.r_cell.unroll(length, backward(steps), states[count:], *options)
        pairs = enumerate(zip(left, backward(right), strict=True))
        joined = [F.concat(*pair, name=f"{self._output_prefix}t{step}") for step, pair in pairs]
        merge = not isinstance(inputs, list | tuple) if merge_outputs is None else merge_outputs
        return finished(F, joined, layout, merge, None), left_states + right_states
