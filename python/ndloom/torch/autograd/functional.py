"""Derivatives of functions from tensors to tensors. Inputs and outputs may be tuples.

With `create_graph` a result can be differentiated again. `strict` makes it an error for an output
not to depend on an input. `vectorize` is only a hint.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ... import _core
from ..._api.autograd import enable_grad
from ..._dialect.derivatives import jacobians, pull_back, push_forward, variable
from .._creation import ones_like
from .._tensor import Tensor
from ._passes import listed

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

Function = Callable[..., Any]

_recording = enable_grad()


def _variables(inputs: Any, create_graph: bool) -> list[Tensor]:
    return [variable(x, attached=create_graph) for x in listed(inputs)]


def _like(model: Any, parts: Sequence[Any]) -> Any:
    return parts[0] if isinstance(model, Tensor) else tuple(parts)


def _finished(model: Any, parts: Sequence[Tensor], create_graph: bool) -> Any:
    return _like(model, parts if create_graph else [*map(_core.detach, parts)])


def _vectors(v: Any, models: Sequence[Tensor]) -> list[Tensor]:
    if v is None and [x.numel() for x in models] != [1]:
        raise RuntimeError("v may be left out only where it would be one number")
    return [*map(ones_like, models)] if v is None else listed(v)


@_recording
def vjp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The output, and the product of `v` with the Jacobian."""
    variables = _variables(inputs, create_graph)
    output = func(*variables)
    outputs = listed(output)
    products = pull_back(outputs, variables, _vectors(v, outputs), create_graph, strict=strict)
    return _finished(output, outputs, create_graph), _like(inputs, products)


@_recording
def jvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The output, and the product of the Jacobian with `v`."""
    variables = _variables(inputs, create_graph)
    output = func(*variables)
    outputs = listed(output)
    products = push_forward(outputs, variables, _vectors(v, variables), create_graph, strict=strict)
    return _finished(output, outputs, create_graph), _like(output, products)


@_recording
def jacobian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
) -> Any:
    """For each output and input, the derivative of each element by each element."""
    variables = _variables(inputs, create_graph)
    output = func(*variables)
    blocks = (jacobians(x, variables, create_graph, strict=strict) for x in listed(output))
    return _like(output, [_like(inputs, each) for each in blocks])


def _gradient_of(func: Function, inputs: Any, strict: bool, values: list[Tensor]) -> Function:
    def gradient(*variables: Tensor) -> Any:
        value = func(*variables)
        if not isinstance(value, Tensor) or value.numel() != 1:
            raise RuntimeError("the function must return a tensor of one element")
        values.append(value)
        return _like(inputs, pull_back([value], variables, [ones_like(value)], True, strict=strict))

    return gradient


def hessian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
) -> Any:
    """The second derivatives of a function that returns one number."""
    return jacobian(_gradient_of(func, inputs, strict, []), inputs, create_graph, strict)


def vhp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The output, and the product of `v` with the Hessian."""
    values: list[Tensor] = []
    _, product = vjp(_gradient_of(func, inputs, strict, values), inputs, v, create_graph, strict)
    return _finished(values[0], values, create_graph), product


# The Hessian is symmetric.
hvp = vhp
