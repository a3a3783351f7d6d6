"""The activations, normalizations and distances that `torch` shares with `nn.functional`."""

from collections.abc import Callable, Sequence

from ... import _core, _parts
from ... import _functions as fn
from .._dtypes import bool as boolean
from .._dtypes import finfo, promote_types
from .._tensor import Tensor
from ..random import stream_of
from ._arguments import (
    DType,
    Value,
    along,
    filled,
    in_dtype,
    listed,
    require,
    require_inexact,
    require_one_dtype,
    require_rank,
    widened,
)
from ._forms import both, function, in_place_form
from .indexing import require_positions
from .products import row_distances
from .reductions import renorm


def require_floats(input: Tensor) -> None:
    """Refuses what an activation or a loss is not defined for."""
    message = "expected a real floating-point dtype, not {}"
    require(input.dtype.is_floating_point, message, input.dtype, kind=NotImplementedError)


def _normalized(native: Callable[..., Tensor], x: Tensor, dim: int, dtype: DType | None) -> Tensor:
    converted = fn.contiguous(in_dtype(x, dtype))
    require_floats(converted)
    result: Tensor = along(native, converted, dim)
    return result


@both
def softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """The exponentials, scaled to add up to one along `dim`."""
    return _normalized(fn.softmax, input, dim, dtype)


@both
def log_softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without underflow."""
    return _normalized(fn.log_softmax, input, dim, dtype)


@function
def threshold(input: Tensor, threshold: float, value: float) -> Tensor:
    """`value` in the place of each element up to `threshold`."""
    return fn.where(input <= threshold, filled(input, (), value), input)


@function
def selu(input: Tensor) -> Tensor:
    """`elu` with the two scales that keep a mean of zero and a variance of one."""
    require_floats(input)
    return fn.selu(input)


@function
def celu(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`alpha * expm1(x / alpha)` below zero, and x above."""
    require_floats(input)
    require(alpha != 0, "alpha must not be zero")
    return fn.celu(input, alpha)


@both
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Zero in the place of each element whose magnitude is at most `lambd`."""
    require_floats(input)
    return fn.hard_shrink(input, lambd)


def per_channel(values: Tensor, input: Tensor) -> Tensor:
    """A vector, shaped to broadcast along the second dimension of `input`."""
    count = input.shape[1]
    require(values.numel() == count, "expected {} values, one per channel: {}", count, values.shape)
    return fn.reshape(values, (count, *[1] * (input.ndim - 2)))


@both
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with a slope that is learned: one for all, or one for each channel."""
    require_floats(input)
    require_one_dtype(input, weight)
    if weight.numel() == 1:
        return fn.leaky_relu(input, fn.reshape(weight, ()))
    require(input.ndim >= 2, "shape {} has one channel, so it takes one slope", input.shape)
    return fn.leaky_relu(input, per_channel(weight, input))


def uniform_like(peer: Tensor, low: float, high: float) -> Tensor:
    """Draws of the default generator, with the shape, dtype and device of `peer`."""
    return _parts.uniform(Tensor, peer.shape, low, high, peer.dtype, peer.device, stream_of(None))


@function
def rrelu(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False
) -> Tensor:
    """`leaky_relu` with slopes drawn from `lower` to `upper`, or their mean unless `training`."""
    require_floats(input)
    require(lower <= upper, "lower {} must not exceed upper {}", lower, upper)
    slope: Value = (lower + upper) / 2
    if training:
        slope = uniform_like(input, lower, upper)
    return fn.leaky_relu(input, slope)


def dropped(input: Tensor, p: float, train: bool, shared_axes: Sequence[int] = ()) -> Tensor:
    """Dropout with one draw for all elements along `shared_axes`."""
    require(0 <= p <= 1, "the probability must lie from 0 to 1, not {}", p)
    if not train or p == 0:
        return input
    require_inexact(input)
    if _core.is_contiguous(input):
        return _parts.dropout(Tensor, input, p, shared_axes, stream_of(None))
    # A product keeps the layout of its first factor, which a later `view` may rely on.
    return input * dropped(filled(input, input.shape, 1), p, train, shared_axes)


@function
def dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """If `train`, zeroes each element with probability `p`, and scales the others to make up."""
    return dropped(input, p, train)


