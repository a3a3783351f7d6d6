"""Recurrent layers, and single steps of them."""

from __future__ import annotations

from typing import Any

from ....nn.descriptions import recurrent
from ..._overrides import overridable
from .._packing import PackedSequence, pad_packed_sequence, repack
from .._sequences import recur
from ._bases import Described
from .linear import fill_evenly

__all__ = ["GRU", "LSTM", "RNN", "GRUCell", "LSTMCell", "RNNBase", "RNNCell", "RNNCellBase"]

_recur = overridable(recur)
_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


class _Gated(Described, recurrent.Gated):
    def reset_parameters(self) -> None:
        fill_evenly(self.hidden_size, *self.parameters())

    def _state(self, hx: Any, mode: str) -> tuple[Any, ...]:
        return () if hx is None else tuple(hx) if mode == "LSTM" else (hx,)


class RNNBase(_Gated):
    _shown = """=input_size =hidden_size proj_size?0 num_layers?1 bias?True batch_first?False
    dropout?0.0 bidirectional?False"""

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        vars(self).update(mode=self._choice("mode", mode, *_GATES), proj_size=proj_size)
        self._require(not proj_size or mode == "LSTM", "only an LSTM takes proj_size")
        self._require(0 <= proj_size < max(hidden_size, 1), "proj_size must be below hidden_size")
        options = {"bias": bias, "batch_first": batch_first, "bidirectional": bidirectional}
        sizes = (input_size, hidden_size, num_layers)
        self._build(
            recurrent.Layers, *sizes, **options, dropout=float(dropout), device=device, dtype=dtype
        )
        self._all_weights = vars(self).pop("_names")
        self._flat_weights_names = [name for entry in self._all_weights for name in entry]
        self.reset_parameters()

    @property
    def _gates(self) -> int:  # type: ignore[override]
        return _GATES[self.mode]

    @property
    def all_weights(self) -> list[list[Any]]:
        """The parameters of each layer and direction."""
        return [[getattr(self, name) for name in entry] for entry in self._all_weights]

    def __getstate__(self) -> dict[str, Any]:
        # PyTorch needs the list when it loads the layer.
        return super().__getstate__() | {
            "_flat_weights": [x for entry in self.all_weights for x in entry]
        }

    def flatten_parameters(self) -> None:
        """Does nothing: the kernels read the weights where they are."""

    def _run(self, input: Any, state: Any, batch_first: bool, lengths: Any = None) -> Any:
        self._require(input.ndim in (2, 3), f"expected 2 or 3 dimensions, not shape {input.shape}")
        dropout = self.dropout if self.training else 0.0
        options = (bool(self.bidirectional), bool(batch_first), dropout, lengths)
        output, *last = _recur(input, self.mode, self.all_weights, state, options)
        return output, tuple(last) if self.mode == "LSTM" else last[0]

    def forward(self, input: Any, hx: Any = None) -> Any:
        state = self._state(hx, self.mode)
        if not isinstance(input, PackedSequence):
            return self._run(input, state, self.batch_first)
        padded, lengths = pad_packed_sequence(input)
        output, last = self._run(padded, state, False, lengths)
        return repack(output, input), last


class RNN(RNNBase):
    """Elman's layers. `nonlinearity` is 'tanh' or 'relu'; the rest is as for `RNNBase`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        mode = f"RNN_{self._choice('nonlinearity', nonlinearity, 'tanh', 'relu').upper()}"
        super().__init__(mode, input_size, hidden_size, num_layers, *args, **kwargs)
        self.nonlinearity = nonlinearity


class LSTM(RNNBase):
    """Long short-term memory. It takes the arguments of `RNNBase` but the first."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", *args, **kwargs)


class GRU(RNNBase):
    """Gated recurrent units. It takes the arguments of `RNNBase` but the first."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("GRU", *args, **kwargs)


class RNNCellBase(_Gated):
    _shown = "=input_size =hidden_size bias?True"
    _mode: str

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        vars(self)["_gates"] = num_chunks
        self._set_sizes(input_size, hidden_size, bias)
        slots = self._slots(input_size)
        self._declare(
            slots | {name: slots.get(name) for name in ("bias_ih", "bias_hh")}, dtype, device
        )
        self.reset_parameters()

    def forward(self, input: Any, hx: Any = None) -> Any:
        self._require(input.ndim in (1, 2), f"expected 1 or 2 dimensions, not shape {input.shape}")
        weights = [self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh][
            : 4 if self.bias else 2
        ]
        state = _recur(input, self._mode, [weights], self._state(hx, self._mode))
        return state if self._mode == "LSTM" else state[0]


class RNNCell(RNNCellBase):
    _shown = f"{RNNCellBase._shown} nonlinearity?tanh"

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity

    @property
    def _mode(self) -> str:  # type: ignore[override]
        return f"RNN_{self.nonlinearity}"


class _GatedCell(RNNCellBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, _GATES[self._mode], device, dtype)


class LSTMCell(_GatedCell):
    _mode = "LSTM"


class GRUCell(_GatedCell):
    _mode = "GRU"
