"""Functions that turn a function into its derivative."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .... import _core
from ...._api.autograd import enable_grad
from ...._api.trees import leaves_of, map_leaves
from ...._dialect.derivatives import is_recorded, jacobians, pull_back, push_forward, variable
from ..._arguments import is_exact, require_tensor
from ...common.parameter import Parameter
from ...common.tensor import Tensor
from .create_func import ones_like
from .parameter_func import stop_gradient

__all__ = ["get_grad", "grad", "jacfwd", "jacrev", "jvp", "value_and_grad", "vjp"]

Function = Callable[..., Any]
Positions = int | tuple[int, ...] | None
Weights = Tensor | Sequence[Tensor] | None


class _Nesting(threading.local):
    depth = 0


_nesting = _Nesting()


def _tensors_in(tree: Any) -> list[Tensor]:
    return [leaf for leaf in leaves_of(tree) if isinstance(leaf, Tensor)]


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


class _Trace:
    """One recorded call of a function, from which gradients can be pulled back."""

    def __init__(
        self,
        function: Function,
        args: Sequence[Any],
        positions: Sequence[int],
        weights: Weights = None,
        has_aux: bool = False,
    ) -> None:
        self.is_nested = _nesting.depth > 0
        self._weights = weights
        self.variables: list[Tensor] = []
        arguments = list(args)
        with contextlib.ExitStack() as scopes:
            scopes.enter_context(enable_grad())
            scopes.enter_context(_one_level_deeper())
            for weight in () if weights is None else _as_tuple(weights):
                self.variables.append(scopes.enter_context(self._tracking(weight)))
            self._weight_count = len(self.variables)
            for position in positions:
                arguments[position] = self._variable(arguments[position])
                self.variables.append(arguments[position])
            # A weight that is returned as it is will soon stand for an untracked tensor again.
            result = map_leaves(_snapshot, function(*arguments))
        if has_aux and not (isinstance(result, tuple) and len(result) > 1):
            raise ValueError("grad: with has_aux, the function must return a tuple of two or more")
        self.outputs = _tensors_in(result[0] if has_aux else result)
        self.result = result if self.is_nested else stop_gradient(result)

    def _variable(self, x: Tensor) -> Tensor:
        """A tensor for the elements of `x`, whose gradient is apart from that of its other uses."""
        if is_exact(x):
            return x
        is_weight = any(x is weight for weight in _as_tuple(self._weights))
        return variable(x, attached=self.is_nested or is_weight)

    @contextlib.contextmanager
    def _tracking(self, weight: Tensor) -> Iterator[Tensor]:
        """Lets `weight`, which the function reaches by itself, stand for a variable."""
        require_tensor("grad: weights", weight)
        if not isinstance(weight, Parameter) or not weight.requires_grad:
            yield _core.detach(weight)
            return
        before, tracked = _snapshot(weight), self._variable(weight)
        _core.rebind(weight, tracked)
        try:
            yield tracked
        finally:
            _core.rebind(weight, before if is_recorded(before) else _core.detach(weight))

    def gradients(self, sens: Any = None, *, keep: bool = False) -> tuple[list[Tensor], Any]:
        """The gradients of the arguments, and of the weights in the form that those came in."""
        seeds = _vectors(sens, self.outputs)
        found = pull_back(self.outputs, self.variables, seeds, self.is_nested, keep_graph=keep)
        of_weights = tuple(found[: self._weight_count])
        is_single = isinstance(self._weights, Tensor)
        return found[self._weight_count :], of_weights[0] if is_single else of_weights


def _vectors(given: Any, models: Sequence[Tensor]) -> list[Tensor]:
    """For each of `models` that is in the graph, a tensor of its dtype; by default ones."""
    listed = [None] * len(models) if given is None else _as_tuple(given)
    if len(listed) != len(models):
        raise ValueError(f"grad: {len(models)} tensors were given {len(listed)} gradients")
    return [
        x if not is_recorded(x) else ones_like(x) if vector is None else Tensor(vector, x.dtype)
        for x, vector in zip(models, listed, strict=True)
    ]


def _snapshot(x: Any) -> Any:
    return Tensor.value(x) if isinstance(x, Tensor) else x


@contextlib.contextmanager
def _one_level_deeper() -> Iterator[None]:
    _nesting.depth += 1
    try:
        yield
    finally:
        _nesting.depth -= 1


def _listed(grad_position: Positions) -> tuple[int, ...]:
    positions = (grad_position,) if isinstance(grad_position, int) else grad_position or ()
    if not isinstance(positions, tuple) or not all(isinstance(each, int) for each in positions):
        raise TypeError(f"grad: grad_position must be an int or a tuple of them, not {positions!r}")
    if any(each < 0 for each in positions) or len(set(positions)) < len(positions):
        raise ValueError(f"grad: grad_position {grad_position} is negative or repeats an argument")
    return positions


def _differentiable(positions: Sequence[int], args: Sequence[Any], weights: Weights) -> list[int]:
    """Those of `positions` that hold tensors. Other arguments are constants."""
    if any(position >= len(args) for position in positions):
        raise RuntimeError(f"grad: positions {positions} exceed the {len(args)} arguments")
    chosen = [position for position in positions if isinstance(args[position], Tensor)]
    if chosen and weights is None and all(is_exact(args[position]) for position in chosen):
        raise TypeError(f"grad: a tensor of dtype {args[chosen[0]].dtype} has no gradient")
    return chosen


def differentiate(
    function: Function,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    positions: Sequence[int],
    weights: Weights,
    has_aux: bool = False,
    sens: Any = None,
) -> tuple[Any, dict[int, Tensor], Any]:
    """What `function` returns, its gradients by argument position, and those of its weights."""
    chosen = _differentiable(positions, args, weights)
    trace = _Trace(functools.partial(function, **kwargs), args, chosen, weights, has_aux)
    of_arguments, of_weights = trace.gradients(sens)
    return trace.result, dict(zip(chosen, of_arguments, strict=True)), of_weights


def without_sens(
    args: tuple[Any, ...], kwargs: dict[str, Any], sens_param: bool
) -> tuple[tuple[Any, ...], Any]:
    """The function's own arguments, and the gradient of its result that follows them."""
    if not sens_param or "sens" in kwargs:
        return args, kwargs.pop("sens") if sens_param else None
    return args[:-1], args[-1]


