"""The functions behind dense, embedding, normalizing and attention layers."""

import math
from collections.abc import Sequence

from ... import _functions as fn
from ... import _parts
from .. import _graph
from .._dtypes import int32, int64
from .._ops import neural
from .._ops._arguments import (
    Dims,
    in_dtype,
    reduced_axes,
    require,
    require_inexact,
    require_one_dtype,
    require_rank,
)
from .._ops._forms import checked
from .._ops.indexing import require_positions
from .._ops.rearranging import constant_pad_nd, padded
from .._tensor import Tensor
from ..random import stream_of

_PAD_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@checked
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    if weight.ndim != 2:
        require(weight.ndim == 1, "weight must be a matrix or a vector, not {}", weight.shape)
    require_one_dtype(input, weight, weight if bias is None else bias)
    result = fn.linear(input, weight, bias)
    if result.requires_grad:
        _graph.named(result, "matmul" if bias is None else "addmm" if input.ndim == 2 else "view")
    return result


@checked
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The rows of `weight` at `input`. The row `padding_idx` gets no gradient.

    With `max_norm`, the rows that are read are first shortened to that, in `weight` itself.
    """
    require(not sparse, "there are no sparse gradients", kind=NotImplementedError)
    require_rank(weight, 2, "weight")
    count = len(weight)
    is_valid = padding_idx is None or -count <= padding_idx < count
    require(
        is_valid, "padding_idx {} is not among {} rows", padding_idx, count, kind=AssertionError
    )
    require(input.dtype in (int64, int32), "indices must be of int64 or int32, not {}", input.dtype)
    return fn.embedding(
        input,
        weight,
        padding_index=padding_idx,
        max_norm=max_norm,
        ord=norm_type,
        scale_by_frequency=bool(scale_grad_by_freq),
    )


@checked
def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """A new last dimension with a one at each class; by default, as long as the classes need."""
    require(tensor.dtype is int64, "classes must be of torch.int64, not {}", tensor.dtype)
    if num_classes == -1:
        require(tensor.numel(), "an empty tensor needs num_classes")
        num_classes = int(fn.max(tensor)) + 1
    require_positions(tensor, num_classes, RuntimeError)
    return fn.one_hot(tensor, num_classes, int64)


@checked
def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    """Adds elements around `input`, given pairs of widths from the last dimension back.

    `mode` is 'constant', 'reflect', 'replicate' or 'circular'. A negative width cuts.
    """
    if mode == "constant":
        return constant_pad_nd(input, pad, value or 0)
    require(mode in _PAD_MODES, "there is no mode {!r}", mode, kind=NotImplementedError)
    require(not value, "the mode {!r} takes no value", mode)
    if mode == "circular" and min(pad, default=0) < 0:
        input = padded(input, [min(width, 0) for width in pad], "constant", 0)
        pad = [max(width, 0) for width in pad]
    for side, width in enumerate(pad[: 2 * input.ndim] if mode != "replicate" else ()):
        room = input.shape[-1 - side // 2] - (mode == "reflect")
        require(width <= room, "a width of {} is too much for shape {}", width, input.shape)
    return padded(input, pad, _PAD_MODES[mode], 0)


@checked
def normalize(input: Tensor, p: float = 2.0, dim: Dims = 1, eps: float = 1e-12) -> Tensor:
    """`input` over its `p`-norm along `dim`, or over `eps` if that is larger."""
    require_inexact(input)
    axes = reduced_axes(input, dim) or range(input.ndim)
    return _graph.named(fn.normalize(input, axes, ord=p, eps=max(eps, 0)), "divide")


def _check_channels(input: Tensor, values_each: int | None) -> None:
    """`values_each` is how many values give a channel's own statistics, if those are used."""
    neural.require_floats(input)
    if input.ndim < 2:
        require(False, "shape {} has no channels", input.shape, kind=IndexError)
    if values_each == 1:
        require(False, "shape {} has one value per channel", input.shape, kind=ValueError)


@checked
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalizes each channel: if `training` over the batch, updating the running statistics."""
    _check_channels(input, math.prod((*input.shape[:1], *input.shape[2:])) if training else None)
    if not training:
        return fn.batch_norm(input, running_mean, running_var, weight, bias, eps=eps)
    share = 0 if running_mean is running_var is None else momentum
    return fn.batch_norm(
        input, running_mean, running_var, weight, bias, training=True, momentum=share, eps=eps
    )


@checked
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """`batch_norm` with statistics of each sample's own."""
    _check_channels(input, math.prod(input.shape[2:]) if use_input_stats else None)
    mean, var = running_mean, running_var
    if not use_input_stats:
        return _graph.named(fn.batch_norm(input, mean, var, weight, bias, eps=eps), "view")
    share = 0 if mean is var is None else momentum
    result = fn.instance_norm(
        input, weight, bias, eps, running_mean=mean, running_variance=var, momentum=share
    )
    return _graph.named(result, "view")


@checked
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """`softmax(query @ key.mT * scale) @ value`, by default scaled by the keys' width.

    A mask of bools says what may be attended to, and one of floats is added to the scores. A query
    that may attend to nothing gives zeros. With `enable_gqa`, groups of query heads share a key.
    """
    require_one_dtype(query, key, value)
    require_inexact(query)
    require(min(query.ndim, key.ndim, value.ndim) >= 2, "expected at least two dimensions")
    require(0 <= dropout_p <= 1, "the probability must lie from 0 to 1, not {}", dropout_p)
    for x in (key, value):
        if enable_gqa:
            heads = query.shape[-3], x.shape[-3]
            require(heads[0] >= heads[1], "{} query heads cannot share {} others", *heads)
        elif min(query.ndim, x.ndim) > 2:
            heads = query.shape[-3], x.shape[-3]
            require(1 in heads or heads[0] == heads[1], "{} and {} heads need enable_gqa", *heads)
    if isinstance(scale, Tensor):  # It may need a gradient.
        query, scale = query * scale, 1.0
    options = (bool(is_causal), 0, scale, dropout_p, stream_of(None))
    result = _parts.attention(query, key, value, attn_mask, *options)
    # The caller may view the result as row-major, and overwrite it though the gradient reads it.
    result = fn.copy(result) if result.requires_grad else fn.contiguous(result)
    return _graph.named(in_dtype(result, key.dtype), "matmul")
