"""The base of every layer and model."""

from __future__ import annotations

import builtins
import textwrap
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Self

from ... import _dtypes
from ..._creation import empty_like
from ..._device import DeviceLike
from ..._tensor import Tensor
from ...autograd.grad_mode import no_grad
from ._calls import (
    HOOK_TABLES,
    Calls,
    register_module_forward_hook,
    register_module_forward_pre_hook,
)
from ._members import TABLES
from ._state import EXTRA_STATE, STATE_HOOK_TABLES, IncompatibleKeys, State

__all__ = ["Module", "register_module_forward_hook", "register_module_forward_pre_hook"]

_EXTRA_STATE_KEY_SUFFIX = EXTRA_STATE
_IncompatibleKeys = IncompatibleKeys


def _fresh_attributes() -> dict[str, Any]:
    return {
        "training": True,
        "_non_persistent_buffers_set": set(),
        "_is_full_backward_hook": None,
        **{name: {} for name in TABLES},
        **{name: OrderedDict() for name in (*HOOK_TABLES, *STATE_HOOK_TABLES)},
    }


def drop_gradients(parameters: Any, set_to_none: bool) -> None:
    for x in parameters:
        if set_to_none:
            x.grad = None
        elif x.grad is not None:
            x.grad = x.grad.detach().zero_()


class Module(Calls, State):
    """A function with state. A subclass calls `super().__init__()` and defines `forward`.

    Attributes that are a `Parameter`, a `Buffer` or a `Module` become its members.
    """

    training: bool
    call_super_init = False
    dump_patches = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        vars(self).update(_fresh_attributes())
        if self.call_super_init:
            super().__init__(*args, **kwargs)
        elif args or kwargs:
            raise TypeError(f"{self._get_name()}.__init__() got unexpected arguments")

    def _forward_unimplemented(self, *input: Any) -> Any:
        raise NotImplementedError(f"{self._get_name()} does not define forward")

    # Declared as an attribute, so that type checkers let each subclass have its own signature.
    forward: Callable[..., Any] = _forward_unimplemented

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_fresh_attributes() | state)

    def apply(self, fn: Callable[[Any], object]) -> Self:
        """Calls `fn` with each module inside this one, and then with this one."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Sets `training` at every depth."""
        if not isinstance(mode, bool):
            raise ValueError(f"{self._get_name()}.train: mode must be a bool, not {mode!r}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for x in self.parameters():
            x.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        drop_gradients(self.parameters(), set_to_none)

    def _apply(self, fn: Callable[[Any], Any], recurse: bool = True) -> Self:
        """Replaces each tensor by `fn` of it. A parameter stays the same object."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        for x in self._parameters.values():
            if x is not None:
                with no_grad():
                    data, gradient = fn(x), None if x.grad is None else fn(x.grad)
                x.data, x.grad = data, gradient
        self._buffers.update({name: fn(x) for name, x in self._buffers.items() if x is not None})
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Takes the arguments of `Tensor.to`. A dtype leaves integers and bools alone."""
        dtype = kwargs.pop("dtype", None)
        order = kwargs.pop("memory_format", None)
        others = [x for x in args if not isinstance(x, Tensor | _dtypes.dtype | builtins.type)]
        for x in args:
            if isinstance(x, Tensor):
                dtype, kwargs["device"] = x.dtype, x.device
            elif isinstance(x, _dtypes.dtype | builtins.type):
                dtype = _dtypes.checked(x, "to")
        if dtype is not None and not (dtype.is_floating_point or dtype.is_complex):
            raise TypeError(f"{self._get_name()}.to: {dtype} is not a float or complex dtype")

        def convert(x: Any) -> Any:
            own = dtype if x.is_floating_point() or x.is_complex() else None
            return x.to(*others, dtype=own, memory_format=order if x.ndim > 3 else None, **kwargs)

        return self._apply(convert)

    def to_empty(self, *, device: DeviceLike | None, recurse: bool = True) -> Self:
        """Moves the tensors without their values, as from the meta device."""
        return self._apply(lambda x: empty_like(x, device=device), recurse)

    def cpu(self) -> Self:
        return self._apply(lambda x: x.cpu())

    def cuda(self, device: DeviceLike | None = None) -> Self:
        return self._apply(lambda x: x.cuda(device))

    def type(self, dst_type: Any) -> Self:
        """Converts every tensor, integers too."""
        return self._apply(lambda x: x.type(dst_type))

    def _with_floats(self, dtype: _dtypes.dtype) -> Self:
        return self._apply(lambda x: x.to(dtype) if x.is_floating_point() else x)

    def float(self) -> Self:
        return self._with_floats(_dtypes.float32)

    def double(self) -> Self:
        return self._with_floats(_dtypes.float64)

    def half(self) -> Self:
        return self._with_floats(_dtypes.float16)

    def bfloat16(self) -> Self:
        return self._with_floats(_dtypes.bfloat16)

    def compile(self, *hints: Any, **more_hints: Any) -> None:
        """Does nothing, since operations fuse without being compiled."""

    def extra_repr(self) -> str:
        """What `repr` shows before the children."""
        return ""

    def _child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        text = "\n".join(filter(None, [self.extra_repr(), *self._child_lines()]))
        if self._modules or "\n" in text:
            text = f"\n{textwrap.indent(text, '  ', lambda _: True)}\n"
        return f"{self._get_name()}({text})"
