"""Operations whose gradient the user writes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ... import _core
from ..._api.transforms import FunctionContext, apply_function
from .._tensor import Tensor
from .grad_mode import no_grad

__all__ = ["Function", "FunctionCtx", "once_differentiable"]


class FunctionCtx(FunctionContext):
    """What `forward` leaves for `backward`: saved tensors, and any other attributes."""

    _constant: tuple[Tensor, ...] = ()
    _dirty: tuple[Tensor, ...] = ()

    def mark_non_differentiable(self, *results: Tensor) -> None:
        """Says that these results have no gradient."""
        self._constant = results

    def mark_dirty(self, *inputs: Tensor) -> None:
        """Says that `forward` has overwritten these inputs, and returns them."""
        for x in inputs:
            if _core.base_of(x) is not None or (x.requires_grad and x.is_leaf):
                raise RuntimeError("mark_dirty: a view, or a leaf of a graph, cannot be written")
        self._dirty = inputs

    def set_materialize_grads(self, value: bool) -> None:
        """Says whether `backward` gets zeros, or None, for a result that no gradient reached."""
        if not isinstance(value, bool):
            raise TypeError(f"set_materialize_grads: expected a bool, not {type(value).__name__}")
        self._zeros_for_unused = value


class Function:
    """An operation with its own gradient: define two static methods, and call `apply`.

    `forward(ctx, *args)` returns a tensor or a tuple. If `setup_context(ctx, inputs, output)` is
    defined, `forward` takes no `ctx`. `backward(ctx, *gradients)` takes one gradient for each
    result, and returns one for each argument; None stands for zero.
    """

    setup_context: Callable[..., None] | None = None

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        """Computes the results."""
        raise NotImplementedError("a Function must define forward")

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        """Computes the gradients of the arguments."""
        raise NotImplementedError("a Function must define backward to be differentiated")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Runs `forward`, and records `backward` as its gradient."""
        if kwargs:
            raise TypeError(f"{cls.__name__}.apply takes its arguments by position")
        # For each marked result by its place, the input that it overwrote, or None for a constant.
        marked: dict[int, Tensor | None] = {}

        def forward(ctx: FunctionCtx, *inputs: Any) -> Any:
            if cls.setup_context is None:
                output = cls.forward(ctx, *inputs)
            else:
                output = cls.forward(*inputs)
                cls.setup_context(ctx, inputs, output)
            for place, result in enumerate(output if isinstance(output, tuple) else (output,)):
                if any(result is x for x in ctx._dirty):
                    marked[place] = result
                elif any(result is x for x in ctx._constant):
                    marked[place] = None
            ctx._dirty = ctx._constant = ()
            return output

        output = apply_function(f"{cls.__name__}Backward", forward, cls.backward, args, FunctionCtx)
        results = list(output) if isinstance(output, tuple) else [output]
        for place, overwritten in marked.items():
            if overwritten is not None:
                _core.rebind(overwritten, results[place])
            results[place] = _core.detach(results[place]) if overwritten is None else overwritten
        return tuple(results) if isinstance(output, tuple) else results[0]


class _Final(Function):
    @staticmethod
    def forward(ctx: Any, result: Tensor, *sources: Any) -> Tensor:
        return result

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        raise RuntimeError("backward: a once_differentiable function was differentiated twice")


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a `backward` whose own work cannot be differentiated, so that trying raises."""

    @functools.wraps(backward)
    def unrecorded(ctx: FunctionCtx, *gradients: Any) -> Any:
        with no_grad():
            output = backward(ctx, *gradients)
        sources = (*gradients, *ctx.saved_tensors)
        results = output if isinstance(output, tuple) else (output,)
        return tuple(x if x is None else _Final.apply(x, *sources) for x in results)

    return unrecorded
