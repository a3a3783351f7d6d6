"""Activations, and multi-head attention."""

from __future__ import annotations

from typing import Any, ClassVar

from ....nn.descriptions import attention, dense
from .. import functional as F
from .. import init
from ._bases import REQUIRED, Applying, Described
from .linear import NonDynamicallyQuantizableLinear

__all__ = """
CELU ELU GELU GLU Hardshrink Hardsigmoid Hardswish Hardtanh LeakyReLU LogSigmoid LogSoftmax Mish
MultiheadAttention PReLU RReLU ReLU ReLU6 SELU SiLU Sigmoid Softmax Softmax2d Softmin Softplus
Softshrink Softsign Tanh Tanhshrink Threshold
""".split()  # noqa: SIM905


class _Plain(Applying, shown="inplace?False", inplace=False):
    def forward(self, input: Any) -> Any:
        function = getattr(F, self._function)
        return function(input, True) if self.inplace else function(input)


class ReLU(_Plain, function="relu"): ...


class SiLU(_Plain, function="silu"): ...


class SELU(_Plain, function="selu"): ...


class Mish(_Plain, function="mish"): ...


class Hardsigmoid(_Plain, function="hardsigmoid", shown=""): ...


class Hardswish(_Plain, function="hardswish", shown=""): ...


class ELU(Applying, function="elu", shown="alpha inplace?False", alpha=1.0, inplace=False): ...


class CELU(Applying, function="celu", shown="alpha inplace?False", alpha=1.0, inplace=False): ...


class GELU(Applying, function="gelu", shown="approximate!", approximate="none"): ...


class GLU(Applying, function="glu", shown="dim", dim=-1): ...


class Hardshrink(Applying, function="hardshrink", shown="=lambd", lambd=0.5): ...


class Softshrink(Applying, function="softshrink", shown="=lambd", lambd=0.5): ...


class LogSigmoid(Applying, function="logsigmoid"): ...


class Sigmoid(Applying, function="sigmoid"): ...


class Softsign(Applying, function="softsign"): ...


class Tanh(Applying, function="tanh"): ...


class Tanhshrink(Applying, function="tanhshrink"): ...


class Softmax(Applying, function="softmax", shown="dim", dim=None): ...


class Softmin(Applying, function="softmin", shown="dim", dim=None): ...


class LogSoftmax(Applying, function="log_softmax", shown="dim", dim=None): ...


class Softplus(Applying, function="softplus", shown="beta threshold", beta=1.0, threshold=20.0): ...


class LeakyReLU(
    Applying,
    function="leaky_relu",
    shown="negative_slope inplace?False",
    negative_slope=0.01,
    inplace=False,
): ...


class Threshold(
    Applying,
    function="threshold",
    shown="threshold value inplace?False",
    threshold=REQUIRED,
    value=REQUIRED,
    inplace=False,
): ...


class Hardtanh(
    Applying,
    function="hardtanh",
    shown="min_val max_val inplace?False",
    min_val=-1.0,
    max_val=1.0,
    inplace=False,
): ...


class ReLU6(Hardtanh, shown="inplace?False"):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__(0.0, 6.0, inplace)


class RReLU(
    Applying,
    function="rrelu",
    shown="lower upper inplace?False",
    lower=1 / 8,
    upper=1 / 3,
    inplace=False,
):
    _passed_too = ("training",)


class Softmax2d(Applying):
    def forward(self, input: Any) -> Any:
        if input.ndim not in (3, 4):
            raise ValueError(f"Softmax2d: expected 3 or 4 dimensions, not shape {input.shape}")
        return F.softmax(input, -3)


class PReLU(Described):
    """`leaky_relu` with a trained slope: one in all, or one for each channel."""

    _shown = "num_parameters"

    def __init__(
        self, num_parameters: int = 1, init: float = 0.25, device: Any = None, dtype: Any = None
    ) -> None:
        self._build(dense.PReLU, num_parameters, init, device=device, dtype=dtype)
        self.init = init
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.constant_(self.weight, self.init)

    def forward(self, input: Any) -> Any:
        return F.prelu(input, self.weight)


class MultiheadAttention(Described):
    """Attention with trained projections. Masks of bools are true where attention is forbidden."""

    _parts: ClassVar[dict[str, Any]] = {"Linear": NonDynamicallyQuantizableLinear}

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        if num_heads > 0 and embed_dim % num_heads:
            raise AssertionError(f"a width of {embed_dim} is not divisible by {num_heads} heads")
        self._build(
            attention.MultiheadAttention,
            *(embed_dim, num_heads, dropout),
            bias=bias,
            add_bias_kv=add_bias_kv,
            add_zero_attn=add_zero_attn,
            kdim=kdim,
            vdim=vdim,
            batch_first=batch_first,
            device=device,
            dtype=dtype,
        )
        self.head_dim = embed_dim // num_heads
        self._qkv_same_embed_dim = self.in_proj_weight is not None
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for name, x in self.named_parameters():
            if name.endswith("proj_weight"):
                init.xavier_uniform_(x)
            elif name in ("bias_k", "bias_v"):
                init.xavier_normal_(x)
            elif name.endswith("bias"):
                init.constant_(x, 0.0)

    def forward(
        self,
        query: Any,
        key: Any,
        value: Any,
        key_padding_mask: Any = None,
        need_weights: bool = True,
        attn_mask: Any = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> Any:
        return F.multi_head_attention_forward(
            *(query, key, value, self.embed_dim, self.num_heads),
            *(self.in_proj_weight, self.in_proj_bias, self.bias_k, self.bias_v, self.add_zero_attn),
            *(self.dropout, self.out_proj.weight, self.out_proj.bias, self.training),
            *(key_padding_mask, need_weights, attn_mask, not self._qkv_same_embed_dim),
            *(self.q_proj_weight, self.k_proj_weight, self.v_proj_weight),
            average_attn_weights=average_attn_weights,
            is_causal=is_causal,
            batch_first=self.batch_first,
        )
