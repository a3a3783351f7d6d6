"""The core's errors, in MXNet's classes and spelling."""

from __future__ import annotations

import re
from collections.abc import Callable

from .._foundation.errors import NATIVE_ERRORS
from .base import MXNetError

_OPERATORS = {
    "add": "broadcast_add",
    "subtract": "broadcast_sub",
    "multiply": "broadcast_mul",
    "divide": "broadcast_div",
    "trunc_divide": "broadcast_div",
    "pow": "broadcast_power",
    "remainder_or_zero": "broadcast_mod",
}


def _renamed(message: str) -> str:
    operation, colon, problem = message.partition(":")
    return _OPERATORS.get(operation, operation) + colon + problem


def _device_error(message: str) -> Exception:
    message = re.sub(r"\bgpu:(\d+)", r"gpu(\1)", _renamed(message))
    if "different devices" in message:
        message = re.sub(r"\bcpu\b", "cpu(0)", message) + "; move one with as_in_context or copyto"
    return MXNetError(message)


def _shape_error(message: str) -> Exception:
    is_item_assignment = message.startswith(("assign:", "index_put:"))
    return ValueError(message) if is_item_assignment else MXNetError(_renamed(message))


ERRORS: dict[str, Callable[[str], Exception]] = {
    **dict.fromkeys(NATIVE_ERRORS, MXNetError),
    "index": IndexError,
    "shape": _shape_error,
    "device": _device_error,
}
