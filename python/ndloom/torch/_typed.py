"""The constructors that are named after a dtype, such as `FloatTensor`."""

from __future__ import annotations

import operator
from typing import Any

from .. import _core, _parts
from . import _dtypes
from ._data import read_data
from ._device import DeviceLike, device, set_default_device, to_native
from ._size import Size
from ._tensor import Tensor, also_method
from .storage import TypedStorage

STEMS = {
    _dtypes.float32: "Float",
    _dtypes.float64: "Double",
    _dtypes.float16: "Half",
    _dtypes.bfloat16: "BFloat16",
    _dtypes.int64: "Long",
    _dtypes.int32: "Int",
    _dtypes.int16: "Short",
    _dtypes.int8: "Char",
    _dtypes.uint8: "Byte",
    _dtypes.bool: "Bool",
}
_OTHER_STEMS = {_dtypes.complex64: "ComplexFloat", _dtypes.complex128: "ComplexDouble"}


def construct(args: tuple[Any, ...], dtype: _dtypes.dtype | None, place: DeviceLike | None) -> Any:
    """A tensor of a size, or of data. It shares a tensor, a storage or an array of its dtype."""
    first = args[0] if len(args) == 1 else None
    if isinstance(first, TypedStorage):
        first = first.elements
    if isinstance(first, _core.TensorBase):
        shared = _core.TensorBase.__new__(Tensor, first)
        if dtype not in (None, shared.dtype):
            raise TypeError(f"expected a tensor of {dtype}, not of {shared.dtype}")
        return shared[...]
    dtype = dtype or _dtypes.get_default_dtype()
    if getattr(first, "ndim", 1) > 0 and hasattr(first, "__len__") and not isinstance(first, Size):
        return read_data(first, dtype, to_native(place), None)
    lengths = first if isinstance(first, Size) else [*map(operator.index, args)] or [0]
    return _parts.empty(Tensor, lengths, dtype, to_native(place))


def _construct_as(cls: type[Tensor], *args: Any, device: DeviceLike | None = None) -> Tensor:
    return _core.TensorBase.__new__(cls, construct(args, None, device))


Tensor.__new__ = staticmethod(_construct_as)  # type: ignore[assignment]


@also_method
def new(self: Tensor, *args: Any, device: DeviceLike | None = None) -> Any:
    """As the constructor `Tensor`, with this tensor's dtype and by default its device."""
    return construct(args, self.dtype, self.device if device is None else device)


class tensortype(type):  # noqa: N801
    """A constructor that also stands for the tensors of its dtype and kind of device."""

    __module__ = "ndloom.torch"

    dtype: _dtypes.dtype
    is_cuda: bool

    def __call__(cls, *args: Any, device: DeviceLike | None = None) -> Any:
        own = "cuda" if cls.is_cuda else "cpu"
        if device is not None and (to_native(device).kind == "gpu") != cls.is_cuda:
            raise RuntimeError(f"{cls.__name__} makes tensors on {own}, not on {device}")
        return construct(args, cls.dtype, own if device is None else device)

    def __instancecheck__(cls, instance: object) -> bool:
        is_tensor = isinstance(instance, Tensor)
        return is_tensor and (instance.dtype, instance.is_cuda) == (cls.dtype, cls.is_cuda)  # type: ignore[attr-defined]


def _types(module: str) -> dict[str, tensortype]:
    shared = {"__module__": f"ndloom.{module}", "is_cuda": module != "torch"}
    return {
        f"{stem}Tensor": tensortype(
            f"{stem}Tensor", (), {**shared, "dtype": dtype, "__doc__": f"`Tensor`, of {dtype}."}
        )
        for dtype, stem in STEMS.items()
    }


CPU_TYPES = _types("torch")
CUDA_TYPES = _types("torch.cuda")


def type_name(x: Tensor) -> str:
    stem = (STEMS | _OTHER_STEMS).get(x.dtype) or x.dtype.name.replace("ui", "UI")
    return f"torch.{'cuda.' if x.is_cuda else ''}{stem}Tensor"


def find_type(given: Any) -> tensortype:
    """The constructor that `given` is or names. `Tensor` itself is that of the default dtype."""
    if isinstance(given, tensortype):
        return given
    if given is Tensor or given == "torch.Tensor":
        return CPU_TYPES[f"{STEMS[_dtypes.get_default_dtype()]}Tensor"]
    if not isinstance(given, str):
        raise TypeError(f"expected a dtype, a tensor type or its name, not {given!r}")
    module, _, name = given.rpartition(".")
    found = {"torch": CPU_TYPES, "torch.cuda": CUDA_TYPES}.get(module, {}).get(name)
    if found is None:
        raise ValueError(f"{given!r} is not the name of a tensor type")
    return found


def set_default_tensor_type(t: Any, /) -> None:
    """Sets the default dtype and device from a type such as `DoubleTensor`, or from its name."""
    chosen = find_type(t)
    _dtypes.set_default_dtype(chosen.dtype)
    set_default_device(device("cuda") if chosen.is_cuda else None)