def _alone(items: Sequence[Any]) -> Any:
    return items[0] if len(items) == 1 else tuple(items)


def _with_names(weights: Any, gradients: Any) -> Any:
    if isinstance(gradients, Tensor):
        return weights.name, gradients
    return tuple(map(_with_names, weights, gradients))


def value_and_grad(
    fn: Function,
    grad_position: Positions = 0,
    weights: Weights = None,
    has_aux: bool = False,
    return_ids: bool = False,
    sens_param: bool = False,
) -> Function:
    """A function that returns the result of `fn`, and the gradient of the sum of that result.

    The gradient is with respect to the arguments at `grad_position`, to the parameters `weights`,
    or a pair of both. With `has_aux`, only the first output counts. `return_ids` pairs each
    gradient with its position or name. With `sens_param`, one more argument weighs the result.
    """
    if grad_position is None and weights is None:
        raise ValueError("grad: grad_position and weights cannot both be None")
    positions = _listed(grad_position)

    def transformed(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        args, sens = without_sens(args, kwargs, sens_param)
        result, found, of_weights = differentiate(
            fn, args, kwargs, positions, weights, has_aux, sens
        )
        parts = []
        if grad_position is not None:
            parts.append(_alone(list(found.items() if return_ids else found.values())))
        if weights is not None:
            parts.append(_with_names(weights, of_weights) if return_ids else of_weights)
        return result, _alone(parts)

    return transformed


def grad(
    fn: Function,
    grad_position: Positions = 0,
    weights: Weights = None,
    has_aux: bool = False,
    return_ids: bool = False,
    sens_param: bool = False,
) -> Function:
    """The gradient part of `value_and_grad`; with `has_aux`, paired with the other outputs."""
    both = value_and_grad(fn, grad_position, weights, has_aux, return_ids, sens_param)

    def transformed(*args: Any, **kwargs: Any) -> Any:
        result, gradients = both(*args, **kwargs)
        return (gradients, result[1:]) if has_aux else gradients

    return transformed


def get_grad(gradients: tuple[Any, ...], identifier: int | Parameter) -> Tensor:
    """The gradient for one position or parameter, among those that `return_ids` labelled."""
    wanted = identifier.name if isinstance(identifier, Parameter) else identifier
    groups = [gradients]
    for group in groups:
        if len(group) == 2 and isinstance(group[1], Tensor) and group[0] == wanted:
            return group[1]
        groups += [part for part in group if isinstance(part, tuple)]
    raise RuntimeError(f"get_grad: no gradient is labelled {wanted!r}")


def _traced(fn: Function, inputs: Sequence[Any], weights: Weights, has_aux: bool) -> _Trace:
    return _Trace(
        fn, inputs, _differentiable(range(len(inputs)), inputs, weights), weights, has_aux
    )


def _primal_and_aux(trace: _Trace, has_aux: bool) -> tuple[Any, tuple[Any, ...]]:
    return (trace.result[0], (_alone(trace.result[1:]),)) if has_aux else (trace.result, ())


def vjp(fn: Function, *inputs: Any, weights: Weights = None, has_aux: bool = False) -> Any:
    """The result of `fn`, and a function from a gradient of that to those of the inputs."""
    trace = _traced(fn, inputs, weights, has_aux)

    def products(*sens: Any) -> Any:
        of_inputs, of_weights = trace.gradients(_tensors_in(sens), keep=True)
        return tuple(of_inputs) if weights is None else (tuple(of_inputs), of_weights)

    primal, aux = _primal_and_aux(trace, has_aux)
    return primal, products, *aux


def jvp(fn: Function, inputs: Any, v: Any, has_aux: bool = False) -> Any:
    """The result of `fn`, and its derivative in the direction `v` of the inputs."""
    trace = _traced(fn, _as_tuple(inputs), None, has_aux)
    directions = _vectors(v, trace.variables)
    tangents = push_forward(trace.outputs, trace.variables, directions, trace.is_nested)
    primal, aux = _primal_and_aux(trace, has_aux)
    return primal, _alone(tangents), *aux


def jacrev(fn: Function, grad_position: Positions = 0, has_aux: bool = False) -> Function:
    """A function that gives the Jacobian of each output with respect to each chosen argument."""
    positions = _listed(grad_position)

    def transformed(*args: Any) -> Any:
        trace = _Trace(fn, args, _differentiable(positions, args, None), None, has_aux)
        blocks = (jacobians(output, trace.variables, trace.is_nested) for output in trace.outputs)
        found = _alone([*map(_alone, blocks)])
        return _alone([found, *_primal_and_aux(trace, has_aux)[1]])

    return transformed


jacfwd = jacrev
