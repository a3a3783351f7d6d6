"""The tensors that a module owns."""

from __future__ import annotations

from typing import Any, Self, SupportsIndex

from .._api.tensor import Tensor


class _Owned(Tensor):
    __slots__ = ()

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # Protocol 5 would leave it in shared memory, where it is neither fused nor packed.
        return super().__reduce_ex__(min(int(protocol), 4))


class Parameter(_Owned):
    """A copy of `data` that is trained. Operations on it give plain tensors."""

    __slots__ = ()

    def __new__(cls, data: Any, requires_grad: bool = True) -> Self:
        return super().__new__(cls, data, requires_grad=requires_grad)


class Buffer(_Owned):
    """A copy of `data` that moves with its module, and is saved with it if `persistent`."""

    __slots__ = ("persistent",)
    persistent: bool

    def __new__(cls, data: Any, persistent: bool = True) -> Self:
        result = super().__new__(cls, data)
        result.persistent = persistent
        return result
