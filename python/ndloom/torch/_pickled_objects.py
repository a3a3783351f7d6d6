"""Whole modules and optimizers in files, under the names that PyTorch has for them."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from .._files import objects
from .._files.leaves import Leaf
from .._files.records import Record
from .._foundation.dialect_names import PREFIX
from ._ops._forms import FUNCTIONS
from .nn import functional
from .nn.modules.module import Module

_HOMES = ("torch.nn.", "torch.optim.")


def _own(module: str, name: str) -> Any:
    """The dialect's class or function for one of PyTorch's, even if that is imported too."""
    if module.startswith("torch.optim."):
        import_module(".optim", __package__)
    if module in ("torch._C._nn", "torch.nn.functional"):
        return vars(functional).get(name) if name in functional.__all__ else None
    if module == "torch":
        return objects.imported(PREFIX + module, name) if name in FUNCTIONS else None
    found = objects.imported(PREFIX + module, name) if module.startswith(_HOMES) else None
    return found if isinstance(found, type) else None


def describe(value: Any) -> Leaf | None:
    """`objects.describe`, which also knows the dialect's layers, optimizers and their functions."""
    is_name = hasattr(type(value), "__get__") or isinstance(value, type)
    named = value if is_name else type(value)
    module, name = (
        getattr(named, "__module__", "").removeprefix(PREFIX),
        getattr(named, "__name__", ""),
    )
    if _own(module, name) is not named or (not is_name and not _is_built(named)):
        return objects.describe(value)
    form, state = ("name", None) if is_name else ("instance", value.__getstate__())
    return Leaf("record", (module, f"{module}.{name}", form, (), [], {}, state))


def _is_built(cls: type) -> bool:
    bases = (("optimizer", "Optimizer"), ("lr_scheduler", "LRScheduler"))
    trainers = (objects.imported(f"{PREFIX}torch.optim.{module}", name) for module, name in bases)
    return issubclass(cls, (Module, *filter(None, trainers)))


def known_class(record: Record) -> Any:
    """What stands for a record of a module, an optimizer, a scheduler or a function of tensors.

    The class is one that the program has imported. No constructor is called, and no function.
    """
    module, name = record.class_module, record.class_name.removeprefix(f"{record.class_module}.")
    is_theirs = module.partition(".")[0] == "torch"
    found = _own(module, name) if is_theirs else objects.imported(module, name)
    if isinstance(found, type):
        return (
            found if record.form != "call" and not record.arguments and _is_built(found) else None
        )
    return found if is_theirs and record.form == "name" else None
