"""Functions that make tensors of a given size or from given data."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypedDict, Unpack

from .. import _core, _functions, _parts
from .._foundation.base import import_dlpack
from .._foundation.device import Device
from . import _dtypes, _layout
from ._data import read_data
from ._device import DeviceLike, to_native
from ._size import Size, given_size
from ._tensor import Tensor, also_method, deliver
from .storage import UntypedStorage

__all__ = """
arange as_tensor asarray empty empty_like empty_strided eye from_dlpack from_numpy frombuffer full
full_like linspace logspace ones ones_like scalar_tensor tensor zeros zeros_like
""".split()  # noqa: SIM905


class Options(TypedDict, total=False):
    """The keywords of every function that makes a tensor. `pin_memory` is only a hint."""

    dtype: _dtypes.dtype | None
    device: DeviceLike | None
    requires_grad: bool
    layout: _layout.layout | None
    pin_memory: bool
    memory_format: _layout.memory_format | None
    out: Tensor | None


Maker = Callable[[_dtypes.dtype, Device], Tensor]


def create(name: str, make: Maker, usual: _dtypes.dtype | None, options: Options) -> Tensor:
    """Applies `options` to `make`. Without `usual`, the dtype defaults to the default one."""
    dtype = usual or _dtypes.get_default_dtype()
    if not options:
        return make(dtype, to_native(None))
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"{name}() got an unexpected keyword argument {unknown.pop()!r}")
    _layout.check_layout(options.get("layout"), name)
    given, device, out = options.get("dtype"), options.get("device"), options.get("out")
    if isinstance(out, Tensor):
        if given not in (None, out.dtype):
            raise RuntimeError(f"{name}: dtype {given} does not match that of out, {out.dtype}")
        given, device = out.dtype, out.device if device is None else device
    result = make(dtype if given is None else _dtypes.checked(given, name), to_native(device))
    order = options.get("memory_format") or _layout.preserve_format
    if order is not _layout.preserve_format and not _layout.has_format(result, order):
        result = _layout.copy_in_format(result, order)
    result = deliver(result, out, name)
    if options.get("requires_grad"):
        result.requires_grad = True
    return result


def create_like(
    name: str,
    model: Tensor,
    make: Callable[[Size, _dtypes.dtype, Device], Tensor],
    options: Options,
) -> Tensor:
    """`create` with the model's size, and by default its dtype, device and order in memory."""
    if not isinstance(model, Tensor):
        raise TypeError(f"{name}: expected a tensor, not {type(model).__name__}")
    keeps_order = options.get("memory_format") in (None, _layout.preserve_format)

    def in_order(dtype: _dtypes.dtype, device: Device) -> Tensor:
        if not keeps_order or _core.is_contiguous(model) or 0 in model.strides:
            return make(model.shape, dtype, device)
        order = sorted(range(model.ndim), key=lambda axis: -model.strides[axis])
        packed = make(Size(model.shape[axis] for axis in order), dtype, device)
        return _core.detach(_functions.moveaxis(packed, range(model.ndim), order))

    return create(name, in_order, model.dtype, _on_device_of(model, options))


def _on_device_of(model: Tensor, options: Options) -> Options:
    if options.get("device") is None and (not model.is_cpu or to_native(None).kind != "cpu"):
        return {**options, "device": model.device}
    return options


