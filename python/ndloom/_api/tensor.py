"""The native tensor class."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Self

from .. import _core, _functions
from .._foundation.base import AnyTensor
from .._foundation.device import DeviceLike
from .._foundation.dtypes import DTypeLike
from .._foundation.errors import NATIVE_ERRORS
from .._foundation.near_misses import METHODS, MissingMethod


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

    item = _core.function(_core.item)
    tolist = _core.function(_core.tolist)
    wait = _core.function(_core.wait)
    detach = _core.function(_core.detach)

    copy = _functions.copy
    astype = _functions.astype
    to = _functions.to_device
    contiguous = _functions.contiguous
    is_contiguous = _core.function(_core.is_contiguous)
    squeeze = _functions.squeeze

    sum = _functions.sum
    mean = _functions.mean
    prod = _functions.prod
    var = _functions.var
    std = _functions.std
    norm = _functions.norm
    max = _functions.max
    min = _functions.min
    argmax = _functions.argmax
    argmin = _functions.argmin
    all = _functions.all
    any = _functions.any

    abs = _functions.abs
    conj = _functions.conj
    square = _functions.square
    sqrt = _functions.sqrt
    exp = _functions.exp
    log = _functions.log
    sin = _functions.sin
    cos = _functions.cos
    tanh = _functions.tanh

    def reshape(self, shape: int | Sequence[int], *more: int, copy: bool | None = None) -> Self:
        """`ndloom.reshape`, which here also takes the shape length by length."""
        return _functions.reshape(self, (shape, *more) if more else shape, copy=copy)  # type: ignore[arg-type]

    def ravel(self) -> Self:
        """The elements in one axis: a view if possible."""
        return _functions.reshape(self, -1)

    @property
    def nbytes(self) -> int:
        """The number of elements times the size of one."""
        return self.size * self.dtype.itemsize

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Self:
        """The array API standard's name for `to`."""
        if stream is not None:
            raise ValueError("to_device: each device has one queue, so no stream can be chosen")
        return _functions.to_device(self, device)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version not in (None, "2021.12", "2022.12", "2023.12", "2024.12", "2025.12"):
            raise ValueError(f"version {api_version!r} of the array API standard is not supported")
        return sys.modules["ndloom"]

    def __sizeof__(self) -> int:
        # Dask plans transfers and spills by this. A broadcast axis holds its elements once.
        lengths = (
            n if step else min(n, 1) for n, step in zip(self.shape, self.strides, strict=True)
        )
        return super().__sizeof__() + math.prod(lengths) * self.dtype.itemsize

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

    def __repr__(self) -> str:
        return _core.to_string(self)

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec or self.ndim == 0 else repr(self)

    def __round__(self, ndigits: int | None = None) -> Any:
        """A Python number if the tensor has no axes, and otherwise a tensor."""
        if self.ndim == 0:
            return round(self.item(), ndigits)
        return _functions.round_decimals(self, ndigits or 0)

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in METHODS]


for _name in METHODS:
    setattr(Tensor, _name, MissingMethod(_name))

_core.register_dialect(Tensor, NATIVE_ERRORS)
