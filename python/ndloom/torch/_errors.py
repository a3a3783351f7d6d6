"""PyTorch's exception for each kind of error."""

from __future__ import annotations

import re
from collections.abc import Callable

from .. import _core


class LinAlgError(RuntimeError):
    """A matrix is singular, or otherwise cannot be decomposed."""

    __module__ = "ndloom.torch.linalg"


class OutOfMemoryError(RuntimeError):
    """A device has no room for a tensor."""

    __module__ = "ndloom.torch"


# PyTorch calls the class this, and exports it under the other name.
LinAlgError.__name__ = "_LinAlgError"


def _respelled(message: str) -> str:
    return re.sub(r"\bgpu:(?=\d)", "cuda:", message)


def _shape_error(message: str) -> Exception:
    is_ragged_data = message.startswith("tensor:")
    return ValueError(message) if is_ragged_data else RuntimeError(_respelled(message))


def _dtype_error(message: str) -> Exception:
    if message.startswith("bitwise_") and "not defined" in message:
        return NotImplementedError(message)
    is_about_python_types = ": expected " in message or message.startswith(("tensor:", "asarray:"))
    return TypeError(message) if is_about_python_types else RuntimeError(message)


def _device_error(message: str) -> Exception:
    if "meta" in message:
        return (NotImplementedError if message.startswith("to:") else RuntimeError)(message)
    # A build of PyTorch without CUDA asserts.
    return (RuntimeError if _core.num_gpus() else AssertionError)(_respelled(message))


ERRORS: dict[str, Callable[[str], Exception]] = {
    "shape": _shape_error,
    "axis": IndexError,
    "index": IndexError,
    "dtype": _dtype_error,
    "value": RuntimeError,
    "overflow": RuntimeError,
    "zero_division": RuntimeError,
    "device": _device_error,
    "out_of_memory": lambda message: OutOfMemoryError(_respelled(message)),
    "autograd": lambda message: RuntimeError(_respelled(message)),
    "linalg": LinAlgError,
}


def blame(error: Exception, name: str) -> None:
    """Puts `name` in the place of the step that a message starts with."""
    if error.args and isinstance(error.args[0], str):
        error.args = (re.sub(r"^\w+: ", f"{name}: ", error.args[0]), *error.args[1:])
