"""Layers that learn their input's width at their first call."""

from __future__ import annotations

from typing import Any, ClassVar

from ...autograd.grad_mode import no_grad
from ..parameter import UninitializedBuffer, UninitializedParameter, is_lazy


class LazyModuleMixin:
    """A subclass defines `initialize_parameters(input)`, and then becomes its `cls_to_become`."""

    cls_to_become: ClassVar[type | None] = None

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._load_hook = self._register_load_state_dict_pre_hook(self._lazy_load_hook)
        self._initialize_hook = self.register_forward_pre_hook(
            self._infer_parameters, with_kwargs=True
        )

    def _lazy_tensors(self: Any) -> dict[str, Any]:
        return {name: x for name, x in (self._parameters | self._buffers).items() if is_lazy(x)}

    def has_uninitialized_params(self) -> bool:
        return bool(self._lazy_tensors())

    def initialize_parameters(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define initialize_parameters")

    def _lazy_load_hook(self, state_dict: Any, prefix: str, *others: Any) -> None:
        for name, x in self._lazy_tensors().items():
            if (given := state_dict.get(prefix + name)) is not None and not is_lazy(given):
                x.materialize(given.shape)

    def _infer_parameters(self, module: Any, args: Any, kwargs: Any = None) -> None:
        with no_grad():
            module.initialize_parameters(*args, **(kwargs or {}))
        if module.has_uninitialized_params():
            raise RuntimeError(f"{type(module).__name__} has not initialized all of its parameters")
        for name in ("_initialize_hook", "_load_hook"):
            vars(module).pop(name).remove()
        module.__class__ = module.cls_to_become or type(module)


class Deferred(LazyModuleMixin):
    """The lazy form of one of our layers, whose first argument is the attribute `_width`."""

    _width: ClassVar[str]

    def __init_subclass__(cls, width: str = "") -> None:
        super().__init_subclass__()
        if width:
            cls._width, cls.cls_to_become = width, cls.__bases__[-1]

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(self._least_width(args, kwargs), *args, **kwargs)
        self._shapes = {}
        for table, kind in (
            (self._parameters, UninitializedParameter),
            (self._buffers, UninitializedBuffer),
        ):
            for name, x in table.items():
                if x is not None and x.ndim > 0:
                    self._shapes[name] = x.shape
                    table[name] = kind(device=x.device, dtype=x.dtype)
        setattr(self, self._width, 0)

    def _least_width(self, args: Any, kwargs: Any) -> int:
        return 1

    def _width_of(self, input: Any) -> int:
        return int(input.shape[1])

    def _shape_for(self, name: str, shape: tuple[int, ...], width: int) -> tuple[int, ...]:
        """A tensor's real shape, from the one that it had at the least width."""
        return (width,)

    def initialize_parameters(self: Any, input: Any, *args: Any, **kwargs: Any) -> None:
        width = self._width_of(input)
        setattr(self, self._width, width)
        if unset := self._lazy_tensors():
            for name, x in unset.items():
                x.materialize(self._shape_for(name, self._shapes[name], width))
            self.reset_parameters()
        del self._shapes
