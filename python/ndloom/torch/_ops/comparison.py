"""Comparisons and logic."""

import math

from ... import _core
from ... import _functions as fn
from .._dtypes import bool as boolean
from .._dtypes import result_type
from .._tensor import Tensor
from ._arguments import Value, filled, in_dtype, require, require_one_dtype
from ._forms import alias, both, function, writable
from .pointwise import offer_binary, offer_unary

for _name, _native in (
    ("eq", fn.equal),
    ("ne", fn.not_equal),
    ("lt", fn.less),
    ("le", fn.less_equal),
    ("gt", fn.greater),
    ("ge", fn.greater_equal),
    ("logical_and", fn.logical_and),
    ("logical_or", fn.logical_or),
    ("logical_xor", fn.logical_xor),
):
    offer_binary(writable, _name, _native)
offer_binary(both, "maximum", fn.maximum)
offer_binary(both, "minimum", fn.minimum)
offer_unary(writable, "logical_not", fn.logical_not)
for _name in ("isnan", "isinf", "isfinite"):
    offer_unary(both, _name, getattr(fn, _name))


@both
def isposinf(input: Tensor) -> Tensor:
    """Whether each element is plus infinity."""
    return input >= math.inf


@both
def isneginf(input: Tensor) -> Tensor:
    """Whether each element is minus infinity."""
    return input <= -math.inf


@both
def isreal(input: Tensor) -> Tensor:
    """Whether each element has no imaginary part."""
    if input.dtype.is_complex:
        return fn.imag(input) == 0
    return filled(input, input.shape, True, boolean)


@both
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the two tensors have the same shape and the same elements."""
    return input.shape == other.shape and bool(fn.all(input == other))


@both
def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Whether each pair differs by at most `atol + rtol * abs(other)`."""
    require_one_dtype(input, other)
    return fn.isclose(input, other, rtol=rtol, atol=atol, equal_nan=equal_nan)


@both
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    require_one_dtype(input, other)
    return bool(fn.allclose(input, other, rtol=rtol, atol=atol, equal_nan=equal_nan))


@function
def isin(
    elements: Value, test_elements: Value, *, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    """Whether each of `elements` is among `test_elements`. `assume_unique` is only a hint."""
    kind = result_type(elements, test_elements)
    sought, pool = (
        in_dtype(x, kind) if isinstance(x, Tensor) and kind.is_floating_point else x
        for x in (elements, test_elements)
    )
    return fn.isin(sought, pool, invert=invert)


@both
def is_nonzero(input: Tensor) -> bool:
    """Whether the only element is not zero."""
    require(input.numel() == 1, "expected one element, not shape {}", input.shape)
    return bool(_core.item(input))


@both
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Whether the two shapes are equal."""
    return input.shape == other.shape


alias(not_equal="ne", less="lt", less_equal="le", greater="gt", greater_equal="ge")
