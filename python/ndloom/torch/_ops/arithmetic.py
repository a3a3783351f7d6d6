"""Elementwise arithmetic that has options of its own."""

import math
import operator
from typing import Any

from ... import _functions as fn
from ..._foundation.shortcut import Plain
from .._dtypes import bool as boolean
from .._dtypes import complex128, float64, result_type
from .._tensor import Tensor
from ._arguments import (
    ArgumentError,
    Value,
    as_tensor,
    in_dtype,
    is_inexact,
    require,
    require_inexact,
    require_one_dtype,
)
from ._forms import alias, both, fast, function, method, writable, writable_function
from .pointwise import offer_binary, operands, promoted

_DIVISIONS = {None: fn.divide, "floor": fn.floor_divide, "trunc": fn.trunc_divide}


def _term(input: Value, other: Value, older: tuple[Tensor, ...], alpha: Any) -> Value:
    """`alpha * other`. Old programs put the factor before the tensor, and give it no name."""
    if older:
        is_old_form = len(older) == 1 and isinstance(older[0], Tensor)
        require(is_old_form, "alpha must be given by name", kind=TypeError)
        alpha, other = other, older[0]
    if type(alpha) is int and alpha == 1:
        return other
    if isinstance(other, Tensor) and other.dtype is getattr(input, "dtype", None):
        kind = other.dtype
    else:
        kind = result_type(input, other)
    require(is_inexact(kind) or not isinstance(alpha, float), "{} needs an integer alpha", kind)
    if not isinstance(other, Tensor):
        return other * alpha  # type: ignore[no-any-return]
    return in_dtype(in_dtype(other, kind) * alpha, kind)


@both
@fast(fn.add, Plain.TENSOR, Plain.OPERAND)
def add(input: Value, other: Value, *older: Tensor, alpha: Value = 1) -> Tensor:
    """`input + alpha * other`."""
    return fn.add(*operands(input, _term(input, other, older, alpha)))


@both
@fast(fn.subtract, Plain.TENSOR, Plain.OPERAND)
def sub(input: Value, other: Value, *older: Tensor, alpha: Value = 1) -> Tensor:
    """`input - alpha * other`."""
    return fn.subtract(*operands(input, _term(input, other, older, alpha)))


@method
@fast(operator.iadd, Plain.TENSOR, Plain.OPERAND)
def add_(input: Tensor, other: Value, *older: Tensor, alpha: Value = 1) -> Tensor:
    """`add`, in place."""
    return fn.add(input, _term(input, other, older, alpha), out=input)


@method
@fast(operator.isub, Plain.TENSOR, Plain.OPERAND)
def sub_(input: Tensor, other: Value, *older: Tensor, alpha: Value = 1) -> Tensor:
    """`sub`, in place."""
    return fn.subtract(input, _term(input, other, older, alpha), out=input)


@function
def rsub(input: Tensor, other: Value, *, alpha: Value = 1) -> Tensor:
    """`other - alpha * input`."""
    return sub(other, input, alpha=alpha)


offer_binary(writable, "mul", fn.multiply)
offer_binary(writable, "true_divide", fn.divide)


@writable
@fast(fn.divide, Plain.TENSOR, Plain.OPERAND)
def div(input: Value, other: Value, *, rounding_mode: str | None = None) -> Tensor:
    """The quotient: true by default, or rounded as 'floor' or 'trunc' says."""
    if rounding_mode not in _DIVISIONS:
        raise ArgumentError(f"rounding_mode is None, 'floor' or 'trunc', not {rounding_mode!r}")
    return _DIVISIONS[rounding_mode](*operands(input, other))


@writable
@fast(fn.pow, Plain.FLOATS, Plain.OPERAND)
def pow(input: Value, exponent: Value) -> Tensor:
    """`input` to the power `exponent`. Between integer tensors, a negative power is truncated."""
    base, power = operands(input, exponent)
    if not isinstance(power, Tensor) or is_inexact(result_type(base, power)):
        return fn.pow(base, power)
    negative = power < 0
    result = fn.pow(base, fn.where(negative, power & 1, power))
    return fn.where(negative & (base != 1) & (base != -1), 0, result)


@writable
def float_power(input: Value, exponent: Value) -> Tensor:
    """`pow` in double precision."""
    kind = complex128 if result_type(input, exponent).is_complex else float64
    base, power = (in_dtype(x, kind) if isinstance(x, Tensor) else x for x in (input, exponent))
    return fn.pow(*operands(base, power))


