"""The values in a file that are no built-in type of Python's, and the devices they go to."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import singledispatch
from typing import Any, NamedTuple, TypeAlias

from .. import _core, _functions
from .._api.tensor import Tensor
from .._foundation.device import Device, DeviceLike, as_device, cpu
from .._foundation.dtypes import DType
from .._foundation.errors import DeviceError
from .records import Record

MapLocation: TypeAlias = (
    DeviceLike | Mapping[DeviceLike, DeviceLike] | Callable[[str], DeviceLike | None] | None
)

RECORD_KINDS = ("record", "contents")


class Leaf(NamedTuple):
    """A value as it crosses to and from the core. `file_values.h` lists the kinds."""

    kind: str
    payload: Any
    location: str = ""


def spell_device(device: Device) -> str:
    """A device as files name it: `cpu` or `cuda:0`."""
    return str(device).replace("gpu", "cuda")


@singledispatch
def describe(value: Any) -> Leaf | None:
    """The leaf that `value` is saved as, or None if no file can hold it. Dialects add classes."""
    if isinstance(value, _core.TensorBase):
        return Leaf("tensor", value)
    if isinstance(value, DType):
        return Leaf("dtype", value)
    if isinstance(value, Device):
        return Leaf("device", spell_device(value))
    if isinstance(value, Record):
        head = value.class_module, value.class_name, value.form, value.arguments
        return Leaf("record", (*head, value.elements, value.entries, value.state))
    numpy = sys.modules.get("numpy")
    if numpy is None or not (
        type(value) in (numpy.ndarray, numpy.memmap) or isinstance(value, numpy.generic)
    ):
        return None
    if value.dtype.kind not in "biufc":
        raise TypeError(f"save: NumPy data of dtype {value.dtype} cannot be saved, only numbers")
    kind = "numpy_scalar" if isinstance(value, numpy.generic) else "numpy_array"
    return Leaf(kind, _core.asarray(Tensor, numpy.asarray(value), None, None, None))


def revive(kind: str, payload: Any, location: str) -> Any:
    """The native object for a leaf. Without NumPy, its arrays stay tensors."""
    if kind == "record":
        return Record(*payload)
    if kind == "contents":
        record = payload[0]
        record.elements, record.entries, record.state = payload[1:]
    elif kind == "device" and payload != "meta":
        with suppress(DeviceError):
            return Device(payload)
    elif kind in ("numpy_array", "numpy_scalar"):
        with suppress(ImportError):
            array = _functions.contiguous(payload).numpy()
            return array[()] if kind == "numpy_scalar" else array
    return payload


def restore_device(location: str) -> Device:
    """The device that a tensor was saved from if this machine has it, and otherwise the CPU."""
    with suppress(DeviceError):
        device = Device(location)
        if device.kind == "gpu" and device.index < _core.num_gpus():
            return device
    return cpu


def device_chooser(map_location: MapLocation) -> Callable[[str], Device]:
    """A function from where a tensor was saved to where it is loaded."""
    if map_location is None:
        return restore_device
    choose: Callable[[str], DeviceLike | None]
    if isinstance(map_location, Mapping):
        choose = {_as_location(old): new for old, new in map_location.items()}.get
    elif callable(map_location):
        choose = map_location
    else:
        device = as_device(map_location)
        return lambda location: device

    def place(location: str) -> Device:
        chosen = choose(location)
        return restore_device(location) if chosen is None else as_device(chosen)

    return place


def _as_location(device: DeviceLike) -> str:
    try:
        return spell_device(as_device(device))
    except DeviceError:
        return str(device)  # Files also name devices that ndloom does not drive, such as `mps:0`.
