"""The container of parameters, buffers and other modules."""

from __future__ import annotations

import contextlib
import inspect
import textwrap
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar, Self, TypeVar

from .. import _core
from .._api.tensor import Tensor
from .._foundation.device import DeviceLike
from .._foundation.dtypes import DType, DTypeLike, as_dtype
from . import state
from .tensors import Buffer, Parameter

Member = TypeVar("Member")

_NOTE = "In the layer "


class Module:
    """A function with state. A subclass sets attributes and defines `forward`.

    Attributes that are a `Parameter`, a `Buffer` or a `Module` are its members, in the order in
    which they were first set.
    """

    training: bool = True
    _optional_entries: ClassVar[tuple[str, ...]] = ()

    def _undefined_forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define forward")

    # Declared as an attribute, so that type checkers let each subclass have its own signature.
    forward: Callable[..., Any] = _undefined_forward

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return self.forward(*args, **kwargs)
        except Exception as error:
            with contextlib.suppress(Exception):  # Nothing may take the place of the error.
                _note_layer(error, self)
            raise

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuses what would quietly drop out of training and of checkpoints."""
        old = vars(self).get(name)
        if isinstance(value, _core.TensorBase) and not isinstance(value, Parameter | Buffer):
            if isinstance(old, Parameter):
                raise TypeError(
                    f"{type(self).__name__}.{name} is a parameter: assign a Parameter, or write "
                    f"into it with {name}[...] = value under no_grad()"
                )
            if isinstance(old, Buffer):
                value = Buffer(value, old.persistent)
        elif isinstance(value, list | tuple | dict):
            _refuse_strays(self, name, value.values() if isinstance(value, dict) else value)
        super().__setattr__(name, value)

    def _members(self, kind: type[Member], prefix: str = "") -> list[tuple[str, Member]]:
        return [(prefix + name, x) for name, x in vars(self).items() if isinstance(x, kind)]

    def _walk(self, prefix: str = "") -> Iterator[tuple[str, Module]]:
        """Each module under every name that it has, with a dot at the end."""
        yield prefix, self
        for name, child in self._members(Module, prefix):
            yield from child._walk(f"{name}.")

    def _all(self, kind: type[Member]) -> Iterator[tuple[str, Member]]:
        return _once(pair for path, part in self._walk() for pair in part._members(kind, path))

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """The modules that are attributes of this one."""
        return _once(self._members(Module))

    def named_modules(self) -> Iterator[tuple[str, Module]]:
        """This module, whose name is empty, and all inside it. A shared one comes once."""
        return _once((path[:-1], module) for path, module in self._walk())

    def named_parameters(self) -> Iterator[tuple[str, Parameter]]:
        """The parameters at any depth, under dotted names. A shared one comes once."""
        return self._all(Parameter)

    def named_buffers(self) -> Iterator[tuple[str, Buffer]]:
        """The buffers at any depth, under dotted names. A shared one comes once."""
        return self._all(Buffer)

    def children(self) -> list[Module]:
        return [module for _, module in self.named_children()]

    def modules(self) -> list[Module]:
        return [module for _, module in self.named_modules()]

    def parameters(self) -> list[Parameter]:
        return [x for _, x in self.named_parameters()]

    def buffers(self) -> list[Buffer]:
        return [x for _, x in self.named_buffers()]

    def apply(self, function: Callable[[Module], object]) -> Self:
        """Calls `function` with each module inside this one, and then with this one."""
        for child in self.children():
            child.apply(function)
        function(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Sets `training` at every depth. Dropout and batch norm depend on it."""
        if not isinstance(mode, bool):
            raise TypeError(f"{type(self).__name__}.train: mode must be a bool, not {mode!r}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """`train(False)`. Recording goes on: `ndloom.no_grad` stops that."""
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freezes every parameter, or lets it be trained again."""
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self) -> None:
        """Drops every parameter's gradient."""
        for parameter in self.parameters():
            parameter.grad = None

    def to(self, device: DeviceLike | DType | None = None, dtype: DTypeLike = None) -> Self:
        """Moves every tensor to `device`, and gives the floats `dtype`, which may stand alone.

        The parameters stay the same objects, and their gradients go along.
        """
        if isinstance(device, DType) and dtype is None:
            device, dtype = None, device
        if dtype is not None and as_dtype(dtype).kind != "f":
            raise TypeError(f"{type(self).__name__}.to: {as_dtype(dtype)} is not a float dtype")
        place: Any = device

        def moved(x: Tensor) -> Tensor:
            wanted = dtype if dtype is not None and x.dtype.kind == "f" else x.dtype
            return x.detach().astype(wanted, copy=False, device=place)

        tensors: list[Any] = [*self.parameters(), *self.buffers()]
        moves = [(x, moved(x), None if x.grad is None else moved(x.grad)) for x in tensors]
        for x, data, gradient in moves:
            _core.replace_data(x, data)
            x.grad = gradient
        return self

    def _entries(self) -> dict[str, Tensor]:
        entries: dict[str, Tensor] = {}
        for path, module in self._walk():
            entries.update(module._members(Parameter, path))
            entries.update((name, x) for name, x in module._members(Buffer, path) if x.persistent)
        return entries

    def state_dict(self) -> dict[str, Tensor]:
        """The parameters and persistent buffers, under PyTorch's names and in its order.

        They are not copies: they change as the module trains.
        """
        return {name: x.detach() for name, x in self._entries().items()}

    def load_state_dict(self, entries: Mapping[str, Any], strict: bool = True) -> state.Unmatched:
        """Copies tensors or arrays into the module's own, which keep their dtype and device.

        One ValueError names every entry that is misshapen or, if `strict`, missing or unexpected,
        and nothing changes.
        """
        optional = {path + name for path, part in self._walk() for name in part._optional_entries}
        owner = type(self).__name__
        return state.load(owner, self._entries(), entries, strict=strict, optional=optional)

    def _settings(self) -> Iterator[str]:
        """The constructor's arguments that are kept as attributes, unless they are the default."""
        for name, argument in _arguments(type(self)).items():
            value, default = vars(self).get(name, self), argument.default
            if isinstance(default, bool) and (value is None or isinstance(value, Parameter)):
                value = value is not None
            if not isinstance(value, int | float | str | tuple | None):
                continue
            if default is argument.empty:
                yield repr(value)
            elif {*map(repr, value if isinstance(value, tuple) else [value])} != {repr(default)}:
                yield f"{name}={value!r}"

    def __repr__(self) -> str:
        settings = ", ".join(self._settings())
        if children := [f"{name}: {child!r}" for name, child in self._members(Module)]:
            lines = "\n".join(filter(None, [settings, *children]))
            settings = f"\n{textwrap.indent(lines, '  ')}\n"
        return f"{type(self).__name__}({settings})"


