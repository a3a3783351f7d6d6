"""The activations, normalizations and distances that `torch` shares with `nn.functional`."""

from collections.abc import Callable, Sequence

from ... import _core, _parts
from ... import _functions as fn
from ..._foundation.shortcut import Plain
from .. import _graph
from .._dtypes import finfo, promote_types, result_type
from .._layout import channels_last, channels_last_3d, contiguous_format, has_format
from .._tensor import Tensor
from ..random import stream_of
from ._arguments import (
    ArgumentError,
    DType,
    along,
    as_inexact,
    filled,
    in_dtype,
    listed,
    require,
    require_inexact,
    require_one_dtype,
    require_rank,
    widened,
)
from ._forms import both, fast, function, in_place_form
from .indexing import require_positions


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
@fast(fn.softmax, Plain.ROWS, Plain.AXIS, axis="dim")
def softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """The exponentials, scaled to add up to one along `dim`."""
    return _normalized(fn.softmax, input, dim, dtype)


@both
@fast(fn.log_softmax, Plain.ROWS, Plain.AXIS, axis="dim")
def log_softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without underflow."""
    return _normalized(fn.log_softmax, input, dim, dtype)


@function
def _softmax_backward_data(
    grad_output: Tensor, output: Tensor, dim: int, input_dtype: DType
) -> Tensor:
    """The gradient of `softmax`'s input, which a library's own `Function` may ask for."""
    centred = grad_output - fn.sum(grad_output * output, dim, keepdims=True)
    return in_dtype(output * centred, input_dtype)


@function
def threshold(input: Tensor, threshold: float, value: float) -> Tensor:
    """`value` in the place of each element up to `threshold`."""
    return fn.threshold(input, threshold, value)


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


@both
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with a slope that is learned: one for all, or one for each channel."""
    require_floats(input)
    require_one_dtype(input, weight)
    if weight.numel() == 1:
        return fn.leaky_relu(input, fn.reshape(weight, ()))
    require(input.ndim >= 2, "shape {} has one channel, so it takes one slope", input.shape)
    count = input.shape[1]
    require(weight.numel() == count, "expected {} slopes, one per channel: {}", count, weight.shape)
    return fn.leaky_relu(input, fn.reshape(weight, (count, *[1] * (input.ndim - 2))))


@function
def rrelu(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False
) -> Tensor:
    """`leaky_relu` with slopes drawn from `lower` to `upper`, or their mean unless `training`."""
    require_floats(input)
    result, _ = _parts.rrelu(input, lower, upper, bool(training), stream_of(None))
    return _graph.named(result, "rrelu_with_noise")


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


def _last_axes(input: Tensor, shape: Sequence[int], *parameters: Tensor | None) -> Sequence[int]:
    """The axes to normalize over, once `input` and the parameters are known to end in `shape`."""
    kind = input.dtype
    if not kind.is_floating_point:
        require_floats(input)
    lengths = shape if isinstance(shape, tuple) else tuple(listed(shape))
    if not lengths or input.shape[-len(lengths) :] != lengths:
        raise ArgumentError(f"shape {list(input.shape)} does not end in {list(lengths)}")
    for parameter in parameters:
        if parameter is not None and (parameter.shape != lengths or parameter.dtype is not kind):
            require(parameter.shape == lengths, "{} is not {}", parameter.shape, lengths)
            require_one_dtype(widened(input), widened(parameter))
    return (-1,) if len(lengths) == 1 else range(-len(lengths), 0)


@function
@fast(fn.layer_norm, Plain.ROWS, Plain.WIDTH, Plain.ROW, Plain.ROW, Plain.FLOAT)
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Gives the last dimensions a mean of zero and a variance of one, then scales and shifts."""
    axes = _last_axes(input, normalized_shape, weight, bias)
    return fn.layer_norm(fn.contiguous(input), axes, weight, bias, eps)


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
    return fn.rms_norm(input, axes, weight, eps)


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
    require(input.ndim >= 2, "shape {} has no channels", input.shape)
    if not any(
        has_format(input, each) for each in (contiguous_format, channels_last, channels_last_3d)
    ):
        input = fn.contiguous(input)
    return fn.group_norm(input, num_groups, weight, bias, eps)


@function
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between the vectors along `dim`; lengths count as `eps` at least."""
    kind = promote_types(x1.dtype, x2.dtype)
    require(kind.is_floating_point, "expected a floating-point dtype, not {}", kind)
    cosines = fn.cosine_similarity(
        in_dtype(x1, kind), in_dtype(x2, kind), dim, eps=max(eps or 0, 0)
    )
    return _graph.named(cosines, "sum")


@function
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    """The `p`-norm of `x1 - x2 + eps` along the last dimension."""
    kind = result_type(x1, x2)
    first, second = (as_inexact(in_dtype(x, kind)) for x in (x1, x2))
    distances = fn.pairwise_distance(first, second, keepdims=bool(keepdim), ord=p, eps=eps)
    return _graph.named(distances, "norm")


@function
def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-distance from each row to every later one, as a vector."""
    require_rank(input, 2)
    require_inexact(input)
    require(p >= 0, "p must not be negative, not {}", p)
    return fn.pdist(input, ord=p)


@function
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """For each matrix W of `weight`, `input1 @ W @ input2` over the last dimension, plus `bias`."""
    require_one_dtype(input1, input2, weight)
    require(input1.shape[:-1] == input2.shape[:-1], "the inputs' leading dimensions differ")
    result = fn.bilinear(input1, input2, weight, bias)
    return _graph.named(result, "view" if bias is None else "add")


@function
def embedding_renorm_(input: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> Tensor:
    """Scales down, in place and unrecorded, the rows at `indices` whose norm exceeds `max_norm`."""
    require_positions(indices, len(input), IndexError)
    fn.embedding_renorm(input, indices, max_norm, ord=norm_type)
    return input