@function
def feature_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """`dropout` of whole channels."""
    require(input.ndim >= 2, "shape {} has no channels", input.shape)
    return dropped(input, p, train, range(2, input.ndim))


for _function in (threshold, selu, celu, rrelu, dropout, feature_dropout):
    function(in_place_form(_function))


def _last_axes(input: Tensor, shape: Sequence[int], *parameters: Tensor | None) -> range:
    """The axes to normalize over, once `input` and the parameters are known to end in `shape`."""
    require_floats(input)
    lengths = tuple(listed(shape))
    ends_so = lengths and input.shape[-len(lengths) :] == lengths
    require(ends_so, "shape {} does not end in {}", input.shape, lengths)
    for parameter in parameters:
        if parameter is not None:
            require(parameter.shape == lengths, "{} is not {}", parameter.shape, lengths)
            require_one_dtype(widened(input), widened(parameter))
    return range(input.ndim - len(lengths), input.ndim)


@function
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Gives the last dimensions a mean of zero and a variance of one, then scales and shifts."""
    axes = _last_axes(input, normalized_shape, weight, bias)
    return in_dtype(fn.layer_norm(fn.contiguous(input), axes, weight, bias, eps), input.dtype)


@function
def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    """Divides the last dimensions by their root mean square, then scales."""
    axes = _last_axes(input, normalized_shape, weight)
    eps = finfo(widened(input).dtype).eps if eps is None else eps
    return in_dtype(fn.rms_norm(input, axes, weight, eps), input.dtype)


def scaled_channels(result: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    """`result * weight + bias`, with one of each for every channel."""
    if weight is not None:
        result = result * per_channel(weight, result)
    return result if bias is None else result + per_channel(bias, result)


@function
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalizes each group of each sample's channels, then scales and shifts each channel."""
    require_floats(input)
    divides = input.ndim >= 2 and num_groups > 0 and input.shape[1] % num_groups == 0
    require(divides, "the channels of shape {} do not make {} groups", input.shape, num_groups)
    samples, channels, *rest = input.shape
    groups = fn.reshape(
        fn.contiguous(widened(input)), (samples, num_groups, channels // num_groups, *rest)
    )
    result = fn.reshape(fn.layer_norm(groups, range(2, groups.ndim), eps=eps), input.shape)
    return in_dtype(scaled_channels(result, weight, bias), input.dtype)


def unit_vectors(input: Tensor, p: float, dim: int | Sequence[int], eps: float) -> Tensor:
    """`input` over its `p`-norm along `dim`, or over `eps` if that is larger."""
    wide = widened(input)
    return wide / fn.clip(fn.norm(wide, dim, keepdims=True, ord=p), eps)


@function
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between the vectors along `dim`; lengths count as `eps` at least."""
    kind = promote_types(x1.dtype, x2.dtype)
    require(kind.is_floating_point, "expected a floating-point dtype, not {}", kind)
    pair = _parts.broadcast_arrays([in_dtype(x1, kind), in_dtype(x2, kind)])
    first, second = (unit_vectors(x, 2, dim, eps) for x in pair)
    return in_dtype(fn.sum(first * second, dim), kind)


@function
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    """The `p`-norm of `x1 - x2 + eps` along the last dimension."""
    return fn.norm(x1 - x2 + eps, -1, keepdims=keepdim, ord=p)


@function
def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-distance from each row to every later one, as a vector."""
    require_rank(input, 2)
    require_inexact(input)
    require(p >= 0, "p must not be negative, not {}", p)
    distances = row_distances(input, input, p)
    return distances[fn.triu(filled(input, distances.shape, True, boolean), 1)]


@function
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """For each matrix W of `weight`, `input1 @ W @ input2` over the last dimension, plus `bias`."""
    require_one_dtype(input1, input2, weight)
    require(input1.shape[:-1] == input2.shape[:-1], "the inputs' leading dimensions differ")
    result = _parts.einsum("...i,oij,...j->...o", [input1, weight, input2])
    return result if bias is None else result + bias


@function
def embedding_renorm_(input: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> Tensor:
    """Scales down, in place and unrecorded, the rows at `indices` whose norm exceeds `max_norm`."""
    require_positions(indices, len(input), IndexError)
    table, chosen = input.detach(), fn.unique_values(indices)
    table[chosen] = renorm(table[chosen], norm_type, 0, max_norm)
    return input
