"""Elementwise functions."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

from .... import _functions as fn
from ...._foundation.shortcut import Plain, shortcut
from ..._arguments import (
    Operand,
    as_operand,
    choose,
    is_exact,
    require_one_dtype,
    require_tensor,
)
from ...common import dtype as mstype
from ...common.tensor import Tensor

__all__ = [
    "abs", "absolute", "accumulate_n", "acos", "acosh", "add", "addcdiv", "addcmul", "addn",
    "angle", "approximate_equal", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2",
    "arctanh", "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_left_shift",
    "bitwise_or", "bitwise_right_shift", "bitwise_xor", "ceil", "clamp", "clip", "conj", "copysign",
    "cos", "cosh", "deg2rad", "digamma", "div", "divide", "eq", "equal", "erf", "erfc", "erfinv",
    "exp", "exp2", "expm1", "float_power", "floor", "floor_div", "floor_divide", "floor_mod",
    "floordiv", "floormod", "fmax", "fmin", "fmod", "frac", "gcd", "ge", "greater", "greater_equal",
    "gt", "heaviside", "hypot", "imag", "inv", "invert", "isclose", "isfinite", "isinf", "isnan",
    "isneginf", "isposinf", "isreal", "lcm", "ldexp", "le", "lerp", "less", "less_equal", "lgamma",
    "log", "log1p", "log2", "log10", "logaddexp", "logaddexp2", "logical_and", "logical_not",
    "logical_or", "logical_xor", "logit", "lt", "maximum", "minimum", "mul", "multiply", "mvlgamma",
    "nan_to_num", "ne", "neg", "negative", "nextafter", "not_equal", "polar", "polygamma",
    "positive", "pow", "pows", "rad2deg", "real", "reciprocal", "remainder", "round", "rsqrt",
    "sgn", "sigmoid", "sign", "signbit", "sin", "sinc", "sinh", "sqrt", "square", "sub", "subtract",
    "tan", "tanh", "tensor_add", "tensor_div", "tensor_exp", "tensor_expm1", "tensor_floordiv",
    "tensor_ge", "tensor_gt", "tensor_le", "tensor_lt", "tensor_mod", "tensor_mul", "tensor_pow",
    "tensor_sub", "true_divide", "trunc", "truncate_div", "truncate_mod", "view_as_real", "xdivy",
    "xlogy",
]  # fmt: skip


def _elementwise(name: str, native: Callable[..., Any], *parameters: str) -> Callable[..., Tensor]:
    """A row of the core's table, under MindSpore's names for it and for its parameters."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(each, kind) for each in parameters])

    def function(*args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) != len(parameters):
            args = signature.bind(*args, **kwargs).args
        if len(args) == 1:
            return native(require_tensor(name, args[0]))
        return native(*_with_a_tensor(*args))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = (native.__doc__ or "").strip().splitlines()[-1]
    function.__signature__ = signature  # type: ignore[attr-defined]
    return shortcut(native, *(Plain.TENSOR, Plain.OPERAND)[: len(parameters)])(function)


def _with_a_tensor(a: Any, b: Any) -> tuple[Any, Any]:
    return (a, b) if isinstance(b, Tensor) else (as_operand(a), b)


def _unary(name: str, native: Callable[..., Any] | None = None) -> Callable[..., Tensor]:
    return _elementwise(name, native or getattr(fn, name), "input")


def _binary(name: str, native: Callable[..., Any] | None = None) -> Callable[..., Tensor]:
    return _elementwise(name, native or getattr(fn, name), "input", "other")


