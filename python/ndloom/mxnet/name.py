"""Names for the symbols and blocks that are given none."""

from collections import Counter

from ._scopes import Scope

__all__ = ["NameManager", "Prefix"]


class NameManager(Scope):
    """Numbers each kind from zero, inside its `with` block."""

    def __init__(self) -> None:
        self._counter: Counter[str] = Counter()

    def get(self, name: str | None, hint: str) -> str:
        """`name`, or if there is none, `hint` and the next number."""
        if name:
            return name
        self._counter[hint] += 1
        return f"{hint}{self._counter[hint] - 1}"


class Prefix(NameManager):
    """Puts `prefix` before every name."""

    def __init__(self, prefix: str) -> None:
        super().__init__()
        self._prefix = prefix

    def get(self, name: str | None, hint: str) -> str:
        return self._prefix + super().get(name, hint)
