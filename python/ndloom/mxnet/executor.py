"""A graph that is bound to arrays."""

from .symbol._executor import Executor

__all__ = ["Executor"]
