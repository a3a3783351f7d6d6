"""How common functions run on all slices at once. Any other is called for each slice."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from typing import Any

from ... import _functions as fn
from ..._api.trees import leaves_of, map_leaves, with_leaves
from .._tensor import Tensor
from .slices import Slices, Unbatchable, state, whole_of

Rule = Callable[..., Any]

_rules: dict[str, Rule] = {}
_OF_ONE_SLICE = "dim element_size ndimension nelement numel size"
_WRITING = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"


class Batched(Slices):
    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = func.__name__, kwargs or {}
        if name == "__get__":
            name = next(
                key
                for key in ("T", "mT", "H", "mH", "data", "real", "imag")
                if getattr(Tensor, key) is func.__self__
            )
        if name in _OF_ONE_SLICE.split():
            return func.__wrapped__(*args, **kwargs)
        if len(types) > 1 or _writes(func, name, args, kwargs):
            raise Unbatchable
        result = _rules[name](func, *args, **kwargs) if name in _rules else None
        return map_leaves(
            Batched, _slice_by_slice(func, args, kwargs) if result is None else result
        )


def _writes(func: Any, name: str, args: Any, kwargs: Any) -> bool:
    """A write must not happen before `vmap` has settled which way to run."""
    if name.startswith("__"):
        return name == "__setitem__" or name[2:-2] in [f"i{each}" for each in _WRITING.split()]
    code = getattr(inspect.unwrap(func), "__code__", None)
    given = dict(zip(code.co_varnames if code else (), args, strict=False)) | kwargs
    has_statistics = name.endswith("_norm") and given.get("running_mean") is not None
    updates = has_statistics and given.get("training", given.get("use_input_stats", name[0] == "i"))
    return bool(name[-1] == "_" or updates or given.get("inplace") or "out" in given)


def _slice_by_slice(func: Any, args: Any, kwargs: Any) -> Any:
    tree, count = (args, kwargs), state.count or 0
    columns = [
        fn.unstack(x.whole) if isinstance(x, Slices) else [x] * count for x in leaves_of(tree)
    ]
    calls = (with_leaves(tree, row) for row in zip(*columns, strict=True))
    results = [func(*given, **keywords) for given, keywords in calls]
    if not all(isinstance(x, Tensor) for x in leaves_of(results[0])):
        raise Unbatchable
    return with_leaves(results[0], map(fn.stack, zip(*map(leaves_of, results), strict=True)))


def _rule(names: str) -> Callable[[Rule], Rule]:
    """A rule takes the function and its arguments. It returns all results, or None to decline."""

    def register(rule: Rule) -> Rule:
        _rules.update(dict.fromkeys(names.split(), rule))
        return rule

    return register


def _widened(x: Any, rank: int) -> Any:
    """Ready to broadcast as a slice of that rank would."""
    if not isinstance(x, Slices):
        return x
    return x.whole if x.ndim == rank else x.whole[(slice(None), *[None] * (rank - x.ndim))]


_POINTWISE = """
__neg__ __abs__ __invert__ __lt__ __le__ __eq__ __ne__ __gt__ __ge__ abs acos add asin atan atan2
clamp clip clone contiguous cos cosh detach div double eq erf exp expm1 float ge gt le lerp log
log1p log2 logsigmoid long lt masked_fill maximum minimum mul ne neg ones_like pow reciprocal rsqrt
sigmoid sign sin sinh softplus softsign sqrt square sub tan tanh where zeros_like celu elu gelu
hardsigmoid hardswish hardtanh leaky_relu mish relu relu6 selu silu
"""
_OPERATORS = "add sub mul truediv floordiv mod pow and or xor"


@_rule(" ".join(f"__{name}__ __r{name}__" for name in _OPERATORS.split()) + " " + _POINTWISE)
def _elementwise(func: Any, *args: Any, **kwargs: Any) -> Any:
    tensors = [x for x in (*args, *kwargs.values()) if isinstance(x, Tensor)]
    # A tensor with no dimensions promotes as a number does, which all its slices at once would not.
    has_number = any(isinstance(x, Slices) and x.ndim == 0 for x in tensors)
    is_search = func.__name__ == "where" and len(args) + len(kwargs) == 1
    if (
        is_search
        or "memory_format" in kwargs
        or (has_number and len({x.dtype for x in tensors}) > 1)
    ):
        return None
    rank = max(x.ndim for x in tensors)
    return func(
        *(_widened(x, rank) for x in args), **{k: _widened(x, rank) for k, x in kwargs.items()}
    )


def _shifted(dim: Any, rank: int) -> Any:
    if isinstance(dim, list | tuple):
        return [_shifted(each, rank) for each in dim]
    return range(1, rank + 1)[dim]


@_rule("sum mean amax amin logsumexp var std")
def _reduction(func: Any, input: Any, dim: Any = None, *args: Any, **kwargs: Any) -> Any:
    if input.ndim == 0 or isinstance(dim, bool) or "axis" in kwargs:
        return None
    dims = [*range(input.ndim)] if dim is None or dim in ((), []) else dim
    return func(input.whole, _shifted(dims, input.ndim), *args, **kwargs)


@_rule("softmax log_softmax cumsum cumprod argmax argmin")
def _along_one(func: Any, input: Any, dim: Any = None, *args: Any, **kwargs: Any) -> Any:
    if input.ndim == 0 or dim is None:
        return None
    return func(input.whole, _shifted(dim, input.ndim), *args, **kwargs)


def _one_slice(func: Any, input: Any, *args: Any, **kwargs: Any) -> Any:
    """What a function gives for a row-major slice, without its values."""
    return func(input.whole.new_empty(input.shape, device="meta"), *args, **kwargs)


@_rule("reshape view flatten unflatten squeeze unsqueeze ravel")
def _reshaping(func: Any, input: Any, *args: Any, **kwargs: Any) -> Any:
    model = _one_slice(func, input, *args, **kwargs)
    return input.whole.reshape(state.count, *model.shape) if model.dtype is input.dtype else None


@_rule("t T mT transpose permute swapaxes movedim expand broadcast_to narrow select __getitem__")
def _view(func: Any, input: Any, *args: Any, **kwargs: Any) -> Any:
    is_basic = not any(
        isinstance(x, Tensor | list | bool) or hasattr(x, "__array__")
        for key in args
        for x in (key if isinstance(key, tuple) else [key])
    )
    if not isinstance(input, Slices) or not is_basic:
        return None
    if func.__name__ == "__getitem__":
        return input.whole[(slice(None), *(args[0] if isinstance(args[0], tuple) else args))]
    model, dense = _one_slice(func, input, *args, **kwargs), input.whole.contiguous()
    strides, start = (
        (input.numel(), *model.stride()),
        dense.storage_offset() + model.storage_offset(),
    )
    return dense.as_strided((state.count, *model.shape), strides, start)


@_rule("cat concat stack")
def _joining(func: Any, tensors: Any, dim: int = 0) -> Any:
    rank = tensors[0].ndim + (func.__name__ == "stack")
    return func([*map(whole_of, tensors)], _shifted(dim, rank))


@_rule("__matmul__ __rmatmul__ matmul mm mv dot bmm")
def _product(func: Any, a: Any, b: Any) -> Any:
    if func.__name__ == "__rmatmul__":
        a, b = b, a
    ranks = {"mm": (2, 2), "mv": (2, 1), "dot": (1, 1), "bmm": (3, 3)}.get(func.__name__)
    if ranks not in (None, (a.ndim, b.ndim)) or 0 in (a.ndim, b.ndim):
        return None
    left, right = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    rank = max(left.ndim, right.ndim)
    result = _widened(left, rank) @ _widened(right, rank)
    return result[..., 0 if a.ndim == 1 else slice(None), 0 if b.ndim == 1 else slice(None)]


@_rule("linear")
def _linear(func: Any, input: Any, weight: Any, bias: Any = None) -> Any:
    product = input @ weight.t()
    return whole_of(product if bias is None else product + bias)


def _as_one_batch(func: Any, input: Any, rank: int, *args: Any, **kwargs: Any) -> Any:
    """For a function of images, each slice of which has the batch axis if its rank is `rank`."""
    if input.ndim != rank:
        return func(input.whole, *args, **kwargs)
    results = func(input.whole.flatten(0, 1), *args, **kwargs)
    return map_leaves(lambda x: x.unflatten(0, input.whole.shape[:2]), results)


@_rule(
    " ".join(
        f"{kind}{way}_pool{n}d"
        for kind in ("", "adaptive_")
        for way in ("max", "avg")
        for n in "123"
    )
)
def _pooling(func: Any, input: Any, *args: Any, **kwargs: Any) -> Any:
    return _as_one_batch(func, input, int(func.__name__[-2]) + 2, *args, **kwargs)


@_rule("conv1d conv2d conv3d")
def _convolution(
    func: Any,
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Any:
    window = (stride, padding, dilation)
    if not isinstance(weight, Slices) and not isinstance(bias, Slices):
        return _as_one_batch(func, input, weight.ndim, weight, bias, *window, groups)
    # Each slice's filters become groups of their own.
    images, filters = whole_of(input), whole_of(weight)
    axis = int(input.ndim == weight.ndim)
    biases = None if bias is None else whole_of(bias).flatten()
    joined = images.movedim(0, axis).flatten(axis, axis + 1)
    result = func(joined, filters.flatten(0, 1), biases, *window, groups * len(filters))
    return result.unflatten(axis, filters.shape[:2]).movedim(axis, 0)


@_rule("layer_norm")
def _layer_norm(
    func: Any,
    input: Any,
    normalized_shape: Any,
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
) -> Any:
    result: Any = Batched(func(whole_of(input), normalized_shape, eps=eps))
    result = result if weight is None else result * weight
    return whole_of(result if bias is None else result + bias)


def _reduced(losses: Any, reduction: str, counts: Any = None) -> Any:
    if reduction == "none":
        return losses
    totals = losses.reshape(len(losses), -1).sum(1)
    if reduction == "sum":
        return totals
    return totals / (math.prod(losses.shape[1:]) if counts is None else counts)


_LEGACY = ("weight", "size_average", "reduce")


@_rule(
    "mse_loss l1_loss smooth_l1_loss huber_loss binary_cross_entropy "
    "binary_cross_entropy_with_logits"
)
def _pointwise_loss(
    func: Any, input: Any, target: Any, *args: Any, reduction: str = "mean", **kwargs: Any
) -> Any:
    has_tensors = any(kwargs.get(name) is not None for name in (*_LEGACY, "pos_weight"))
    if (
        args
        or has_tensors
        or input.shape != target.shape
        or reduction not in ("none", "sum", "mean")
    ):
        return None
    return _reduced(func(whole_of(input), whole_of(target), reduction="none", **kwargs), reduction)


@_rule("cross_entropy nll_loss")
def _class_loss(
    func: Any, input: Any, target: Any, *args: Any, reduction: str = "mean", **kwargs: Any
) -> Any:
    is_plain = not args and all(kwargs.get(name) is None for name in _LEGACY)
    if not is_plain or target.ndim != input.ndim - 1 or reduction not in ("none", "sum", "mean"):
        return None
    scores, labels = whole_of(input), whole_of(target)
    rows = scores.movedim(min(2, input.ndim), -1).reshape(labels.numel(), -1)
    losses = func(rows, labels.flatten(), reduction="none", **kwargs).view(labels.shape)
    return _reduced(losses, reduction, _reduced(labels != kwargs.get("ignore_index", -100), "sum"))
