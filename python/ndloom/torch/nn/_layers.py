"""The functions behind dense, embedding, normalizing and attention layers."""

import functools
import math
from collections.abc import Callable, Sequence

from ... import _core
from ... import _functions as fn
from .. import _graph
from .._dtypes import bool as boolean
from .._dtypes import int64
from .._ops import neural
from .._ops._arguments import (
    ArgumentError,
    Dims,
    counting,
    in_dtype,
    reduced_axes,
    require,
    require_inexact,
    require_one_dtype,
    require_rank,
    widened,
)
from .._ops._forms import checked
from .._ops.indexing import require_positions
from .._ops.rearranging import constant_pad_nd, padded
from .._tensor import Tensor

_PAD_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@checked
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    require(weight.ndim in (1, 2), "weight must be a matrix or a vector, not {}", weight.shape)
    product = input @ (weight.mT if weight.ndim == 2 else weight)
    if bias is None:
        return product
    require_one_dtype(input, bias)
    return _graph.named(product + bias, "addmm" if input.ndim == 2 else "view")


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
    require_positions(input, count, IndexError)
    if max_norm is not None:
        neural.embedding_renorm_(weight, input, max_norm, norm_type)
    rows = fn.take(weight, input, 0)
    if not rows.requires_grad:
        return rows
    if scale_grad_by_freq:
        uses = fn.bincount(fn.reshape(input, input.numel()))[input][..., None]
        rows = _core.with_gradient(
            "embedding", [rows], [rows.detach()], [], lambda _, gradients: [gradients[0] / uses]
        )[0]
    if padding_idx is None:
        return rows
    return fn.where(input[..., None] == padding_idx % count, rows.detach(), rows)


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
    return in_dtype(neural.unit_vectors(input, p, axes, eps), input.dtype)


def _standardized(
    input: Tensor,
    axes: Sequence[int] | None,
    running: tuple[Tensor | None, Tensor | None],
    momentum: float,
    eps: float,
) -> Tensor:
    """`input` by its own statistics over `axes`, which `running` follows; or else by `running`."""
    wide, (running_mean, running_var) = widened(input), running
    if axes is None:
        if running_mean is None or running_var is None:
            raise ArgumentError("running_mean and running_var are needed outside training")
        deviation = fn.sqrt(neural.per_channel(running_var, input) + eps)
        return (wide - neural.per_channel(running_mean, input)) / deviation
    count = math.prod(input.shape[axis] for axis in axes)
    require(count != 1, "shape {} has one value per channel", input.shape, kind=ValueError)
    measures: list[Callable[..., Tensor]] = [fn.mean, functools.partial(fn.var, correction=1)]
    for average, measure in zip(running, measures, strict=True):
        if average is not None:
            kept = neural.per_channel(average.detach(), input)
            seen = fn.mean(measure(wide.detach(), axes, keepdims=True), 0)
            kept += momentum * (seen - kept)
    return fn.layer_norm(wide, axes, eps=eps)


def _spatial_axes(input: Tensor) -> range:
    neural.require_floats(input)
    require(input.ndim >= 2, "shape {} has no channels", input.shape, kind=IndexError)
    return range(2, input.ndim)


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
    axes = (0, *_spatial_axes(input))
    running = running_mean, running_var
    result = _standardized(input, axes if training else None, running, momentum, eps)
    return in_dtype(neural.scaled_channels(result, weight, bias), input.dtype)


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
    axes = _spatial_axes(input) if use_input_stats else None
    result = _standardized(input, axes, (running_mean, running_var), momentum, eps)
    return in_dtype(neural.scaled_channels(result, weight, bias), input.dtype)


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
    keys, values = widened(key), widened(value)
    if enable_gqa:
        keys, values = (fn.repeat(x, query.shape[-3] // x.shape[-3], -3) for x in (keys, values))
    scale = max(query.shape[-1], 1) ** -0.5 if scale is None else scale
    scores = widened(query) @ keys.mT * scale
    if is_causal:
        rows, columns = (counting(query, length) for length in scores.shape[-2:])
        scores = fn.where(columns <= rows[:, None], scores, -math.inf)
    weights = fn.softmax(scores) if attn_mask is None else _masked_softmax(scores, attn_mask)
    return in_dtype(neural.dropped(weights, dropout_p, True) @ values, query.dtype)


def _masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    is_valid = mask.dtype is boolean or mask.dtype.is_floating_point
    require(is_valid, "the mask must hold bools or floats, not {}", mask.dtype)
    spread = fn.broadcast_to(mask, scores.shape)
    if mask.dtype is boolean:
        scores = fn.where(spread, scores, -math.inf)
    else:
        scores = scores + in_dtype(spread, scores.dtype)
    is_open = fn.any(scores != -math.inf, -1, keepdims=True)
    return fn.where(is_open, fn.softmax(fn.where(is_open, scores, 0)), 0)
