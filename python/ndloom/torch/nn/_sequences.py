"""Bags of embeddings, multi-head attention, recurrence and the CTC loss."""

from collections.abc import Sequence
from typing import Any

from ... import _core, _parts
from ... import _functions as fn
from ..._api.sequences import multi_head_attention
from .._dtypes import bool as boolean
from .._dtypes import int64
from .._ops._arguments import counting, require, require_one_dtype
from .._ops._forms import checked
from .._tensor import Tensor
from ..random import stream_of


@checked
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The sum, mean or maximum of each bag of embeddings: a row, or a run from an offset."""
    require(not sparse, "there are no sparse gradients", kind=NotImplementedError)
    require(mode in ("sum", "mean", "max"), "there is no mode {!r}", mode, kind=ValueError)
    is_weighable = per_sample_weights is None or mode == "sum"
    require(is_weighable, "per_sample_weights need mode='sum'", kind=NotImplementedError)
    message = "expected a matrix of indices, or a vector with offsets"
    require(input.ndim == (2 if offsets is None else 1), message, kind=ValueError)
    if offsets is None:
        count = len(input)
        bags = fn.broadcast_to(counting(input, count)[:, None], input.shape)
    else:
        count = len(offsets) - bool(include_last_offset)
        is_ordered = not len(offsets) or (offsets[0] == 0 and offsets[-1] <= len(input))
        require(is_ordered and fn.all(offsets[1:] >= offsets[:-1]), "offsets must rise from zero")
        bags = fn.searchsorted(offsets, counting(input, len(input)), side="right") - 1
        bags = fn.where(bags < count, bags, -1)
    return fn.embedding_bag(
        input,
        weight,
        bags,
        count,
        reduction=mode,
        scales=per_sample_weights,
        padding_index=padding_idx,
        max_norm=max_norm,
        ord=norm_type,
        scale_by_frequency=bool(scale_grad_by_freq),
    )


def _allowed(mask: Tensor | None, heads: int, is_batched: bool) -> Tensor | None:
    """The core's mask, for one that is true where attention is forbidden."""
    if mask is None:
        return None
    require(mask.ndim in (2, 3), "attn_mask must have 2 or 3 dimensions, not shape {}", mask.shape)
    if mask.ndim == 3 and is_batched:
        mask = fn.reshape(mask, (-1, heads, *mask.shape[1:]))
    return ~mask if mask.dtype is boolean else mask


@checked
def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
    *,
    batch_first: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """What `MultiheadAttention` computes. `is_causal` promises that `attn_mask` is so."""
    has_static = static_k is not None or static_v is not None
    require(not has_static, "static_k and static_v are not implemented", kind=NotImplementedError)
    message = "expected a width of {}, not shape {}"
    fits = query.shape[-1] == embed_dim_to_check
    require(fits, message, embed_dim_to_check, query.shape, kind=AssertionError)
    require(attn_mask is not None or not is_causal, "is_causal needs the causal attn_mask too")
    require_one_dtype(query, key, value, out_proj_weight)
    trusts_hint = bool(is_causal) and key_padding_mask is None and not need_weights
    apart = (q_proj_weight, k_proj_weight, v_proj_weight)
    projections: Any = apart if use_separate_proj_weight else (in_proj_weight,)
    attend: Any = multi_head_attention
    output, weights = attend(
        *(query, key, value, num_heads, projections, out_proj_weight, in_proj_bias, out_proj_bias),
        mask=None if trusts_hint else _allowed(attn_mask, num_heads, query.ndim == 3),
        key_padding_mask=key_padding_mask,
        causal=trusts_hint,
        dropout=dropout_p if training else 0.0,
        batch_first=bool(batch_first),
        extra_key=bias_k,
        extra_value=bias_v,
        add_zero_key=bool(add_zero_attn),
        return_weights=bool(need_weights),
    )
    return output, fn.mean(weights, -3) if need_weights and average_attn_weights else weights


def recur(
    input: Tensor,
    mode: str,
    weights: Sequence[Sequence[Tensor]],
    state: Sequence[Tensor],
    options: tuple[bool, bool, float, Tensor | None] | None = None,
) -> tuple[Tensor, ...]:
    """The output and the last state of recurrent layers or, without `options`, a cell's next state.

    The options are bidirectional, batch_first, dropout and the lengths.
    """
    kind, _, activation = mode.lower().partition("_")
    flat = [x for entry in weights for x in entry]
    require_one_dtype(input, *flat, *state)
    hidden, cell = (*state, None, None)[:2]
    if options is None:
        return _parts.recurrent_cell(input, kind, activation, flat, hidden, cell)
    counts = [*map(len, weights)]
    return _parts.recurrence(
        input, kind, activation, flat, counts, hidden, cell, *options, stream_of(None)
    )


@checked
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Minus the log-probability of each target, summed over its alignments with the steps."""
    lengths = [
        fn.reshape(_core.asarray(Tensor, given, int64, None, None), log_probs.shape[1:-1])
        for given in (input_lengths, target_lengths)
    ]
    labels = fn.astype(targets, int64, copy=False)
    return fn.ctc_loss(
        log_probs,
        labels,
        *lengths,
        blank=blank,
        reduction=reduction,
        zero_infinity=bool(zero_infinity),
    )
