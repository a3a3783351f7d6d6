"""Pooling functions with several results."""

from __future__ import annotations

from collections.abc import Sequence

from .. import _parts
from .tensor import Tensor
from .tuples import ValuesAndIndices

__all__ = ["adaptive_max_pool_with_indices", "max_pool_with_indices"]

Lengths = int | Sequence[int]


def max_pool_with_indices(
    x: Tensor,
    kernel_size: Lengths,
    stride: Lengths | None = None,
    padding: Lengths = 0,
    *,
    padding_after: Lengths | None = None,
    ceil_mode: bool = False,
    keep_empty: bool = False,
    dilation: Lengths = 1,
) -> ValuesAndIndices:
    """`max_pool`, and each value's row-major position within its channel.

    That is the position of a window's last NaN, else of its first maximum, and -1 for padding.
    """
    pair = _parts.max_pool_with_indices(
        x,
        kernel_size,
        stride,
        padding,
        padding_after=padding_after,
        ceil_mode=ceil_mode,
        keep_empty=keep_empty,
        dilation=dilation,
    )
    return ValuesAndIndices(*pair)


def adaptive_max_pool_with_indices(x: Tensor, size: Lengths) -> ValuesAndIndices:
    """`adaptive_max_pool`, and each value's row-major position within its channel."""
    return ValuesAndIndices(*_parts.adaptive_max_pool_with_indices(x, size))
