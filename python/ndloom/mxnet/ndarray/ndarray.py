"""The array class. The operator modules add most of its methods."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, NoReturn, Self, SupportsIndex

import numpy

from ... import _core, _functions, _parts, _pickling
from ..._files import transfer
from ..._files.leaves import restore_device
from ..._foundation.base import AnyTensor
from .. import autograd
from .._errors import ERRORS
from .._placement import context_of, device_of, labelled, resolve
from ..base import MXNetError
from ..context import Context

__all__ = ["NDArray"]

_DTYPE_NAMES = ("float16", "float32", "float64", "uint8", "int8", "int32", "int64", "bool")
_DTYPES = {name: numpy.dtype(name).type for name in _DTYPE_NAMES}


def scalar_type(dtype: Any) -> Any:
    """The NumPy scalar type that a `dtype` argument names; float32 for None."""
    if dtype is None:
        return numpy.float32
    found = numpy.dtype(dtype).type
    if found not in _DTYPES.values():
        name = numpy.dtype(dtype).name
        if name not in _DTYPES:
            raise KeyError(f"an NDArray cannot hold {name}, only {', '.join(_DTYPES)}")
        return _DTYPES[name]
    return found


def require_dense(stype: str | None, operation: str) -> None:
    """Refuses the sparse storage types."""
    if stype not in (None, "default"):
        raise MXNetError(f"{operation}: only dense arrays are supported, not stype {stype!r}")


class NDArray(AnyTensor):
    """An array of numbers on one device. Make one with `nd.array`, `nd.zeros` and the like."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __new__(cls, handle: _core.TensorBase | None = None) -> Self:
        # MXNet's pickles ask for an array with no handle, and then set its state.
        elements = _parts.empty(cls, 0, "float32", None) if handle is None else handle
        return _core.TensorBase.__new__(cls, elements)

    context = ctx = property(context_of, doc="The device that holds the array.")

    @property
    def stype(self) -> str:
        """The storage type: every array is dense."""
        return "default"

    @property
    def writable(self) -> bool:
        """True: MXNet makes read-only arrays only inside symbolic programs."""
        return True

    @property
    def T(self) -> NDArray:  # noqa: N802
        """A copy with the axes in reverse order; the array itself if it has fewer than two."""
        return self if self.ndim < 2 else _functions.copy(super().T)

    def asnumpy(self) -> Any:
        """A copy of the elements as a NumPy array."""
        return numpy.array(memoryview(_functions.to_device(_core.detach(self), "cpu")))

    def asscalar(self) -> Any:
        """The only element, as a NumPy scalar. With more than one axis, a NumPy array."""
        if self.size != 1:
            raise ValueError(f"The current array is not a scalar: its shape is {self.shape}")
        if self.ndim > 1:
            return self.asnumpy()
        return scalar_type(self.dtype)(_core.item(self))

    def astype(self, dtype: Any, copy: bool = True) -> NDArray:
        """The elements in another dtype; with `copy=False`, this array if it has that dtype."""
        return _functions.astype(self, scalar_type(dtype), copy=bool(copy))

    def tostype(self, stype: str) -> NDArray:
        """A copy. The only storage type is "default"."""
        require_dense(stype, "tostype")
        return self.copy()

    def as_nd_ndarray(self) -> NDArray:
        """This array."""
        return self

    def copy(self) -> NDArray:
        """A copy in the same context."""
        return _functions.copy(self)

    def copyto(self, other: NDArray | Context) -> Any:
        """Copies the elements into another array, or to a new one in a context, and returns it."""
        if isinstance(other, Context):
            ctx = resolve(other)
            moved = _functions.to_device(self, device_of(ctx))
            return labelled(self.copy() if moved is self else moved, ctx)
        if not isinstance(other, NDArray):
            raise TypeError(f"copyto does not support type {type(other)}")
        if other is self:
            warnings.warn("copyto: an array was copied to itself", RuntimeWarning, stacklevel=2)
            return False
        if other.shape != self.shape:
            raise MXNetError(f"copyto: shape {self.shape} cannot be copied to shape {other.shape}")
        other[...] = _functions.to_device(self, other.device)
        return other

    def as_in_context(self, context: Context) -> NDArray:
        """This array if it is in `context` already, else a copy there."""
        moved: NDArray = self if context == context_of(self) else self.copyto(context)
        return moved

    def wait_to_read(self) -> None:
        """Waits until the elements are computed."""
        _core.wait(self)

    def attach_grad(self, grad_req: str = "write", stype: str | None = None) -> None:
        """Cuts the array from its past, and gives it a `grad` of zeros.

        `backward` then overwrites that ("write") or adds to it ("add"). "null" asks for none.
        """
        require_dense(stype, "attach_grad")
        autograd._start_variable(self, grad_req)

    def detach(self) -> NDArray:
        """The same elements, outside any graph."""
        return _core.detach(self)

    def backward(
        self, out_grad: NDArray | None = None, retain_graph: bool = False, train_mode: bool = True
    ) -> None:
        """Computes the gradients of this array. `out_grad` defaults to ones."""
        autograd.backward(self, out_grad, retain_graph, train_mode)

    def __bool__(self) -> bool:
        if self.size > 1:
            raise ValueError("The truth value of an NDArray with multiple elements is ambiguous.")
        return self.size == 1 and bool(_core.item(self))

    def __ipow__(self, other: Any, /) -> NDArray:
        return _functions.pow(self, other)  # Not in place: aliases do not see it.

    def __float__(self) -> NoReturn:
        raise TypeError("an NDArray is not a number; use asscalar()")

    __int__ = __complex__ = __float__

    def __pos__(self) -> NoReturn:
        raise TypeError("an NDArray has neither unary + nor ~; see nd.identity and nd.logical_not")

    __invert__ = __pos__

    def __copy__(self) -> NDArray:
        return _functions.copy(self.detach())

    def __deepcopy__(self, memo: dict[int, Any]) -> NDArray:
        return self.__copy__()

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return _pickling.reduce_tensor(self, int(protocol), keeps_requires_grad=False)

    def __setstate__(self, state: Any) -> None:
        if not isinstance(state, dict) or state.keys() != {"handle"}:
            _pickling.restore_attributes(self, state)
        elif state["handle"] is not None:
            record = bytearray(state["handle"])
            saved = _core.from_mxnet_record(record, from_saved, restore_device, transfer.warn)
            _core.rebind(self, self if saved is None else saved)

    def __repr__(self) -> str:
        shape = "x".join(map(str, self.shape))
        return f"\n{self.asnumpy()}\n<{type(self).__name__} {shape} @{self.context}>"


def from_saved(kind: str, payload: Any, location: str) -> Any:
    """The array for a tensor that was read from a file. Other values are left as they are."""
    if not isinstance(payload, _core.TensorBase):
        return payload
    if payload.dtype.name not in _DTYPES:
        raise MXNetError(f"load: an NDArray cannot hold {payload.dtype.name}; use ndloom.load")
    return NDArray(_core.detach(payload))


def _undefined(self: NDArray, other: Any) -> Any:
    return NotImplemented


for _operator in ("floordiv", "matmul", "and", "or", "xor", "lshift", "rshift"):
    for _form in ("", "r", "i"):
        setattr(NDArray, f"__{_form}{_operator}__", _undefined)

_core.register_dialect(
    NDArray,
    ERRORS,
    dtypes=_DTYPES,
    replaced={"remainder": "remainder_or_zero"},
    fixed_dtype=True,
    no_rank_zero=True,
    copies_strided_slices=True,
    records_in_scope=True,
    wraps_integers=True,
    integer_keys=True,
    assigns_across_devices=True,
)
