"""Elementwise operators and products."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ... import _functions
from ..base import MXNetError
from ._array import NDArray, also_method, deliver

__all__ = """
abs add broadcast_add broadcast_div broadcast_maximum broadcast_minimum broadcast_mul
broadcast_power broadcast_sub ceil clip cos divide dot elemwise_add elemwise_div elemwise_mul
elemwise_sub equal exp floor greater greater_equal lesser lesser_equal log maximum minimum modulo
multiply negative not_equal power relu sign sin sqrt square subtract tanh trunc where
""".split()  # noqa: SIM905

Operator = Callable[..., NDArray]


def _named(operator: Operator, name: str, native: Operator) -> Operator:
    operator.__name__ = operator.__qualname__ = name
    operator.__doc__ = str(native.__doc__).rpartition("\n")[2]
    return operator


def _unary(name: str) -> Operator:
    native: Operator = getattr(_functions, name)

    def operator(data: NDArray, out: NDArray | None = None) -> NDArray:
        return deliver(native(data), out, name)

    return also_method(_named(operator, name, native))


def _binary(name: str, native: Operator) -> Operator:
    def operator(lhs: Any, rhs: Any, out: NDArray | None = None) -> NDArray:
        if name.startswith("elemwise") and lhs.shape != rhs.shape:
            raise MXNetError(f"{name}: the shapes {lhs.shape} and {rhs.shape} must be equal")
        return deliver(native(lhs, rhs), out, name)

    return _named(operator, name, native)


abs = _unary("abs")
ceil = _unary("ceil")
cos = _unary("cos")
exp = _unary("exp")
floor = _unary("floor")
log = _unary("log")
negative = _unary("negative")
sign = _unary("sign")
sin = _unary("sin")
sqrt = _unary("sqrt")
square = _unary("square")
tanh = _unary("tanh")
trunc = _unary("trunc")

add = _binary("add", _functions.add)
subtract = _binary("subtract", _functions.subtract)
multiply = _binary("multiply", _functions.multiply)
divide = _binary("divide", _functions.divide)
power = _binary("power", _functions.pow)
maximum = _binary("maximum", _functions.maximum)
minimum = _binary("minimum", _functions.minimum)
equal = _binary("equal", _functions.equal)
not_equal = _binary("not_equal", _functions.not_equal)
lesser = _binary("lesser", _functions.less)
lesser_equal = _binary("lesser_equal", _functions.less_equal)
greater = _binary("greater", _functions.greater)
greater_equal = _binary("greater_equal", _functions.greater_equal)
elemwise_add = _binary("elemwise_add", _functions.add)
elemwise_sub = _binary("elemwise_sub", _functions.subtract)
elemwise_mul = _binary("elemwise_mul", _functions.multiply)
elemwise_div = _binary("elemwise_div", _functions.divide)
broadcast_add, broadcast_sub, broadcast_mul, broadcast_div = add, subtract, multiply, divide
broadcast_power, broadcast_maximum, broadcast_minimum = power, maximum, minimum


def modulo(lhs: Any, rhs: Any) -> NDArray:
    """The remainder of `lhs / rhs`, with the sign of `rhs`; zero where `rhs` is zero."""
    remainder: NDArray = _functions.remainder_or_zero(lhs, rhs)
    return remainder


@also_method
def __mod__(self: NDArray, other: Any) -> NDArray:  # noqa: N807
    return modulo(self, other)


@also_method
def __rmod__(self: NDArray, other: Any) -> NDArray:  # noqa: N807
    return modulo(other, self)


@also_method
def __imod__(self: NDArray, other: Any) -> NDArray:  # noqa: N807
    return deliver(modulo(self, other), self, "modulo")


@also_method
def relu(data: NDArray, out: NDArray | None = None) -> NDArray:
    """Each element, or zero in place of a negative one."""
    return deliver(_functions.relu(data), out, "relu")


@also_method
def clip(data: NDArray, a_min: float, a_max: float, out: NDArray | None = None) -> NDArray:
    """Each element, limited to the range from `a_min` to `a_max`."""
    return deliver(_functions.clamp(data, a_min, a_max), out, "clip")


def where(condition: NDArray, x: NDArray, y: NDArray, out: NDArray | None = None) -> NDArray:
    """`x` where `condition` is not zero, else `y`. A one-dimensional condition chooses rows."""
    if x.shape != y.shape or condition.shape not in (x.shape, x.shape[:1]):
        raise MXNetError(f"where: the shapes {condition.shape}, {x.shape} and {y.shape} differ")
    aligned = _functions.reshape(condition, condition.shape + (1,) * (x.ndim - condition.ndim))
    return deliver(_functions.where(aligned, x, y), out, "where")


def dot(
    lhs: NDArray,
    rhs: NDArray,
    transpose_a: bool = False,
    transpose_b: bool = False,
    *,
    out: NDArray | None = None,
) -> NDArray:
    """Sums products over the last axis of `lhs` and the first of `rhs`.

    `transpose_a` uses the first axis of `lhs` instead, and `transpose_b` the last of `rhs`.
    """
    if transpose_a:
        lhs = _functions.permute_dims(lhs, (*range(1, lhs.ndim), 0))
    if transpose_b:
        rhs = _functions.permute_dims(rhs, (-1, *range(rhs.ndim - 1)))
    if lhs.shape[-1:] != rhs.shape[:1] or lhs.ndim == 0:
        raise MXNetError(
            f"dot: the shapes {lhs.shape} and {rhs.shape} do not share an inner length"
        )
    if rhs.ndim <= 2:
        return deliver(_functions.matmul(lhs, rhs), out, "dot")
    product = _functions.matmul(lhs, _functions.reshape(rhs, (len(rhs), math.prod(rhs.shape[1:]))))
    return deliver(_functions.reshape(product, lhs.shape[:-1] + rhs.shape[1:]), out, "dot")
