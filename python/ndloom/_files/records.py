"""What a file's objects are loaded as when their classes are not."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any


class Record:
    """A Python object in a file, described but not built: nothing was imported or called.

    `class_name` is the full name of its class or function, and `class_module` the part of it that
    is a module. `form` is "instance" (of the class), "call" (the result of one) or "name" (the
    class or function itself). `arguments` would be given to that, the list `elements` appended to
    the object, and the dictionary `entries` stored in it. `state` is usually its attributes.

    `record[key]` looks in the last three, as `record.key` does for any name but those above.
    """

    __module__ = "ndloom"
    __slots__ = ("arguments", "class_module", "class_name", "elements", "entries", "form", "state")

    def __init__(
        self,
        class_module: str,
        class_name: str,
        form: str = "instance",
        arguments: tuple[Any, ...] = (),
        state: Any = None,
    ) -> None:
        self.class_module = class_module
        self.class_name = class_name
        self.form = form
        self.arguments = arguments
        self.elements: list[Any] = []
        self.entries: dict[Any, Any] = {}
        self.state = state

    def _holders(self) -> Iterator[tuple[Any, Any]]:
        """Each container of members, with its keys."""
        for holder in (self.entries, self.elements, self.state):
            if isinstance(holder, dict):
                yield holder, holder
            elif isinstance(holder, list | tuple):
                yield holder, range(len(holder))

    def __iter__(self) -> Iterator[Any]:
        return iter(dict.fromkeys(key for _, keys in self._holders() for key in keys))

    def __getitem__(self, key: Any) -> Any:
        for holder, keys in self._holders():
            if key in keys:
                return holder[key]
        raise KeyError(key)

    def __getattr__(self, name: str) -> Any:
        # The file must not supply special methods, and a copy starts with no fields.
        if name.startswith("__") or name in self.__slots__:
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError:
            raise AttributeError(
                f"the record of a {self.class_name} has no {name!r}: it holds the object's data, "
                "and none of its methods"
            ) from None

    def __repr__(self) -> str:
        return f"<record of {self.class_name!a}>"