abs = absolute = _unary("abs")
acos = arccos = _unary("acos")
acosh = arccosh = _unary("acosh")
asin = _unary("asin")
arcsin = _elementwise("arcsin", fn.asin, "x")
asinh = arcsinh = _unary("asinh")
atan = arctan = _unary("atan")
atanh = arctanh = _unary("atanh")
ceil = _unary("ceil")
conj = _unary("conj")
cos = _unary("cos")
cosh = _unary("cosh")
digamma = _unary("digamma")
erf = _unary("erf")
erfc = _unary("erfc")
erfinv = _unary("erfinv")
exp = tensor_exp = _unary("exp")
exp2 = _unary("exp2")
expm1 = tensor_expm1 = _unary("expm1")
floor = _unary("floor")
frac = _elementwise("frac", fn.frac, "x")
imag = _unary("imag")
inv = _elementwise("inv", fn.reciprocal, "x")
invert = _elementwise("invert", fn.bitwise_invert, "x")
isfinite = _unary("isfinite")
isinf = _unary("isinf")
isnan = _unary("isnan")
lgamma = _unary("lgamma")
log = _unary("log")
log10 = _unary("log10")
log1p = _unary("log1p")
log2 = _unary("log2")
logical_not = _unary("logical_not")
neg = negative = _unary("neg", fn.negative)
positive = _unary("positive")
real = _unary("real")
reciprocal = _unary("reciprocal")
rsqrt = _unary("rsqrt")
sigmoid = _unary("sigmoid")
sign = sgn = _unary("sign")
signbit = _unary("signbit")
sin = _unary("sin")
sinc = _unary("sinc")
sinh = _unary("sinh")
sqrt = _elementwise("sqrt", fn.sqrt, "x")
square = _unary("square")
tan = _unary("tan")
tanh = _unary("tanh")
trunc = _unary("trunc")

add = tensor_add = _binary("add")
atan2 = arctan2 = _binary("atan2")
bitwise_and = _binary("bitwise_and")
bitwise_left_shift = _binary("bitwise_left_shift")
bitwise_or = _binary("bitwise_or")
bitwise_right_shift = _binary("bitwise_right_shift")
bitwise_xor = _binary("bitwise_xor")
copysign = _elementwise("copysign", fn.copysign, "x", "other")
equal = eq = _binary("equal")
floor_div = floordiv = tensor_floordiv = _elementwise("floor_div", fn.floor_divide, "x", "y")
floor_divide = _binary("floor_divide")
floor_mod = floormod = tensor_mod = _elementwise("floor_mod", fn.remainder, "x", "y")
fmod = _binary("fmod")
greater = gt = tensor_gt = _binary("greater")
greater_equal = ge = tensor_ge = _binary("greater_equal")
hypot = _binary("hypot")
less = lt = tensor_lt = _binary("less")
less_equal = le = tensor_le = _binary("less_equal")
logaddexp = _binary("logaddexp")
logical_and = _binary("logical_and")
logical_or = _binary("logical_or")
logical_xor = _binary("logical_xor")
maximum = _binary("maximum")
minimum = _binary("minimum")
mul = multiply = tensor_mul = _binary("mul", fn.multiply)
nextafter = _binary("nextafter")
not_equal = ne = _binary("not_equal")
pow = pows = tensor_pow = _elementwise("pow", fn.pow, "input", "exponent")
remainder = _binary("remainder")
sub = tensor_sub = _binary("sub", fn.subtract)
true_divide = _elementwise("true_divide", fn.divide, "dividend", "divisor")
truncate_div = _elementwise("truncate_div", fn.trunc_divide, "x", "y")
truncate_mod = _elementwise("truncate_mod", fn.fmod, "x", "y")
xlogy = _binary("xlogy")


