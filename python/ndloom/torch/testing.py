"""Assertions about tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from .. import _core
from .. import _functions as fn
from . import _dtypes
from ._creation import as_tensor
from ._ops._arguments import in_dtype, is_inexact
from ._ops.patterns import unravel_index
from ._tensor import Tensor

__all__ = ["assert_close"]

# Relative and absolute, by the dtype of a number's parts. Integers must be equal.
_TOLERANCES = {
    _dtypes.float16: (1e-3, 1e-5),
    _dtypes.bfloat16: (1.6e-2, 1e-5),
    _dtypes.float32: (1.3e-6, 1e-5),
    _dtypes.float64: (1e-7, 1e-7),
}
_NUMBERS = {
    bool: _dtypes.bool,
    int: _dtypes.int64,
    float: _dtypes.float64,
    complex: _dtypes.complex128,
}


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _pairs(actual: Any, expected: Any, place: str) -> Iterator[tuple[Any, Any, str]]:
    """The matching leaves of two nests, each with the subscripts that lead to it."""
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        keys: Any = expected.keys()
        if actual.keys() != keys:
            raise AssertionError(f"actual{place} has the keys {list(actual)}, not {list(keys)}")
    elif _is_sequence(actual) and _is_sequence(expected):
        keys = range(len(expected))
        if len(actual) != len(keys):
            raise AssertionError(f"actual{place} has {len(actual)} items, not {len(keys)}")
    else:
        if actual is not None or expected is not None:
            yield actual, expected, place
        return
    for key in keys:
        yield from _pairs(actual[key], expected[key], f"{place}[{key!r}]")


def _as_tensors(actual: Any, expected: Any, allow_subclasses: bool) -> list[Tensor]:
    pair = actual, expected
    plain = [x.item() if hasattr(x, "dtype") and not hasattr(x, "__len__") else x for x in pair]
    if all(isinstance(x, tuple(_NUMBERS)) for x in plain):
        kinds = (next(kind for kind in _NUMBERS if isinstance(x, kind)) for x in plain)
        return [as_tensor(x, dtype=_NUMBERS[kind]) for x, kind in zip(plain, kinds, strict=True)]
    related = isinstance(actual, type(expected)) or isinstance(expected, type(actual))
    if not (related if allow_subclasses else type(actual) is type(expected)):
        raise TypeError(f"assert_close: cannot compare {type(actual)} with {type(expected)}")
    if not hasattr(actual, "dtype"):
        raise TypeError(f"assert_close: {type(actual)} is no tensor, array or number")
    return [as_tensor(x) for x in pair]


def _usual_tolerances(*dtypes: _dtypes.dtype) -> tuple[float, float]:
    pairs = [_TOLERANCES.get(dtype.to_real(), (0, 0)) for dtype in dtypes]
    return max(rtol for rtol, _ in pairs), max(atol for _, atol in pairs)


def _value_problem(
    actual: Tensor, expected: Tensor, rtol: float, atol: float, equal_nan: bool
) -> str | None:
    kind = _dtypes.promote_types(actual.dtype, expected.dtype)
    wide = _dtypes.complex128 if kind.is_complex else _dtypes.float64
    found, wanted = (fn.to_device(x.detach(), "cpu") for x in (actual, expected))
    precise = in_dtype(found, wide), in_dtype(wanted, wide)
    if is_inexact(kind) or rtol or atol:
        wrong = ~fn.isclose(*precise, rtol=rtol, atol=atol, equal_nan=equal_nan)
    else:
        wrong = found != wanted
    if not fn.any(wrong):
        return None
    worst = fn.argmax(fn.where(wrong, fn.abs(precise[0] - precise[1]), -1))
    index = tuple(map(int, unravel_index(worst, wrong.shape)))
    return (
        f"{int(fn.count_nonzero(wrong))} of {wrong.numel()} elements differ by more than "
        f"rtol={rtol} and atol={atol} allow; the worst, at {index}, is "
        f"{_core.item(found[index])} in the place of {_core.item(wanted[index])}"
    )


def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raises AssertionError unless `abs(actual - expected) <= atol + rtol * abs(expected)`.

    Both may be tensors, arrays, numbers, or sequences and mappings of those. The tolerances follow
    the dtype unless both are given. `msg` replaces the message, or is called with it.
    """
    if (rtol is None) != (atol is None):
        raise ValueError("assert_close: give both rtol and atol, or neither")
    checks = {"device": check_device, "dtype": check_dtype, "layout": check_layout}
    compared = ["shape", *(name for name, is_wanted in checks.items() if is_wanted)]
    compared += ["strides"] * check_stride

    def problem_with(found: Tensor, wanted: Tensor) -> str | None:
        for name in compared:
            if getattr(found, name) != getattr(wanted, name):
                return f"its {name} is {getattr(found, name)}, not {getattr(wanted, name)}"
        relative, absolute = _usual_tolerances(found.dtype, wanted.dtype)
        if rtol is not None and atol is not None:
            relative, absolute = rtol, atol
        return _value_problem(found, wanted, relative, absolute, equal_nan)

    for found, wanted, place in _pairs(actual, expected, ""):
        if problem := problem_with(*_as_tensors(found, wanted, allow_subclasses)):
            message = f"actual{place} is not close to what was expected: {problem}"
            raise AssertionError(msg(message) if callable(msg) else msg or message)
