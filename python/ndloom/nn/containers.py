"""Modules that hold others, or parameters, by position or by name."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, MutableSequence
from typing import Any, ClassVar, TypeVar

from .module import Module
from .tensors import Parameter

Item = TypeVar("Item")


class _Collection(Module):
    _kind: ClassVar[type]

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __len__(self) -> int:
        return len(self._members(self._kind))

    def _check(self, name: str, item: Any) -> None:
        owner = type(self).__name__
        if not isinstance(item, self._kind):
            raise TypeError(f"{owner}: {item!r} is not a {self._kind.__name__}")
        if not isinstance(name, str) or not name or "." in name or hasattr(type(self), name):
            raise ValueError(f"{owner}: {name!r} cannot name a member")


class _List(_Collection, MutableSequence[Item]):
    """Members are named by their positions."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._set(_numbered(items))

    def _set(self, named: dict[str, Item]) -> None:
        for name, item in named.items():
            self._check(name, item)
        for name, _ in self._members(self._kind):
            delattr(self, name)
        vars(self).update(named)

    def _position(self, index: int) -> int:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"{type(self).__name__}: index {index} is not among {len(self)}")
        return operator.index(index)

    def _rearrange(self, items: list[Item]) -> None:
        """Members that were given a name keep it."""
        members: list[tuple[str, Item]] = self._members(self._kind)
        names = {id(x): name for name, x in members if not name.isdecimal()}
        self._set({names.pop(id(x), str(i)): x for i, x in enumerate(items)})

    def __iter__(self) -> Iterator[Item]:
        kind: Any = self._kind
        return iter([x for x in vars(self).values() if isinstance(x, kind)])

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return list(self)[self._position(index)]
        part = object.__new__(type(self))
        vars(part).update(vars(self))
        part._rearrange(list(self)[index])
        return part

    def __setitem__(self, index: Any, item: Any) -> None:
        name, _ = self._members(self._kind)[self._position(index)]
        self._check(name, item)
        setattr(self, name, item)

    def __delitem__(self, index: Any) -> None:
        items = list(self)
        del items[index if isinstance(index, slice) else self._position(index)]
        self._rearrange(items)

    def insert(self, index: int, item: Item) -> None:
        items = list(self)
        items.insert(index, item)
        self._rearrange(items)


def _numbered(items: Iterable[Item]) -> dict[str, Item]:
    return {str(position): item for position, item in enumerate(items)}


class _Dict(_Collection, MutableMapping[str, Item]):
    def __init__(self, items: Mapping[str, Item] | Iterable[tuple[str, Item]] = ()) -> None:
        self.update(items)

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._members(self._kind))

    def __getitem__(self, name: str) -> Item:
        item: Item = vars(self)[name]
        if not isinstance(item, self._kind):
            raise KeyError(name)
        return item

    def __setitem__(self, name: str, item: Item) -> None:
        self._check(name, item)
        setattr(self, name, item)

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        delattr(self, name)


class ModuleList(_List[Module]):
    """A list of modules."""

    _kind = Module


class ModuleDict(_Dict[Module]):
    """A dictionary of modules."""

    _kind = Module


class ParameterList(_List[Parameter]):
    """A list of parameters."""

    _kind = Parameter


class ParameterDict(_Dict[Parameter]):
    """A dictionary of parameters."""

    _kind = Parameter


class Sequential(_List[Module]):
    """A list of modules that run one after another. A keyword gives one a name."""

    _kind = Module

    def __init__(self, /, *modules: Module, **named: Module) -> None:
        self._set(_numbered(modules) | named)

    def forward(self, x: Any) -> Any:
        for module in self:
            x = module(x)
        return x
