"""Activation functions and dropout."""

from collections.abc import Callable
from typing import Any

from ... import _functions as fn
from ... import _parts
from ..._foundation.shortcut import Plain
from .. import _graph
from .._ops import neural
from .._ops._arguments import DType, along, as_inexact, in_dtype, require, require_inexact
from .._ops._forms import checked, fast, in_place_form, overwrite
from .._ops.neural import require_floats
from .._tensor import Tensor
from ..random import stream_of


def _run(compute: Callable[..., Tensor], input: Tensor, inplace: bool, *args: Any) -> Tensor:
    return overwrite(input, compute, *args) if inplace else compute(input, *args)


def _on_floats(compute: Callable[..., Tensor], input: Tensor, inplace: bool, *args: Any) -> Tensor:
    require_floats(input)
    return _run(compute, input, inplace, *args)


def _relu_by_mask(input: Tensor) -> Tensor:
    return _graph.named(fn.where(input > 0, input, fn.relu(input.detach())), "relu")


_relu_by_mask.__name__ = "relu"


@fast(fn.relu, Plain.TENSOR)
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """Zero in the place of each negative element."""
    if inplace and input.requires_grad:
        # The tape then keeps a mask, and not a second copy of the result.
        return overwrite(input, _relu_by_mask)
    return _run(fn.relu, input, inplace)


@checked
def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """Each element limited to the range from `min_val` to `max_val`."""
    require(min_val <= max_val, "{} must not exceed {}", min_val, max_val, kind=ValueError)
    if not input.dtype.is_floating_point:
        min_val, max_val = int(min_val), int(max_val)
    return _run(fn.hard_tanh, input, inplace, min_val, max_val)


@checked
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """Each element limited to the range from zero to six."""
    return hardtanh(input, 0, 6, inplace)


@checked
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """`value` in the place of each element up to `threshold`."""
    return _run(neural.threshold, input, inplace, threshold, value)


@checked
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """Each negative element times `negative_slope`, and the others as they are."""
    return _on_floats(fn.leaky_relu, input, inplace, negative_slope)


@checked
def rrelu(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    """`leaky_relu` with slopes drawn from `lower` to `upper`, or their mean unless `training`."""
    return _run(neural.rrelu, input, inplace, lower, upper, training)


@checked
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`alpha * expm1(x)` below zero, and x above."""
    return _on_floats(fn.elu, input, inplace, alpha)


@checked
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`alpha * expm1(x / alpha)` below zero, and x above."""
    return _run(neural.celu, input, inplace, alpha)


@checked
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """`elu` with the two scales that keep a mean of zero and a variance of one."""
    return _run(neural.selu, input, inplace)


@fast(fn.gelu, Plain.FLOATS)
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """x times the normal distribution's area up to x: exact, or with 'tanh' approximately."""
    return _on_floats(fn.gelu, input, False, approximate)


@fast(fn.silu, Plain.FLOATS)
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * sigmoid(x)`."""
    return _on_floats(fn.silu, input, inplace)


@checked
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return _on_floats(fn.mish, input, inplace)


@checked
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """`x / 6 + 1 / 2`, limited to the range from zero to one."""
    return _on_floats(fn.hard_sigmoid, input, inplace)


@checked
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * hardsigmoid(x)`."""
    return _on_floats(fn.hard_swish, input, inplace)


@checked
def logsigmoid(input: Tensor) -> Tensor:
    """`log(sigmoid(x))`, without underflow."""
    return _on_floats(fn.log_sigmoid, input, False)


@checked
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """`log1p(exp(beta * x)) / beta`, or x itself where `beta * x` exceeds `threshold`."""
    return _on_floats(fn.softplus, input, False, beta, threshold)


@checked
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Each element moved towards zero by `lambd`, but not past it."""
    require(lambd >= 0, "lambd must not be negative, not {}", lambd)
    return _on_floats(fn.soft_shrink, input, False, lambd)


@checked
def softsign(input: Tensor) -> Tensor:
    """`x / (1 + abs(x))`."""
    return fn.softsign(input)


@checked
def tanhshrink(input: Tensor) -> Tensor:
    """`x - tanh(x)`."""
    return _graph.named(fn.tanh_shrink(as_inexact(input)), "subtract")


@checked
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half along `dim`, times the sigmoid of the second."""
    require_floats(input)
    require(input.ndim, "a tensor with no dimensions cannot be halved")
    return fn.glu(input, dim)


def _class_dim(input: Tensor, dim: int | None) -> int:
    """Old programs name no dimension, and mean that of the channels."""
    return int(input.ndim not in (0, 1, 3)) if dim is None else dim


@fast(fn.softmax, Plain.ROWS, Plain.AXIS, axis="dim")
def softmax(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """The exponentials, scaled to add up to one along `dim`."""
    return neural.softmax(in_dtype(input, dtype), _class_dim(input, dim))


@checked
def softmin(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """`softmax` of `-input`."""
    return softmax(-input, dim, dtype=dtype)


@fast(fn.log_softmax, Plain.ROWS, Plain.AXIS, axis="dim")
def log_softmax(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without underflow."""
    return neural.log_softmax(in_dtype(input, dtype), _class_dim(input, dim))


@checked
def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, *, dim: int = -1) -> Tensor:
    """A random choice along `dim`, softened by `tau`; if `hard`, one-hot with the soft gradient."""
    require_floats(logits)

    def draw(x: Tensor, axis: int) -> Tensor:
        return _parts.gumbel_softmax(x, tau, bool(hard), axis, stream_of(None))

    return _graph.named(along(draw, logits, dim), "add" if hard else "softmax")


def _drop(
    compute: Callable[..., Tensor], input: Tensor, p: float, training: bool, inplace: bool
) -> Tensor:
    require(0 <= p <= 1, "the probability must lie from 0 to 1, not {}", p, kind=ValueError)
    return _run(compute, input, inplace, p, training) if training and p else input


@checked
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """If `training`, zeroes each element with probability `p`, and scales the others to make up."""
    return _drop(neural.dropped, input, p, training, inplace)


def _dropping_channels(first_shared: int) -> Callable[..., Tensor]:
    return lambda x, p, train: neural.dropped(x, p, train, range(first_shared, x.ndim))


@checked
def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, each of which is a sequence."""
    require(input.ndim in (2, 3), "expected two or three dimensions, not {}", input.ndim)
    return _drop(_dropping_channels(input.ndim - 1), input, p, training, inplace)


@checked
def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, which lie along the second dimension."""
    return _drop(neural.feature_dropout, input, p, training, inplace)


@checked
def dropout3d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, each of which is a volume."""
    return _drop(_dropping_channels(2 if input.ndim == 5 else 1), input, p, training, inplace)


def _saturating(first_shared: int) -> Callable[..., Tensor]:
    """Dropout to the floor of `selu`, with one draw for the axes from `first_shared` on."""

    def drop(x: Tensor, p: float, _train: bool) -> Tensor:
        require_inexact(x)
        shared = range(first_shared, x.ndim)
        return _graph.named(_parts.alpha_dropout(x, p, shared, stream_of(None)), "add")

    return drop


@checked
def alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """The dropout for `selu` networks, which keeps a mean of zero and a variance of one."""
    return _drop(_saturating(input.ndim), input, p, training, inplace)


@checked
def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """`alpha_dropout` of whole channels."""
    return _drop(_saturating(2), input, p, training, inplace)


elu_ = in_place_form(elu)
hardtanh_ = in_place_form(hardtanh)
leaky_relu_ = in_place_form(leaky_relu)
