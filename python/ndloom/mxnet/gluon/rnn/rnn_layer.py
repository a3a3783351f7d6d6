"""Layers over whole sequences, which call `RNN`."""

from collections.abc import Callable
from typing import Any

from ... import ndarray as nd
from ...ndarray._recurrent import packed_shapes
from ..block import HybridBlock
from ..parameter import Parameter

__all__ = ["GRU", "LSTM", "RNN"]


class _RNNLayer(HybridBlock):
    _mode: str

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        input_size: int = 0,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        *,
        projection_size: int | None = None,
        h2r_weight_initializer: Any = None,
        dtype: Any = "float32",
        **kwargs: Any,
    ) -> None:
        if layout not in ("TNC", "NTC"):
            raise AssertionError(f"the layout must be 'TNC' or 'NTC', not {layout!r}")
        super().__init__(**kwargs)
        self._hidden_size, self._num_layers, self._layout = hidden_size, num_layers, layout
        self._dropout, self._dir, self._dtype = dropout, 1 + bool(bidirectional), dtype
        self._projection_size = projection_size
        initializers = {
            "i2h_weight": i2h_weight_initializer,
            "h2h_weight": h2h_weight_initializer,
            "i2h_bias": i2h_bias_initializer,
            "h2h_bias": h2h_bias_initializer,
            "h2r_weight": h2r_weight_initializer,
        }
        sizes = (input_size, hidden_size, num_layers, bool(bidirectional), projection_size)
        shapes = packed_shapes(self._mode, *sizes)
        self._packed_names = [f"{entry}_{role}" for entry, role in shapes]
        for entry in dict.fromkeys(entry for entry, _ in shapes):
            for role, init in initializers.items():
                if shape := shapes.get((entry, role)):
                    settings = {
                        "shape": shape,
                        "init": init,
                        "dtype": dtype,
                        "allow_deferred_init": True,
                    }
                    setattr(self, f"{entry}_{role}", self.params.get(f"{entry}_{role}", **settings))

    def _alias(self) -> str:
        return self._mode[:4].rstrip("_")

    def _collect_params_with_prefix(self, prefix: str = "") -> dict[str, Parameter]:
        """Files have the names from when a layer was a stack of cells."""
        found = {}
        for name, each in self._reg_params.items():
            entry, role = name.split("_", 1)
            steps = [prefix, "_unfused", entry[1:], f"{entry[0]}_cell" * (self._dir - 1), role]
            found[".".join(filter(None, steps))] = each
        return found

    def cast(self, dtype: Any) -> None:
        super().cast(dtype)
        self._dtype = dtype

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        widths = [self._projection_size or self._hidden_size] + [self._hidden_size] * (
            self._mode == "lstm"
        )
        leading = (self._num_layers * self._dir, batch_size)
        return [{"shape": (*leading, n), "__layout__": "LNC", "dtype": self._dtype} for n in widths]

    def begin_state(
        self, batch_size: int = 0, func: Callable[..., Any] = nd.zeros, **kwargs: Any
    ) -> list[Any]:
        infos = enumerate(self.state_info(batch_size))
        kwargs.setdefault("dtype", self._dtype)
        return [func(name=f"{self.prefix}h0_{i}", shape=x["shape"], **kwargs) for i, x in infos]

    def __call__(self, inputs: Any, states: Any = None, sequence_length: Any = None) -> Any:
        """The output; with `states`, the last states too."""
        if sequence_length is not None:
            return super().__call__(inputs, states, sequence_length)
        return super().__call__(inputs) if states is None else super().__call__(inputs, states)

    def hybrid_forward(
        self, F: Any, inputs: Any, states: Any = None, lengths: Any = None, **parameters: Any
    ) -> Any:
        def time_first(x: Any) -> Any:
            return F.swapaxes(x, 0, 1) if self._layout == "NTC" else x

        first = states if states is None or isinstance(states, list | tuple) else [states]
        if first is None:
            first = self.begin_state(
                inputs.shape[self._layout.find("N")] if F is nd else 0, F.zeros
            )
        parts = [parameters[name].reshape((-1,)) for name in self._packed_names]
        output, *last = F.RNN(
            time_first(inputs),
            F._internal._rnn_param_concat(*parts, dim=0),
            *first,
            sequence_length=lengths,
            use_sequence_length=lengths is not None,
            state_size=self._hidden_size,
            projection_size=self._projection_size,
            num_layers=self._num_layers,
            bidirectional=self._dir == 2,
            p=self._dropout,
            state_outputs=True,
            mode=self._mode,
        )
        return time_first(output) if states is None else (time_first(output), last)

    def __repr__(self) -> str:
        inputs = self._reg_params["l0_i2h_weight"].shape[1]
        parts = [
            f"{inputs or None} -> {self._hidden_size}, {self._layout}",
            self._num_layers > 1 and f"num_layers={self._num_layers}",
            self._dropout and f"dropout={self._dropout}",
            self._dir == 2 and "bidirectional",
        ]
        return f"{type(self).__name__}({', '.join(str(part) for part in parts if part)})"


class RNN(_RNNLayer):
    """Elman's layers, with "relu" or "tanh". The further settings are those of `GRU`, by name."""

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        activation: str = "relu",
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        **kwargs: Any,
    ) -> None:
        self._mode = f"rnn_{activation}"
        super().__init__(hidden_size, num_layers, layout, dropout, bidirectional, **kwargs)


class LSTM(_RNNLayer):
    """Long short-term memory. A state is a list of the hidden one and the cell."""

    _mode = "lstm"


class GRU(_RNNLayer):
    """Gated recurrent units."""

    _mode = "gru"
