"""Questions about tensors, and settings of the whole process."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .._core import get_num_threads as get_num_threads
from .._core import is_grad_enabled as is_grad_enabled
from .._core import set_num_threads as set_num_threads
from ._tensor import Tensor
from ._typed import type_name
from .storage import TypedStorage, UntypedStorage

__all__ = """
_assert _assert_async _check _check_tensor_all _check_tensor_all_with _check_with
are_deterministic_algorithms_enabled compile detach get_device get_num_threads is_complex
is_floating_point is_grad_enabled is_signed is_storage is_tensor numel set_num_threads sym_float
sym_int sym_max sym_min typename use_deterministic_algorithms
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


get_device = _as_function("get_device")
sym_float, sym_int, sym_max, sym_min = float, int, max, min

_asked_for = {"determinism": False}


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Changes no result, since every operation is deterministic."""
    _asked_for["determinism"] = mode


def are_deterministic_algorithms_enabled() -> bool:
    """What `use_deterministic_algorithms` was last told."""
    return _asked_for["determinism"]


def _check_with(error_type: type[Exception], cond: Any, message: Any = None) -> None:
    if not cond:
        raise error_type(message() if callable(message) else message or "a check failed")


def _check_tensor_all_with(error_type: type[Exception], cond: Any, message: Any = None) -> None:
    _check_with(error_type, cond.is_meta or cond.all(), message)


_check_tensor_all = functools.partial(_check_tensor_all_with, RuntimeError)
_check = _assert_async = functools.partial(_check_with, RuntimeError)
_assert = functools.partial(_check_with, AssertionError)


def compile(model: Any = None, **hints: Any) -> Any:
    """The function itself: operations fuse without being compiled. The options are only hints."""
    return compile if model is None else model
