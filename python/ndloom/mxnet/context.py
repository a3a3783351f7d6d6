"""Devices, as MXNet names them."""

from __future__ import annotations

import threading
from typing import ClassVar, Self

from .. import _core

__all__ = ["Context", "cpu", "cpu_pinned", "current_context", "gpu", "num_gpus"]


class _ContextType(type):
    @property
    def default_ctx(cls) -> Context:
        """This thread's current context. Assigning to it changes that."""
        return current_context()

    @default_ctx.setter
    def default_ctx(cls, context: Context) -> None:
        _scopes.stack[-1] = Context(context)


class Context(metaclass=_ContextType):
    """A device. Inside `with context:`, this thread makes new arrays on it by default."""

    devtype2str: ClassVar = {1: "cpu", 2: "gpu", 3: "cpu_pinned", 5: "cpu_shared"}
    devstr2type: ClassVar = {name: number for number, name in devtype2str.items()}

    def __init__(self, device_type: str | Context, device_id: int = 0) -> None:
        if isinstance(device_type, Context):
            device_id = device_type.device_id
            device_type = device_type.device_type
        if device_type not in self.devstr2type:
            raise KeyError(f"{device_type!r} is not one of {', '.join(self.devstr2type)}")
        self.device_typeid: int = self.devstr2type[device_type]
        self.device_id: int = device_id

    @property
    def device_type(self) -> str:
        """The kind of device, such as "cpu" or "gpu"."""
        return str(self.devtype2str[self.device_typeid])

    def empty_cache(self) -> None:
        """Gives back the memory that is cached for reuse, on this device and the others."""
        _core.empty_cache()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Context)
            and self.device_typeid == other.device_typeid
            and self.device_id == other.device_id
        )

    def __hash__(self) -> int:
        return hash((self.device_typeid, self.device_id))

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"

    def __enter__(self) -> Self:
        _scopes.stack.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _scopes.stack.pop()


class _Scopes(threading.local):
    def __init__(self) -> None:
        self.stack = [Context("cpu")]


_scopes = _Scopes()


def cpu(device_id: int = 0) -> Context:
    """The CPU. Arrays remember `device_id`, though every id has the same cores and memory."""
    return Context("cpu", device_id)


def cpu_pinned(device_id: int = 0) -> Context:
    """The CPU under the name of page-locked memory. The memory is ordinary."""
    return Context("cpu_pinned", device_id)


def gpu(device_id: int = 0) -> Context:
    """A GPU. Making an array on one that the machine lacks raises MXNetError."""
    return Context("gpu", device_id)


def num_gpus() -> int:
    """How many GPUs can be used."""
    return _core.num_gpus()


def current_context() -> Context:
    """The context of this thread's innermost `with` block, else `cpu(0)`."""
    return _scopes.stack[-1]
