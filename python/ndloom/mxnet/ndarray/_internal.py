"""The operators that symbol files use for arithmetic signs and constants."""

from collections.abc import Callable
from typing import Any

from ... import _functions
from ..context import Context
from . import _binary, _creation, _mixed, _slicing
from ._joining import concat
from ._operator import Axes, as_tuple, named, operator, require_shape
from .ndarray import NDArray

_Binary = Callable[[Any, Any], Any]
_BINARY: dict[str, _Binary] = {
    "plus": _mixed.add,
    "minus": _mixed.subtract,
    "mul": _mixed.multiply,
    "div": _mixed.divide,
    "mod": _mixed.modulo,
    "power": _mixed.power,
    "hypot": _functions.hypot,
    **{
        name: getattr(_mixed, name)
        for name in """maximum minimum equal not_equal greater greater_equal lesser lesser_equal
        logical_and logical_or logical_xor""".split()  # noqa: SIM905
    },
}


def _of_arrays(name: str, formula: _Binary) -> Callable[..., NDArray]:
    @named(name, "A function of two arrays of one shape.")
    def function(lhs: NDArray, rhs: NDArray) -> NDArray:
        require_shape(rhs, lhs.shape, name, "rhs")
        result: NDArray = formula(lhs, rhs)
        return result

    return operator(function)


def _with_number(name: str, formula: _Binary, number_first: bool) -> Callable[..., NDArray]:
    @named(name, "A function of an array and a number. `is_int` only records the number's type.")
    def function(data: NDArray, scalar: float = 1, is_int: bool = True) -> NDArray:
        result: NDArray = formula(scalar, data) if number_first else formula(data, scalar)
        return result

    return operator(function)


def _define_arithmetic(scope: dict[str, Any]) -> None:
    for stem, formula in _BINARY.items():
        functions = [
            _of_arrays(f"_{stem}", formula),
            _with_number(f"_{stem}_scalar", formula, False),
        ]
        if stem in ("minus", "div", "mod", "power"):
            functions.append(_with_number(f"_r{stem}_scalar", formula, True))
        for function in functions:
            # Early files spell `_rminus_scalar` as `_RMinusScalar`.
            name = function.__name__
            early = (
                name.replace(stem, stem.title()).replace("_r", "_R").replace("_scalar", "Scalar")
            )
            scope[name] = scope[early] = function


_define_arithmetic(globals())
_add = _grad_add = _binary.elemwise_add
_sub = _binary.elemwise_sub
_rnn_param_concat = concat


@operator
def _copy(data: NDArray) -> NDArray:
    """A copy."""
    return data.copy()


@operator
def _split_v2(
    data: NDArray, indices: Axes = (), axis: int = 1, squeeze_axis: bool = False, sections: int = 0
) -> NDArray | list[NDArray]:
    """`split_v2` into `sections`, or else into parts that start at `indices`."""
    return _slicing.split_v2(data, sections or as_tuple(indices)[1:], axis, squeeze_axis)


def _zeros(shape: Any, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    return _creation.zeros(shape, ctx, dtype)


def _ones(shape: Any, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    return _creation.ones(shape, ctx, dtype)


def _full(shape: Any, value: float, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    return _creation.full(shape, value, ctx, dtype)


def _linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    ctx: Context | None = None,
    dtype: Any = None,
) -> NDArray:
    return _creation.linspace(start, stop, num, endpoint, ctx, dtype)


_zeros_without_dtype = _zeros
_arange = _creation.arange
_eye = _creation.eye
