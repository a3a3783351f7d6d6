"""Operators as objects: made once with their attributes, and called with their inputs."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, Self

__all__ = ["Primitive"]

_MODULE = "ndloom.mindspore.ops.operations"


class Primitive:
    """The base of every operator class."""

    __call__: Callable[..., Any]

    def __init__(self, name: str | None = None) -> None:
        self.name = name or type(self).__name__
        self.attrs: dict[str, Any] = {}

    def add_prim_attr(self, name: str, value: Any) -> Self:
        """Sets an attribute."""
        setattr(self, name, value)
        self.attrs[name] = value
        return self

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={value}" for name, value in self.attrs.items())
        return f"Prim[{self.name}]<{listed}>" if listed else f"Prim[{self.name}]"


def plain(name: str, function: Callable[..., Any]) -> type[Primitive]:
    """The class of an operator that has no attributes, and only calls `function`."""

    def initialize(self: Primitive) -> None:
        Primitive.__init__(self)

    members = {"__init__": initialize, "__call__": staticmethod(function)}
    return type(name, (Primitive,), members | {"__doc__": function.__doc__, "__module__": _MODULE})


def primitive(function: Callable[..., Any]) -> type[Primitive]:
    """The operator class whose attributes are the keyword-only parameters of `function`."""
    name = function.__name__
    attributes = inspect.Signature(
        [
            parameter.replace(kind=parameter.POSITIONAL_OR_KEYWORD)
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind is parameter.KEYWORD_ONLY
        ]
    )

    def initialize(self: Primitive, *args: Any, **kwargs: Any) -> None:
        Primitive.__init__(self)
        bound = attributes.bind(*args, **kwargs)
        bound.apply_defaults()
        for key, value in bound.arguments.items():
            if isinstance(attributes.parameters[key].default, bool) and not isinstance(value, bool):
                raise TypeError(f"{name}: {key} must be a bool, not {value!r}")
            self.add_prim_attr(key, value)

    def call(self: Primitive, *args: Any, **kwargs: Any) -> Any:
        return function(
            *args, **kwargs, **{key: getattr(self, key) for key in attributes.parameters}
        )

    members = {"__init__": initialize, "__call__": call, "__signature__": attributes}
    return type(name, (Primitive,), members | {"__doc__": function.__doc__, "__module__": _MODULE})
