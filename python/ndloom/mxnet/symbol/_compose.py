"""Calls that add a node to a graph."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy

from ..attribute import AttrScope
from ..base import MXNetError, numeric_types
from ..name import NameManager
from ..ndarray._files import read_bytes
from ..ndarray._operator import named
from ..ndarray.ndarray import require_dense
from . import _json
from ._attributes import DTYPES, is_note, text_of
from ._graph import Node
from ._operators import find
from .symbol import Symbol, entry_of


def _notes(given: Mapping[str, str] | None) -> dict[str, str]:
    notes = AttrScope.current.get(given)
    return {key if key.startswith("__") else f"__{key}__": text for key, text in notes.items()}


def var(
    name: str,
    attr: Mapping[str, str] | None = None,
    shape: Sequence[int] | None = None,
    lr_mult: float | None = None,
    wd_mult: float | None = None,
    dtype: Any = None,
    init: Any = None,
    stype: str | None = None,
    **kwargs: Any,
) -> Symbol:
    """An input of a graph. Further attributes have names like `__this__`."""
    if not isinstance(name, str):
        raise TypeError(f"var: the name must be a string, not {name!r}")
    if plain := [key for key in kwargs if not key.startswith("__")]:
        raise ValueError(f"var: an attribute's name must be like __this__, not {plain[0]!r}")
    require_dense(stype, "var")
    given = {
        "__shape__": shape,
        "__lr_mult__": lr_mult,
        "__wd_mult__": wd_mult,
        "__dtype__": None if dtype is None else DTYPES.index(numpy.dtype(dtype).name),
        "__init__": init.dumps() if hasattr(init, "dumps") else init,
        **kwargs,
    }
    texts = {key: text_of(key, value) for key, value in given.items() if value is not None}
    return Symbol([(Node(name, {**(attr or {}), **_notes(None), **texts}), 0)])


def Group(symbols: Sequence[Symbol]) -> Symbol:  # noqa: N802
    """A symbol with the outputs of all."""
    if not symbols or not all(isinstance(each, Symbol) for each in symbols):
        raise TypeError("Group: expected a list of symbols")
    return Symbol([entry for each in symbols for entry in each._heads])


def load_json(json_str: str | bytes) -> Symbol:
    """The symbol that a file's text describes."""
    return Symbol(_json.parse_graph(json_str))


def load(fname: Any) -> Symbol:
    """Reads a `-symbol.json` file of any release."""
    return load_json(read_bytes(fname))


def composer(name_in_files: str, title: str, summary: str | None = None) -> Callable[..., Symbol]:
    """The function of `sym` that is called `title`."""
    hint = title.lower()

    @named(title, summary or title)
    def compose(
        *args: Any, name: str | None = None, attr: Any = None, out: None = None, **kwargs: Any
    ) -> Symbol:
        operator = find(name_in_files)
        if out is not None:
            raise MXNetError(f"{title}: a symbol cannot be written to out")
        if operator.is_variadic:
            inputs = {k: kwargs.pop(k) for k, x in [*kwargs.items()] if isinstance(x, Symbol)}
            if "num_args" in operator.defaults:
                kwargs.setdefault("num_args", len(args) + len(inputs))
        else:
            order = [*operator.inputs, *(x for x in operator.setting_names if x != "ctx")]
            if len(args) > len(order) or kwargs.keys() & order[: len(args)]:
                raise TypeError(f"{title}: its arguments are {order}, each at most once")
            args, kwargs = (), dict(zip(order, args, strict=False)) | kwargs
            inputs = {k: x for k in operator.inputs if (x := kwargs.pop(k, None)) is not None}
        kwargs.pop("ctx", None)
        texts = {key: text_of(key, value) for key, value in kwargs.items()}
        notes = {key: texts.pop(key) for key in [*texts] if is_note(key)}
        attributes = _notes({**(attr or {}), **notes}) | texts
        roles = operator.input_names(operator.settings_of(attributes))
        later = [inputs.pop(role, None) for role in (roles or [])[len(args) :]]
        if roles is not None and inputs:
            raise MXNetError(f"{title}: with these settings it has no input {min(inputs)!r}")
        entries = [x if x is None else entry_of(x) for x in (*args, *later, *inputs.values())]
        node = Node(NameManager.current.get(name, hint), attributes, operator, entries)
        return Symbol([(node, index) for index in range(len(node.outputs))])

    return compose


def binary(stem: str, of_numbers: Callable[[Any, Any], Any] | None = None) -> Callable[..., Any]:
    """A function of two symbols of one shape, either of which may be a number."""
    is_early = stem in (
        "plus",
        "minus",
        "mul",
        "div",
        "mod",
        "power",
        "maximum",
        "minimum",
        "hypot",
    )
    suffix = "scalar" if is_early else "_scalar"
    reverse = f"r{stem}" if stem in ("minus", "div", "mod", "power") else stem

    def function(left: Any, right: Any) -> Any:
        if isinstance(left, Symbol) and isinstance(right, Symbol):
            return composer(f"_{stem}", f"_{stem}")(left, right)
        kind, data, number = (
            (stem, left, right) if isinstance(left, Symbol) else (reverse, right, left)
        )
        if isinstance(data, Symbol) and isinstance(number, numeric_types):
            return composer(f"_{kind}_scalar", f"_{kind}{suffix}")(data, scalar=number)
        if of_numbers and isinstance(data, numeric_types) and isinstance(number, numeric_types):
            return of_numbers(left, right)
        raise TypeError(f"{stem}: expected symbols or numbers, not {type(left)} and {type(right)}")

    return function
