"""The layers of a transformer, and stacks of them."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, ClassVar

from ..._foundation.device import DeviceLike
from ..._foundation.dtypes import DTypeLike
from .layer import Array, Layer

_ACTIVATIONS = {"relu": "ReLU", "gelu": "GELU"}


class TransformerLayer(Layer):
    _attentions: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str | Callable[[Array], Array] = "relu",
        *,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        width, heads = self._count("d_model", d_model), self._count("nhead", nhead)
        self._require(width % heads == 0, f"a width of {width} does not make {heads} heads")
        inner = self._count("dim_feedforward", dim_feedforward)
        self._share("dropout", dropout)
        self.norm_first = norm_first
        common = {"bias": bias, "dtype": dtype, "device": device}
        for name in self._attentions:
            attention = self._part(
                "MultiheadAttention", width, heads, dropout, batch_first=batch_first, **common
            )
            setattr(self, name, attention)
        self.linear1 = self._part("Linear", width, inner, **common)
        self.dropout = self._part("Dropout", dropout)
        self.linear2 = self._part("Linear", inner, width, **common)
        steps = range(1, len(self._attentions) + 2)
        for step in steps:
            setattr(self, f"norm{step}", self._part("LayerNorm", width, layer_norm_eps, **common))
        for step in steps:
            setattr(self, f"dropout{step}", self._part("Dropout", dropout))
        if isinstance(activation, str):
            self._choice("activation", activation, *_ACTIVATIONS)
            self.activation = self._part(_ACTIVATIONS[activation])
        else:
            self.activation = activation

    def _residual(self, step: int, x: Array, branch: Callable[[Array], Array]) -> Array:
        norm = getattr(self, f"norm{step}")
        if self.norm_first:
            return x + self._with_dropout(step, branch(norm(x)))
        return norm(x + self._with_dropout(step, branch(x)))

    def _with_dropout(self, step: int, x: Array) -> Array:
        return getattr(self, f"dropout{step}")(x)

    def _attend(self, attention: Any, query: Array, key: Array, **masks: Any) -> Array:
        return attention(query, key, key, **masks)[0]

    def _feed_forward(self, x: Array) -> Array:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))


class TransformerEncoderLayer(TransformerLayer):
    """Self-attention, then two linear layers, each with a residual and a layer norm.

    `activation` is 'relu', 'gelu' or a function. The masks are those of `MultiheadAttention`.
    """

    _attentions = ("self_attn",)
    self_attn: Any

    def forward(
        self, x: Array, *, mask: Array = None, key_padding_mask: Array = None, causal: bool = False
    ) -> Array:
        masks = {"mask": mask, "key_padding_mask": key_padding_mask, "causal": causal}
        x = self._residual(1, x, lambda y: self._attend(self.self_attn, y, y, **masks))
        return self._residual(2, x, self._feed_forward)


class TransformerDecoderLayer(TransformerLayer):
    """`TransformerEncoderLayer`, with attention to `memory` between its two steps."""

    _attentions = ("self_attn", "multihead_attn")
    self_attn: Any
    multihead_attn: Any

    def forward(
        self,
        x: Array,
        memory: Array,
        *,
        mask: Array = None,
        key_padding_mask: Array = None,
        causal: bool = False,
        memory_mask: Array = None,
        memory_key_padding_mask: Array = None,
    ) -> Array:
        masks = {"mask": mask, "key_padding_mask": key_padding_mask, "causal": causal}
        x = self._residual(1, x, lambda y: self._attend(self.self_attn, y, y, **masks))
        masks = {"mask": memory_mask, "key_padding_mask": memory_key_padding_mask}
        x = self._residual(2, x, lambda y: self._attend(self.multihead_attn, y, memory, **masks))
        return self._residual(3, x, self._feed_forward)


class TransformerStack(Layer):
    """`num_layers` copies of `layer`, each of which gets the call's other arguments, then `norm`.

    The copies start with the same weights.
    """

    def __init__(self, layer: Any, num_layers: int, norm: Any = None) -> None:
        self.num_layers = self._count("num_layers", num_layers)
        self.layers = self._part("ModuleList", [copy.deepcopy(layer) for _ in range(num_layers)])
        self.norm = norm

    def forward(self, x: Array, *args: Any, **kwargs: Any) -> Array:
        for layer in self.layers:
            x = layer(x, *args, **kwargs)
        return x if self.norm is None else self.norm(x)
