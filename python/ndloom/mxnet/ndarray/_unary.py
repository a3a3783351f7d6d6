"""Elementwise operators of one array. The result has its dtype, integers included."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy

from ... import _core, _functions
from ..._foundation.shortcut import Plain, shortcut
from ..base import MXNetError
from ._operator import (
    also_method,
    cast_to,
    filled_like,
    is_float,
    named,
    operator,
    require_count,
)
from .ndarray import NDArray, require_dense, scalar_type

__all__ = [
    "BlockGrad", "Cast", "abs", "amp_cast", "amp_multicast", "arccos", "arccosh", "arcsin",
    "arcsinh", "arctan", "arctanh", "cast", "cast_storage", "cbrt", "ceil", "clip", "cos", "cosh",
    "degrees", "erf", "erfinv", "exp", "expm1", "fix", "floor", "gamma", "gammaln", "identity",
    "log", "log1p", "log2", "log10", "logical_not", "negative", "ones_like", "radians", "rcbrt",
    "reciprocal", "relu", "rint", "round", "rsqrt", "sigmoid", "sign", "sin", "sinh", "softsign",
    "sqrt", "square", "stop_gradient", "tan", "tanh", "trunc", "zeros_like",
]  # fmt: skip

_Operator = Callable[..., NDArray]


def _exact(name: str, native: _Operator, summary: str) -> _Operator:
    """An operator whose native function keeps every dtype."""

    @named(name, summary)
    def function(data: NDArray) -> NDArray:
        return native(data)

    return shortcut(native, Plain.TENSOR)(operator(function))


def _real(name: str, formula: _Operator, summary: str) -> _Operator:
    """An operator that computes integers as float64, and truncates the result."""

    @named(name, summary)
    def function(data: NDArray) -> NDArray:
        return formula(data) if is_float(data) else _through_float64(formula, data)

    return operator(function)


def _through_float64(formula: _Operator, data: NDArray) -> NDArray:
    return cast_to(formula(cast_to(data, "float64")), data.dtype)


def _native(name: str, native: _Operator, summary: str) -> _Operator:
    """`_real` for a native function, which floats reach directly."""
    return shortcut(native, Plain.FLOATS)(_real(name, native, summary))


abs = _exact("abs", _functions.abs, "The magnitude of each element.")
sign = _exact("sign", _functions.sign, "-1, 0 or 1, by the sign of each element.")
negative = _exact("negative", _functions.negative, "Each element with the opposite sign.")
square = _exact("square", _functions.square, "Each element times itself.")
relu = _exact("relu", _functions.relu, "Each element, or zero in place of a negative one.")
ceil = _exact("ceil", _functions.ceil, "Each element rounded up.")
floor = _exact("floor", _functions.floor, "Each element rounded down.")
trunc = _exact("trunc", _functions.trunc, "Each element rounded toward zero.")
fix = _exact("fix", _functions.trunc, "Each element rounded toward zero.")
round = _exact("round", _functions.round_half_away, "The nearest integers; halves go from zero.")
rint = _exact("rint", _functions.round_half_down, "The nearest integers; halves go down.")

exp = _native("exp", _functions.exp, "e raised to each element.")
expm1 = _native("expm1", _functions.expm1, "exp(x) - 1, accurate near zero.")
log = _native("log", _functions.log, "The natural logarithm of each element.")
log1p = _native("log1p", _functions.log1p, "log(1 + x), accurate near zero.")
log2 = _native("log2", _functions.log2, "The base-2 logarithm of each element.")
log10 = _native("log10", _functions.log10, "The base-10 logarithm of each element.")
sqrt = _native("sqrt", _functions.sqrt, "The square root of each element.")
rsqrt = _native("rsqrt", _functions.rsqrt, "1 / sqrt(x).")
cbrt = _native("cbrt", _functions.cbrt, "The cube root of each element.")
rcbrt = _native("rcbrt", _functions.rcbrt, "1 / cbrt(x).")
reciprocal = _native("reciprocal", _functions.reciprocal, "1 / x.")
sin = _native("sin", _functions.sin, "The sine of each element, in radians.")
cos = _native("cos", _functions.cos, "The cosine of each element, in radians.")
tan = _native("tan", _functions.tan, "The tangent of each element, in radians.")
arcsin = _native("arcsin", _functions.asin, "The inverse sine of each element.")
arccos = _native("arccos", _functions.acos, "The inverse cosine of each element.")
arctan = _native("arctan", _functions.atan, "The inverse tangent of each element.")
sinh = _native("sinh", _functions.sinh, "The hyperbolic sine of each element.")
cosh = _native("cosh", _functions.cosh, "The hyperbolic cosine of each element.")
tanh = _native("tanh", _functions.tanh, "The hyperbolic tangent of each element.")
arcsinh = _native("arcsinh", _functions.asinh, "The inverse hyperbolic sine of each element.")
arccosh = _native("arccosh", _functions.acosh, "The inverse hyperbolic cosine of each element.")
arctanh = _native("arctanh", _functions.atanh, "The inverse hyperbolic tangent of each element.")
degrees = _native("degrees", _functions.rad2deg, "Each angle in radians, in degrees.")
radians = _native("radians", _functions.deg2rad, "Each angle in degrees, in radians.")
sigmoid = _native("sigmoid", _functions.sigmoid, "The logistic function, 1 / (1 + exp(-x)).")
softsign = _native("softsign", _functions.softsign, "x / (1 + |x|).")
erf = _native("erf", _functions.erf, "The error function of each element.")
erfinv = _native("erfinv", _functions.erfinv, "The inverse error function of each element.")
gamma = _native("gamma", _functions.gamma, "The gamma function of each element.")
gammaln = _native("gammaln", _functions.lgamma, "The logarithm of |gamma(x)|.")

for _method in (
    *(abs, sign, square, relu, ceil, floor, trunc, fix, round, rint, exp, expm1, log, log1p, log2),
    *(log10, sqrt, rsqrt, cbrt, rcbrt, reciprocal, sin, cos, tan, arcsin, arccos, arctan, sinh),
    *(cosh, tanh, arcsinh, arccosh, arctanh, degrees, radians, sigmoid),
):
    also_method(_method)


@operator
def logical_not(data: NDArray) -> NDArray:
    """1 where an element is zero, else 0."""
    return _functions.logical_not(data)


@also_method
@operator
def clip(data: NDArray, a_min: float, a_max: float) -> NDArray:
    """Each element, limited to the range from `a_min` to `a_max`."""
    if not is_float(data):
        limits = numpy.iinfo(data.dtype)
        a_min, a_max = (min(max(bound, limits.min), limits.max) for bound in (a_min, a_max))
    if a_min > a_max:
        return _functions.where(data > a_max, filled_like(data, a_max), a_min)
    return _functions.clamp(data, a_min, a_max)


@operator
def identity(data: NDArray) -> NDArray:
    """A copy."""
    return _functions.copy(data)


@operator
def stop_gradient(data: NDArray) -> NDArray:
    """A copy whose gradient with respect to `data` is zero."""
    return _functions.copy(_core.detach(data))


def _filled(data: NDArray, value: int, dtype: Any) -> NDArray:
    if dtype is not None and scalar_type(dtype) is not data.dtype:
        raise MXNetError(f"the result has the dtype of the array, {data.dtype}, not {dtype}")
    return filled_like(data, value)


@also_method
@operator
def zeros_like(data: NDArray, dtype: Any = None) -> NDArray:
    """An array of zeros with the shape, dtype and context of `data`."""
    return _filled(data, 0, dtype)


@also_method
@operator
def ones_like(data: NDArray, dtype: Any = None) -> NDArray:
    """An array of ones with the shape, dtype and context of `data`."""
    return _filled(data, 1, dtype)


@operator
def cast(data: NDArray, dtype: Any) -> NDArray:
    """A copy in another dtype. Floats that become integers are truncated."""
    return _functions.astype(data, scalar_type(dtype))


@operator
def amp_cast(data: NDArray, dtype: Any) -> NDArray:
    """`cast` for floats; a plain copy of anything else."""
    return cast(data, dtype if is_float(data) else data.dtype)


@operator
def amp_multicast(
    *data: NDArray, num_outputs: int, cast_narrow: bool = False
) -> NDArray | Sequence[NDArray]:
    """`amp_cast` of each array to the widest float dtype among them, or to the narrowest."""
    require_count(data, num_outputs, "amp_multicast")
    floats = [_core.native_dtype(array) for array in data if is_float(array)]
    choose = min if cast_narrow else max
    dtype = choose(floats, key=lambda each: each.itemsize, default=None)
    copies = [amp_cast(array, dtype) for array in data]
    return copies if len(copies) > 1 else copies[0]


@operator
def cast_storage(data: NDArray, stype: str) -> NDArray:
    """A copy. The only storage type is "default"."""
    require_dense(stype, "cast_storage")
    return _functions.copy(data)


BlockGrad = stop_gradient
Cast = cast
