"""A module's parameters, buffers and children: how they are set, found and listed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

from .... import _core
from ..._tensor import Tensor
from ..parameter import Buffer, Parameter

TABLES = ("_parameters", "_buffers", "_modules")


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Members:
    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _modules: dict[str, Any]
    _non_persistent_buffers_set: set[str]

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        lookups: tuple[object, ...] = cls.__getattribute__, cls.__getattr__
        if lookups == _USUAL_LOOKUPS:
            _core.find_members_natively(cls, TABLES)

    def _get_name(self) -> str:
        return type(self).__name__

    def _register(self, table: str, name: str, value: Any, kind: type) -> None:
        what = f"{self._get_name()}: {table[1:-1]} {name!r}"
        if table not in vars(self):
            raise AttributeError(f"{what} cannot be set before Module.__init__() is called")
        if not isinstance(name, str):
            raise TypeError(f"{what} must be named by a string")
        if not name or "." in name:
            raise KeyError(f"{what} must have a name that is not empty and has no dot")
        if name not in vars(self)[table] and hasattr(self, name):
            raise KeyError(f"{what} would hide an attribute that already exists")
        if value is not None and not isinstance(value, kind):
            wanted = "Module" if kind is Members else kind.__name__
            raise TypeError(f"{what} must be a {wanted} or None, not a {type(value).__name__}")
        vars(self)[table][name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Adds a parameter, or with None only its name."""
        if isinstance(param, Parameter) and not param.is_leaf:
            raise ValueError(f"{self._get_name()}: parameter {name!r} must be a leaf")
        self._register("_parameters", name, param, Parameter)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Adds a tensor that moves with the module, and if `persistent` is saved with it."""
        self._register("_buffers", name, tensor, Tensor)
        unsaved = self._non_persistent_buffers_set
        (unsaved.discard if persistent else unsaved.add)(name)

    def add_module(self, name: str, module: Members | None) -> None:
        """Adds a child."""
        self._register("_modules", name, module, Members)

    register_module = add_module

    def __getattr__(self, name: str) -> Any:
        own = self.__dict__
        for table in TABLES:
            if name in own.get(table, ()):
                return own[table][name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _forget(self, name: str, but: str) -> None:
        own = vars(self)
        own.pop(name, None)
        own.get("_non_persistent_buffers_set", set()).discard(name)
        for table in TABLES:
            if table != but:
                own.get(table, {}).pop(name, None)

    def __setattr__(self, name: str, value: Any) -> None:
        own = vars(self)
        if isinstance(value, Parameter):
            self._forget(name, but="_parameters")
            self.register_parameter(name, value)
        elif name in own.get("_parameters", ()):
            self.register_parameter(name, value)
        elif isinstance(value, Members) and "_modules" in own:
            self._forget(name, but="_modules")
            self._modules[name] = value
        elif isinstance(value, Members) or name in own.get("_modules", ()):
            self._register("_modules", name, value, Members)
        elif isinstance(value, Buffer):
            self._forget(name, but="_buffers")
            Members.register_buffer(self, name, cast(Tensor, value), value.persistent)
        elif name in own.get("_buffers", ()):
            self._register("_buffers", name, value, Tensor)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if any(name in vars(self).get(table, ()) for table in TABLES):
            self._forget(name, but="")
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        members = (name for table in TABLES for name in vars(self)[table])
        return sorted(name for name in (*super().__dir__(), *members) if not name[0].isdigit())

    def _member(self, name: str, kind: type) -> Any:
        found = getattr(self, name)
        if not isinstance(found, kind):
            raise AttributeError(f"{self._get_name()}.{name} is a {type(found).__name__}")
        return found

    def get_submodule(self, target: str) -> Any:
        """The module under a dotted name."""
        found = self
        for name in target.split(".") if target else ():
            found = found._member(name, Members)
        return found

    def set_submodule(self, target: str, module: Members, strict: bool = False) -> None:
        """Puts `module` under a dotted name. If `strict`, it must replace another."""
        if not target or not isinstance(module, Members):
            raise ValueError("set_submodule: it takes a name that is not empty, and a Module")
        path, _, name = target.rpartition(".")
        parent = self.get_submodule(path)
        if strict or hasattr(parent, name):
            parent._member(name, Members)
        setattr(parent, name, module)

    def get_parameter(self, target: str) -> Any:
        """The parameter under a dotted name."""
        path, _, name = target.rpartition(".")
        return self.get_submodule(path)._member(name, Parameter)

    def get_buffer(self, target: str) -> Any:
        """The buffer under a dotted name."""
        path, _, name = target.rpartition(".")
        owner = self.get_submodule(path)
        if name not in owner._buffers:
            raise AttributeError(f"{owner._get_name()} has no buffer {name!r}")
        return owner._buffers[name]

    def named_children(self) -> Iterator[tuple[str, Any]]:
        """Each direct child once, with its name."""
        return self._named_members(lambda module: module._modules.items(), recurse=False)

    def named_modules(
        self, memo: set[Any] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """This module and all inside it, with their dotted names."""
        seen = set() if memo is None else memo
        if self in seen:
            return
        if remove_duplicate:
            seen.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(seen, _joined(prefix, name), remove_duplicate)

    def _named_members(
        self,
        get_members_fn: Callable[[Any], Iterable[tuple[str, Any]]],
        prefix: str = "",
        recurse: bool = True,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Any]]:
        seen: dict[int, Any] = {id(None): None}
        owners: Any = [(prefix, self)]
        if recurse:
            owners = self.named_modules(prefix=prefix, remove_duplicate=remove_duplicate)
        for path, owner in owners:
            for name, member in get_members_fn(owner):
                if id(member) not in seen:
                    if remove_duplicate:
                        seen[id(member)] = member
                    yield _joined(path, name), member

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """The parameters, with their dotted names."""
        return self._named_members(
            lambda m: m._parameters.items(), prefix, recurse, remove_duplicate
        )

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """The buffers, with their dotted names."""
        return self._named_members(lambda m: m._buffers.items(), prefix, recurse, remove_duplicate)

    def children(self) -> Iterator[Any]:
        return (child for _, child in self.named_children())

    def modules(self) -> Iterator[Any]:
        return (module for _, module in self.named_modules())

    def parameters(self, recurse: bool = True) -> Iterator[Any]:
        return (x for _, x in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Any]:
        return (x for _, x in self.named_buffers(recurse=recurse))


_USUAL_LOOKUPS = object.__getattribute__, Members.__getattr__
