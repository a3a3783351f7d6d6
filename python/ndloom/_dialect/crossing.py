"""One tensor, seen through another dialect."""

from __future__ import annotations

import importlib
from typing import Any

from .. import _core
from .._foundation.base import AnyTensor

_CLASSES = {
    "ndloom": ("ndloom", "Tensor"),
    "mxnet": ("ndloom.mxnet.ndarray", "NDArray"),
    "torch": ("ndloom.torch", "Tensor"),
    "mindspore": ("ndloom.mindspore", "Tensor"),
}


def to_dialect(x: AnyTensor, dialect: str) -> Any:
    """`x` as a tensor of 'mxnet', 'torch', 'mindspore' or 'ndloom' itself.

    The two share their memory and their place in the graph.
    """
    if dialect not in _CLASSES:
        raise ValueError(f"to_dialect: {dialect!r} is not one of {', '.join(map(repr, _CLASSES))}")
    if not isinstance(x, AnyTensor):
        raise TypeError(f"to_dialect: expected one of ndloom's tensors, not {type(x).__name__}")
    module, name = _CLASSES[dialect]
    return _core.TensorBase.__new__(getattr(importlib.import_module(module), name), x)
