"""Operators that overwrite a parameter, and those that only order or stop things."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .... import _core
from .... import _functions as fn
from ...._api.trees import map_leaves
from ..._arguments import Operand, from_start, require_rank, require_tensor
from ...common.tensor import Tensor

__all__ = [
    "assign", "assign_add", "assign_sub", "depend", "index_add", "partial", "print_", "scatter_add",
    "scatter_div", "scatter_max", "scatter_min", "scatter_mul", "scatter_nd_add", "scatter_nd_div",
    "scatter_nd_max", "scatter_nd_min", "scatter_nd_mul", "scatter_nd_sub", "scatter_nd_update",
    "scatter_sub", "scatter_update", "stop_gradient",
]  # fmt: skip

Update = Callable[..., Tensor]


def stop_gradient(value: Any) -> Any:
    """The same tensor, or tensors, as constants that no gradient flows through."""
    return map_leaves(lambda x: _core.detach(x) if isinstance(x, Tensor) else x, value)


def depend(value: Any, expr: Any) -> Any:
    """`value`. Operations keep their order, so `expr` has already had its effect."""
    return value


def partial(function: Callable[..., Any], *args: Any) -> Callable[..., Any]:
    """`function` with its first arguments fixed."""
    return functools.partial(function, *args)


def print_(*input_x: Any) -> None:
    """Prints each argument on its own line."""
    for value in input_x:
        print(repr(value) if isinstance(value, Tensor) else value)


def _fitting(operation: str, variable: Tensor, value: Operand) -> Tensor:
    """`value` in the dtype of `variable`, which it may not widen."""
    kept = require_tensor(operation, variable).dtype
    probe = Tensor(shape=(0,), dtype=value.dtype) if isinstance(value, Tensor) else value
    needed = (Tensor(shape=(0,), dtype=kept) * probe).dtype
    if needed is not kept:
        raise TypeError(f"{operation}: a variable of dtype {kept} cannot be converted to {needed}")
    return Tensor(value, kept)


def _overwrite(variable: Tensor, value: Tensor) -> Tensor:
    """Writes `value`, outside any gradient, and returns the elements of `variable`."""
    elements = _core.detach(variable)
    elements[...] = _core.detach(value)
    return elements


def _shaped_like(operation: str, variable: Tensor, value: Operand) -> Tensor:
    fitted = _fitting(operation, variable, value)
    if fitted.shape != variable.shape and not fitted.size == variable.size == 1:
        raise ValueError(
            f"{operation}: shape {fitted.shape} is not {variable.shape}, the variable's"
        )
    return fn.reshape(fitted, variable.shape)


def assign(variable: Tensor, value: Operand) -> Tensor:
    """Overwrites `variable` with `value`, which has its shape, and returns a copy of that."""
    written = fn.copy(_shaped_like("assign", variable, value))
    _overwrite(variable, written)
    return written


def assign_add(variable: Tensor, value: Operand) -> Tensor:
    """Adds `value`, which has its shape, to `variable`."""
    return _overwrite(variable, variable + _shaped_like("assign_add", variable, value))


def assign_sub(variable: Tensor, value: Operand) -> Tensor:
    """Subtracts `value`, which has its shape, from `variable`."""
    return _overwrite(variable, variable - _shaped_like("assign_sub", variable, value))


_REDUCTIONS = {
    "update": None, "add": "sum", "sub": "sum", "mul": "prod", "div": "divide", "max": "amax",
    "min": "amin",
}  # fmt: skip


def _scatter(name: str, kind: str, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    values = _core.detach(_fitting(name, x, updates))
    signed = -values if kind == "sub" else values
    return fn.scatter_nd_into(_core.detach(x), indices, signed, reduce=_REDUCTIONS[kind])


def _scatter_nd(kind: str) -> Update:
    def update(
        input_x: Tensor, indices: Tensor, updates: Tensor, use_locking: bool = False
    ) -> Tensor:
        return _scatter(name, kind, input_x, indices, updates)

    name = update.__name__ = update.__qualname__ = f"scatter_nd_{kind}"
    update.__doc__ = f"`tensor_scatter_{kind}` in place. Updates never race, so need no locking."
    return update


def _scatter_rows(kind: str) -> Update:
    def update(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return _scatter(name, kind, input_x, fn.expand_dims(indices, -1), updates)

    name = update.__name__ = update.__qualname__ = f"scatter_{kind}"
    update.__doc__ = f"`tensor_scatter_{kind}` in place, where each index names a row."
    return update


scatter_update = _scatter_rows("update")
scatter_add = _scatter_rows("add")
scatter_sub = _scatter_rows("sub")
scatter_mul = _scatter_rows("mul")
scatter_div = _scatter_rows("div")
scatter_max = _scatter_rows("max")
scatter_min = _scatter_rows("min")
scatter_nd_update = _scatter_nd("update")
scatter_nd_add = _scatter_nd("add")
scatter_nd_sub = _scatter_nd("sub")
scatter_nd_mul = _scatter_nd("mul")
scatter_nd_div = _scatter_nd("div")
scatter_nd_max = _scatter_nd("max")
scatter_nd_min = _scatter_nd("min")


def index_add(
    x: Tensor,
    indices: Tensor,
    y: Tensor,
    axis: int,
    use_lock: bool = True,
    check_index_bound: bool = True,
) -> Tensor:
    """Adds the slices of `y` along `axis` to those of `x` that `indices` names.

    Updates never race and indices are always checked, whatever the last two arguments say.
    """
    axis = from_start("index_add", axis, x.ndim)
    rows = require_rank("index_add", indices, 1, 1)
    updates = _core.detach(_fitting("index_add", x, y))
    return fn.put(_core.detach(x), rows, updates, axis, reduce="sum")
