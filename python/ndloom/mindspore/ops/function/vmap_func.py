"""A function applied along an axis."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .... import _functions
from ...common.tensor import Tensor

__all__ = ["vmap"]


def _for_each(axes: Any, values: Any) -> list[Any]:
    """One entry of `axes` for each of `values`, where a single entry stands for all."""
    if not isinstance(axes, list | tuple):
        return [axes] * len(values)
    if len(axes) != len(values):
        raise ValueError(f"vmap: the axes {axes} do not match {len(values)} values")
    return list(axes)


def _lengths(value: Any, axes: Any) -> set[int]:
    if axes is None:
        return set()
    if isinstance(value, list | tuple):
        return set().union(*map(_lengths, value, _for_each(axes, value)))
    if not isinstance(value, Tensor):
        raise TypeError(f"vmap: a {type(value).__name__} has no axis to map over; give it None")
    return {len(_functions.moveaxis(value, axes, 0))}


def _sliced(value: Any, axes: Any, index: int) -> Any:
    if axes is None:
        return value
    if isinstance(value, Tensor):
        return _functions.moveaxis(value, axes, 0)[index]
    pairs = zip(value, _for_each(axes, value), strict=True)
    return type(value)(_sliced(part, axis, index) for part, axis in pairs)


def _stacked(results: Any, axes: Any) -> Any:
    if axes is None:
        return results[0]
    if isinstance(results[0], Tensor):
        return _functions.stack(results, axes)
    return tuple(map(_stacked, zip(*results, strict=True), _for_each(axes, results[0])))


def vmap(fn: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """A function that calls `fn` on each slice along `in_axes`, and stacks along `out_axes`.

    Both may give an axis for each argument or result; None leaves that one whole.
    """

    def mapped(*args: Any) -> Any:
        lengths = _lengths(args, in_axes)
        if len(lengths) != 1 or 0 in lengths:
            raise ValueError(f"vmap: the mapped axes must share one positive length, not {lengths}")
        results = [fn(*_sliced(args, in_axes, index)) for index in range(*lengths)]
        return _stacked(results, out_axes)

    return mapped
