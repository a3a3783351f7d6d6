"""Operators that a program writes in Python. They run as they are written."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from .._dialect.importer import offer_module
from .autograd.function import Function

__all__ = ["custom_op", "register_autograd"]

_operators: dict[str, CustomOpDef] = {}


class CustomOpDef:
    """A function that autograd sees as one step."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._name, self._function, self.default = name, function, self
        self.register_autograd(self._refuse_gradient)

    def _refuse_gradient(self, *args: Any) -> Any:
        raise RuntimeError(f"{self._name} has no gradient; give it one with register_autograd")

    def register_autograd(
        self, backward: Callable[..., Any], /, *, setup_context: Any = None
    ) -> None:
        """Takes the two methods of those names that a `Function` has."""
        methods = {"forward": self._function, "backward": backward}
        methods["setup_context"] = setup_context or (lambda *_: None)
        members = {name: staticmethod(method) for name, method in methods.items()}
        self._step: Any = type(self._name, (Function,), members)

    def register_fake(self, fn: Callable[..., Any], /) -> Callable[..., Any]:
        """Returns `fn`, which only a compiler would call."""
        return fn

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        bound = inspect.signature(self._function).bind(*args, **kwargs)
        bound.apply_defaults()
        return self._step.apply(*bound.args, **bound.kwargs)


def custom_op(
    name: str, fn: Any = None, /, *, mutates_args: Any, device_types: Any = None, schema: Any = None
) -> Any:
    """Offers `fn` as `torch.ops.space.name`, for 'space::name'. The keywords are a compiler's."""
    if fn is None:
        return functools.partial(custom_op, name, mutates_args=mutates_args)
    space, own = name.split("::")
    operator = _operators[name] = CustomOpDef(name, fn)
    setattr(offer_module(f"{__package__}.ops.{space}"), own, operator)
    return operator


def register_autograd(
    op: Any, backward: Callable[..., Any], /, *, setup_context: Any = None
) -> None:
    """`CustomOpDef.register_autograd`, for an operator or its name."""
    (_operators[op] if isinstance(op, str) else op).register_autograd(
        backward, setup_context=setup_context
    )
