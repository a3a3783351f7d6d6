"""The native tensor class."""

from __future__ import annotations

from typing import Any, Self

from . import _core
from ._base import AnyTensor
from ._core import method
from ._device import DeviceLike
from ._dtypes import DTypeLike
from ._errors import NATIVE_ERRORS


class Tensor(AnyTensor):
    """A strided array of numbers. `Tensor(data)` copies `data`, as `ndloom.tensor` does."""

    __slots__ = ()
    __module__ = "ndloom"

    def __new__(
        cls,
        data: Any,
        dtype: DTypeLike = None,
        *,
        device: DeviceLike | None = None,
        requires_grad: bool = False,
    ) -> Self:
        if isinstance(data, AnyTensor):
            data = _core.detach(data)
        result = _core.TensorBase.__new__(cls, _core.asarray(cls, data, dtype, device, True))
        result.requires_grad = requires_grad
        return result

    item = method(_core.item)
    tolist = method(_core.tolist)
    wait = method(_core.wait)
    detach = method(_core.detach)

    copy = method(_core.copy)
    astype = method(_core.astype)
    to = method(_core.to_device)
    contiguous = method(_core.contiguous)
    is_contiguous = method(_core.is_contiguous)
    reshape = method(_core.reshape)
    squeeze = method(_core.squeeze)

    sum = method(_core.sum)
    mean = method(_core.mean)
    norm = method(_core.norm)
    max = method(_core.max)
    min = method(_core.min)
    argmax = method(_core.argmax)
    argmin = method(_core.argmin)
    all = method(_core.all)
    any = method(_core.any)

    abs = method(_core.abs)
    square = method(_core.square)
    sqrt = method(_core.sqrt)
    exp = method(_core.exp)
    log = method(_core.log)
    sin = method(_core.sin)
    cos = method(_core.cos)
    tanh = method(_core.tanh)

    def numpy(self) -> Any:
        """A NumPy array over the same memory; read-only if the tensor requires a gradient.

        While the array lives, operations on this tensor finish before they return.
        """
        return self.__array__()

    def backward(
        self,
        gradient: Tensor | None = None,
        *,
        retain_graph: bool = False,
        create_graph: bool = False,
    ) -> None:
        """Adds this tensor's gradient to the `grad` of each leaf that it was computed from.

        A tensor of several elements needs `gradient`, the gradient with respect to itself.
        """
        _core.backward([self], [gradient], retain_graph, create_graph, True)

    def __copy__(self) -> Self:
        return type(self)(self, requires_grad=self.requires_grad)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__copy__()

    def __repr__(self) -> str:
        return _core.to_string(self)

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec or self.ndim == 0 else repr(self)


_core.register_dialect(Tensor, NATIVE_ERRORS)
