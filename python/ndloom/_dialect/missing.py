"""Errors for the names that an original framework has and its dialect lacks.

Each dialect's `_original_names.json` lists those of the original, by module or class.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Collection
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

_TITLES = {"mxnet": "MXNet", "torch": "PyTorch", "mindspore": "MindSpore"}
_in_original: dict[str, frozenset[str]] = {}


def message(owner: str, name: str) -> str:
    """`owner` is the dotted name of a dialect's module or class."""
    owner = owner.removeprefix("ndloom.")
    return (
        f"{owner}.{name} is part of {_TITLES[owner.partition('.')[0]]}, but ndloom does not have "
        "it; see docs/coverage.md in ndloom's manual"
    )


def is_original(module: ModuleType, name: str) -> bool:
    return name in _in_original.get(module.__name__, ())


def _original_names(package: ModuleType) -> dict[str, list[str]]:
    """From each dotted name of a module or class to its public names."""
    listed = json.loads((Path(package.__path__[0]) / "_original_names.json").read_text())
    return {owner: names.split() for owner, names in listed.items()}


def find_owner(package: ModuleType, owner: str) -> Any:
    """The dialect's module or class for the original's dotted name, or None."""
    found: Any = package
    for part in owner.split(".")[1:]:
        found = getattr(found, part, None)
    return found


class _MissingMember:
    """Stands in a class, because a `__getattr__` there would slow down every other attribute."""

    def __init__(self, owner: str, name: str) -> None:
        self._owner = owner
        self._name = name

    def __get__(self, instance: object, cls: type | None = None) -> NoReturn:
        raise AttributeError(message(self._owner, self._name))


def _present_members(self: object) -> list[str]:
    classes = type(self).__mro__

    def is_present(name: str) -> bool:
        member = next((vars(cls)[name] for cls in classes if name in vars(cls)), None)
        return not isinstance(member, _MissingMember)

    return list(filter(is_present, object.__dir__(self)))


def _module_attribute(module: ModuleType, earlier: Any, name: str) -> Any:
    if earlier is not None:
        try:
            return earlier(name)
        except AttributeError:
            pass
    if is_original(module, name):
        raise AttributeError(message(module.__name__, name))
    raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")


def explain_missing_names(package: ModuleType, within: str, but: Collection[str]) -> None:
    """In the module called `within` and those inside it, apart from some that are not imported."""
    for owner, names in _original_names(package).items():
        name = f"ndloom.{owner}."
        if not name.startswith(f"{within}.") or any(name.startswith(f"{each}.") for each in but):
            continue
        found = find_owner(package, owner)
        if isinstance(found, type):
            for name in names:
                if not hasattr(found, name):
                    setattr(found, name, _MissingMember(owner, name))
            setattr(found, "__dir__", _present_members)  # noqa: B010
        elif isinstance(found, ModuleType):
            known = _in_original.get(found.__name__, frozenset())
            _in_original[found.__name__] = known.union(names)
            members = vars(found)
            earlier = members.get("__getattr__")
            members["__getattr__"] = functools.partial(_module_attribute, found, earlier)
            # `from module import name` asks the importer about a name only in a package.
            members.setdefault("__path__", [])