# The operators in place skip the temporary result.
for _name, _operator in (("mul_", operator.imul), ("div_", operator.itruediv)):
    method(fast(_operator, Plain.TENSOR, Plain.OPERAND)(getattr(Tensor, _name)))


def _factor_and_pair(tensors: tuple[Any, ...], value: Any) -> tuple[Any, Tensor, Tensor]:
    """Old programs put the factor before the two tensors, and give it no name."""
    factor, first, second = (value, *tensors)[-3:]
    is_pair = isinstance(first, Tensor) and isinstance(second, Tensor) and len(tensors) <= 3
    require(is_pair, "expected two tensors after input", kind=TypeError)
    return factor, first, second


@writable
def addcmul(input: Tensor, tensor1: Any, tensor2: Any, *older: Tensor, value: Value = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
    factor, first, second = _factor_and_pair((tensor1, tensor2, *older), value)
    return add(input, first * second, alpha=factor)


@writable
def addcdiv(input: Tensor, tensor1: Any, tensor2: Any, *older: Tensor, value: Value = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
    factor, first, second = _factor_and_pair((tensor1, tensor2, *older), value)
    require(is_inexact(result_type(first, second)), "two integer tensors cannot be divided here")
    return add(input, first / second, alpha=factor)


@writable
def lerp(input: Tensor, end: Tensor, weight: Value) -> Tensor:
    """The point that lies the fraction `weight` of the way from `input` to `end`."""
    require_one_dtype(input, end)
    require_inexact(input, NotImplementedError)
    if isinstance(weight, Tensor):
        weight = weight if weight.ndim else in_dtype(weight, input.dtype)
        require_one_dtype(input, weight)
    return fn.lerp(input, end, weight)


@writable_function
def clamp(input: Tensor, min: Value | None = None, max: Value | None = None) -> Tensor:
    """Each element limited to the range from `min` to `max`, one of which may be left out."""
    bounds = [bound for bound in (min, max) if bound is not None]
    require(bounds, "at least one of min and max must be given")
    for bound in bounds:
        if isinstance(bound, Tensor) or not input.dtype.is_floating_point:
            input = in_dtype(input, result_type(input, bound))
    if not input.dtype.is_floating_point:
        return fn.clip(input, min, max)
    return fn.clamp(input, -math.inf if min is None else min, math.inf if max is None else max)


@writable_function
def clamp_min(input: Tensor, min: Value) -> Tensor:
    """Each element, raised to `min` if it is less."""
    return clamp(input, min, None)


@writable_function
def clamp_max(input: Tensor, max: Value) -> Tensor:
    """Each element, lowered to `max` if it is more."""
    return clamp(input, None, max)


@both
def fmax(input: Tensor, other: Tensor) -> Tensor:
    """The larger of each pair, where a number beats a NaN."""
    return fn.fmax(*promoted(input, other))


@both
def fmin(input: Tensor, other: Tensor) -> Tensor:
    """The smaller of each pair, where a number beats a NaN."""
    return fn.fmin(*promoted(input, other))


@writable
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    """One for a positive element, `values` for a zero, and otherwise zero."""
    require_one_dtype(input, values)
    at_zero = values if values.ndim else fn.to_device(values, input.device)
    return fn.where(fn.isnan(input), False, fn.heaviside(input, at_zero))


def _integers(input: Tensor, other: Tensor) -> tuple[Value, Value]:
    kind = result_type(input, other)
    is_integer = not is_inexact(kind) and kind is not boolean
    require(is_integer, "not defined for {}", kind, kind=NotImplementedError)
    return promoted(input, other)


@writable_function
def gcd(input: Tensor, other: Tensor) -> Tensor:
    """The greatest common divisor of each pair of integers."""
    return fn.gcd(*_integers(input, other))


@writable_function
def lcm(input: Tensor, other: Tensor) -> Tensor:
    """The least common multiple of each pair of integers."""
    return fn.lcm(*_integers(input, other))


@function
def fill(input: Tensor, value: Value) -> Tensor:
    """A tensor like `input`, with `value` in every place."""
    require(as_tensor(value).ndim == 0, "value must be a number or have no dimensions")
    result = fn.copy(input)
    result[...] = value
    return result


alias(subtract="sub", multiply="mul", divide="div", clip="clamp")
