"""Devices, as PyTorch names them. Every GPU is a `cuda` device, an OpenCL one too."""

from __future__ import annotations

import operator
import threading
from typing import Any, Self, TypeAlias

from .._foundation import device as _device

_OTHER_TYPES = ("mps", "xpu", "xla", "hip", "hpu", "mtia", "vulkan")


class _State(threading.local):
    def __init__(self) -> None:
        self.current_gpu = 0
        # The default device, and above it those of the open `with` blocks.
        self.defaults: list[device | None] = [None]


state = _State()


class device:  # noqa: N801
    """`device("cpu")`, `device("cuda:1")` or `device("cuda", 1)`.

    Inside `with device:`, new tensors are made on it by default.
    """

    __slots__ = ("index", "type")
    __module__ = "ndloom.torch"

    type: str
    index: int | None

    def __init__(self, type: DeviceLike, index: int | None = None) -> None:
        name = f"cuda:{type}" if isinstance(type, int) else type
        if not isinstance(name, str | device):
            raise TypeError(f"device: expected a name or an index, not {name!r}")
        whole = str(name) if index is None else f"{name}:{operator.index(index)}"
        self.type, colon, number = whole.partition(":")
        if self.type not in ("cpu", "cuda", "meta", *_OTHER_TYPES) or (
            colon and not number.isdecimal()
        ):
            raise RuntimeError(f"device: {whole!r} is not 'cpu', 'cuda' or 'cuda:<index>'")
        self.index = int(number) if colon else None

    @property
    def native(self) -> _device.Device:
        """ndloom's own name for the device."""
        if self.type in _OTHER_TYPES:
            raise NotImplementedError(f"ndloom has no {self.type} device; use 'cpu' or 'cuda'")
        if self.type != "cuda":
            return _device.cpu if self.type == "cpu" else _device.meta
        return _device.gpu(state.current_gpu if self.index is None else self.index)

    def __enter__(self) -> Self:
        state.defaults.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        state.defaults.pop()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and (self.type, self.index) == (other.type, other.index)

    def __hash__(self) -> int:
        return hash((self.type, self.index))

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (str(self),)

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type='{self.type}'{index})"


DeviceLike: TypeAlias = device | str | int

CPU = device("cpu")
_WITHOUT_INDEX = {"cpu": CPU, "meta": device("meta")}


def from_native(native: _device.Device) -> device:
    return _WITHOUT_INDEX.get(native.kind) or device("cuda", native.index)


def to_native(given: DeviceLike | None) -> _device.Device:
    """The device for a `device` argument; for None, the default one."""
    chosen = state.defaults[-1] if given is None else given
    if chosen is None:
        return _device.cpu
    return (chosen if isinstance(chosen, device) else device(chosen)).native


def get_default_device() -> device:
    """Where new tensors are made unless a call says otherwise."""
    return from_native(to_native(None))


def set_default_device(device: DeviceLike | None) -> None:
    """Chooses where this thread makes new tensors unless a call says otherwise."""
    state.defaults[0] = None if device is None else type(CPU)(device)
