"""Attributes for all the symbols that are made in a block."""

from collections.abc import Mapping
from typing import Self

from ._scopes import Scope

__all__ = ["AttrScope"]


class AttrScope(Scope):
    """Its attributes, which are strings, join those of the blocks around it."""

    def __init__(self, **attributes: str) -> None:
        if not all(isinstance(value, str) for value in attributes.values()):
            raise ValueError(f"AttrScope: attributes must be strings: {attributes}")
        self._attributes = attributes

    def get(self, attr: Mapping[str, str] | None) -> dict[str, str]:
        """The scope's attributes, with those of `attr` in front."""
        return {**self._attributes, **(attr or {})}

    def __enter__(self) -> Self:
        self._attributes = AttrScope.current.get(self._attributes)
        return super().__enter__()
