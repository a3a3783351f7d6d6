"""Attention, and the layers of a transformer. A mask of bools is true where a key is hidden."""

from __future__ import annotations

from typing import Any

from ... import _functions as fn
from ...nn.descriptions import attention, transformer
from ..common import dtype as mstype
from ..common.tensor import Tensor
from ._bases import Described
from .activation import CLASSES
from .basic import Dense, Dropout
from .container import CellList
from .normalization import LayerNorm

__all__ = [
    "MultiheadAttention", "TransformerDecoder", "TransformerDecoderLayer", "TransformerEncoder",
    "TransformerEncoderLayer",
]  # fmt: skip

_Mask = Tensor | None


class MultiheadAttention(Described, attention.MultiheadAttention):
    """Gives a tuple of the output and, with `need_weights`, the weights."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        has_bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        dtype: Any = mstype.float32,
    ) -> None:
        extras = {"bias": has_bias, "add_bias_kv": add_bias_kv, "add_zero_attn": add_zero_attn}
        forms = {"kdim": kdim, "vdim": vdim, "batch_first": batch_first, "dtype": dtype}
        self._build(attention.MultiheadAttention, embed_dim, num_heads, dropout, **extras, **forms)

    def construct(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: _Mask = None,
        need_weights: bool = True,
        attn_mask: _Mask = None,
        average_attn_weights: bool = True,
    ) -> tuple[Any, ...]:
        if attn_mask is not None and attn_mask.ndim == 3 and query.ndim == 3:
            attn_mask = fn.reshape(attn_mask, (-1, self.num_heads, *attn_mask.shape[1:]))
        mask = (
            ~attn_mask if attn_mask is not None and attn_mask.dtype == mstype.bool_ else attn_mask
        )
        masks: Any = {"mask": mask, "key_padding_mask": key_padding_mask}
        output, weights = self.forward(query, key, value, return_weights=need_weights, **masks)
        return (
            (output,)
            if weights is None
            else (output, fn.mean(weights, -3) if average_attn_weights else weights)
        )


class _Layer(Described):
    forward: Any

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
        dtype: Any = mstype.float32,
    ) -> None:
        options = {
            "layer_norm_eps": layer_norm_eps,
            "batch_first": batch_first,
            "norm_first": norm_first,
        }
        self._build(
            transformer.TransformerLayer,
            d_model,
            nhead,
            dim_feedforward,
            dropout,
            activation,
            dtype=dtype,
            **options,
        )

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name.replace("linear", "dense"), value)

    linear1 = property(lambda self: self.dense1)
    linear2 = property(lambda self: self.dense2)

    def _attend(self, attention: Any, query: Tensor, key: Tensor, **masks: Any) -> Any:
        return attention(query, key, key, masks["key_padding_mask"], False, masks["mask"])[0]


class TransformerEncoderLayer(_Layer, transformer.TransformerEncoderLayer):
    """Self-attention, then two dense layers, each with a residual and a layer norm."""

    def construct(
        self, src: Tensor, src_mask: _Mask = None, src_key_padding_mask: _Mask = None
    ) -> Any:
        return self.forward(src, mask=src_mask, key_padding_mask=src_key_padding_mask)


class TransformerDecoderLayer(_Layer, transformer.TransformerDecoderLayer):
    """The like, with attention to `memory` between the two steps."""

    def construct(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: _Mask = None,
        memory_mask: _Mask = None,
        tgt_key_padding_mask: _Mask = None,
        memory_key_padding_mask: _Mask = None,
    ) -> Any:
        of_memory = {"memory_mask": memory_mask, "memory_key_padding_mask": memory_key_padding_mask}
        return self.forward(
            tgt, memory, mask=tgt_mask, key_padding_mask=tgt_key_padding_mask, **of_memory
        )


class TransformerEncoder(Described, transformer.TransformerStack):
    """Copies of a layer, and then perhaps a norm."""

    def __init__(self, encoder_layer: Any, num_layers: int, norm: Any = None) -> None:
        self._build(transformer.TransformerStack, encoder_layer, num_layers, norm)

    construct = transformer.TransformerStack.forward


class TransformerDecoder(TransformerEncoder):
    """The like, of decoder layers."""

    def __init__(self, decoder_layer: Any, num_layers: int, norm: Any = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)


Described._parts |= {
    "Linear": lambda inputs, outputs, bias, dtype, device: Dense(
        inputs, outputs, has_bias=bias, dtype=dtype
    ),
    "LayerNorm": lambda width, eps, dtype, **_: LayerNorm([width], epsilon=eps, dtype=dtype),
    "MultiheadAttention": lambda *args, bias, device, **kwargs: MultiheadAttention(*args, **kwargs),
    "Dropout": lambda share: Dropout(p=share),
    "ReLU": CLASSES["ReLU"],
    "GELU": lambda: CLASSES["GELU"](False),
    "ModuleList": CellList,
}
