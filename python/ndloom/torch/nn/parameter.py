"""Tensors that a model learns."""

from __future__ import annotations

from typing import Any, Self

from ... import _core, _functions
from .._creation import empty
from .._tensor import Tensor

__all__ = ["Parameter"]


class Parameter(Tensor):
    """A leaf over the memory of `data`, which by default requires a gradient.

    Operations on it give plain tensors.
    """

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Self:
        if data is None:
            data = empty(0)
        if not isinstance(data, Tensor):
            raise TypeError(f"Parameter: data must be a Tensor, not {type(data).__name__}")
        result = _core.TensorBase.__new__(cls, _core.detach(data))
        result.requires_grad = requires_grad
        return result

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return type(self)(_functions.copy(_core.detach(self)), self.requires_grad)

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if spec else repr(self)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"
