"""What every tensor class has beyond the extension module's type."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self, TypeVar

from .. import _core, _functions
from .device import as_device
from .dtypes import as_dtype

_core.register_types(as_dtype, as_device)

_DLPACK_CPU = 1
_DLPACK_CUDA = 2


class AnyTensor(_core.TensorBase):
    """The protocols through which Python and other libraries see a tensor.

    `_pickling` adds those for pickling and copying.
    """

    __slots__ = ("__weakref__",)

    # Makes NumPy's operators give way, so that `array + tensor` is a tensor.
    __array_priority__ = 1000

    def __iter__(self) -> Iterator[Self]:
        return (self[row] for row in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool(_functions.any(_functions.equal(_core.detach(self), value)))

    def __complex__(self) -> complex:
        return complex(_core.item(self))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        shared = numpy.asarray(memoryview(self))
        if copy is False and dtype is not None and shared.dtype != dtype:
            raise ValueError(f"{shared.dtype} cannot become {numpy.dtype(dtype)} without a copy")
        return shared.astype(shared.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack_device__(self) -> tuple[int, int]:
        device = _core.native_device(self)
        return (_DLPACK_CPU if device.kind == "cpu" else _DLPACK_CUDA, device.index)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Exports the memory. Its work has finished by then, so it is ready on any `stream`."""
        if stream not in (None, -1) and _core.native_device(self).kind == "cpu":
            raise ValueError(f"__dlpack__: a tensor on the cpu has no stream {stream}")
        source = _functions.copy(_core.detach(self)) if copy else self
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if copy is False or dl_device[0] != _DLPACK_CPU:
                raise BufferError(f"__dlpack__: cannot export from {self.device} to {dl_device}")
            source = _functions.to_device(_core.detach(self), "cpu")
        versioned = max_version is not None and max_version[0] >= 1
        return _core.dlpack_exporter(source, versioned).__dlpack__(max_version=max_version)


T = TypeVar("T", bound=AnyTensor)


def import_dlpack(cls: type[T], source: Any) -> T:
    """A tensor over the memory of anything that has `__dlpack__`."""
    if not hasattr(source, "__dlpack__"):
        raise TypeError(f"from_dlpack: a {type(source).__name__} does not support DLPack")
    # Kernels run on CUDA's legacy default stream, which DLPack numbers 1.
    stream = {"stream": 1} if source.__dlpack_device__()[0] == _DLPACK_CUDA else {}
    try:
        capsule = source.__dlpack__(max_version=(1, 0), **stream)
    except TypeError:
        capsule = source.__dlpack__(**stream)  # It predates DLPack 1.0.
    return _core.from_capsule(cls, capsule)