def _arguments(cls: type) -> dict[str, inspect.Parameter]:
    """Those of the constructor, and of the ones that it hands its other keywords to."""
    arguments: dict[str, inspect.Parameter] = {}
    for base in cls.__mro__[:-1]:
        if "__init__" in vars(base):
            own = inspect.signature(vars(base)["__init__"]).parameters
            arguments |= {name: x for name, x in own.items() if name not in arguments}
            if all(x.kind is not x.VAR_KEYWORD for x in own.values()):
                break
    return arguments


def _once(named: Iterable[tuple[str, Member]]) -> Iterator[tuple[str, Member]]:
    first: dict[int, tuple[str, Member]] = {}
    for name, member in named:
        first.setdefault(id(member), (name, member))
    return iter(first.values())


def _refuse_strays(owner: Module, name: str, items: Iterable[Any]) -> None:
    for item in items:
        if isinstance(item, Module | Parameter):
            members = owner.modules() if isinstance(item, Module) else owner.parameters()
            if not any(member is item for member in members):
                kind = "Module" if isinstance(item, Module) else "Parameter"
                raise TypeError(
                    f"{type(owner).__name__}.{name}: a {type(item).__name__} in a plain collection "
                    f"would not be trained or saved; use {kind}List or {kind}Dict"
                )


def _note_layer(error: Exception, outer: Module) -> None:
    """Notes the innermost module that was running, by its name in `outer`."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    *_, inner = (frame.f_locals["self"] for frame in frames if frame.f_code is frames[0].f_code)
    for path, module in outer.named_modules():
        if module is inner:
            place = f"{type(outer).__name__}.{path} = " if path else ""
            note = f"{_NOTE}{place}{type(inner).__name__}({', '.join(inner._settings())})"
            others = [old for old in getattr(error, "__notes__", ()) if not old.startswith(_NOTE)]
            error.__notes__ = [*others, note]
