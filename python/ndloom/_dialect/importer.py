"""How the dialects' modules are found: under every spelling, and with a clear error if absent."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

from .._foundation.dialect_names import DIALECTS, PREFIX


class _Alias:
    """Loads a name as a module that has another."""

    def __init__(self, target: ModuleType | str) -> None:
        self._target = target

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        target = self._target
        sys.modules[module.__name__] = import_module(target) if isinstance(target, str) else target
        if _finder.stands_in:
            _use_original_names()
        _add_finder()
        _alias_loaded_children(module.__name__)


class _Finder:
    def __init__(self) -> None:
        self.stands_in: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in DIALECTS:
            return _alias(name, PREFIX + name) if name in self.stands_in else None
        parent_name, _, child = name.rpartition(".")
        parent = sys.modules.get(parent_name)
        if parent is None or not _is_in_dialect(getattr(parent, "__name__", "")):
            return None
        own_name = f"{parent.__name__}.{child}"
        if own_name in _short_names:
            return _alias(name, _short_names[own_name])
        if isinstance(attribute := vars(parent).get(child), ModuleType):
            return None if target else _alias(name, attribute)  # A reload has a target.
        if PathFinder.find_spec(own_name, path) is None:
            from . import missing

            if missing.is_original(parent, child):
                # Without a `name`, so that `from ... import` does not swap it for its own error.
                raise ModuleNotFoundError(missing.message(parent.__name__, child))
            return None
        return None if own_name == name else _alias(name, own_name)

    def find_distributions(self, context: Any) -> list[Any]:
        """Libraries ask the package metadata whether PyTorch is there, and which release."""
        if "torch" not in self.stands_in or context.name not in (None, "torch"):
            return []
        from .metadata import TorchDistribution

        return [TorchDistribution()]


_finder = _Finder()
_renamed: set[str] = set()
_put_off: set[str] = set()
_short_names: dict[str, str] = {}


def _alias(name: str, target: ModuleType | str) -> ModuleSpec:
    loader: Any = _Alias(target)
    return ModuleSpec(name, loader, is_package=True)


def _alias_loaded_children(name: str) -> None:
    """Spares them the search, in which a later finder could load them a second time."""
    parent = sys.modules[name]
    for child, value in list(vars(parent).items()):
        if isinstance(value, ModuleType) and value.__name__ == f"{parent.__name__}.{child}":
            sys.modules.setdefault(f"{name}.{child}", value)
            _alias_loaded_children(f"{name}.{child}")


def _is_in_dialect(name: str) -> bool:
    return name.startswith(PREFIX) and name.split(".")[1] in DIALECTS


def _use_original_names() -> None:
    """Makes classes print, and pickle, under the module that the original has them in."""
    for name, module in list(sys.modules.items()):
        if name in _renamed or not _is_in_dialect(name):
            continue
        if name.split(".")[1] not in _finder.stands_in:
            continue
        if not getattr(module.__spec__, "_initializing", False):
            _renamed.add(name)
        for value in list(vars(module).values()):
            if isinstance(value, type) and _is_in_dialect(value.__module__):
                value.__module__ = value.__module__.removeprefix(PREFIX)


def _add_finder() -> None:
    """Puts it first: pytest's hook, for one, would load `mxnet.test_utils` as a file of tests."""
    finders: list[Any] = sys.meta_path
    finders[:] = [_finder, *(other for other in finders if other is not _finder)]


def offer_module(name: str, *members: type) -> ModuleType:
    """The dialect's module of that name, made if no file has it. `members` move there."""
    if name not in sys.modules:
        path, _, child = name.rpartition(".")
        parent = vars(offer_module(path))
        parent.setdefault("__path__", [])
        made = module_from_spec(ModuleSpec(name, None, is_package=True))
        sys.modules[name] = parent.setdefault(child, made)
    for member in members:
        stands_in = name.split(".")[1] in _finder.stands_in
        member.__module__ = name.removeprefix(PREFIX) if stands_in else name
        setattr(sys.modules[name], member.__name__, member)
    return sys.modules[name]


def import_on_first_use(package: str, *children: str, **short_names: str) -> None:
    """Lets programs reach these modules as attributes, though few of them pay for the import."""
    members = vars(sys.modules[package])

    def attribute(name: str) -> ModuleType:
        if (child := short_names.get(name, name)) not in children:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        members[name] = module = sys.modules.get(f"{package}.{child}") or import_module(
            f"{package}.{child}"
        )
        _use_original_names()
        return module

    members["__getattr__"] = attribute
    _put_off.update(f"{package}.{child}" for child in children)
    _short_names.update(
        {f"{package}.{x}": f"{package}.{child}" for x, child in short_names.items()}
    )


def finish_dialect(package: str) -> None:
    """The last step of a dialect's `__init__`, and of one that it imports on first use."""
    from . import missing

    _add_finder()
    _put_off.discard(package)
    dialect = sys.modules[".".join(package.split(".")[:2])]
    missing.explain_missing_names(dialect, package, _put_off)
    if _finder.stands_in:
        _use_original_names()


def install(*dialects: str) -> None:
    """Makes `import mxnet`, `import torch` and `import mindspore`, or those named, give ndloom's.

    It lasts for this process, and raises if one of those frameworks is imported already.
    """
    for name in dialects or DIALECTS:
        if name not in DIALECTS:
            raise ValueError(f"install: {name!r} is none of {', '.join(DIALECTS)}")
        if getattr(sys.modules.get(name), "__name__", None) == name:
            raise RuntimeError(
                f"install: the real {name} is imported already; call ndloom.install() first, "
                f"or use `import ndloom.{name}` beside it"
            )
    if not _finder.stands_in:
        _install_in_children()
    _finder.stands_in.update(dialects or DIALECTS)
    _add_finder()
    _use_original_names()


class _Reinstall:
    def __reduce__(self) -> tuple[Any, ...]:
        return install, tuple(_finder.stands_in)


def _install_in_children() -> None:
    """A process that `multiprocessing` spawns unpickles this data, then imports the program."""
    from multiprocessing import spawn

    prepare = spawn.get_preparation_data

    def with_install(name: str) -> dict[str, Any]:
        data = {**prepare(name), "ndloom": _Reinstall()}
        if name == "ignore":
            # The fork server asks. It would import the program without unpickling anything.
            data.pop("init_main_from_path", None)
        return data

    spawn.get_preparation_data = with_install
