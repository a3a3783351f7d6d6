"""The wrapper that tensors once needed to have gradients."""

from __future__ import annotations

from typing import Any

from ... import _core
from .._tensor import Tensor


class _AnyTensorIsOne(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_AnyTensorIsOne):
    """Gives a new leaf over the elements of `data`. `volatile` has no effect, as in PyTorch."""

    def __new__(cls, data: Any = None, requires_grad: bool = False, volatile: bool = False) -> Any:
        if not isinstance(data, Tensor | None):
            raise TypeError(f"Variable: data must be a tensor, not {type(data).__name__}")
        if volatile and requires_grad:
            raise ValueError("Variable: it cannot be volatile and require a gradient")
        leaf = Tensor() if data is None else _core.detach(data)
        leaf.requires_grad = bool(requires_grad)
        return leaf
