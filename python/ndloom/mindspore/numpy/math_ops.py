"""Arithmetic, comparisons and reductions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ... import _functions as fn
from ... import _parts
from .._arguments import Axes, converted, is_exact
from .._overloads import Overloads
from ..common import dtype as mstype
from ..common.tensor import Tensor
from ..ops import function as f
from .array_creations import asarray, dtype_of

__all__ = [
    "abs", "absolute", "add", "amax", "amin", "arccos", "arccosh", "arcsin", "arcsinh", "arctan",
    "arctan2", "arctanh", "argmax", "argmin", "around", "array_equal", "average", "bitwise_and",
    "bitwise_not", "bitwise_or", "bitwise_xor", "ceil", "clip", "copysign", "cos", "cosh",
    "count_nonzero", "cumprod", "cumsum", "deg2rad", "diff", "divide", "dot", "equal", "exp",
    "exp2", "expm1", "fabs", "fix", "floor", "floor_divide", "fmod", "gcd", "greater",
    "greater_equal", "heaviside", "hypot", "inner", "invert", "isclose", "isfinite", "isinf",
    "isnan", "isneginf", "isposinf", "kron", "lcm", "less", "less_equal", "log", "log1p", "log2",
    "log10", "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor", "matmul",
    "matrix_power", "max", "maximum", "mean", "min", "minimum", "mod", "multiply", "nanmean",
    "nansum", "negative", "norm", "not_equal", "outer", "positive", "power", "ptp", "rad2deg",
    "radians", "reciprocal", "remainder", "rint", "round", "sign", "signbit", "sin", "sinh", "sqrt",
    "square", "std", "subtract", "sum", "tan", "tanh", "tensordot", "trace", "true_divide", "trunc",
    "var",
]  # fmt: skip

Function = Callable[..., Tensor]


def _like(operator: Function, function: Function) -> Function:
    function.__name__ = function.__qualname__ = operator.__name__
    function.__doc__ = f"`ops.{operator.__name__}`, with its result converted to `dtype`."
    return function


def _unary(operator: Function) -> Function:
    def function(x: Any, dtype: Any = None) -> Tensor:
        return converted(operator(asarray(x)), dtype_of(dtype))

    return _like(operator, function)


def _binary(operator: Function) -> Function:
    def function(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
        first = x1 if isinstance(x2, Tensor) else asarray(x1)
        return converted(operator(first, x2), dtype_of(dtype))

    return _like(operator, function)


abs = absolute = fabs = _unary(f.abs)
arccos = _unary(f.acos)
arccosh = _unary(f.acosh)
arcsin = _unary(f.asin)
arcsinh = _unary(f.asinh)
arctan = _unary(f.atan)
arctanh = _unary(f.atanh)
bitwise_not = invert = _unary(f.invert)
ceil = _unary(f.ceil)
cos = _unary(f.cos)
cosh = _unary(f.cosh)
deg2rad = radians = _unary(f.deg2rad)
exp = _unary(f.exp)
exp2 = _unary(f.exp2)
expm1 = _unary(f.expm1)
fix = trunc = _unary(f.trunc)
floor = _unary(f.floor)
isfinite = _unary(f.isfinite)
isinf = _unary(f.isinf)
isnan = _unary(f.isnan)
isneginf = _unary(f.isneginf)
isposinf = _unary(f.isposinf)
log = _unary(f.log)
log10 = _unary(f.log10)
log1p = _unary(f.log1p)
log2 = _unary(f.log2)
logical_not = _unary(f.logical_not)
negative = _unary(f.negative)
positive = _unary(f.positive)
rad2deg = _unary(f.rad2deg)
reciprocal = _unary(f.reciprocal)
rint = _unary(f.round)
sign = _unary(f.sign)
signbit = _unary(f.signbit)
sin = _unary(f.sin)
sinh = _unary(f.sinh)
sqrt = _unary(f.sqrt)
square = _unary(f.square)
tan = _unary(f.tan)
tanh = _unary(f.tanh)

add = _binary(f.add)
arctan2 = _binary(f.atan2)
bitwise_and = _binary(f.bitwise_and)
bitwise_or = _binary(f.bitwise_or)
bitwise_xor = _binary(f.bitwise_xor)
copysign = _binary(f.copysign)
divide = true_divide = _binary(f.true_divide)
equal = _binary(f.equal)
floor_divide = _binary(f.floor_divide)
fmod = _binary(f.fmod)
gcd = _binary(f.gcd)
greater = _binary(f.greater)
greater_equal = _binary(f.greater_equal)
heaviside = _binary(f.heaviside)
hypot = _binary(f.hypot)
lcm = _binary(f.lcm)
less = _binary(f.less)
less_equal = _binary(f.less_equal)
logaddexp = _binary(f.logaddexp)
logical_and = _binary(f.logical_and)
logical_or = _binary(f.logical_or)
logical_xor = _binary(f.logical_xor)
matmul = _binary(f.matmul)
maximum = _binary(f.maximum)
minimum = _binary(f.minimum)
mod = remainder = _binary(f.remainder)
multiply = _binary(f.multiply)
not_equal = _binary(f.not_equal)
power = _binary(f.pow)
subtract = _binary(f.sub)

ptp = Overloads.ptp
trace = Overloads.trace


def around(a: Any, decimals: int = 0) -> Tensor:
    """The nearest numbers with so many decimals."""
    return f.round(asarray(a), decimals=decimals)


round = around


def clip(x: Tensor, xmin: Any, xmax: Any, dtype: Any = None) -> Tensor:
    """`x`, limited to a range, of which one end may be None."""
    return converted(f.clamp(x, xmin, xmax), dtype_of(dtype))


def isclose(
    a: Any, b: Any, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Whether the two differ by at most `atol + rtol * abs(b)`."""
    return f.isclose(asarray(a), asarray(b), rtol, atol, equal_nan)


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Tensor:
    """Whether the two agree in shape and in every element."""
    return fn.array_equal(asarray(a1), asarray(a2), equal_nan=bool(equal_nan))


