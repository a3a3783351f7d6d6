"""Attention and recurrence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from .. import _core, _parts
from .tensor import Tensor

__all__ = [
    "attention",
    "attention_weights",
    "gru",
    "gru_cell",
    "lstm",
    "lstm_cell",
    "multi_head_attention",
    "rnn",
    "rnn_cell",
]


class Generator(Protocol):
    """An `ndloom.random.Generator`."""

    _stream: _core.Stream


class Attended(NamedTuple):
    """The output, and each head's weights if they were asked for."""

    output: Tensor
    weights: Tensor | None = None


def _stream(generator: Generator | None) -> _core.Stream:
    return _core.DEFAULT_STREAM if generator is None else generator._stream


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    *,
    causal: bool = False,
    causal_offset: int = 0,
    scale: float | None = None,
    dropout: float = 0.0,
    generator: Generator | None = None,
) -> Tensor:
    """`softmax(query @ key.mT * scale) @ value`; `scale` defaults to the keys' `width ** -0.5`.

    The leading axes broadcast. The last of them counts heads: if `key` or `value` has fewer, each
    serves an equal run of the query's. A `mask` of bools is true where a query may see a key; one
    of floats is added to the scores. If `causal`, query `i` sees the keys up to
    `i + causal_offset`. A query that sees nothing gives zeros. On a CPU, memory is linear in the
    lengths.
    """
    return _parts.attention(
        query, key, value, mask, causal, causal_offset, scale, dropout, _stream(generator)
    )


def attention_weights(
    query: Tensor,
    key: Tensor,
    mask: Tensor | None = None,
    *,
    causal: bool = False,
    causal_offset: int = 0,
    scale: float | None = None,
    dropout: float = 0.0,
    generator: Generator | None = None,
) -> Tensor:
    """What `attention` multiplies the values by, of shape `(..., queries, keys)`."""
    return _parts.attention_weights(
        query, key, mask, causal, causal_offset, scale, dropout, _stream(generator)
    )


def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    heads: int,
    input_weight: Tensor | Sequence[Tensor],
    output_weight: Tensor,
    input_bias: Tensor | None = None,
    output_bias: Tensor | None = None,
    *,
    mask: Tensor | None = None,
    key_padding_mask: Tensor | None = None,
    causal: bool = False,
    causal_offset: int = 0,
    scale: float | None = None,
    dropout: float = 0.0,
    batch_first: bool = False,
    extra_key: Tensor | None = None,
    extra_value: Tensor | None = None,
    add_zero_key: bool = False,
    return_weights: bool = False,
    generator: Generator | None = None,
) -> Attended:
    """Projects sequences of shape `(length, batch, width)`, attends, and projects the result.

    `input_weight` is three matrices, or one with all their rows. `mask` is as for `attention`, and
    broadcasts to `(batch, heads, queries, keys)`, the shape of the weights. `key_padding_mask`, of
    shape `(batch, keys)`, is true at the keys to ignore, or is added. Every query also sees
    `extra_key` and, with `add_zero_key`, a key of zeros. The batch axis may be left out of all.
    """
    return Attended(
        *_parts.multi_head_attention(
            query,
            key,
            value,
            heads,
            input_weight if isinstance(input_weight, Sequence) else [input_weight],
            output_weight,
            input_bias,
            output_bias,
            extra_key,
            extra_value,
            mask,
            key_padding_mask,
            causal,
            causal_offset,
            scale,
            dropout,
            batch_first,
            add_zero_key,
            return_weights,
            _stream(generator),
        )
    )


def _flat(weights: Sequence[Sequence[Tensor]], name: str) -> tuple[list[Tensor], list[int]]:
    if not all(isinstance(entry, Sequence) for entry in weights):
        raise TypeError(f"{name}: weights must hold a sequence of tensors for each layer")
    return [x for entry in weights for x in entry], [len(entry) for entry in weights]


def _pair(state: tuple[Tensor, Tensor] | None, name: str) -> tuple[Tensor | None, Tensor | None]:
    if state is not None and not (isinstance(state, Sequence) and len(state) == 2):
        raise TypeError(f"{name}: the state must be a pair, of the hidden state and the cell")
    return state or (None, None)


def rnn(
    x: Tensor,
    weights: Sequence[Sequence[Tensor]],
    state: Tensor | None = None,
    *,
    activation: str = "tanh",
    bidirectional: bool = False,
    batch_first: bool = False,
    dropout: float = 0.0,
    lengths: Tensor | None = None,
    generator: Generator | None = None,
) -> tuple[Tensor, Tensor]:
    """Recurrent layers over `x` of shape `(steps, batch, features)`: the output and the last state.

    `weights` has an entry for each layer and direction, as PyTorch's `all_weights` has: the input
    and hidden weights, and perhaps their biases. A state has the shape `(entries, batch, units)`.
    `activation` is 'tanh' or 'relu', and `dropout` acts between layers. Steps beyond a sequence's
    length are not read, and give zeros. The batch axis may be left out of `x` and the state.
    """
    options: Any = (bidirectional, batch_first, dropout, lengths, _stream(generator))
    output, hidden = _parts.recurrence(
        x, "rnn", activation, *_flat(weights, "rnn"), state, None, *options
    )
    return output, hidden


def lstm(
    x: Tensor,
    weights: Sequence[Sequence[Tensor]],
    state: tuple[Tensor, Tensor] | None = None,
    *,
    bidirectional: bool = False,
    batch_first: bool = False,
    dropout: float = 0.0,
    lengths: Tensor | None = None,
    generator: Generator | None = None,
) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """Like `rnn`, with input, forget, cell and output gates. A state is `(hidden, cell)`.

    Each entry of `weights` may end with a projection, which narrows the hidden state.
    """
    options: Any = (bidirectional, batch_first, dropout, lengths, _stream(generator))
    output, hidden, cell = _parts.recurrence(
        x, "lstm", "", *_flat(weights, "lstm"), *_pair(state, "lstm"), *options
    )
    return output, (hidden, cell)


def gru(
    x: Tensor,
    weights: Sequence[Sequence[Tensor]],
    state: Tensor | None = None,
    *,
    bidirectional: bool = False,
    batch_first: bool = False,
    dropout: float = 0.0,
    lengths: Tensor | None = None,
    generator: Generator | None = None,
) -> tuple[Tensor, Tensor]:
    """Like `rnn`, with reset, update and new gates."""
    options: Any = (bidirectional, batch_first, dropout, lengths, _stream(generator))
    output, hidden = _parts.recurrence(x, "gru", "", *_flat(weights, "gru"), state, None, *options)
    return output, hidden


def rnn_cell(
    x: Tensor, weights: Sequence[Tensor], state: Tensor | None = None, *, activation: str = "tanh"
) -> Tensor:
    """The state after one step of `rnn`, given one entry of its weights."""
    return _parts.recurrent_cell(x, "rnn", activation, weights, state, None)[0]


def lstm_cell(
    x: Tensor, weights: Sequence[Tensor], state: tuple[Tensor, Tensor] | None = None
) -> tuple[Tensor, Tensor]:
    """The state after one step of `lstm`, given one entry of its weights."""
    hidden, cell = _parts.recurrent_cell(x, "lstm", "", weights, *_pair(state, "lstm_cell"))
    return hidden, cell


def gru_cell(x: Tensor, weights: Sequence[Tensor], state: Tensor | None = None) -> Tensor:
    """The state after one step of `gru`, given one entry of its weights."""
    return _parts.recurrent_cell(x, "gru", "", weights, state, None)[0]
