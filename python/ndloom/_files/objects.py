"""Python's own objects, taken apart for a file and built from one.

A file never causes an import. What is built is chosen by the caller, from what the program has.
"""

from __future__ import annotations

import _compat_pickle
import collections
import copyreg
import enum
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from .._foundation.errors import FormatError
from . import leaves
from .leaves import Leaf
from .records import Record

_PROTOCOL = 2
_BUILT_BY_CALL = (SimpleNamespace, collections.deque, range, slice)
_DEFAULT_FACTORIES = (
    *(bool, int, float, str, list, tuple, set, dict),
    *(collections.OrderedDict, collections.Counter),
)


def _modern(module: str, name: str) -> tuple[str, str]:
    """Pickles of protocol 2 use Python 2's names."""
    renamed = _compat_pickle.IMPORT_MAPPING.get(module, module), name
    return _compat_pickle.NAME_MAPPING.get((module, name), renamed)


def modern_name(full_name: str) -> str:
    """A class's full name in a file, as Python 3 spells it."""
    module, _, name = full_name.rpartition(".")
    return ".".join(_modern(module, name))


def imported(module: str, name: str) -> Any:
    """What has this name already, or None. `getattr` could make a lazy module import."""
    found: Any = sys.modules.get(module)
    for step in name.split("."):
        found = vars(found).get(step) if isinstance(found, ModuleType | type) else None
    return found


def _name_of(named: Any) -> tuple[str, str] | None:
    """The module and the full name under which another program would find a class or function."""
    module, name = getattr(named, "__module__", ""), getattr(named, "__qualname__", "")
    if imported(module, name) is not named:
        return None
    # ndloom's classes have neither the place nor the fields of those that they stand in for.
    if sys.modules[module].__name__.partition(".")[0] == "ndloom":
        return None
    return module, f"{module}.{name}"


def take_apart(value: Any) -> Leaf | None:
    """The record that `pickle` would write for an object, or None if it has none."""
    if isinstance(value, type | FunctionType):
        reduced: Any = value.__qualname__
    else:
        try:
            reducer = copyreg.dispatch_table.get(type(value))
            reduced = reducer(value) if reducer else value.__reduce_ex__(_PROTOCOL)
        except TypeError:
            return None
    if isinstance(reduced, str):
        name = _name_of(value)
        return name and Leaf("record", (*name, "name", (), [], {}, None))
    parts: list[Any] = [*reduced, None, None, None, None]
    maker, arguments, state, elements, entries, setter = parts[:6]
    form = "call"
    if getattr(maker, "__name__", "") == "__newobj__":
        form, maker, arguments = "instance", arguments[0], arguments[1:]
    if setter is not None or (name := _name_of(maker)) is None:
        return None
    contents = list(elements or ()), dict(entries or ()), state
    return Leaf("record", (*name, form, arguments, *contents))


def describe(value: Any) -> Leaf | None:
    """`leaves.describe`, for any object that can be pickled."""
    try:
        return leaves.describe(value) or take_apart(value)
    except TypeError:
        if not hasattr(value, "__array_interface__"):
            raise
        return take_apart(value)  # NumPy's strings, dates and objects.


def _is_data_class(cls: type) -> bool:
    is_named_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
    is_namespace = cls is imported("argparse", "Namespace")
    return is_named_tuple or is_namespace or hasattr(cls, "__dataclass_fields__")


def _is_built_by_call(cls: type, arguments: tuple[Any, ...]) -> bool:
    if issubclass(cls, enum.Enum):
        return len(arguments) == 1  # More would define an enumeration.
    if cls is collections.defaultdict:
        return all(factory is None or isinstance(factory, type) for factory in arguments)
    paths = [imported("pathlib", name) for name in ("PosixPath", "PurePosixPath")]
    return cls in (*_BUILT_BY_CALL, *paths)


def plain_class(record: Record) -> type | None:
    """The record's class, if the program has imported it and it holds plain data.

    The constructor of a class of the program's is never called.
    """
    name = record.class_name.removeprefix(f"{record.class_module}.")
    cls = imported(*_modern(record.class_module, name))
    if not isinstance(cls, type):
        return None
    if record.form == "instance":
        return cls if _is_data_class(cls) else None
    if record.form == "call":
        return cls if _is_built_by_call(cls, record.arguments) else None
    return cls if cls in _DEFAULT_FACTORIES else None


def _set_state(made: Any, state: Any) -> None:
    if hasattr(type(made), "__setstate__"):
        made.__setstate__(state)
        return
    attributes, slots = state if isinstance(state, tuple) and len(state) == 2 else (state, None)
    if attributes:
        vars(made).update(attributes)
    for name, value in (slots or {}).items():
        setattr(made, name, value)


def revive(kind: str, payload: Any, choose: Callable[[Record], Any]) -> Any:
    """One of the two steps that make an object, which stays a record if `choose` gives None.

    Otherwise that is its class or function, which is used as `pickle` would use it.
    """
    if kind == "record":
        record = Record(*payload)
        maker = choose(record)
        if maker is None or record.form == "name":
            return record if maker is None else maker
        if record.form == "call":
            return maker(*record.arguments)
        return maker.__new__(maker, *record.arguments)
    made, elements, entries, state = payload
    if isinstance(made, Record):
        return leaves.revive(kind, payload, "")
    if isinstance(made, enum.Enum | type) and (elements or entries or state is not None):
        raise FormatError(f"load: the file would change {made!r}, which is shared", "refused")
    for element in elements:
        made.append(element)
    for key, value in entries.items():
        made[key] = value
    if state is not None:
        _set_state(made, state)
    return made