def sum(
    a: Any, axis: Axes = None, dtype: Any = None, keepdims: bool = False, initial: Any = None
) -> Tensor:
    """`initial` plus the sum along `axis`, or of everything."""
    total: Tensor = Overloads.sum(asarray(a), axis, dtype_of(dtype), keepdims, initial)
    return total


def mean(a: Tensor, axis: Axes = None, keepdims: bool = False, dtype: Any = None) -> Tensor:
    """The mean along `axis`, or of everything; by default in the dtype of `a`."""
    return f.mean(asarray(a, dtype), axis, keepdims)


def average(x: Tensor, axis: Axes = None, weights: Any = None, returned: bool = False) -> Any:
    """The weighted mean along `axis`; with `returned`, also the sum of the weights."""
    shares = asarray(1 if weights is None else weights, mstype.float32 if is_exact(x) else x.dtype)
    if shares.ndim and shares.shape != x.shape and not (shares.ndim == 1 and isinstance(axis, int)):
        raise ValueError(f"average: weights of shape {shares.shape} do not fit {x.shape}")
    result = fn.average(x, shares, axis)
    if not returned:
        return result
    if shares.ndim == 1 and isinstance(axis, int):
        shares = fn.moveaxis(shares[(None,) * (x.ndim - 1)], -1, axis)
    return result, fn.sum(fn.broadcast_to(shares, x.shape), axis)


def var(x: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The variance, which divides by the count less `ddof`."""
    return f.var(x, axis, ddof, keepdims)


def std(x: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The square root of `var`."""
    return f.std(x, axis, ddof, keepdims)


def amax(
    a: Tensor, axis: Axes = None, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Tensor:
    """The largest of `initial` and the elements along `axis` that `where` admits."""
    return f.amax(a, axis, keepdims, initial=initial, where=where)


def amin(
    a: Tensor, axis: Axes = None, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Tensor:
    """The smallest of `initial` and the elements along `axis` that `where` admits."""
    return f.amin(a, axis, keepdims, initial=initial, where=where)


max = amax
min = amin


def argmax(a: Any, axis: int | None = None) -> Tensor:
    """Where the largest element first occurs."""
    return f.argmax(asarray(a), axis)


def argmin(a: Any, axis: int | None = None) -> Tensor:
    """Where the smallest element first occurs."""
    return f.argmin(asarray(a), axis)


def count_nonzero(x: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """How many elements along `axis` are not zero."""
    return f.count_nonzero(x, axis, keepdims)


def nansum(a: Any, axis: Axes = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The sum with NaN counted as zero."""
    return f.nansum(asarray(a), axis, keepdims, dtype=dtype_of(dtype))


def nanmean(a: Any, axis: Axes = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The mean of the elements that are not NaN."""
    return f.nanmean(asarray(a), axis, keepdims, dtype=dtype_of(dtype))


def cumsum(a: Tensor, axis: int | None = None, dtype: Any = None) -> Tensor:
    """The running sum along `axis`, or through all elements."""
    totals: Tensor = Overloads.cumsum(a, axis, dtype_of(dtype))
    return totals


def cumprod(a: Any, axis: int | None = None, dtype: Any = None) -> Tensor:
    """The running product along `axis`, or through all elements."""
    source = asarray(a, dtype)
    return f.cumprod(f.ravel(source) if axis is None else source, axis or 0, source.dtype)


def diff(a: Tensor, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Tensor:
    """The `n`-th differences of neighbours along `axis`."""
    return f.diff(a, n, axis, prepend, append)


def dot(a: Tensor, b: Tensor) -> Tensor:
    """The last axis of `a` summed against the second-to-last, or only, axis of `b`."""
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return _parts.tensordot_pairs(a, b, -1, -1 if b.ndim == 1 else -2)


def inner(a: Tensor, b: Tensor) -> Tensor:
    """The last axes of the two summed against each other."""
    return f.inner(a, b)


def outer(a: Tensor, b: Tensor) -> Tensor:
    """The matrix of products of the elements of the two."""
    return f.outer(f.ravel(a), f.ravel(b))


def tensordot(a: Tensor, b: Tensor, axes: int | Sequence[Any] = 2) -> Tensor:
    """The sum of products over two lists of axes, or over so many last and first axes."""
    return f.tensor_dot(a, b, axes)


def kron(a: Tensor, b: Tensor) -> Tensor:
    """The Kronecker product."""
    return f.kron(a, b)


def matrix_power(a: Tensor, n: int) -> Tensor:
    """The `n`-th power of each matrix."""
    return f.matrix_power(a, n)


def norm(x: Tensor, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """A vector norm over one axis or a matrix norm over two; by default the Euclidean norm."""
    return f.norm(x, ord, axis, keepdims)
