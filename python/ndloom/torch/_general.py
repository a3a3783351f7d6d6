"""Questions about tensors, and settings of the whole process."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._core import get_num_threads as get_num_threads
from .._core import is_grad_enabled as is_grad_enabled
from .._core import set_num_threads as set_num_threads
from ._tensor import Tensor
from ._typed import type_name
from .storage import TypedStorage, UntypedStorage

__all__ = """
compile detach get_num_threads is_complex is_floating_point is_grad_enabled is_signed is_storage
is_tensor numel set_num_threads typename use_deterministic_algorithms
""".split()  # noqa: SIM905


def is_tensor(obj: Any, /) -> bool:
    """Whether `obj` is a tensor."""
    return isinstance(obj, Tensor)


def is_storage(obj: Any, /) -> bool:
    """Whether `obj` is a storage."""
    return isinstance(obj, TypedStorage | UntypedStorage)


def typename(obj: Any, /) -> str:
    """The name of a tensor's type, such as 'torch.FloatTensor', or of another object's class."""
    return type_name(obj) if isinstance(obj, Tensor) else type(obj).__qualname__


def _as_function(name: str) -> Callable[[Tensor], Any]:
    method = getattr(Tensor, name)

    def function(input: Tensor) -> Any:
        if not isinstance(input, Tensor):
            raise TypeError(f"{name}: expected a tensor, not {type(input).__name__}")
        return method(input)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = method.__doc__
    return function


detach = _as_function("detach")
numel = _as_function("numel")
is_complex = _as_function("is_complex")
is_floating_point = _as_function("is_floating_point")
is_signed = _as_function("is_signed")


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Changes nothing, since every operation is deterministic."""


def compile(model: Any = None, **hints: Any) -> Any:
    """The function itself: operations fuse without being compiled. The options are only hints."""
    return compile if model is None else model
