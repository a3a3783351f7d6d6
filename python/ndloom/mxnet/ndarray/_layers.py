"""The operators behind dense, embedding, dropout and normalisation layers."""

# ruff: noqa: N802

import math
from typing import Any

from ... import _core, _functions, _parts
from .. import autograd
from .._streams import stream_of
from ..base import MXNetError
from ._indexing import positions_of
from ._operator import (
    Axes,
    along,
    as_tuple,
    axis_of,
    cast_to,
    describe,
    operator,
    require_choice,
    require_float,
    require_rank,
    require_shape,
)
from .ndarray import NDArray

__all__ = [
    "BatchNorm", "BatchNorm_v1", "Dropout", "Embedding", "FullyConnected", "GroupNorm",
    "InstanceNorm", "L2Normalization", "LayerNorm",
]  # fmt: skip


def _checked_bias(bias: NDArray | None, no_bias: bool, count: int, title: str) -> NDArray | None:
    """A layer's bias as a vector. There must be one exactly if `no_bias` is false."""
    if (bias is None) != bool(no_bias):
        raise MXNetError(f"{title}: give either a bias or no_bias=True")
    if bias is None or bias.shape == (count,):
        return bias
    if bias.shape != (count, 1):
        require_shape(bias, (count,), title, "bias")
    return _functions.reshape(bias, count)


def add_bias(
    result: NDArray, bias: NDArray | None, no_bias: bool, axis: int, title: str
) -> NDArray:
    """Adds a layer's bias along `axis`. There must be one exactly if `no_bias` is false."""
    vector = _checked_bias(bias, no_bias, result.shape[axis], title)
    return result if vector is None else result + along(vector, axis, result.ndim)


def _require_dtype(data: NDArray, parameters: list[NDArray | None], title: str) -> None:
    for each in parameters:
        if each is not None and each.dtype != data.dtype:
            raise MXNetError(f"{title}: the data is {describe(data)}, a parameter {describe(each)}")


@operator
def FullyConnected(
    data: NDArray,
    weight: NDArray,
    bias: NDArray | None = None,
    num_hidden: int | None = None,
    no_bias: bool = False,
    flatten: bool = True,
) -> NDArray:
    """`data @ weight.T + bias`, with `flatten` after merging all axes of `data` but the first."""
    require_float(data, "FullyConnected")
    require_rank(data, 1, "FullyConnected")
    if num_hidden is None:
        raise MXNetError("FullyConnected: num_hidden is missing")
    rows = _functions.reshape(data, (len(data), math.prod(data.shape[1:]))) if flatten else data
    require_shape(weight, (num_hidden, rows.shape[-1]), "FullyConnected", "weight")
    vector = _checked_bias(bias, no_bias, num_hidden, "FullyConnected")
    _require_dtype(data, [weight, vector], "FullyConnected")
    return _functions.linear(rows, weight, vector)


@operator
def Embedding(
    data: NDArray,
    weight: NDArray,
    input_dim: int,
    output_dim: int,
    dtype: Any = None,
    sparse_grad: bool = False,
) -> NDArray:
    """The rows of `weight` that `data` names; an index out of range takes the nearest.

    `dtype` is a hint for symbolic programs: the result has the dtype of `weight`.
    """
    if sparse_grad:
        raise MXNetError("Embedding: only dense gradients are supported, not sparse_grad")
    require_shape(weight, (input_dim, output_dim), "Embedding", "weight")
    return _functions.take(weight, positions_of(data, input_dim, "clip", "Embedding"), 0)


@operator
def Dropout(
    data: NDArray, p: float = 0.5, mode: str = "training", axes: Axes = (), cudnn_off: bool = False
) -> NDArray:
    """Zeroes each element with probability `p`, and divides the others by `1 - p`.

    Outside training mode it copies, unless `mode` is "always". One choice holds all along `axes`.
    `cudnn_off` is a hint with no effect.
    """
    require_choice(mode, ("training", "always"), "Dropout", "mode")
    require_float(data, "Dropout")
    if not 0 <= p <= 1:
        raise MXNetError(f"Dropout: p must be between 0 and 1, not {p}")
    if p == 0 or (mode == "training" and not autograd.is_training()):
        return data.copy()
    return _parts.dropout(NDArray, data, p, as_tuple(axes), stream_of(data.context))


@operator
def L2Normalization(data: NDArray, eps: float = 1e-10, mode: str = "instance") -> NDArray:
    """Divides by `sqrt(sum(x ** 2) + eps)`.

    The sum is over all axes but the first ("instance"), axis 1 ("channel") or those after it
    ("spatial").
    """
    axes = {"instance": range(1, data.ndim), "channel": [1], "spatial": range(2, data.ndim)}
    require_choice(mode, axes, "L2Normalization", "mode")
    require_float(data, "L2Normalization")
    require_rank(data, 3 if mode == "spatial" else 2, "L2Normalization")
    length = math.copysign(math.sqrt(abs(eps)), eps)
    return _functions.normalize(data, axes[mode], eps=length, guard="smooth")


