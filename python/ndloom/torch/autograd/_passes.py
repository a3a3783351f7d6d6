"""Backward passes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from ... import _core, _functions
from .._graph import add_to_grad
from .._tensor import Tensor, also_method

Tensors: TypeAlias = Tensor | Sequence[Tensor]
Seeds: TypeAlias = Tensor | Sequence[Tensor | None] | None


def listed(tensors: Any) -> list[Any]:
    """One tensor, several or None, as a list."""
    given = [tensors] if isinstance(tensors, Tensor) else [] if tensors is None else list(tensors)
    for x in given:
        if not isinstance(x, Tensor | None):
            raise TypeError(f"expected a tensor or a sequence of them, not {type(x).__name__}")
    return given


def _check_seeds(outputs: list[Tensor], seeds: list[Tensor | None]) -> None:
    if seeds and len(seeds) != len(outputs):
        raise RuntimeError(f"backward: {len(outputs)} outputs were given {len(seeds)} gradients")
    for output, seed in zip(outputs, seeds or [None] * len(outputs), strict=True):
        if seed is None and output.dtype.is_complex:
            raise RuntimeError("backward: a complex output needs its gradient to be given")


def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    """The gradients of `outputs` with respect to `inputs`, returned rather than stored.

    An input that the outputs do not depend on is an error, or gives None with `allow_unused`, or
    zeros with `materialize_grads`. With `is_grads_batched`, each of `grad_outputs` is a stack.
    """
    if not only_inputs or (materialize_grads and allow_unused is False):
        raise ValueError("grad: only_inputs must be true, and materialize_grads allows unused ones")
    ends, targets, seeds = listed(outputs), listed(inputs), listed(grad_outputs)
    if is_grads_batched:
        rows = [
            grad(
                ends, targets, row, True, create_graph, True, allow_unused, False, materialize_grads
            )
            for row in zip(*seeds, strict=True)
        ]
        columns = zip(*rows, strict=True)
        return tuple(None if part[0] is None else _functions.stack(part) for part in columns)
    _check_seeds(ends, seeds)
    if not targets:
        raise RuntimeError("grad: there must be at least one input")
    retains, creates = bool(retain_graph), bool(create_graph)
    results: list[Any] = _core.gradients(
        ends, targets, seeds, retains, creates, True, materialize_grads
    )
    unused = [i for i, result in enumerate(results) if result is None]
    if unused and not allow_unused:
        raise RuntimeError(f"grad: input {unused[0]} is not used in the graph; pass allow_unused")
    return tuple(results)


def backward(
    tensors: Tensors,
    grad_tensors: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Tensors | None = None,
) -> None:
    """Adds the gradients of `tensors` to the `grad` of their leaves, or only of `inputs`."""
    ends, seeds = listed(tensors), listed(grad_tensors)
    if inputs is None:
        _check_seeds(ends, seeds)
        _core.backward(ends, seeds, bool(retain_graph), bool(create_graph), True)
        return
    targets = list({id(x): x for x in listed(inputs)}.values())
    gradients = grad(ends, targets, seeds, retain_graph, create_graph, allow_unused=True)
    for target, gradient in zip(targets, gradients, strict=True):
        if gradient is not None and not vars(target).get("retains_grad"):
            add_to_grad(target, gradient)


def _backward_method(
    self: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensors | None = None,
) -> None:
    """Adds this tensor's gradient to the `grad` of its leaves, or only of `inputs`.

    A tensor of several elements needs `gradient`, the gradient with respect to itself.
    """
    if gradient is None and inputs is None and not self.dtype.is_complex:
        _core.backward((self,), (), bool(retain_graph), bool(create_graph), True)
    else:
        backward(self, [gradient], retain_graph, create_graph, inputs=inputs)


_backward_method.__name__ = "backward"
also_method(_backward_method)
