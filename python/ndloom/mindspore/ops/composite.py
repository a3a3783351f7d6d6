"""Operators that take functions."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..common.tensor import Tensor
from .function.grad_func import differentiate, without_sens

__all__ = ["GradOperation", "HyperMap", "Map"]


class GradOperation:
    """Turns a function into its gradient with respect to its first argument.

    `get_all` asks for every tensor argument instead, and `get_by_list` for a list of parameters;
    together they give a pair. With `sens_param`, one more argument weighs the result.
    """

    def __init__(
        self, get_all: bool = False, get_by_list: bool = False, sens_param: bool = False
    ) -> None:
        if not all(isinstance(flag, bool) for flag in (get_all, get_by_list, sens_param)):
            raise TypeError("GradOperation: get_all, get_by_list and sens_param must be bools")
        self.get_all = get_all
        self.get_by_list = get_by_list
        self.sens_param = sens_param

    def __call__(
        self, fn: Callable[..., Any], weights: Sequence[Tensor] | None = None
    ) -> Callable[..., Any]:
        if weights is not None and not self.get_by_list:
            raise ValueError("GradOperation: weights are only used with get_by_list=True")

        def transformed(*args: Any, **kwargs: Any) -> Any:
            args, sens = without_sens(args, kwargs, self.sens_param)
            count = len(args) if self.get_all else 0 if self.get_by_list else 1
            _, found, of_weights = differentiate(fn, args, kwargs, range(count), weights, sens=sens)
            if self.get_all:
                of_arguments = tuple(found.values())
                return (of_arguments, of_weights) if self.get_by_list else of_arguments
            return of_weights if self.get_by_list else found.get(0, ())

        return transformed


class Map:
    """Applies a function, given now or with the call, to the matching items of sequences.

    With `reverse`, the calls are made from last to first.
    """

    def __init__(self, ops: Callable[..., Any] | None = None, reverse: bool = False) -> None:
        self.ops = ops
        self.reverse = reverse

    def __call__(self, *args: Any) -> Any:
        function, *sequences = args if self.ops is None else (self.ops, *args)
        return self._each(function, *sequences)

    def _each(self, function: Callable[..., Any], *sequences: Any) -> tuple[Any, ...]:
        order = slice(None, None, -1 if self.reverse else 1)
        return tuple(function(*items) for items in list(zip(*sequences, strict=True))[order])[order]


class HyperMap(Map):
    """`Map`, which also descends into nested sequences."""

    def _each(self, function: Callable[..., Any], *sequences: Any) -> Any:
        if not isinstance(sequences[0], list | tuple):
            return function(*sequences)
        return super()._each(functools.partial(self._each, function), *sequences)