def _number(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


def _dtype_of_numbers(*values: Any) -> _dtypes.dtype:
    kinds = (complex, float, int)
    found = [kind for kind in kinds if any(type(_number(value)) is kind for value in values)]
    return _dtypes.of_python_kind(found[0] if found else bool)


def _convert(data: Any, dtype: Any, device: DeviceLike | None, copy: bool | None) -> Tensor:
    is_tensor = isinstance(data, _core.TensorBase)
    place = None if is_tensor and device is None else to_native(device)
    if dtype is not None:
        return read_data(data, _dtypes.checked(dtype, "tensor"), place, copy)
    result = read_data(data, None, place, copy)
    if _dtypes.get_default_dtype() is _dtypes.float32 or _holds_arrays(data):
        return result
    if result.dtype in (_dtypes.float32, _dtypes.complex64):
        wanted = _dtypes.of_python_kind(complex if result.dtype.is_complex else float)
        return _core.asarray(Tensor, data, wanted, place, copy)
    return result


def _holds_arrays(data: Any) -> bool:
    while isinstance(data, list | tuple) and data:
        data = data[0]
    return hasattr(data, "dtype")


def tensor(
    data: Any,
    *,
    dtype: _dtypes.dtype | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A copy of a number, nested sequences or an array, outside any graph.

    Python numbers give bool, int64 or the default dtype; an array keeps its own. `pin_memory` is
    only a hint.
    """
    if isinstance(data, _core.TensorBase):
        data = _core.detach(data)
    result = _convert(data, dtype, device, True)
    if requires_grad:
        result.requires_grad = True
    return result


def as_tensor(
    data: Any, *, dtype: _dtypes.dtype | None = None, device: DeviceLike | None = None
) -> Tensor:
    """`data` as a tensor, which shares its memory and its graph if it can."""
    return _convert(data, dtype, device, None)


def asarray(
    obj: Any,
    *,
    dtype: _dtypes.dtype | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """`as_tensor`, where `copy` insists on a copy or on none.

    Raw bytes are read as `dtype`. Those of a privately mapped file are copied by default.
    """
    if isinstance(obj, bytes | bytearray | memoryview):
        obj = frombuffer(obj, dtype=dtype or _dtypes.get_default_dtype())
    elif isinstance(obj, UntypedStorage):
        # A copy of a weight is aligned, and its operations can fuse, which a mapping's cannot.
        is_copied = obj.is_private_file and copy is None
        octets = obj.copied_bytes() if is_copied else obj.elements
        obj = _parts.reinterpret(octets, dtype or _dtypes.get_default_dtype())
    result = _convert(obj, dtype, device, copy)
    if result.requires_grad != requires_grad:
        result = _core.detach(result)
        result.requires_grad = requires_grad
    return result


def from_numpy(ndarray: Any, /) -> Tensor:
    """A tensor over the array's memory."""
    if not hasattr(ndarray, "__array_interface__") or not hasattr(ndarray, "__setitem__"):
        raise TypeError(f"from_numpy: expected np.ndarray, not {type(ndarray).__name__}")
    if min(ndarray.strides, default=0) < 0:
        raise ValueError("from_numpy: the array has a negative stride; pass array.copy()")
    try:
        return _core.asarray(Tensor, ndarray, None, None, False)
    except RuntimeError as error:
        raise ValueError(*error.args) from None


def frombuffer(
    buffer: Any,
    *,
    dtype: _dtypes.dtype,
    count: int = -1,
    offset: int = 0,
    requires_grad: bool = False,
) -> Tensor:
    """A vector over `count` elements of a buffer, or over all, from `offset` bytes in."""
    raw = memoryview(buffer).cast("B")
    size = _dtypes.checked(dtype, "frombuffer").itemsize
    length = len(raw) - offset if count < 0 else count * size
    if offset < 0 or length <= 0 or length % size or offset + length > len(raw):
        raise ValueError(
            f"frombuffer: {len(raw)} bytes do not hold count={count} of {dtype} at offset {offset}"
        )
    octets = _core.asarray(Tensor, raw[offset : offset + length], None, None, False)
    result = _parts.reinterpret(octets, dtype)
    result.requires_grad = requires_grad
    return result


def from_dlpack(
    ext_tensor: Any, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor over the memory of another library's array, or of a DLPack capsule."""
    if type(ext_tensor).__name__ == "PyCapsule":
        return _convert(_core.from_capsule(Tensor, ext_tensor), None, device, copy)
    return import_dlpack(Tensor, ext_tensor, None if device is None else to_native(device), copy)


def _filled(name: str, make: Callable[..., Tensor], summary: str) -> Any:
    """The function, its `_like` form and its `new_` method."""

    def sized(*lengths: Any, size: Sequence[int] | None = None, **options: Unpack[Options]) -> Any:
        shape = given_size(lengths, size, name)
        if not options:
            return make(Tensor, shape, _dtypes.get_default_dtype(), to_native(None))
        return create(name, lambda *kind: make(Tensor, shape, *kind), None, options)

    def like(input: Tensor, **options: Unpack[Options]) -> Tensor:
        return create_like(like.__name__, input, lambda *kind: make(Tensor, *kind), options)

    def new(self: Tensor, *lengths: Any, size: Any = None, **options: Unpack[Options]) -> Tensor:
        shape = given_size(lengths, size, new.__name__)
        options = _on_device_of(self, options)
        return create(new.__name__, lambda *kind: make(Tensor, shape, *kind), self.dtype, options)

    forms: list[tuple[Any, str, str]] = [
        (sized, name, "of the given size"),
        (like, f"{name}_like", "with the size of `input`, and by default its dtype and device"),
        (new, f"new_{name}", "of the given size, by default with this one's dtype and device"),
    ]
    for function, own_name, detail in forms:
        function.__name__ = function.__qualname__ = own_name
        function.__doc__ = f"A tensor of {summary}, {detail}."
    also_method(new)
    return sized, like


empty, empty_like = _filled("empty", _parts.empty, "uninitialised elements")
zeros, zeros_like = _filled("zeros", _parts.zeros, "zeros")
ones, ones_like = _filled("ones", _parts.ones, "ones")


def full(size: Sequence[int], fill_value: Any, **options: Unpack[Options]) -> Tensor:
    """A tensor filled with one number, whose kind chooses the default dtype."""
    if isinstance(size, int):
        raise TypeError("full: size must be a sequence of integers, not one integer")
    usual = _dtype_of_numbers(fill_value)
    return create(
        "full", lambda *kind: _parts.full(Tensor, size, fill_value, *kind), usual, options
    )


def full_like(input: Tensor, fill_value: Any, **options: Unpack[Options]) -> Tensor:
    """`full` with the size of `input`, and by default its dtype and device."""

    def make(shape: Size, dtype: _dtypes.dtype, device: Device) -> Tensor:
        return _parts.full(Tensor, shape, fill_value, dtype, device)

    return create_like("full_like", input, make, options)


@also_method
def new_full(
    self: Tensor, size: Sequence[int], fill_value: Any, **options: Unpack[Options]
) -> Tensor:
    """`torch.full`, by default with this tensor's dtype and device."""
    options["dtype"] = options.get("dtype") or self.dtype
    return full(size, fill_value, **_on_device_of(self, options))


@also_method
def new_tensor(
    self: Tensor,
    data: Any,
    *,
    dtype: _dtypes.dtype | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """`torch.tensor`, by default with this tensor's dtype and device."""
    place = self.device if device is None else device
    return tensor(data, dtype=dtype or self.dtype, device=place, requires_grad=requires_grad)


def scalar_tensor(s: Any, **options: Unpack[Options]) -> Tensor:
    """A tensor with no dimensions that holds `s`, in the default dtype."""
    return create("scalar_tensor", lambda *kind: _parts.full(Tensor, (), s, *kind), None, options)


def empty_strided(size: Sequence[int], stride: Sequence[int], **options: Unpack[Options]) -> Tensor:
    """An uninitialised tensor with the given size and strides."""
    reach = sum((length - 1) * step for length, step in zip(size, stride, strict=False))

    def make(dtype: _dtypes.dtype, device: Device) -> Tensor:
        storage = _parts.empty(Tensor, reach + 1 if all(size) else 0, dtype, device)
        return _core.detach(_parts.as_strided(storage, size, stride, 0))

    return create("empty_strided", make, None, options)


def eye(n: int, m: int | None = None, **options: Unpack[Options]) -> Tensor:
    """A matrix with ones on its diagonal and zeros elsewhere; square unless `m` is given."""
    columns = n if m is None else m
    return create("eye", lambda *kind: _parts.eye(Tensor, n, columns, 0, *kind), None, options)


def arange(start: Any = None, end: Any = None, step: Any = 1, **options: Unpack[Options]) -> Tensor:
    """`start`, `start + step`, ... up to but without `end`; with one argument, from zero to it.

    The dtype is int64 if all three are integers, else the default one.
    """
    bounds = (0, start) if end is None else (0 if start is None else start, end)
    first, last, step = (_number(value) for value in (*bounds, step))
    if not all(map(math.isfinite, (first, last))) or (last - first) * step < 0:
        raise RuntimeError(f"arange: a step of {step} does not lead from {first} to {last}")

    def make(dtype: _dtypes.dtype, device: Device) -> Tensor:
        return _parts.arange(Tensor, first, last, step, dtype, device)

    return create("arange", make, _dtype_of_numbers(first, last, step, 0), options)


def inclusive_range(start: Any = 0, end: Any = 0, step: Any = 1, **options: Unpack[Options]) -> Any:
    """`arange`, but with `end` among the values if a step lands on it, in the default dtype."""
    if not step or (end - start) * step < 0:
        raise RuntimeError(f"range: a step of {step} does not lead from {start} to {end}")
    count = math.floor((end - start) / step) + 1
    return linspace(start, start + (count - 1) * step, count, **options)


def linspace(start: Any, end: Any, steps: int, **options: Unpack[Options]) -> Tensor:
    """`steps` evenly spaced values from `start` to `end`."""

    def make(dtype: _dtypes.dtype, device: Device) -> Tensor:
        return _parts.linspace(Tensor, start, end, steps, True, dtype, device)

    return create("linspace", make, _dtype_of_numbers(start, end, 0.0), options)


def logspace(
    start: Any, end: Any, steps: int, base: float = 10.0, **options: Unpack[Options]
) -> Tensor:
    """`base` raised to each value of `linspace`."""

    def make(dtype: _dtypes.dtype, device: Device) -> Tensor:
        return _parts.logspace(Tensor, start, end, steps, base, True, dtype, device)

    return create("logspace", make, _dtype_of_numbers(start, end, 0.0), options)
