"""Gives native tensors NumPy's protocols and a place in einops, without importing either."""

from __future__ import annotations

import functools
from collections.abc import Collection
from types import ModuleType
from typing import Any

from .._api.tensor import Tensor
from . import einops  # noqa: F401


@functools.cache
def _protocols() -> ModuleType:
    # Only NumPy calls its protocols, so it is loaded by now.
    from . import numpy

    return numpy


def _array_ufunc(self: Tensor, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
    return _protocols().apply_ufunc(ufunc, method, inputs, options)


def _array_function(
    self: Tensor, func: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    return _protocols().apply_function(self, func, types, args, kwargs)


Tensor.__array_ufunc__ = _array_ufunc  # type: ignore[attr-defined]
Tensor.__array_function__ = _array_function  # type: ignore[attr-defined]
