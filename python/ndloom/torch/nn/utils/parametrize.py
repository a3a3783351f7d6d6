"""Tensors of a module that are computed from others whenever they are read."""

from __future__ import annotations

import contextlib
import copy
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from ..._tensor import Tensor
from ...autograd.grad_mode import no_grad
from ..modules.container import ModuleDict, ModuleList
from ..modules.module import Module
from ..parameter import Parameter

__all__ = """
ParametrizationList cached is_parametrized register_parametrization remove_parametrizations
type_before_parametrizations
""".split()  # noqa: SIM905


class _State(threading.local):
    values: dict[Any, Tensor] | None = None


_cache = _State()


@contextlib.contextmanager
def cached() -> Iterator[None]:
    """A `with` block in which each such tensor is computed once."""
    outer = _cache.values
    _cache.values = {} if outer is None else outer
    try:
        yield
    finally:
        _cache.values = outer


def _hold(module: Module, name: str, x: Tensor, is_trained: bool) -> None:
    register: Any = module.register_parameter if is_trained else module.register_buffer
    register(name, x)


def _kind(x: Any) -> tuple[Any, ...]:
    return x.shape, x.dtype


class ParametrizationList(ModuleList):
    """The functions that make one tensor, and the `original` or several that they start from."""

    def __init__(self, modules: Sequence[Module], original: Tensor, unsafe: bool = False) -> None:
        super().__init__(modules)
        wanted, is_trained = _kind(original), isinstance(original, Parameter)
        start = self._undo(original, insists=False)
        self.unsafe, self.is_tensor = unsafe, isinstance(start, Tensor)
        self.ntensors = 1 if self.is_tensor else len(start)
        if self.is_tensor:
            original.data = start
            _hold(self, "original", original, is_trained)
        for place, x in enumerate(() if self.is_tensor else start):
            held = Parameter(x, original.requires_grad) if is_trained else x
            _hold(self, f"original{place}", held, is_trained)
        self.check(wanted)

    def check(self, wanted: tuple[Any, ...]) -> None:
        if not self.unsafe and (made := _kind(self())) != wanted:
            raise ValueError(f"a parametrization turns {wanted} into {made}; pass unsafe=True")

    def _originals(self) -> list[Tensor]:
        suffixes = [""] if self.is_tensor else range(self.ntensors)
        return [getattr(self, f"original{suffix}") for suffix in suffixes]

    def _undo(self, value: Any, insists: bool) -> Any:
        with no_grad():
            for module in list(self)[::-1]:
                if insists or hasattr(module, "right_inverse"):
                    with contextlib.suppress(*() if insists else [NotImplementedError]):
                        value = module.right_inverse(value)
        return value

    def right_inverse(self, value: Tensor) -> None:
        """Sets the originals so that they give `value`."""
        if not all(hasattr(module, "right_inverse") for module in self):
            raise RuntimeError("a parametrization without right_inverse cannot be assigned to")
        start = self._undo(value, insists=True)
        for x, data in zip(self._originals(), [start] if self.is_tensor else start, strict=True):
            x.data = data

    def forward(self) -> Any:
        values = self._originals()
        for module in self:
            values = [module(*values)]
        return values[0]


def _computed(name: str) -> property:
    def get(module: Any) -> Any:
        functions = module.parametrizations[name]
        if _cache.values is None:
            return functions()
        if functions not in _cache.values:
            _cache.values[functions] = functions()
        return _cache.values[functions]

    return property(get, lambda module, value: module.parametrizations[name].right_inverse(value))


def _refuse_pickling(module: Module) -> Any:
    raise RuntimeError("a parametrized module is saved through its state_dict()")


def _copy_whole(module: Module, memo: dict[int, Any]) -> Any:
    base = type_before_parametrizations(module)
    twin: Any = object.__new__(type(type(module).__name__, (base,), {**vars(type(module))}))
    memo[id(module)] = twin
    vars(twin).update(copy.deepcopy(vars(module), memo))
    return twin


def register_parametrization(
    module: Module, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> Module:
    """Makes a parameter or buffer read as `parametrization` of what it was."""
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        functions, wanted = (
            module.parametrizations[tensor_name],
            _kind(getattr(module, tensor_name)),
        )
        functions.unsafe |= unsafe
        functions.append(parametrization).check(wanted)
        return module
    if (original := (module._parameters | module._buffers).get(tensor_name)) is None:
        raise ValueError(f"{type(module).__name__} has no parameter or buffer {tensor_name!r}")
    functions = ParametrizationList([parametrization], original, unsafe)
    delattr(module, tensor_name)
    if not is_parametrized(module):
        members = {"__getstate__": _refuse_pickling, "__deepcopy__": _copy_whole}
        module.__class__ = type(f"Parametrized{type(module).__name__}", (type(module),), members)
        module.parametrizations = ModuleDict()
    setattr(type(module), tensor_name, _computed(tensor_name))
    module.parametrizations[tensor_name] = functions
    return module


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Whether that tensor of the module is, or any."""
    found = getattr(module, "parametrizations", None)
    return isinstance(found, ModuleDict) and (tensor_name in found if tensor_name else bool(found))


def remove_parametrizations(
    module: Module, tensor_name: str, leave_parametrized: bool = True
) -> Module:
    """Makes the tensor a plain one again: its present value, or else the original."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{type(module).__name__}.{tensor_name} has no parametrization")
    functions = module.parametrizations[tensor_name]
    if not functions.is_tensor and not leave_parametrized:
        raise ValueError("a tensor that is made from several has no original to go back to")
    if functions.is_tensor:
        plain = functions.original
        if leave_parametrized:
            plain.data = functions()
    else:
        plain = functions()
        plain = Parameter(plain) if plain.requires_grad else plain
    delattr(type(module), tensor_name)
    if len(module.parametrizations) == 1:
        module.__class__ = type_before_parametrizations(module)
        del module.parametrizations
    else:
        del module.parametrizations[tensor_name]
    _hold(module, tensor_name, plain, isinstance(plain, Parameter))
    return module


def type_before_parametrizations(module: Module) -> type:
    return type(module).__bases__[0] if is_parametrized(module) else type(module)