def subtract(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    """`input` less `alpha` times `other`."""
    return sub(input, other if alpha == 1 else other * alpha)


@shortcut(fn.divide, Plain.TENSOR, Plain.OPERAND)
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """The quotient: exact, or rounded as 'floor' or 'trunc' says."""
    quotients = {None: true_divide, "floor": floor_divide, "trunc": truncate_div}
    return quotients[choose("div", "rounding_mode", rounding_mode, *quotients)](input, other)


divide = div


def tensor_div(x: Operand, y: Operand) -> Tensor:
    """The quotient in the operands' dtype, so that of integers is truncated."""
    whole = all(isinstance(z, int) or (isinstance(z, Tensor) and is_exact(z)) for z in (x, y))
    return div(x, y, rounding_mode="trunc" if whole else None)


def xdivy(x: Operand, y: Operand) -> Tensor:
    """`x / y`, but zero wherever `x` is."""
    return fn.xdivy(x if isinstance(y, Tensor) else as_operand(x), y)


def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """The nearest numbers with so many decimals; halves go to the even neighbour."""
    require_tensor("round", input)
    return fn.round_decimals(input, decimals) if decimals else fn.round(input)


def deg2rad(x: Tensor) -> Tensor:
    """Degrees as radians."""
    return fn.deg2rad(require_tensor("deg2rad", x))


def rad2deg(x: Tensor) -> Tensor:
    """Radians as degrees."""
    return fn.rad2deg(require_tensor("rad2deg", x))


def angle(input: Tensor) -> Tensor:
    """The argument of each complex number."""
    return fn.angle(require_tensor("angle", input))


def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers with these magnitudes and arguments."""
    return fn.polar(abs, angle)


def isposinf(input: Tensor) -> Tensor:
    """Whether each element is plus infinity."""
    return equal(input, math.inf)


def isneginf(input: Tensor) -> Tensor:
    """Whether each element is minus infinity."""
    return equal(input, -math.inf)


def isreal(input: Tensor) -> Tensor:
    """Whether each element's imaginary part is zero."""
    return imag(input) == 0


def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Whether the two differ by at most `atol + rtol * abs(other)`."""
    return fn.isclose(input, other, rtol=rtol, atol=atol, equal_nan=equal_nan)


def approximate_equal(x: Tensor, y: Tensor, tolerance: float = 1e-05) -> Tensor:
    """Whether the two differ by less than `tolerance`."""
    return abs(x - y) < tolerance


def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """The inverse of the sigmoid, of `input` kept at least `eps` away from zero and one."""
    return fn.logit(input, None if eps is None or eps < 0 else eps)


def logaddexp2(input: Tensor, other: Tensor) -> Tensor:
    """`log2(2 ** input + 2 ** other)`, without overflow."""
    return fn.logaddexp2(input, other)


def nan_to_num(
    input: Tensor,
    nan: float | None = None,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Tensor:
    """NaN and the infinities replaced; by default with zero and the dtype's extremes."""
    return fn.nan_to_num(input, nan or 0.0, posinf, neginf)


def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """The point that lies the fraction `weight` of the way from `input` to `end`."""
    return fn.lerp(input, end, weight)


def fmax(input: Tensor, other: Tensor) -> Tensor:
    """The larger of the two, or the one that is not NaN."""
    return fn.fmax(input, other)


def fmin(input: Tensor, other: Tensor) -> Tensor:
    """The smaller of the two, or the one that is not NaN."""
    return fn.fmin(input, other)


def heaviside(input: Tensor, values: Tensor) -> Tensor:
    """Zero below zero, one above it, and `values` at it."""
    return fn.heaviside(require_tensor("heaviside", input), values)


def ldexp(x: Tensor, other: Tensor) -> Tensor:
    """`x` times two to the power `other`."""
    return fn.ldexp(x, other)


def float_power(input: Operand, exponent: Operand) -> Tensor:
    """The power, computed in float64."""
    return pow(Tensor(input, mstype.float64), Tensor(exponent, mstype.float64))


def gcd(input: Tensor, other: Tensor) -> Tensor:
    """The greatest common divisor of integers."""
    return fn.gcd(input, other)


def lcm(input: Tensor, other: Tensor) -> Tensor:
    """The least common multiple of integers."""
    return fn.lcm(input, other)


def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, value: Operand = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
    return input + value * tensor1 * tensor2


def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, value: Operand = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
    return input + value * tensor1 / tensor2


def addn(x: Sequence[Tensor]) -> Tensor:
    """The sum of tensors that agree in shape and dtype."""
    return fn.add_n(require_one_dtype("addn", x))


accumulate_n = addn


def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`input`, limited to the range from `min` to `max`. One of the two may be left out."""
    require_tensor("clamp", input)
    if min is None and max is None:
        raise ValueError("clamp: at least one of min and max must be given")
    if min is not None and max is not None:
        return fn.clamp(input, min, max)
    return fn.clip(input, min, max)


clip = clamp


def polygamma(n: int | Tensor, input: Tensor) -> Tensor:
    """The `n`-th derivative of `digamma`."""
    return fn.polygamma(int(n), input)


def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""
    return fn.mvlgamma(input, p)


def view_as_real(input: Tensor) -> Tensor:
    """The real and imaginary parts of complex numbers, along a new last axis."""
    return fn.stack((real(input), imag(input)), -1)
