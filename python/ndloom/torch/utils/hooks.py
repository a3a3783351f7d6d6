"""Handles for taking hooks off again."""

from .._hooks import RemovableHandle

__all__ = ["RemovableHandle"]
