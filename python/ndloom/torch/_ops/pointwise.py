"""Elementwise functions that the core has as they are, or nearly so."""

from collections.abc import Callable

from ... import _functions as fn
from ..._foundation.shortcut import Plain
from .._dtypes import bool as boolean
from .._dtypes import float32, get_default_dtype, int64, result_type
from .._tensor import Tensor
from ..return_types import frexp as frexp_result
from ._arguments import Parts, Value, as_inexact, as_tensor, in_dtype, is_inexact, require
from ._forms import (
    alias,
    both,
    fast,
    function,
    in_place_form,
    method,
    named,
    writable,
    writable_function,
)

Native = Callable[..., Tensor]
Offer = Callable[[Native], Native]


def _summary(native: Native, parameters: str) -> str:
    sentence = (native.__doc__ or "").rpartition("\n")[2]
    return f"{sentence} It works on each element; {parameters}."


def offer_unary(offer: Offer, name: str, native: Native) -> None:
    """Offers a native function of one tensor under PyTorch's names."""

    def unary(input: Tensor) -> Tensor:
        return native(input)

    offer(fast(native, Plain.TENSOR)(named(unary, name, _summary(native, "x is `input`"))))


def operands(input: Value, other: Value) -> tuple[Value, Value]:
    """The pair with at least one tensor in it, from which a result takes its class."""
    return (input if isinstance(other, Tensor) else as_tensor(input)), other


def promoted(input: Value, other: Value) -> tuple[Value, Value]:
    """`operands` in the dtype of their arithmetic, for formulas that know only the core's rule."""
    kind = result_type(input, other)
    first, second = (in_dtype(x, kind) if isinstance(x, Tensor) else x for x in (input, other))
    return operands(first, second)


def unrounded(input: Tensor) -> Tensor:
    """`as_inexact` for the core's functions that take exact differences, and then give float32."""
    return input if get_default_dtype() is float32 else as_inexact(input)


def offer_binary(offer: Offer, name: str, native: Native) -> None:
    """Offers a native function of two tensors or numbers under PyTorch's names."""

    def binary(input: Value, other: Value) -> Tensor:
        return native(*operands(input, other))

    summary = _summary(native, "a is `input` and b is `other`")
    offer(fast(native, Plain.TENSOR, Plain.OPERAND)(named(binary, name, summary)))


for _name in (
    *("abs", "ceil", "floor", "trunc", "frac", "reciprocal", "sqrt", "rsqrt"),
    *("exp", "expm1", "log", "log2", "log10", "log1p", "exp2", "erf", "erfc", "sigmoid", "relu"),
    *("sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
):
    offer_unary(writable_function, _name, getattr(fn, _name))
offer_unary(writable_function, "neg", fn.negative)
for _name in ("erfinv", "lgamma", "digamma"):
    offer_unary(writable, _name, getattr(fn, _name))
offer_unary(writable, "bitwise_not", fn.bitwise_invert)
offer_unary(both, "signbit", fn.signbit)

for _name in (
    *("floor_divide", "remainder", "fmod", "atan2", "hypot", "copysign", "nextafter"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift"),
):
    offer_binary(writable, _name, getattr(fn, _name))
offer_binary(both, "logaddexp", fn.logaddexp)


@both
def positive(input: Tensor) -> Tensor:
    """`input` itself."""
    require(input.dtype is not boolean, "not defined for bools")
    return input


@writable_function
@fast(fn.square, Plain.FLOATS)
def square(input: Tensor) -> Tensor:
    """Each element times itself."""
    return fn.square(in_dtype(input, int64 if input.dtype is boolean else None))


@writable
def sgn(input: Tensor) -> Tensor:
    """Each element divided by its magnitude; zero for zero, and for a real NaN."""
    if input.dtype is boolean:
        return fn.copy(input)
    return fn.sign(fn.where(fn.isnan(input), 0, input) if input.dtype.is_floating_point else input)


@writable
def sign(input: Tensor) -> Tensor:
    """-1, 0 or 1 for each real element."""
    require(not input.dtype.is_complex, "use sgn for {}", input.dtype, kind=NotImplementedError)
    return sgn(input)


@writable_function
@fast(fn.round, Plain.TENSOR)
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """Each element rounded to `decimals` places, with halves going to the even neighbour."""
    if decimals == 0:
        return fn.round(input)
    require(input.dtype.is_floating_point, "decimals needs floats", kind=NotImplementedError)
    return fn.round_decimals(input, decimals)


@writable_function
def deg2rad(input: Tensor) -> Tensor:
    """Angles in degrees, as radians."""
    return fn.deg2rad(as_inexact(input))


@writable_function
def rad2deg(input: Tensor) -> Tensor:
    """Angles in radians, as degrees."""
    return fn.rad2deg(as_inexact(input))


@both
def logaddexp2(input: Tensor, other: Tensor) -> Tensor:
    """`log2(2**input + 2**other)`, without overflow."""
    return fn.logaddexp2(*promoted(input, other))


@writable_function
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    """`input * 2**other`."""
    kind = result_type(input, other)
    scaled = in_dtype(input, kind if is_inexact(kind) else get_default_dtype())
    return in_dtype(fn.ldexp(scaled, other), scaled.dtype)


@both
def frexp(input: Tensor) -> Parts:
    """Mantissas of magnitude in [0.5, 1), and the int32 powers of two that restore `input`."""
    require(input.dtype.is_floating_point, "expected a floating-point dtype, not {}", input.dtype)
    return frexp_result(fn.frexp(input))


@writable_function
def sinc(input: Tensor) -> Tensor:
    """`sin(pi * x) / (pi * x)`, which is one at zero."""
    return fn.sinc(as_inexact(input))


@writable_function
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """`log(p / (1 - p))`; with `eps`, each p is first kept that far from zero and one."""
    return fn.logit(as_inexact(input), None if eps is None or eps < 0 else eps)


@writable_function
def xlogy(input: Value, other: Value) -> Tensor:
    """`input * log(other)`, which is zero where `input` is, unless `other` is NaN."""
    return fn.xlogy(*promoted(input, other))


@writable_function
def i0(input: Tensor) -> Tensor:
    """The modified Bessel function of the first kind and order zero."""
    return fn.i0(as_inexact(input))


@writable
def igamma(input: Tensor, other: Tensor) -> Tensor:
    """The regularized lower incomplete gamma function of shape `input`, up to `other`."""
    return fn.gammainc(*promoted(input, other))


@writable
def igammac(input: Tensor, other: Tensor) -> Tensor:
    """One less `igamma`, without cancellation."""
    return fn.gammaincc(*promoted(input, other))


@function
def polygamma(n: int, input: Tensor) -> Tensor:
    """The `n`-th derivative of `digamma`."""
    require(n >= 0, "n must not be negative, not {}", n)
    return fn.polygamma(n, as_inexact(input))


def _polygamma_method(input: Tensor, n: int) -> Tensor:
    return polygamma(n, input)


method(in_place_form(method(named(_polygamma_method, "polygamma", polygamma.__doc__))))


@writable
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the gamma function of dimension `p`."""
    return fn.mvlgamma(as_inexact(input), p)


@writable_function
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """`input` with numbers for NaN and the infinities: by default zero and the dtype's limits."""
    return fn.nan_to_num(input, 0.0 if nan is None else nan, posinf, neginf)


alias(absolute="abs", negative="neg", fix="trunc", arctan2="atan2")
alias(arcsin="asin", arccos="acos", arctan="atan")
alias(arcsinh="asinh", arccosh="acosh", arctanh="atanh")