def _require_per_channel(data: NDArray, axis: int, title: str, *vectors: NDArray) -> None:
    require_float(data, title)
    for vector in vectors:
        require_shape(vector, (data.shape[axis],), title, "each parameter")


@operator
def LayerNorm(
    data: NDArray,
    gamma: NDArray,
    beta: NDArray,
    axis: int = -1,
    eps: float = 1e-5,
    output_mean_var: bool = False,
) -> NDArray | list[NDArray]:
    """Standardises along `axis`, then scales by `gamma` and adds `beta`.

    With `output_mean_var`, the mean and the standard deviation follow the result.
    """
    axis = axis_of(data, axis, "LayerNorm")
    _require_per_channel(data, axis, "LayerNorm", gamma, beta)
    scale, shift = (along(each, axis, data.ndim) for each in (gamma, beta))
    result = _functions.layer_norm(data, axis, scale, shift, eps)
    return [result, *_parts.moments(data, axis, eps)] if output_mean_var else result


@operator
def InstanceNorm(data: NDArray, gamma: NDArray, beta: NDArray, eps: float = 1e-3) -> NDArray:
    """Standardises each channel of each sample, then scales by `gamma` and adds `beta`."""
    require_rank(data, 3, "InstanceNorm")
    _require_per_channel(data, 1, "InstanceNorm", gamma, beta)
    return _functions.instance_norm(data, gamma, beta, eps)


@operator
def GroupNorm(
    data: NDArray,
    gamma: NDArray,
    beta: NDArray,
    num_groups: int = 1,
    eps: float = 1e-5,
    output_mean_var: bool = False,
) -> NDArray | list[NDArray]:
    """Standardises each sample's groups of channels. `gamma` and `beta` have an entry per group.

    With `output_mean_var`, the means and the standard deviations follow the result.
    """
    require_rank(data, 3, "GroupNorm")
    if num_groups < 1 or data.shape[1] % num_groups:
        raise MXNetError(f"GroupNorm: {data.shape[1]} channels do not make {num_groups} groups")
    groups = _functions.reshape(data, (len(data), num_groups, -1))
    _require_per_channel(groups, 1, "GroupNorm", gamma, beta)
    _require_dtype(data, [gamma, beta], "GroupNorm")
    result = _functions.reshape(_functions.instance_norm(groups, gamma, beta, eps), data.shape)
    if not output_mean_var:
        return result
    return [result, *(_functions.squeeze(each, 2) for each in _parts.moments(groups, 2, eps))]


@operator
def BatchNorm(
    data: NDArray,
    gamma: NDArray,
    beta: NDArray,
    moving_mean: NDArray,
    moving_var: NDArray,
    eps: float = 1e-3,
    momentum: float = 0.9,
    fix_gamma: bool = True,
    use_global_stats: bool = False,
    output_mean_var: bool = False,
    axis: int = 1,
    cudnn_off: bool = False,
) -> NDArray | list[NDArray]:
    """Standardises each channel along `axis`, scales by `gamma` unless it is fixed, adds `beta`.

    Training mode uses the batch's statistics and blends them into the moving ones, which predict
    mode and `use_global_stats` use. With `output_mean_var`, the mean and the reciprocal of the
    standard deviation follow the result. `cudnn_off` is a hint with no effect.
    """
    axis = axis_of(data, axis, "BatchNorm")
    _require_per_channel(data, axis, "BatchNorm", gamma, beta, moving_mean, moving_var)
    mean, variance = _core.detach(moving_mean), _core.detach(moving_var)
    training = autograd.is_training() and not use_global_stats
    result = _functions.batch_norm(
        data,
        mean,
        variance,
        None if fix_gamma else gamma,
        beta,
        training=training,
        momentum=1 - momentum,
        correction=0,
        eps=eps,
        axis=axis,
    )
    if not output_mean_var:
        return result
    if not training:
        return [result, mean.copy(), _functions.rsqrt(variance + eps)]
    others = [each for each in range(data.ndim) if each != axis]
    source = cast_to(data, beta.dtype)  # Half-precision data has float32 parameters.
    mean, deviation = (_functions.reshape(each, -1) for each in _parts.moments(source, others, eps))
    return [result, mean, _functions.reciprocal(deviation)]


@operator
def SyncBatchNorm(
    data: NDArray,
    gamma: NDArray,
    beta: NDArray,
    moving_mean: NDArray,
    moving_var: NDArray,
    eps: float = 1e-3,
    momentum: float = 0.9,
    fix_gamma: bool = True,
    use_global_stats: bool = False,
    output_mean_var: bool = False,
    ndev: int = 1,
    key: str = "",
) -> NDArray | list[NDArray]:
    """`BatchNorm`. Training cannot span `ndev` devices, which `key` would have matched up."""
    if ndev > 1 and autograd.is_training() and not use_global_stats:
        raise MXNetError(f"SyncBatchNorm: training on one device is supported, not on {ndev}")
    settings = (eps, momentum, fix_gamma, use_global_stats, output_mean_var)
    return BatchNorm(data, gamma, beta, moving_mean, moving_var, *settings)


BatchNorm_v1 = BatchNorm
