"""Pooling. Each family is defined once, and takes the number of its axes of space first."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ... import _functions as fn
from ... import _parts
from .._ops._arguments import require
from .._ops._forms import checked
from .._tensor import Tensor
from ..random import stream_of
from ._images import Lengths, over_batch

FUNCTIONS: dict[str, Callable[..., Any]] = {}


def _family(*ranks: int, has_indices: bool = False) -> Callable[[Callable[..., Any]], None]:
    def offer(general: Callable[..., Any], dims: int, suffix: str, **fixed: Any) -> None:
        name = f"{general.__name__.lstrip('_')}{dims}d{suffix}"

        def function(*args: Any, **kwargs: Any) -> Any:
            return complete(dims, *args, **(kwargs | fixed))

        function.__name__ = function.__qualname__ = name
        function.__doc__ = general.__doc__
        vars(function)["__wrapped__"] = functools.partial(general, dims)
        FUNCTIONS[name] = function
        complete = checked(general)

    def offer_all(general: Callable[..., Any]) -> None:
        for dims in ranks:
            offer(general, dims, "")
            if has_indices:
                offer(general, dims, "_with_indices", return_indices=True)

    return offer_all


def _each(given: Any, dims: int) -> list[Any]:
    listed = list(given) if isinstance(given, Sequence) else [given]
    require(len(listed) in (1, dims), "expected one number or {}, not {}", dims, listed)
    return listed * (dims // len(listed))


def _window(dims: int, size: Lengths, stride: Lengths | None, padding: Lengths) -> tuple[Any, ...]:
    sizes, paddings = _each(size, dims), _each(padding, dims)
    fits = all(2 * width <= length for width, length in zip(paddings, sizes, strict=True))
    require(fits, "the padding {} is more than half of the window {}", paddings, sizes)
    return sizes, sizes if stride is None or stride in ((), []) else stride, paddings


@_family(1, 2, 3, has_indices=True)
def max_pool(
    dims: int,
    input: Tensor,
    kernel_size: Lengths,
    stride: Lengths | None = None,
    padding: Lengths = 0,
    dilation: Lengths = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The greatest of each window, and with `return_indices` its position in its channel."""
    pool = _parts.max_pool_with_indices if return_indices else fn.max_pool
    window = _window(dims, kernel_size, stride, padding)
    return over_batch(dims, pool, input, *window, ceil_mode=bool(ceil_mode), dilation=dilation)


@_family(1, 2, 3)
def avg_pool(
    dims: int,
    input: Tensor,
    kernel_size: Lengths,
    stride: Lengths | None = None,
    padding: Lengths = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Any:
    """The mean of each window, or its sum over `divisor_override`."""
    window = _window(dims, kernel_size, stride, padding)
    counting = {"count_padding": bool(count_include_pad), "divisor": divisor_override}
    return over_batch(dims, fn.avg_pool, input, *window, ceil_mode=bool(ceil_mode), **counting)


@_family(1, 2, 3)
def lp_pool(
    dims: int,
    input: Tensor,
    norm_type: float,
    kernel_size: Lengths,
    stride: Lengths | None = None,
    ceil_mode: bool = False,
) -> Any:
    """The `norm_type`-th root of each window's sum of such powers."""
    window = _window(dims, kernel_size, stride, 0)
    return over_batch(dims, fn.lp_pool, input, *window, ceil_mode=bool(ceil_mode), p=norm_type)


def _lengths(dims: int, input: Tensor, wanted: Any) -> list[int]:
    pairs = zip(_each(wanted, dims), input.shape[-dims:], strict=False)
    return [old if new is None else new for new, old in pairs]


@_family(1, 2, 3, has_indices=True)
def adaptive_max_pool(
    dims: int, input: Tensor, output_size: Any, return_indices: bool = False
) -> Any:
    """The maxima of nearly equal windows that give `output_size`, in which None keeps a length."""
    pool = _parts.adaptive_max_pool_with_indices if return_indices else fn.adaptive_max_pool
    return over_batch(dims, pool, input, _lengths(dims, input, output_size))


@_family(1, 2, 3)
def adaptive_avg_pool(dims: int, input: Tensor, output_size: Any) -> Any:
    """The means of nearly equal windows that give `output_size`, in which None keeps a length."""
    return over_batch(dims, fn.adaptive_avg_pool, input, _lengths(dims, input, output_size))


@_family(1, 2, 3)
def max_unpool(
    dims: int,
    input: Tensor,
    indices: Tensor,
    kernel_size: Lengths,
    stride: Lengths | None = None,
    padding: Lengths = 0,
    output_size: Sequence[int] | None = None,
) -> Any:
    """Zeros, with each maximum of a `max_pool` back at its position."""
    window = (_each(each, dims) for each in _window(dims, kernel_size, stride, padding))
    if output_size is None:
        axes = zip(input.shape[-dims:], *window, strict=True)
        output_size = [(n - 1) * step + size - 2 * width for n, size, step, width in axes]
    positions = indices if indices.ndim == dims + 2 else indices[None]
    return over_batch(dims, fn.max_unpool, input, positions, output_size[-dims:])


@_family(2, 3, has_indices=True)
def fractional_max_pool(
    dims: int,
    input: Tensor,
    kernel_size: Lengths,
    output_size: Lengths | None = None,
    output_ratio: float | Sequence[float] | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:
    """The maxima of windows at random, uneven strides."""
    if output_size is None:
        require(output_ratio is not None, "give output_size or output_ratio", kind=ValueError)
        pairs = zip(input.shape[-dims:], _each(output_ratio, dims), strict=False)
        output_size = [int(length * ratio) for length, ratio in pairs]

    def pool(images: Tensor) -> tuple[Tensor, ...]:
        phases, shape = _random_samples, (*images.shape[:2], dims)
        if phases is None:
            phases = _parts.uniform(Tensor, shape, 0, 1, "float32", input.device, stream_of(None))
        elif dims == 2:  # PyTorch has the width's first, but only here.
            phases = fn.flip(phases, -1)
        return _parts.fractional_max_pool(images, kernel_size, _each(output_size, dims), phases)

    pooled = over_batch(dims, pool, input)
    return pooled if return_indices else pooled[0]
