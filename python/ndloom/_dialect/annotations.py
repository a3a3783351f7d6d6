"""A dialect checks its functions' arguments by the classes that annotate their parameters."""

from collections.abc import Callable
from typing import Any


def require_evaluated(function: Callable[..., Any]) -> None:
    """Refuses annotations that are text, with which the checks would quietly do nothing."""
    if str in map(type, function.__annotations__.values()):
        raise TypeError(f"{function.__module__} must not postpone its annotations")
