"""Classes that programs ask for by name."""

import json
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)


class Registry(dict[str, type]):
    """The subclasses of `base`, by their names in lower case."""

    def __init__(self, base: type, **aliases: type) -> None:
        super().__init__(aliases)
        self._base = base

    def register(self, klass: Class) -> Class:
        """A class decorator that lets `create` make the class by its name."""
        if not issubclass(klass, self._base):
            raise AssertionError(f"{klass.__name__} is no subclass of {self._base.__name__}")
        self[klass.__name__.lower()] = klass
        return klass

    def register_all(self, scope: dict[str, Any]) -> None:
        for name, value in scope.items():
            if name[0] != "_" and isinstance(value, type) and issubclass(value, self._base):
                self[name.lower()] = value

    def create(self, name: Any, /, *args: Any, **kwargs: Any) -> Any:
        """An instance, from its class's name or from the JSON of that and its settings."""
        if isinstance(name, self._base):
            return name
        if isinstance(name, str) and name.startswith("["):
            name, kwargs = json.loads(name)
        if not isinstance(name, str) or name.lower() not in self:
            raise ValueError(f"{name!r} is no {self._base.__name__}: {', '.join(sorted(self))}")
        return self[name.lower()](*args, **kwargs)
