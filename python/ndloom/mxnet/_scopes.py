"""Settings that hold inside a `with` block, on one thread."""

import threading
from typing import Any, ClassVar, Self


class _Stacks(threading.local):
    def __init__(self) -> None:
        self.by_kind: dict[type, list[Any]] = {}


_stacks = _Stacks()


class _ScopeType(type):
    def __init__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> None:
        super().__init__(name, bases, members)
        if len(cls.__mro__) == 3:
            cls._kind = cls

    @property
    def _stack(cls) -> list[Any]:
        if cls._kind not in _stacks.by_kind:
            _stacks.by_kind[cls._kind] = [cls._kind()]
        return _stacks.by_kind[cls._kind]

    @property
    def current(cls) -> Any:
        """That of the innermost block, or else the thread's own."""
        return cls._stack[-1]


class Scope(metaclass=_ScopeType):
    """Each direct subclass nests on its own."""

    _kind: ClassVar[type]

    def __enter__(self) -> Self:
        type(self)._stack.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        type(self)._stack.pop()
