"""Devices, as MXNet names them."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Self

from .. import _core, _device

_DEVICE_TYPES = {"cpu": 1, "gpu": 2, "cpu_pinned": 3, "cpu_shared": 5}
_scopes: ContextVar[tuple[Context, ...]] = ContextVar("mxnet_contexts", default=())


class Context:
    """A device. Inside `with context:`, new arrays are made on it by default."""

    def __init__(self, device_type: str | Context, device_id: int = 0) -> None:
        if isinstance(device_type, Context):
            device_id = device_type.device_id
            device_type = device_type.device_type
        self.device_typeid = _DEVICE_TYPES[device_type]
        self.device_type: str = device_type
        self.device_id: int = device_id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"

    def __enter__(self) -> Self:
        _scopes.set((*_scopes.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _scopes.set(_scopes.get()[:-1])


def cpu(device_id: int = 0) -> Context:
    """The CPU. Every `device_id` is the same device."""
    return Context("cpu", device_id)


def gpu(device_id: int = 0) -> Context:
    """A GPU. Using one that the machine lacks raises MXNetError."""
    return Context("gpu", device_id)


def num_gpus() -> int:
    """How many GPUs can be used."""
    return _core.num_gpus()


def current_context() -> Context:
    """The context of the innermost `with` block, else `cpu(0)`."""
    scopes = _scopes.get()
    return scopes[-1] if scopes else cpu()


def device_of(ctx: Context | None) -> _device.Device:
    """The native device for an operator's `ctx` argument."""
    if ctx is None and not _scopes.get():
        return _device.cpu
    chosen = current_context() if ctx is None else ctx
    if not isinstance(chosen, Context):
        raise TypeError(f"ctx must be a Context, such as cpu() or gpu(0), not {chosen!r}")
    return _device.gpu(chosen.device_id) if chosen.device_type == "gpu" else _device.cpu
