"""The array class. The operator modules add their functions to it as methods."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy

from ... import _core, _functions, _parts
from ..._base import AnyTensor
from ..._errors import NATIVE_ERRORS
from .. import autograd
from ..base import MXNetError
from ..context import Context, device_of

Function = TypeVar("Function", bound=Callable[..., Any])


class NDArray(AnyTensor):
    """An array of numbers on one device. Make one with `nd.array`, `nd.zeros` and the like."""

    __slots__ = ()

    @property
    def dtype(self) -> Any:
        """The NumPy scalar type of the elements."""
        return super().dtype.dtype.type

    @property
    def context(self) -> Context:
        """The device that holds the array."""
        return Context(self.device.kind, self.device.index)

    ctx = context

    @property
    def stype(self) -> str:
        """The storage type: every array is dense."""
        return "default"

    @property
    def T(self) -> NDArray:  # noqa: N802
        """A copy with the axes in reverse order; the array itself if it has fewer than two."""
        return self if self.ndim < 2 else _functions.copy(super().T)

    def asnumpy(self) -> Any:
        """A copy of the elements as a NumPy array."""
        return numpy.array(memoryview(_functions.to_device(_core.detach(self), "cpu")))

    def asscalar(self) -> Any:
        """The only element, as a NumPy scalar."""
        if self.size != 1:
            raise ValueError("The current array is not a scalar")
        return self.dtype(_core.item(self)) if self.ndim <= 1 else self.asnumpy()[0]

    def astype(self, dtype: Any, copy: bool = True) -> NDArray:
        """The elements in another dtype; with `copy=False`, this array if it has that dtype."""
        return _functions.astype(self, numpy.dtype(dtype), copy=copy)

    def copy(self) -> NDArray:
        """A copy on the same device."""
        return _functions.copy(self)

    def copyto(self, other: NDArray | Context) -> NDArray:
        """Copies the elements into another array, or to a new one on a device, and returns it."""
        if isinstance(other, Context):
            moved = self.as_in_context(other)
            return self.copy() if moved is self else moved
        if not isinstance(other, NDArray):
            raise TypeError(f"copyto does not support type {type(other)}")
        if other.shape != self.shape:
            raise MXNetError(f"copyto: shape {self.shape} cannot be copied to shape {other.shape}")
        other[...] = _functions.to_device(self, other.device)
        return other

    def as_in_context(self, context: Context) -> NDArray:
        """This array if it is on `context` already, else a copy there."""
        return _functions.to_device(self, device_of(context))

    def wait_to_read(self) -> None:
        """Waits until the elements are computed."""
        _core.wait(self)

    def attach_grad(self, grad_req: str = "write", stype: str | None = None) -> None:
        """Gives the array a `grad` of zeros, which `backward` overwrites ("write") or adds to."""
        if stype not in (None, "default"):
            raise MXNetError(f"attach_grad: only dense gradients are supported, not {stype!r}")
        _core.restart_as_leaf(self, {"write": False, "add": True, "null": None}[grad_req])

    def detach(self) -> NDArray:
        """The same elements, outside any graph."""
        return _core.detach(self)

    def backward(
        self, out_grad: NDArray | None = None, retain_graph: bool = False, train_mode: bool = True
    ) -> None:
        """Computes the gradients of this array. `out_grad` defaults to ones."""
        autograd.backward(self, out_grad, retain_graph, train_mode)

    def zeros_like(self) -> NDArray:
        """Zeros of this array's shape, dtype and context."""
        return _parts.zeros(NDArray, self.shape, super().dtype, self.device)

    def ones_like(self) -> NDArray:
        """Ones of this array's shape, dtype and context."""
        return _parts.ones(NDArray, self.shape, super().dtype, self.device)

    def __bool__(self) -> bool:
        if self.size > 1:
            raise ValueError("The truth value of an NDArray with multiple elements is ambiguous.")
        return self.size == 1 and bool(_core.item(self))

    def __copy__(self) -> NDArray:
        return _functions.copy(self.detach())

    def __deepcopy__(self, memo: dict[int, Any]) -> NDArray:
        return self.__copy__()

    def __repr__(self) -> str:
        shape = "x".join(map(str, self.shape))
        return f"\n{self.asnumpy()}\n<{type(self).__name__} {shape} @{self.context}>"


def also_method(function: Function) -> Function:
    """Makes an operator a method of NDArray too."""
    setattr(NDArray, function.__name__, function)
    return function


def deliver(result: NDArray, out: NDArray | None, operator: str) -> NDArray:
    """Handles an operator's `out` argument."""
    if out is None:
        return result
    if (out.shape, out.dtype) != (result.shape, result.dtype):
        raise MXNetError(
            f"{operator}: a {result.dtype.__name__} result of shape {result.shape} cannot be "
            f"written to a {out.dtype.__name__} array of shape {out.shape}"
        )
    out[...] = result
    return out


_core.register_dialect(
    NDArray,
    {**dict.fromkeys(NATIVE_ERRORS, MXNetError), "index": IndexError},
    fixed_dtype=True,
    no_rank_zero=True,
    copies_strided_slices=True,
    records_in_scope=True,
)
