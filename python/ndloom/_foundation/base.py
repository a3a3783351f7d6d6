"""What every tensor class has beyond the extension module's type."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self, TypeVar

from .. import _core, _functions, _parts
from .device import DeviceLike, as_device
from .dtypes import as_dtype

_core.register_types(as_dtype, as_device)

_DLPACK_CPU = 1
_DLPACK_CUDA = 2
_DLPACK_MANAGED = 13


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
        return _core.dlpack_device(self)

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
        source = self
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if copy is False or dl_device[0] != _DLPACK_CPU:
                raise BufferError(f"__dlpack__: cannot export from {self.device} to {dl_device}")
            source, copy = _functions.to_device(_core.detach(self), "cpu"), True
        versioned = max_version is not None and max_version[0] >= 1
        return _core.to_capsule(source, versioned, bool(copy))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """The memory stays shared for good, since nothing says when its user is done."""
        dtype, shape = _core.native_dtype(self), tuple(_core.TensorBase.shape.__get__(self))
        if self.__dlpack_device__()[0] != _DLPACK_CUDA or dtype.name == "bfloat16":
            raise AttributeError(
                f"{dtype} on {_core.native_device(self)} has no __cuda_array_interface__"
            )
        address, is_read_only = _core.share_for_good(self)
        strides = tuple(dtype.itemsize * step for step in _core.TensorBase.strides.__get__(self))
        return {
            "version": 3,
            "shape": shape,
            "typestr": f"{'<' if dtype.itemsize > 1 else '|'}{dtype.kind}{dtype.itemsize}",
            "data": (address if all(shape) else 0, is_read_only),
            "strides": None if _core.is_contiguous(self) else strides,
            "stream": None,
        }


T = TypeVar("T", bound=AnyTensor)


def _ask_for_capsule(source: Any, place: tuple[int, int], **wishes: Any) -> tuple[Any, bool]:
    """The capsule, and whether the producer knew of the wishes."""
    # Kernels run on CUDA's legacy default stream, which DLPack numbers 1.
    stream = {"stream": 1} if place[0] in (_DLPACK_CUDA, _DLPACK_MANAGED) else {}
    try:
        return source.__dlpack__(max_version=(1, 0), **stream, **wishes), True
    except TypeError:
        if wishes:
            return _ask_for_capsule(source, source.__dlpack_device__())[0], False
        return source.__dlpack__(**stream), False  # It predates DLPack 1.0.


def import_dlpack(
    cls: type[T], source: Any, device: DeviceLike | None = None, copy: bool | None = None
) -> T:
    """A tensor over the memory of anything that has `__dlpack__`."""
    if not hasattr(source, "__dlpack__"):
        raise TypeError(f"from_dlpack: a {type(source).__name__} does not support DLPack")
    own = place = tuple(source.__dlpack_device__())
    wishes: dict[str, Any] = {} if copy is None else {"copy": copy}
    if device is not None:
        wanted = _core.dlpack_device(_parts.empty(cls, 0, None, device))
        if wanted[0] in (_DLPACK_CPU, _DLPACK_CUDA):
            place = wishes["dl_device"] = wanted
    try:
        capsule, is_granted = _ask_for_capsule(source, place, **wishes)
    except (BufferError, NotImplementedError, ValueError):
        if place == own:
            raise
        # The producer cannot move it, but we may.
        capsule, is_granted = _ask_for_capsule(source, own)[0], False
    shared = _core.from_capsule(cls, capsule)
    return _core.asarray(cls, shared, None, device, None if is_granted and copy else copy)
