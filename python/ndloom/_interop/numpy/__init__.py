"""NumPy's ufuncs and functions for native tensors, on ndloom's kernels.

NumPy is asked which dtypes it would choose, and computes nothing. This package is imported when
NumPy first hands a call over.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from ..._api.tensor import Tensor
from ..._foundation.errors import LinAlgError
from . import algebra, creation, elements, folds, fourier, shapes, statistics, ufuncs  # noqa: F401
from .operands import FUNCTIONS, is_foreign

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


def apply_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """What `Tensor.__array_ufunc__` returns."""
    operands = (*inputs, *options.get("out", ()), options.get("where"))
    if method not in _METHODS or not ufuncs.is_known(ufunc) or any(map(is_foreign, operands)):
        return NotImplemented
    return _METHODS[method](ufunc, *inputs, **_given(options))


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
    if name not in FUNCTIONS:
        return NotImplemented
    options = {k: v for k, v in _given(options).items() if k != "device" or v is not None}
    try:
        result = FUNCTIONS[name](*arguments, **options)
    except LinAlgError as error:
        raise np.linalg.LinAlgError(str(error)) from None
    return result.to(like.device) if name in creation.TAKE_LIKE else result
