"""Decorators that give one definition all its forms: function, method, in place and `out=`."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

from ... import _core
from ... import _functions as fn
from ..._dialect.annotations import require_evaluated
from ..._foundation.shortcut import Plain, shortcut
from .. import _graph, return_types
from .._errors import blame
from .._tensor import Tensor, also_method, deliver
from ._arguments import ArgumentError
from ._labels import LABELS

Definition = TypeVar("Definition", bound=Callable[..., Any])

FUNCTIONS: dict[str, Callable[..., Any]] = {}
"""What the `torch` namespace offers, by name."""

_NUMPY_SPELLINGS = {
    "axis": "dim",
    "keepdims": "keepdim",
    "x": "input",
    "a": "input",
    "x1": "input",
    "x2": "other",
    "input": "A",
}


def _deliver_parts(result: Any, out: Any, name: str) -> Any:
    if isinstance(result, Tensor):
        return deliver(result, out, name)
    if not (isinstance(result, tuple) and isinstance(out, tuple | list)) or len(out) != len(result):
        raise TypeError(f"{name}: out must hold one tensor for each tensor that is returned")
    written = [deliver(part, target, name) for part, target in zip(result, out, strict=True)]
    return getattr(return_types, f"{type(result).__name__}_out", tuple)(written)


def _relabel(result: Any, label: str, arguments: tuple[Any, ...]) -> None:
    first = result if isinstance(result, Tensor) else result[0]
    if first.requires_grad and not any(first is argument for argument in arguments):
        _graph.named(first, label)


def checked(definition: Definition) -> Definition:
    """Adds what every function does beyond its definition.

    It takes `out` and NumPy's keywords, refuses anything else for a parameter that is annotated
    `Tensor`, and starts the messages of its errors with its name.
    """
    if not isinstance(definition, FunctionType) or hasattr(definition, "__wrapped__"):
        return definition
    name, code = definition.__name__, definition.__code__
    label = LABELS.get(name)
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    require_evaluated(definition)
    tensors = [
        (position, parameter)
        for position, parameter in enumerate(parameters)
        if definition.__annotations__.get(parameter) is Tensor
    ]
    spellings = {
        theirs: ours
        for theirs, ours in _NUMPY_SPELLINGS.items()
        if ours in parameters and theirs not in parameters
    }

    @functools.wraps(definition)
    def call(*args: Any, out: Any = None, **kwargs: Any) -> Any:
        if kwargs:
            for theirs in spellings.keys() & kwargs.keys():
                if spellings[theirs] not in kwargs:
                    kwargs[spellings[theirs]] = kwargs.pop(theirs)
        for position, parameter in tensors:
            given = args[position] if position < len(args) else kwargs.get(parameter)
            if not isinstance(given, Tensor):
                raise TypeError(f"{name}: {parameter} must be a Tensor, not {type(given).__name__}")
        try:
            result = definition(*args, **kwargs)
        except ArgumentError as error:
            raise error.kind(f"{name}: {error}") from None
        except Exception as error:
            if name.endswith("_"):
                blame(error, name)
            raise
        if label and _core.is_grad_enabled() and getattr(result, "requires_grad", True):
            _relabel(result, label, (*args, *kwargs.values()))
        return result if out is None else _deliver_parts(result, out, name)

    return cast(Definition, call)


def fast(
    native: Callable[..., Any], *kinds: Plain, **keywords: str
) -> Callable[[Definition], Definition]:
    """`checked`, behind a `shortcut` for plain calls."""
    return lambda definition: shortcut(native, *kinds, **keywords)(checked(definition))


def named(definition: Definition, name: str, doc: str | None) -> Definition:
    """Labels a function that was made by another."""
    definition.__name__ = definition.__qualname__ = name
    definition.__doc__ = doc
    return definition


def function(definition: Definition) -> Definition:
    """Offers `torch.f`."""
    complete = checked(definition)
    complete.__module__ = "ndloom.torch"
    FUNCTIONS[complete.__name__] = complete
    return complete


def method(definition: Definition) -> Definition:
    """Offers `Tensor.f`."""
    return also_method(checked(definition))


def both(definition: Definition) -> Definition:
    """Offers `torch.f` and `Tensor.f`."""
    return method(function(definition))


def overwrite(
    input: Tensor, compute: Callable[..., Tensor], /, *args: Any, **kwargs: Any
) -> Tensor:
    """Writes `compute(input, ...)` into `input`, and returns that."""
    source = input
    if _core.is_grad_enabled() and any(
        getattr(value, "requires_grad", False) for value in (input, *args, *kwargs.values())
    ):
        source = fn.copy(input)  # The gradient may need the values that the write replaces.
        args = tuple(source if value is input else value for value in args)
    result = compute(source, *args, **kwargs)
    if result.shape != input.shape:
        raise ArgumentError(
            f"a result of shape {list(result.shape)} cannot replace shape {list(input.shape)}"
        )
    try:
        fn.positive(result, out=input)
    except Exception as error:
        blame(error, getattr(compute, "__name__", "write") + "_")
        raise
    node = _core.node_of(result)
    return input if node is None else _graph.named(input, node.label)


def in_place_form(definition: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The function `f_`, which leaves the result of `f` in its first argument."""

    def write(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return overwrite(input, definition, *args, **kwargs)

    name, write.__module__ = definition.__name__, definition.__module__
    return checked(named(write, f"{name}_", f"`{name}`, in place."))


def writable(definition: Definition) -> Definition:
    """Offers `torch.f`, `Tensor.f` and `Tensor.f_`."""
    complete = both(definition)
    method(in_place_form(complete))
    return complete


def writable_function(definition: Definition) -> Definition:
    """Offers `torch.f`, `torch.f_`, `Tensor.f` and `Tensor.f_`."""
    complete = both(definition)
    both(in_place_form(complete))
    return complete


def alias(**originals: str) -> None:
    """Offers each keyword as another name, in every form that its value has."""
    for name, original in originals.items():
        for suffix in ("", "_"):
            if original + suffix in FUNCTIONS:
                FUNCTIONS[name + suffix] = FUNCTIONS[original + suffix]
            if original + suffix in vars(Tensor):
                setattr(Tensor, name + suffix, vars(Tensor)[original + suffix])
