"""The fused recurrent operator, whose weights and biases lie in one vector."""

# ruff: noqa: N802

import math
from typing import Any

from ... import _functions, _parts
from .. import autograd
from .._streams import stream_of
from ..base import MXNetError
from ._operator import cast_to, operator, require_choice, require_shape
from .ndarray import NDArray

__all__ = ["RNN"]

GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}
_Shapes = dict[tuple[str, str], tuple[int, ...]]


def packed_shapes(
    mode: str, inputs: int, units: int, layers: int, bidirectional: bool, projection: int | None
) -> _Shapes:
    """The parts of the vector in order, by entry (`l0`, `r0`, `l1`, ...) and role."""
    require_choice(mode, GATES, "RNN", "mode")
    rows, outputs, sides = GATES[mode] * units, projection or units, "lr"[: 1 + bidirectional]
    weights: _Shapes = {}
    biases: _Shapes = {}
    for layer in range(layers):
        for entry in (f"{side}{layer}" for side in sides):
            weights[entry, "i2h_weight"] = (rows, outputs * len(sides) if layer else inputs)
            weights[entry, "h2h_weight"] = (rows, outputs)
            if projection:
                weights[entry, "h2r_weight"] = (projection, units)
            biases[entry, "i2h_bias"] = biases[entry, "h2h_bias"] = (rows,)
    return weights | biases


def _unpacked(parameters: NDArray, shapes: _Shapes) -> list[list[NDArray]]:
    """For each entry, its parts in the core's order."""
    sizes = [math.prod(shape) for shape in shapes.values()]
    require_shape(parameters, (sum(sizes),), "RNN", "parameters")
    entries: dict[str, list[NDArray]] = {}
    parts = zip(shapes.items(), _functions.split(parameters, sizes), strict=True)
    for ((entry, _), shape), part in sorted(parts, key=lambda x: x[0][0][1] == "h2r_weight"):
        entries.setdefault(entry, []).append(_functions.reshape(part, shape))
    return list(entries.values())


@operator
def RNN(
    data: NDArray,
    parameters: NDArray,
    state: NDArray,
    state_cell: NDArray | None = None,
    sequence_length: NDArray | None = None,
    state_size: int = 0,
    num_layers: int = 0,
    bidirectional: bool = False,
    mode: str = "",
    p: float = 0,
    state_outputs: bool = False,
    projection_size: int | None = None,
    lstm_state_clip_min: float | None = None,
    lstm_state_clip_max: float | None = None,
    lstm_state_clip_nan: bool = False,
    use_sequence_length: bool = False,
) -> NDArray | list[NDArray]:
    """Layers of "rnn_relu", "rnn_tanh", "gru" or "lstm" over `(step, batch, feature)` data.

    `p` is the dropout between layers. With `state_outputs`, the last states follow the output.
    """
    if lstm_state_clip_nan or (lstm_state_clip_min, lstm_state_clip_max) != (None, None):
        raise MXNetError("RNN: clipping the state is not supported")
    if data.ndim != 3 or min(state_size, num_layers) < 1:
        raise MXNetError(f"RNN: expected state_size, num_layers and 3 axes, not shape {data.shape}")
    if mode != "lstm" and use_sequence_length and sequence_length is None:
        state_cell, sequence_length = None, state_cell
    if (state_cell is None) == (mode == "lstm") or (sequence_length is None) == use_sequence_length:
        raise MXNetError("RNN: state_cell goes with lstm, sequence_length with use_sequence_length")
    sizes = (data.shape[2], state_size, num_layers, bool(bidirectional), projection_size)
    entries = _unpacked(parameters, packed_shapes(mode, *sizes))
    kind, _, activation = mode.partition("_")
    results: Any = _parts.recurrence(
        data,
        kind,
        activation,
        [part for entry in entries for part in entry],
        list(map(len, entries)),
        state,
        state_cell,
        bool(bidirectional),
        False,
        p if autograd.is_training() else 0,
        None if sequence_length is None else cast_to(sequence_length, "int64"),
        stream_of(data.context),
    )
    return list(results) if state_outputs else results[0]
