"""Where tensors live."""

from __future__ import annotations

from typing import Protocol, TypeAlias

from .errors import DeviceError


class Device:
    """`Device("cpu")`, `Device("gpu")` or `Device("gpu:1")`. `cuda` is another word for `gpu`.

    Tensors on `Device("meta")` have shapes and dtypes, but no elements.
    """

    __slots__ = ("index", "kind")

    def __init__(self, name: str) -> None:
        kind, _, index = name.partition(":")
        is_gpu = kind in ("gpu", "cuda") and (kind == name or index.isdecimal()) and len(index) < 9
        if name not in ("cpu", "meta") and not is_gpu:
            raise DeviceError(f"device: {name!r} is not 'cpu', 'gpu' or 'gpu:<index>'")
        self.kind = "gpu" if is_gpu else name
        self.index = int(index or 0)

    def __str__(self) -> str:
        return f"gpu:{self.index}" if self.kind == "gpu" else self.kind

    def __repr__(self) -> str:
        return f"ndloom.Device('{self}')"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device | str) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


class DialectDevice(Protocol):
    """A dialect's own object for a device."""

    @property
    def native(self) -> Device: ...


DeviceLike: TypeAlias = Device | DialectDevice | str

cpu = Device("cpu")
meta = Device("meta")


def gpu(index: int = 0) -> Device:
    """The GPU with this index. Using one that the machine lacks raises `DeviceError`."""
    return Device(f"gpu:{index}")


def as_device(value: DeviceLike) -> Device:
    """The device that `value` names."""
    if isinstance(value, Device):
        return value
    if isinstance(native := getattr(value, "native", None), Device):
        return native
    if not isinstance(value, str):
        raise TypeError(f"device: expected a Device or its name, not {value!r}")
    return cpu if value == "cpu" else Device(value)
