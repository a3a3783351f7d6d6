"""Binary functions that take arrays or numbers on either side."""

import operator
from collections.abc import Callable
from typing import Any

from ... import _functions
from ..base import numeric_types
from ._binary import larger, smaller
from ._operator import named
from .ndarray import NDArray

__all__ = [
    "add", "divide", "equal", "greater", "greater_equal", "lesser", "lesser_equal", "logical_and",
    "logical_or", "logical_xor", "maximum", "minimum", "modulo", "multiply", "not_equal", "power",
    "subtract", "true_divide",
]  # fmt: skip

_Binary = Callable[[Any, Any], Any]


def _mixed(name: str, of_arrays: _Binary, of_numbers: _Binary, summary: str) -> _Binary:
    @named(name, f"{summary} Each side is an array or a number, and the shapes broadcast.")
    def function(lhs: Any, rhs: Any) -> Any:
        for side in (lhs, rhs):
            if not isinstance(side, (NDArray, *numeric_types)):
                raise TypeError(f"{name}: type {type(side)} not supported")
        has_array = isinstance(lhs, NDArray) or isinstance(rhs, NDArray)
        return of_arrays(lhs, rhs) if has_array else of_numbers(lhs, rhs)

    return function


def _predicate(name: str, of_arrays: _Binary, of_numbers: _Binary, condition: str) -> _Binary:
    summary = f"1 where {condition}, else 0."
    return _mixed(name, of_arrays, lambda a, b: int(bool(of_numbers(a, b))), summary)


def _array_first(symmetric: _Binary) -> _Binary:
    return lambda a, b: symmetric(a, b) if isinstance(a, NDArray) else symmetric(b, a)


add = _mixed("add", _functions.add, operator.add, "lhs + rhs.")
subtract = _mixed("subtract", _functions.subtract, operator.sub, "lhs - rhs.")
multiply = _mixed("multiply", _functions.multiply, operator.mul, "lhs * rhs.")
divide = true_divide = _mixed("divide", _functions.divide, operator.truediv, "lhs / rhs.")
modulo = _mixed("modulo", _functions.remainder_or_zero, operator.mod, "lhs % rhs.")
maximum = _mixed("maximum", _array_first(larger), max, "The larger of lhs and rhs.")
minimum = _mixed("minimum", _array_first(smaller), min, "The smaller of lhs and rhs.")
equal = _predicate("equal", _functions.equal, operator.eq, "lhs == rhs")
not_equal = _predicate("not_equal", _functions.not_equal, operator.ne, "lhs != rhs")
greater = _predicate("greater", _functions.greater, operator.gt, "lhs > rhs")
greater_equal = _predicate("greater_equal", _functions.greater_equal, operator.ge, "lhs >= rhs")
lesser = _predicate("lesser", _functions.less, operator.lt, "lhs < rhs")
lesser_equal = _predicate("lesser_equal", _functions.less_equal, operator.le, "lhs <= rhs")
logical_and = _predicate(
    "logical_and", _functions.logical_and, lambda a, b: a and b, "neither is zero"
)
logical_or = _predicate(
    "logical_or", _functions.logical_or, lambda a, b: a or b, "either is not zero"
)
logical_xor = _predicate(
    "logical_xor", _functions.logical_xor, lambda a, b: bool(a) != bool(b), "exactly one is zero"
)
_power = _mixed("power", _functions.pow, operator.pow, "")


def power(base: Any, exp: Any) -> Any:
    """base ** exp. Each side is an array or a number, and the shapes broadcast."""
    return _power(base, exp)
