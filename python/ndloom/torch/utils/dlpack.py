"""Sharing memory with other libraries through DLPack."""

from __future__ import annotations

from typing import Any

from .._creation import from_dlpack
from .._tensor import Tensor

__all__ = ["from_dlpack", "to_dlpack"]


def to_dlpack(tensor: Tensor) -> Any:
    """A capsule over the tensor's memory, which one consumer may take."""
    if not isinstance(tensor, Tensor):
        raise TypeError(f"to_dlpack: expected a Tensor, not {type(tensor).__name__}")
    return tensor.detach().__dlpack__()
