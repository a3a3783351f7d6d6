"""Scopes that turn recording on or off."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Generator
from typing import Any

from ... import _core

__all__ = ["enable_grad", "inference_mode", "no_grad", "set_grad_enabled"]


class _Scope:
    """A `with` block, or a decorator, with or without parentheses."""

    enabled = True

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and callable(args[0]):
            return cls()(args[0])
        return super().__new__(cls)

    def __enter__(self) -> None:
        self._outer = _core.is_grad_enabled()
        _core.set_grad_enabled(self.enabled)

    def __exit__(self, *exception: object) -> None:
        _core.set_grad_enabled(self._outer)

    def _fresh(self) -> Any:
        """Another like it, since a decorated function may recurse or run on several threads."""
        return type(self)()

    def _steps(self, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        resume: Callable[[Any], Any] = generator.send
        message: Any = None
        while True:
            try:
                with self._fresh():
                    item = resume(message)
            except StopIteration as end:
                return end.value
            try:
                resume, message = generator.send, (yield item)
            except BaseException as error:
                resume, message = generator.throw, error

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def scoped(*args: Any, **kwargs: Any) -> Any:
            with self._fresh():
                return function(*args, **kwargs)

        @functools.wraps(function)
        def scoped_generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            return (yield from self._steps(function(*args, **kwargs)))

        return scoped_generator if inspect.isgeneratorfunction(function) else scoped


class no_grad(_Scope):  # noqa: N801
    """Nothing is recorded in this scope."""

    enabled = False


class enable_grad(_Scope):  # noqa: N801
    """Operations are recorded in this scope, even inside `no_grad`."""


class set_grad_enabled(_Scope):  # noqa: N801
    """Turns recording on or off at once; used as a scope, only until that ends."""

    def __init__(self, mode: bool) -> None:
        if not isinstance(mode, bool):
            raise TypeError(f"set_grad_enabled: mode must be a bool, not {type(mode).__name__}")
        self.enabled = mode
        super().__enter__()

    def __enter__(self) -> None:
        _core.set_grad_enabled(self.enabled)

    def _fresh(self) -> Any:
        return set_grad_enabled(self.enabled)

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.__exit__()
        return super().__call__(function)

    def __repr__(self) -> str:
        return f"torch.autograd.grad_mode.set_grad_enabled(mode={self.enabled})"


class _Inference(threading.local):
    active = False


_inference = _Inference()


class inference_mode(_Scope):  # noqa: N801
    """`no_grad`, or `enable_grad` if `mode` is false. Its tensors stay usable in later graphs."""

    def __init__(self, mode: bool = True) -> None:
        self.enabled = not mode

    def __enter__(self) -> None:
        super().__enter__()
        self._was_active, _inference.active = _inference.active, not self.enabled

    def __exit__(self, *exception: object) -> None:
        super().__exit__()
        _inference.active = self._was_active

    def _fresh(self) -> Any:
        return inference_mode(not self.enabled)


def is_inference_mode_enabled() -> bool:
    """Whether this thread is inside `inference_mode`."""
    return _inference.active
