"""Calling a module, and the hooks around that."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from .... import _core
from ..._hooks import RemovableHandle, add_hook
from ..._tensor import Tensor
from ...autograd.function import Function
from ._members import Members

Hook = Callable[..., Any]

HOOK_TABLES = """
_backward_pre_hooks _backward_hooks _forward_hooks _forward_hooks_with_kwargs
_forward_hooks_always_called _forward_pre_hooks _forward_pre_hooks_with_kwargs
""".split()  # noqa: SIM905
_CALLED_HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"

# Those of every module.
_global_forward_pre_hooks: dict[int, Hook] = {}
_global_forward_hooks: dict[int, Hook] = {}


def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    """`register_forward_pre_hook` for every module."""
    return add_hook(_global_forward_pre_hooks, hook)


def register_module_forward_hook(hook: Hook) -> RemovableHandle:
    """`register_forward_hook` for every module."""
    return add_hook(_global_forward_hooks, hook)


class _Tap(Function):
    """Passes tensors on, and shows all their gradients at once to a function."""

    @staticmethod
    def forward(ctx: Any, observe: Hook, *tensors: Tensor) -> tuple[Tensor, ...]:
        ctx.observe = observe
        ctx.set_materialize_grads(False)
        return tensors

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        return None, *ctx.observe(gradients)


def _tapped(values: tuple[Any, ...], observe: Hook) -> tuple[Any, ...]:
    """`observe` gets and returns a gradient for each value, or None for a constant."""
    places = [i for i, x in enumerate(values) if isinstance(x, Tensor) and x.requires_grad]
    if not places:
        return values

    def spread(found: Any, others: Any) -> tuple[Any, ...]:
        by_place = dict(zip(places, found, strict=True))
        return tuple(by_place.get(i, other) for i, other in enumerate(others))

    def relay(gradients: Any) -> list[Any]:
        observed = observe(spread(gradients, [None] * count))
        return [observed[i] for i in places]

    count = len(values)
    return spread(_Tap.apply(relay, *(values[i] for i in places)), values)


class _BackwardHooks:
    """What the backward hooks need of one call."""

    def __init__(self, module: Calls, args: tuple[Any, ...]) -> None:
        self._module, self._count = module, len(args)
        self._of_outputs: Any = None
        self._has_inputs = any(isinstance(x, Tensor) and x.requires_grad for x in args)

    def _through(self, hooks: dict[int, Hook], gradients: Any, *others: Any) -> Any:
        for hook in list(hooks.values()):
            replaced = hook(self._module, gradients, *others)
            if replaced is not None:
                if len(replaced) != len(gradients):
                    raise RuntimeError(f"a backward hook must return {len(gradients)} gradients")
                gradients = tuple(replaced)
        return gradients

    def at_inputs(self, gradients: Any) -> Any:
        return self._through(self._module._backward_hooks, gradients, self._of_outputs)

    def at_outputs(self, gradients: Any) -> Any:
        self._of_outputs = self._through(self._module._backward_pre_hooks, gradients)
        if not self._has_inputs:
            self.at_inputs((None,) * self._count)
        return self._of_outputs


class Calls(Members):
    forward: Callable[..., Any]

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        if cls.__call__ is _USUAL_CALL:
            shared = _global_forward_pre_hooks, _global_forward_hooks
            _core.call_forward_natively(cls, _CALLED_HOOKS, shared)

    def _call_impl(self, /, *args: Any, **kwargs: Any) -> Any:
        if (
            self._forward_hooks
            or self._forward_pre_hooks
            or self._backward_hooks
            or self._backward_pre_hooks
            or _global_forward_hooks
            or _global_forward_pre_hooks
        ):
            return self._call_with_hooks(args, kwargs)
        return self.forward(*args, **kwargs)

    __call__ = _wrapped_call_impl = _call_impl

    def _call_with_hooks(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        output, called = None, set()

        def after(number: int, hook: Hook) -> Any:
            called.add(number)
            given = (args, kwargs) if number in self._forward_hooks_with_kwargs else (args,)
            replaced = hook(self, *given, output)
            return output if replaced is None else replaced

        try:
            for number, hook in [
                *_global_forward_pre_hooks.items(),
                *self._forward_pre_hooks.items(),
            ]:
                if number in self._forward_pre_hooks_with_kwargs:
                    args, kwargs = hook(self, args, kwargs) or (args, kwargs)
                elif (replaced := hook(self, args)) is not None:
                    args = replaced if isinstance(replaced, tuple) else (replaced,)
            taps = None
            if (self._backward_hooks or self._backward_pre_hooks) and _core.is_grad_enabled():
                taps = _BackwardHooks(self, args)
                args = _tapped(args, taps.at_inputs)
            output = self.forward(*args, **kwargs)
            for number, hook in [*_global_forward_hooks.items(), *self._forward_hooks.items()]:
                output = after(number, hook)
        except Exception:
            for number in [n for n in self._forward_hooks_always_called if n not in called]:
                try:
                    after(number, self._forward_hooks[number])
                except Exception as error:
                    warnings.warn(f"a hook failed after an earlier error: {error}", stacklevel=3)
            raise
        if taps is None:
            return output
        if isinstance(output, tuple):
            return getattr(output, "_make", tuple)(_tapped(output, taps.at_outputs))
        if not isinstance(output, Tensor):
            warnings.warn("backward hooks need a module to return tensors", stacklevel=3)
        return _tapped((output,), taps.at_outputs)[0]

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """`hook(module, args)` runs before each call, and may return other arguments."""
        mark = self._forward_pre_hooks_with_kwargs, with_kwargs
        return add_hook(self._forward_pre_hooks, hook, prepend, mark)

    def register_forward_hook(
        self,
        hook: Hook,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> RemovableHandle:
        """`hook(module, args, output)` runs after each call, and may return another output."""
        keywords = self._forward_hooks_with_kwargs, with_kwargs
        always = self._forward_hooks_always_called, always_call
        return add_hook(self._forward_hooks, hook, prepend, keywords, always)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """`hook(module, grad_output)` may return other gradients of the outputs."""
        return add_hook(self._backward_pre_hooks, hook, prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """`hook(module, grad_input, grad_output)` may return other gradients of the inputs."""
        self._is_full_backward_hook = True
        return add_hook(self._backward_hooks, hook, prepend)

    register_backward_hook = register_full_backward_hook


_USUAL_CALL = Calls.__call__
