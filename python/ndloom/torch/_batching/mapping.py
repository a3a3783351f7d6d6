"""One call of a mapped function for many slices."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ... import _functions as fn
from ..._api.trees import leaves_of
from ..._dialect.vmap import common_length, parts_of, result_axes, with_parts
from .._tensor import Tensor
from .rules import Batched
from .slices import Slices, Unbatchable, state, whole_of


def _placed(x: Any, axis: int | None) -> Any:
    if axis is not None:
        return fn.moveaxis(whole_of(x), 0, axis)
    if any(
        isinstance(each, Tensor) and (isinstance(each, Slices) or each.is_meta)
        for each in leaves_of(x)
    ):
        raise Unbatchable
    return x


def map_at_once(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    in_dims: Any,
    out_dims: Any,
    chunk_size: int | None,
) -> Any:
    """What `map_slices` gives. An exception of any kind means that only that can tell."""
    parts = parts_of(args, in_dims, ValueError)
    total = common_length(parts)
    if total == 0 or any(x._overrides_functions for x, axis in parts if axis is not None):
        raise Unbatchable
    chunks = []
    try:
        for start in range(0, total, chunk_size or total):
            state.count = count = min(chunk_size or total, total - start)
            batched = [
                x if axis is None else Batched(fn.moveaxis(x, axis, 0)[start : start + count])
                for x, axis in parts
            ]
            result = function(*with_parts(args, in_dims, batched))
            axes = result_axes(result, out_dims)
            chunks.append(
                [(_placed(x, axis), axis) for x, axis in parts_of(result, axes, ValueError)]
            )
    finally:
        state.count = None
    columns = ((each[0][1], [x for x, _ in each]) for each in zip(*chunks, strict=True))
    return with_parts(
        result, axes, [xs[0] if axis is None else fn.concat(xs, axis) for axis, xs in columns]
    )
