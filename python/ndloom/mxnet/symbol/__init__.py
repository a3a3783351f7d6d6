"""Graphs of the operators of `nd`, to be run later: `mx.sym`."""

import math as _math
from collections.abc import Callable as _Callable
from typing import Any as _Any

from ..._dialect.importer import finish_dialect as _finish_dialect
from ..._dialect.importer import offer_module as _offer_module
from .. import ndarray as _nd
from ._compose import Group as Group
from ._compose import binary as _binary
from ._compose import composer as _composer
from ._compose import load as load
from ._compose import load_json as load_json
from ._compose import var as var
from ._operators import FAMILIES as _FAMILIES
from .symbol import Symbol as Symbol

Variable = var
pow = power = _binary("power", pow)
maximum = _binary("maximum", max)
minimum = _binary("minimum", min)
hypot = _binary("hypot", _math.hypot)
zeros, ones, arange, eye, linspace = (
    _composer(f"_{name}", f"_{name}") for name in ("zeros", "ones", "arange", "eye", "linspace")
)


def full(shape: _Any, val: float, dtype: _Any = None, **kwargs: _Any) -> Symbol:
    """`nd.full`, for a symbol."""
    return _composer("_full", "_full")(shape, val, dtype, **kwargs)


def split_v2(
    ary: Symbol, indices_or_sections: _Any, axis: int = 0, squeeze_axis: bool = False
) -> Symbol:
    """`nd.split_v2`, for a symbol."""
    is_count = isinstance(indices_or_sections, int)
    cuts, sections = ((), indices_or_sections) if is_count else ((0, *indices_or_sections), 0)
    return _composer("_split_v2", "_split_v2")(ary, cuts, axis, squeeze_axis, sections)


def _sampler(family: str) -> _Callable[..., Symbol]:
    def draw(*args: _Any, **kwargs: _Any) -> Symbol:
        # The operator takes the same parameters in the same order, under other names.
        given = _nd.random.__dict__[family].__signature__.bind(*args, **kwargs)
        given.apply_defaults()
        settings = dict(given.arguments)
        parameters = [settings.pop(key) for key in list(settings)[: list(settings).index("shape")]]
        settings = {key: value for key, value in settings.items() if value is not None}
        kind = f"_{'sample' if isinstance(parameters[0], Symbol) else 'random'}_{family}"
        inverts = family == "exponential"
        return _composer(kind, kind)(*[1 / x if inverts else x for x in parameters], **settings)

    return draw


def _define_operators() -> None:
    for module, (prefix, functions) in _FAMILIES.items():
        made = {name: _composer(prefix + name, name, f.__doc__) for name, f in functions.items()}
        vars(_offer_module(f"{__name__}.{module}")).update(made)
        if module == "op":
            globals().update(made)
    draws = vars(_offer_module(f"{__name__}.random"))
    for family in ("uniform", "normal", "gamma", "poisson", "exponential", "negative_binomial"):
        draws[family] = _sampler(family)
    for name, kind in (("randint", "random_"), ("multinomial", "sample_"), ("shuffle", "")):
        draws[name] = _composer(f"_{kind}{name}", f"_{kind}{name}")


def _define_methods() -> None:
    for name in (*dir(_nd.NDArray), "split_v2"):
        if name in globals() and name[0] != "_" and name != "load":
            setattr(Symbol, name, globals()[name])
    signs = {
        "add": "plus",
        "sub": "minus",
        "truediv": "div",
        "pow": "power",
        "mul": "mul",
        "mod": "mod",
    }
    for sign, stem in signs.items():
        function = _binary(stem)
        setattr(Symbol, f"__{sign}__", function)
        setattr(Symbol, f"__r{sign}__", lambda self, other, f=function: f(other, self))
    orders = {"gt": "greater", "ge": "greater_equal", "lt": "lesser", "le": "lesser_equal"}
    for sign, stem in (orders | {"eq": "equal", "ne": "not_equal"}).items():
        setattr(Symbol, f"__{sign}__", _binary(stem))
    others: dict[str, _Any] = {
        "__neg__": lambda self: self * -1.0,
        "__abs__": globals()["abs"],
        "astype": globals()["cast"],
    }
    for name, function in others.items():
        setattr(Symbol, name, function)


_define_operators()
_define_methods()
_finish_dialect(__name__)
