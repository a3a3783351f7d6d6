"""Elementwise operators of several arrays, which must have one dtype."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from ... import _core, _functions
from ..._foundation.shortcut import Plain, shortcut
from ..base import MXNetError
from ._operator import along, named, operator, require_count, require_shape
from .ndarray import NDArray

__all__ = [
    "ElementWiseSum", "add_n", "broadcast_add", "broadcast_div", "broadcast_equal",
    "broadcast_greater", "broadcast_greater_equal", "broadcast_hypot", "broadcast_lesser",
    "broadcast_lesser_equal", "broadcast_logical_and", "broadcast_logical_or",
    "broadcast_logical_xor", "broadcast_maximum", "broadcast_minimum", "broadcast_minus",
    "broadcast_mod", "broadcast_mul", "broadcast_not_equal", "broadcast_plus", "broadcast_power",
    "broadcast_sub", "elemwise_add", "elemwise_div", "elemwise_mul", "elemwise_sub", "where",
]  # fmt: skip

_Operator = Callable[..., NDArray]


def larger(first: NDArray, second: Any) -> NDArray:
    """The maximum. Where the two are equal, the whole gradient goes to `first`."""
    if not _core.is_scoped_recording():
        return _functions.maximum(first, second)
    return _choose(first >= second, first, second)


def smaller(first: NDArray, second: Any) -> NDArray:
    """The minimum. Where the two are equal, the whole gradient goes to `first`."""
    if not _core.is_scoped_recording():
        return _functions.minimum(first, second)
    return _choose(first <= second, first, second)


def _choose(wins: NDArray, first: NDArray, second: Any) -> NDArray:
    return _functions.where(_functions.logical_or(wins, _functions.isnan(first)), first, second)


def _broadcasting(name: str, formula: _Operator, summary: str) -> _Operator:
    @named(f"broadcast_{name}", f"{summary} The shapes broadcast.")
    def function(lhs: NDArray, rhs: NDArray) -> NDArray:
        return formula(lhs, rhs)

    return operator(function)


def _arithmetic(name: str, native: _Operator, summary: str) -> _Operator:
    complete = _broadcasting(name, native, summary)

    @functools.wraps(complete)
    def function(*args: Any, **kwargs: Any) -> NDArray:
        # Unlike in MXNet, the second operand may be anything that `+` takes.
        if len(args) == 2 and not kwargs and isinstance(args[0], NDArray):
            with contextlib.suppress(TypeError):
                return complete(*args) if isinstance(args[1], NDArray) else native(*args)
        return complete(*args, **kwargs)

    return shortcut(native, Plain.TENSOR, Plain.OPERAND)(function)


def _elemwise(name: str, native: _Operator, summary: str) -> _Operator:
    @named(name, f"{summary} The shapes must be equal.")
    def function(lhs: NDArray, rhs: NDArray) -> NDArray:
        require_shape(rhs, lhs.shape, name, "rhs")
        return native(lhs, rhs)

    return operator(function)


elemwise_add = _elemwise("elemwise_add", _functions.add, "lhs + rhs.")
elemwise_sub = _elemwise("elemwise_sub", _functions.subtract, "lhs - rhs.")
elemwise_mul = _elemwise("elemwise_mul", _functions.multiply, "lhs * rhs.")
elemwise_div = _elemwise("elemwise_div", _functions.divide, "lhs / rhs, truncated for integers.")

broadcast_add = broadcast_plus = _arithmetic("add", _functions.add, "lhs + rhs.")
broadcast_sub = broadcast_minus = _arithmetic("sub", _functions.subtract, "lhs - rhs.")
broadcast_mul = _arithmetic("mul", _functions.multiply, "lhs * rhs.")
broadcast_div = _arithmetic("div", _functions.divide, "lhs / rhs, truncated for integers.")
broadcast_mod = _broadcasting("mod", _functions.remainder_or_zero, "lhs % rhs, or 0 where rhs is.")
broadcast_power = _broadcasting("power", _functions.pow, "lhs ** rhs.")
broadcast_hypot = _broadcasting("hypot", _functions.hypot, "sqrt(lhs ** 2 + rhs ** 2).")
broadcast_maximum = _broadcasting("maximum", larger, "The larger of lhs and rhs.")
broadcast_minimum = _broadcasting("minimum", smaller, "The smaller of lhs and rhs.")
broadcast_equal = _broadcasting("equal", _functions.equal, "1 where lhs == rhs, else 0.")
broadcast_not_equal = _broadcasting("not_equal", _functions.not_equal, "1 where lhs != rhs.")
broadcast_greater = _broadcasting("greater", _functions.greater, "1 where lhs > rhs, else 0.")
broadcast_lesser = _broadcasting("lesser", _functions.less, "1 where lhs < rhs, else 0.")
broadcast_greater_equal = _broadcasting(
    "greater_equal", _functions.greater_equal, "1 where lhs >= rhs, else 0."
)
broadcast_lesser_equal = _broadcasting(
    "lesser_equal", _functions.less_equal, "1 where lhs <= rhs, else 0."
)
broadcast_logical_and = _broadcasting(
    "logical_and", _functions.logical_and, "1 where neither is zero, else 0."
)
broadcast_logical_or = _broadcasting(
    "logical_or", _functions.logical_or, "1 where either is not zero, else 0."
)
broadcast_logical_xor = _broadcasting(
    "logical_xor", _functions.logical_xor, "1 where exactly one is zero, else 0."
)


@operator
def add_n(*args: NDArray, num_args: int | None = None) -> NDArray:
    """The sum of arrays of one shape."""
    require_count(args, num_args, "add_n")
    return _functions.add_n(args)


@operator
def where(condition: NDArray, x: NDArray, y: NDArray) -> NDArray:
    """`x` where `condition` is not zero, else `y`. A condition of one axis chooses rows."""
    if x.shape != y.shape or condition.shape not in (x.shape, x.shape[:1]):
        raise MXNetError(f"where: the shapes {condition.shape}, {x.shape} and {y.shape} differ")
    return _functions.where(along(condition, 0, x.ndim) if condition.ndim == 1 else condition, x, y)


ElementWiseSum = add_n
