"""The `_foreach_` functions, with which libraries update lists of tensors."""

from collections.abc import Callable
from typing import Any

from ._forms import FUNCTIONS

_NAMES = """
abs add addcdiv addcmul clamp_max clamp_min copy div exp lerp log maximum minimum mul neg norm pow
reciprocal sign sqrt sub zero
"""
_METHODS = {"maximum_": "clamp_min_", "minimum_": "clamp_max_"}


def _over_lists(method: str) -> Callable[..., Any]:
    def foreach(tensors: Any, *args: Any, **kwargs: Any) -> Any:
        columns = [x if isinstance(x, list | tuple) else [x] * len(tensors) for x in args]
        if method.startswith("addc") and len(columns) == 3:
            values = zip(tensors, *columns, strict=True)
            return tuple(getattr(x, method)(a, b, value=c) for x, a, b, c in values)
        rows = zip(tensors, *columns, strict=True)
        return tuple(getattr(x, method)(*rest, **kwargs) for x, *rest in rows)

    foreach.__doc__ = f"`{method}` of each tensor, with the matching entries of other lists."
    return foreach


for _name in (stem + ending for stem in _NAMES.split() for ending in ("", "_")):
    if _name not in ("copy", "norm_", "zero"):
        FUNCTIONS[f"_foreach_{_name}"] = _over_lists(_METHODS.get(_name, _name))
