"""A function applied to each slice of its arguments.

Axes come as a tree with the structure of the arguments or of the results. It may stop early, with
one entry for a whole branch. None leaves that branch as it is.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .. import _core, _parts
from .. import _functions as fn
from .._api.trees import leaves_of, sequence_like
from .._foundation.base import AnyTensor, T


def _map_with_axes(function: Callable[[Any, Any], Any], tree: Any, axes: Any) -> Any:
    """`tree`, with `function(part, axis)` for each mapped leaf and each branch that is left."""
    is_shared = not isinstance(axes, dict | list | tuple)
    if axes is None or (is_shared and not isinstance(tree, dict | list | tuple)):
        return function(tree, axes)
    if isinstance(tree, dict) and (is_shared or (isinstance(axes, dict) and {*axes} == {*tree})):
        return {
            key: _map_with_axes(function, branch, axes if is_shared else axes[key])
            for key, branch in tree.items()
        }
    listed = [axes] * len(tree) if is_shared else axes
    are_sequences = isinstance(tree, list | tuple) and isinstance(listed, list | tuple)
    if not are_sequences or len(listed) != len(tree):
        raise ValueError(f"vmap: the axes {axes} do not match what they describe")
    pairs = zip(tree, listed, strict=True)
    return sequence_like(tree, (_map_with_axes(function, *pair) for pair in pairs))


def parts_of(tree: Any, axes: Any, misuse: type[Exception]) -> list[tuple[Any, Any]]:
    found: list[tuple[Any, Any]] = []
    _map_with_axes(lambda *pair: found.append(pair), tree, axes)
    for part, axis in found:
        if axis is not None and not isinstance(part, AnyTensor):
            raise misuse(f"vmap: a {type(part).__name__} is no tensor, so its axis must be None")
    return found


def with_parts(tree: Any, axes: Any, parts: Sequence[Any]) -> Any:
    remaining = iter(parts)
    return _map_with_axes(lambda *_: next(remaining), tree, axes)


def common_length(parts: Sequence[tuple[Any, Any]]) -> int:
    lengths: set[int] = set()
    for x, axis in parts:
        if axis is None:
            continue
        if not hasattr(axis, "__index__") or not -x.ndim <= axis < x.ndim:
            raise ValueError(f"vmap: a tensor of shape {tuple(x.shape)} has no axis {axis!r}")
        lengths.add(x.shape[axis])
    if len(lengths) != 1:
        raise ValueError(
            f"vmap: the mapped axes must be empty or of one positive length, not {sorted(lengths)}"
        )
    return lengths.pop()


def _stand_in(x: T, axis: int) -> T:
    """A slice of a tensor that has none, with values that nearly every function accepts."""
    dtype = _core.native_dtype(x)
    zeros = fn.sum(x, axis, dtype=dtype)  # These keep the result in the graph of `x`.
    if dtype.kind not in "fc":
        return zeros
    if zeros.ndim < 2:
        return zeros + 0.25
    rows, columns = zeros.shape[-2:]
    identity = _parts.eye(type(x), rows, columns, 0, dtype, _core.native_device(x))
    return zeros + (identity + 1) * 0.25


def _differ(a: Any, b: Any) -> bool:
    if a is b or not isinstance(a, AnyTensor):
        return False
    both_nan = fn.logical_and(fn.isnan(a), fn.isnan(b))
    return not fn.all(fn.logical_or(fn.equal(a, b), both_nan))


def _joined(results: Sequence[Any], axis: int | None, count: int) -> Any:
    if axis is not None:
        stacked = fn.stack(results, axis)
        return stacked if count else stacked[(*[slice(None)] * (axis % stacked.ndim), slice(0))]
    first = leaves_of(results[0])
    if any(any(map(_differ, first, leaves_of(other))) for other in results[1:]):
        raise ValueError("vmap: a result that differs between slices needs an axis")
    return results[0]


def result_axes(result: Any, axes: Any) -> Any:
    """A lone tensor's axis may come in a sequence."""
    is_wrapped = isinstance(result, AnyTensor) and isinstance(axes, list | tuple) and len(axes) == 1
    return axes[0] if is_wrapped else axes


def map_slices(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    in_axes: Any,
    out_axes: Any,
    misuse: type[Exception] = ValueError,
) -> Any:
    """The results of `function` for the slices of `args` along `in_axes`, stacked along `out_axes`.

    If there are no slices, one call with stand-ins finds the results' shapes. `misuse` is raised
    where something that is no tensor is given an axis.
    """
    parts = parts_of(args, in_axes, misuse)
    count = common_length(parts)

    def slices(x: Any, axis: int | None) -> Sequence[Any]:
        if axis is None:
            return [x] * max(count, 1)
        return fn.unstack(x, axis) if count else [_stand_in(x, axis)]

    rows = zip(*(slices(*part) for part in parts), strict=True)
    results = [function(*with_parts(args, in_axes, row)) for row in rows]
    out_axes = result_axes(results[0], out_axes)
    columns = zip(*(parts_of(result, out_axes, misuse) for result in results), strict=True)
    joined = [_joined([x for x, _ in column], column[0][1], count) for column in columns]
    return with_parts(results[0], out_axes, joined)
