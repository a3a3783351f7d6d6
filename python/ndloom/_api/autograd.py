"""Recording scopes, and gradients as values."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import ParamSpec, TypeVar

from .. import _core
from .tensor import Tensor

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class GradMode:
    """Turns this thread's recording on or off, in a `with` block or around a function."""

    __slots__ = ("_enabled", "_outer")

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self._outer: list[bool] = []

    def __enter__(self) -> None:
        self._outer.append(_core.is_grad_enabled())
        _core.set_grad_enabled(self._enabled)

    def __exit__(self, *exception: object) -> None:
        _core.set_grad_enabled(self._outer.pop())

    def __call__(self, function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @functools.wraps(function)
        def scoped(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
            with GradMode(self._enabled):
                return function(*args, **kwargs)

        return scoped


def no_grad() -> GradMode:
    """A scope in which nothing is recorded, as parameter updates need."""
    return GradMode(False)


def enable_grad() -> GradMode:
    """A scope that records again, inside `no_grad`."""
    return GradMode(True)


def gradients(
    outputs: Tensor | Sequence[Tensor],
    inputs: Sequence[Tensor],
    seeds: Sequence[Tensor | None] = (),
    *,
    retain_graph: bool = False,
    create_graph: bool = False,
) -> list[Tensor]:
    """The gradients of `outputs` with respect to each of `inputs`, returned rather than stored.

    `seeds` holds the gradient with respect to each output that has several elements. With
    `create_graph` the results can be differentiated again.
    """
    if isinstance(inputs, Tensor):
        raise TypeError("gradients: inputs must be a sequence of tensors, not one tensor")
    listed = [outputs] if isinstance(outputs, Tensor) else outputs
    return _core.gradients(listed, inputs, seeds, retain_graph, create_graph, True)
