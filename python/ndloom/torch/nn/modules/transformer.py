"""The layers of a transformer, stacks of them, and the whole."""

from __future__ import annotations

import copy
from typing import Any, ClassVar

from ....nn.descriptions import transformer
from ..._creation import full
from .. import functional as F
from .. import init
from ._bases import Described
from .activation import MultiheadAttention
from .container import ModuleList
from .dropout import Dropout
from .linear import Linear
from .module import Module
from .normalization import LayerNorm

__all__ = [
    "Transformer",
    *(f"Transformer{side}{part}" for side in ("Encoder", "Decoder") for part in ("", "Layer")),
]


def _get_activation_fn(activation: str) -> Any:
    if activation not in ("relu", "gelu"):
        raise RuntimeError(f"activation must be 'relu' or 'gelu', not {activation!r}")
    return getattr(F, activation)


def _get_clones(module: Module, count: int) -> ModuleList:
    return ModuleList(copy.deepcopy(module) for _ in range(count))


class _Layer(Described, transformer.TransformerLayer):
    _parts: ClassVar[dict[str, Any]] = {
        part.__name__: part for part in (Dropout, LayerNorm, Linear, MultiheadAttention)
    }

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Any = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        function = _get_activation_fn(activation) if isinstance(activation, str) else activation
        self._build(
            transformer.TransformerLayer,
            *(d_model, nhead, dim_feedforward, dropout, function),
            layer_norm_eps=layer_norm_eps,
            batch_first=batch_first,
            norm_first=norm_first,
            bias=bias,
            device=device,
            dtype=dtype,
        )

    def _look(
        self, attention: Any, x: Any, keys: Any, mask: Any, padding: Any, is_causal: Any
    ) -> Any:
        masks = {"attn_mask": mask, "key_padding_mask": padding, "is_causal": bool(is_causal)}
        return self._attend(attention, x, keys, **masks, need_weights=False)

    # A subclass may replace these blocks, each of which includes its dropout.
    def _sa_block(
        self, x: Any, attn_mask: Any, key_padding_mask: Any, is_causal: bool = False
    ) -> Any:
        return self.dropout1(
            self._look(self.self_attn, x, x, attn_mask, key_padding_mask, is_causal)
        )

    def _ff_block(self, x: Any) -> Any:
        return getattr(self, f"dropout{len(self._attentions) + 1}")(self._feed_forward(x))

    def _with_dropout(self, step: int, x: Any) -> Any:
        return x


class TransformerEncoderLayer(_Layer):
    """Self-attention, then two linear layers, each with a residual and a layer norm."""

    _attentions = ("self_attn",)

    def __getstate__(self) -> dict[str, Any]:
        return {"activation_relu_or_gelu": 0} | super().__getstate__()

    def forward(
        self,
        src: Any,
        src_mask: Any = None,
        src_key_padding_mask: Any = None,
        is_causal: bool = False,
    ) -> Any:
        x = self._residual(
            1, src, lambda y: self._sa_block(y, src_mask, src_key_padding_mask, is_causal=is_causal)
        )
        return self._residual(2, x, self._ff_block)


class TransformerDecoderLayer(_Layer):
    """`TransformerEncoderLayer`, with attention to `memory` between its two steps."""

    _attentions = ("self_attn", "multihead_attn")

    def _mha_block(
        self, x: Any, mem: Any, attn_mask: Any, key_padding_mask: Any, is_causal: bool = False
    ) -> Any:
        return self.dropout2(
            self._look(self.multihead_attn, x, mem, attn_mask, key_padding_mask, is_causal)
        )

    def forward(
        self,
        tgt: Any,
        memory: Any,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Any:
        own = (tgt_mask, tgt_key_padding_mask, tgt_is_causal)
        other = (memory, memory_mask, memory_key_padding_mask, memory_is_causal)
        x = self._residual(1, tgt, lambda y: self._sa_block(y, *own))
        x = self._residual(2, x, lambda y: self._mha_block(y, *other))
        return self._residual(3, x, self._ff_block)


class _Stack(Described):
    _parts: ClassVar[dict[str, Any]] = {"ModuleList": ModuleList}
    _run: Any = transformer.TransformerStack.forward


class TransformerEncoder(_Stack):
    """`num_layers` copies of a layer, then `norm`. The last two arguments are hints."""

    def __init__(
        self,
        encoder_layer: Module,
        num_layers: int,
        norm: Module | None = None,
        enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:
        self._build(transformer.TransformerStack, encoder_layer, num_layers, norm)
        self.enable_nested_tensor, self.mask_check = enable_nested_tensor, mask_check
        self.use_nested_tensor = False

    def forward(
        self,
        src: Any,
        mask: Any = None,
        src_key_padding_mask: Any = None,
        is_causal: bool | None = None,
    ) -> Any:
        return self._run(
            src, src_mask=mask, src_key_padding_mask=src_key_padding_mask, is_causal=bool(is_causal)
        )


class TransformerDecoder(_Stack):
    """`num_layers` copies of a layer, which get the call's arguments, then `norm`."""

    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        self._build(transformer.TransformerStack, decoder_layer, num_layers, norm)

    def forward(self, tgt: Any, memory: Any, *args: Any, **kwargs: Any) -> Any:
        return self._run(tgt, memory, *args, **kwargs)


class Transformer(Module):
    """An encoder and a decoder."""

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Any = "relu",
        custom_encoder: Module | None = None,
        custom_decoder: Module | None = None,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()

        def stack(kind: Any, layer: Any, count: int) -> Any:
            settings = (
                dim_feedforward,
                dropout,
                activation,
                layer_norm_eps,
                batch_first,
                norm_first,
            )
            norm = LayerNorm(d_model, layer_norm_eps, True, bias, device, dtype)
            return kind(layer(d_model, nhead, *settings, bias, device, dtype), count, norm)

        if custom_encoder is None:
            custom_encoder = stack(TransformerEncoder, TransformerEncoderLayer, num_encoder_layers)
        if custom_decoder is None:
            custom_decoder = stack(TransformerDecoder, TransformerDecoderLayer, num_decoder_layers)
        self.encoder, self.decoder = custom_encoder, custom_decoder
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for x in self.parameters():
            if x.ndim > 1:
                init.xavier_uniform_(x)

    @staticmethod
    def generate_square_subsequent_mask(sz: int, device: Any = None, dtype: Any = None) -> Any:
        """The causal mask: minus infinity above the diagonal, and zeros elsewhere."""
        scores: Any = full((sz, sz), float("-inf"), device=device, dtype=dtype)
        return scores.triu(1)

    def forward(
        self,
        src: Any,
        tgt: Any,
        src_mask: Any = None,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        src_key_padding_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
        src_is_causal: bool | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Any:
        memory = self.encoder(
            src, mask=src_mask, src_key_padding_mask=src_key_padding_mask, is_causal=src_is_causal
        )
        return self.decoder(
            tgt,
            memory,
            tgt_mask=tgt_mask,
            memory_mask=memory_mask,
            tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask,
            tgt_is_causal=tgt_is_causal,
            memory_is_causal=memory_is_causal,
        )
