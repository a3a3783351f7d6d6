"""Multi-head attention."""

from __future__ import annotations

from functools import partial

from ..._api.sequences import Attended, multi_head_attention
from ..._foundation.device import DeviceLike
from ..._foundation.dtypes import DTypeLike
from .. import init
from .layer import ZEROS, Array, Layer, Slot


class MultiheadAttention(Layer):
    """`ndloom.multi_head_attention` with trained projections, over `(length, [batch,] width)`.

    `kdim` and `vdim` are the widths of the keys and values, if they are not `embed_dim`.
    """

    in_proj_weight: Array
    q_proj_weight: Array
    k_proj_weight: Array
    v_proj_weight: Array
    in_proj_bias: Array
    bias_k: Array
    bias_v: Array

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        *,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self.embed_dim = width = self._count("embed_dim", embed_dim)
        self.num_heads = self._count("num_heads", num_heads)
        self._require(width % num_heads == 0, f"a width of {width} does not make {num_heads} heads")
        self.kdim = width if kdim is None else self._count("kdim", kdim)
        self.vdim = width if vdim is None else self._count("vdim", vdim)
        self.dropout = self._share("dropout", dropout)
        self.add_zero_attn, self.batch_first = add_zero_attn, batch_first
        is_joined = self.kdim == self.vdim == width
        extra = Slot((1, 1, width), partial(init.xavier, distribution="normal"))
        slots = {
            "in_proj_weight": Slot((3 * width, width), init.xavier) if is_joined else None,
            "q_proj_weight": None if is_joined else Slot((width, width), init.xavier),
            "k_proj_weight": None if is_joined else Slot((width, self.kdim), init.xavier),
            "v_proj_weight": None if is_joined else Slot((width, self.vdim), init.xavier),
            "in_proj_bias": Slot((3 * width,), ZEROS) if bias else None,
            "bias_k": extra if add_bias_kv else None,
            "bias_v": extra if add_bias_kv else None,
        }
        self._declare(slots, dtype, device)
        self.out_proj = self._part("Linear", width, width, bias, dtype=dtype, device=device)
        if bias:
            ZEROS(self.out_proj.bias)

    def forward(
        self,
        query: Array,
        key: Array = None,
        value: Array = None,
        *,
        mask: Array = None,
        key_padding_mask: Array = None,
        causal: bool = False,
        return_weights: bool = False,
    ) -> Attended:
        """The output, and each head's weights or None. `key` defaults to `query`, `value` to `key`.

        A `mask` of bools is true where a query may see a key, and a `key_padding_mask` at the keys
        to ignore. Floats are added to the scores.
        """
        key = query if key is None else key
        joined = self.in_proj_weight
        apart = (self.q_proj_weight, self.k_proj_weight, self.v_proj_weight)
        return multi_head_attention(
            query,
            key,
            key if value is None else value,
            self.num_heads,
            apart if joined is None else (joined,),
            self.out_proj.weight,
            self.in_proj_bias,
            self.out_proj.bias,
            mask=mask,
            key_padding_mask=key_padding_mask,
            causal=causal,
            dropout=self.dropout if self.training else 0.0,
            batch_first=self.batch_first,
            extra_key=self.bias_k,
            extra_value=self.bias_v,
            add_zero_key=self.add_zero_attn,
            return_weights=return_weights,
            generator=self._generator,
        )
