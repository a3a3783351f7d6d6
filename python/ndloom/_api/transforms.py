"""Gradients of functions, and functions with gradients of their own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._foundation.base import AnyTensor
from .._foundation.errors import AutogradError
from .autograd import no_grad
from .tensor import Tensor
from .trees import leaves_of, with_leaves


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """A function that returns `function`'s one number, and its gradient.

    `argnums` says which arguments to differentiate by. Each may be a tensor, a number, or lists,
    tuples and dictionaries of those, and its gradient has the same structure. With `has_aux`,
    `function` returns `(number, anything)`, and so does the first part of the result.
    """
    positions = list(argnums) if isinstance(argnums, Sequence) else [argnums]

    @functools.wraps(function)
    def transformed(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        if len({range(len(args))[i] for i in positions}) < len(positions):
            raise ValueError(f"grad: argnums {argnums} names an argument twice")
        chosen = tuple(args[i] for i in positions)
        leaves = [x if isinstance(x, Tensor) else Tensor(x) for x in leaves_of(chosen)]
        extras = []

        def evaluate(variables: list[Tensor]) -> Tensor:
            arguments = list(args)
            for i, argument in zip(positions, with_leaves(chosen, variables), strict=True):
                arguments[i] = argument
            value = function(*arguments, **kwargs)
            if has_aux:
                value, extra = value
                extras.append(extra)
            if not isinstance(value, Tensor):
                raise TypeError(f"grad: the function must return a tensor, not {value!r}")
            return value

        value, gradients = _core.value_and_grad(evaluate, leaves, False)
        shaped = with_leaves(chosen, gradients)
        return (value, *extras) if has_aux else value, shaped if isinstance(
            argnums, Sequence
        ) else shaped[0]

    return transformed


def grad(function: Callable[..., Any], argnums: int | Sequence[int] = 0) -> Callable[..., Any]:
    """The gradient part of `value_and_grad`. Apply it again for higher derivatives."""
    both = value_and_grad(function, argnums)

    @functools.wraps(function)
    def transformed(*args: Any, **kwargs: Any) -> Any:
        return both(*args, **kwargs)[1]

    return transformed


class FunctionContext:
    """What `Function.forward` leaves for `backward`: saved tensors, and any other attributes."""

    # Whether `backward` gets zeros, rather than None, for a result that no gradient reached.
    _zeros_for_unused = True

    def __init__(self, needs_input_grad: tuple[bool, ...]) -> None:
        self.needs_input_grad = needs_input_grad
        self.saved_tensors: tuple[Any, ...] = ()

    def save_for_backward(self, *tensors: AnyTensor | None) -> None:
        """Keeps tensors so that overwrites are detected and higher derivatives are right."""
        self.saved_tensors = tensors


class Function:
    """An operation with its own gradient: define two static methods, and call `apply`.

    `forward(ctx, *args)` returns a tensor or a tuple of them. `backward(ctx, *gradients)` takes one
    gradient for each, and returns one for each argument; None stands for zero.
    """

    forward: Callable[..., Any]
    backward: Callable[..., Any]

    @classmethod
    def apply(cls, *args: Any) -> Any:
        """Runs `forward`, and records `backward` as its gradient."""
        return apply_function(cls.__name__, cls.forward, lambda *given: cls.backward(*given), args)


def apply_function(
    name: str,
    forward: Callable[..., Any],
    backward: Callable[..., Any],
    args: Sequence[Any],
    context_type: Callable[[tuple[bool, ...]], FunctionContext] = FunctionContext,
) -> Any:
    """`Function.apply` for any tensor class. Results that are no tensors pass through."""
    positions = [i for i, argument in enumerate(args) if isinstance(argument, AnyTensor)]
    count = len(args)
    context = context_type(tuple(i in positions and args[i].requires_grad for i in range(count)))
    with no_grad():
        result = forward(context, *args)
    results = list(result) if isinstance(result, tuple) else [result]
    places = [i for i, value in enumerate(results) if isinstance(value, AnyTensor)]
    result_count = len(results)

    def rule(saved: list[Any], gradients: list[Any]) -> list[Any]:
        context.saved_tensors = tuple(saved)
        by_place = dict(zip(places, gradients, strict=True))
        try:
            given = backward(context, *map(by_place.get, range(result_count)))
        finally:
            context.saved_tensors = ()  # They may refer to the node that holds this closure.
        given = given if isinstance(given, tuple) else (given,)
        is_valid = all(isinstance(x, AnyTensor | None) for x in given)
        if not is_valid or len(given) < count or any(x is not None for x in given[count:]):
            raise AutogradError(f"backward: {name} must give {count} tensors or Nones")
        return [given[i] for i in positions]

    saved, context.saved_tensors = context.saved_tensors, ()
    inputs, outputs = [args[i] for i in positions], [results[i] for i in places]
    recorded = _core.with_gradient(name, inputs, outputs, saved, rule, context._zeros_for_unused)
    for i, output in zip(places, recorded, strict=True):
        results[i] = output
    return tuple(results) if isinstance(result, tuple) else results[0]
