"""NumPy's ufuncs and functions for native tensors, on ndloom's kernels.

NumPy is asked which dtypes it would choose, and computes only what ndloom lacks. This package is
imported when NumPy first hands a call over.
"""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ..._api.tensor import Tensor
from ..._foundation.errors import LinAlgError
from . import (  # noqa: F401
    algebra,
    creation,
    elements,
    fallback,
    folds,
    fourier,
    shapes,
    statistics,
    ufuncs,
)
from .operands import FUNCTIONS, UnsupportedError, is_foreign

# These answer a question or write a file, so NumPy's own code may read the tensors' memory.
_READERS = {
    *("allclose", "array_equal", "array_equiv", "may_share_memory", "shares_memory"),
    *("array2string", "array_repr", "array_str", "save", "savetxt", "savez", "savez_compressed"),
    *("can_cast", "common_type", "min_scalar_type", "ravel_multi_index", "unravel_index"),
}

_METHODS: dict[str, Any] = {
    "__call__": ufuncs.call,
    "outer": ufuncs.outer,
    "reduce": folds.reduce,
    "accumulate": folds.accumulate,
}


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not np._NoValue}


def _viewed(value: Any) -> Any:
    return value.detach().to("cpu").numpy() if isinstance(value, Tensor) else value


def _natively(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Calls one of our functions, which may lack some of NumPy's parameters."""
    try:
        return function(*arguments, **options)
    except TypeError:
        try:
            inspect.signature(function).bind(*arguments, **options)
        except TypeError as error:
            raise UnsupportedError(error) from None
        raise


def apply_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """What `Tensor.__array_ufunc__` returns."""
    operands = (*inputs, *options.get("out", ()), options.get("where"))
    if any(map(is_foreign, operands)):
        return NotImplemented
    if method in _METHODS and ufuncs.is_known(ufunc):
        with contextlib.suppress(UnsupportedError):
            return _natively(_METHODS[method], ufunc, *inputs, **_given(options))
    name = f"{ufunc.__name__}.{method}".removesuffix(".__call__")
    return fallback.compute(name, getattr(ufunc, method), inputs, options)


def apply_function(
    like: Tensor,
    function: Any,
    types: Collection[type],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    """What `Tensor.__array_function__` returns."""
    if not all(issubclass(cls, Tensor) or cls in (np.ndarray, np.memmap) for cls in types):
        return NotImplemented
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    if name in _READERS:
        return function(*map(_viewed, arguments), **{k: _viewed(v) for k, v in options.items()})
    if name in FUNCTIONS:
        given = {k: v for k, v in _given(options).items() if k != "device" or v is not None}
        try:
            result = _natively(FUNCTIONS[name], *arguments, **given)
            return result.to(like.device) if name in creation.TAKE_LIKE else result
        except LinAlgError as error:
            raise np.linalg.LinAlgError(str(error)) from None
        except UnsupportedError:
            pass
    # The implementation does not hand the call over again.
    return fallback.compute(
        name, getattr(function, "_implementation", function), arguments, options
    )
