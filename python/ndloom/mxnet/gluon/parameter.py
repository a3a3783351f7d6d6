"""Parameters, and dictionaries of them."""

from __future__ import annotations

import re
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Any

import numpy

from .. import initializer
from .. import ndarray as nd
from ..context import Context
from ..ndarray._operator import as_tuple
from ..symbol import Symbol
from ._parameter import Constant, Contexts, DeferredInitializationError, Parameter

__all__ = ["Constant", "DeferredInitializationError", "Parameter", "ParameterDict", "tensor_types"]

tensor_types = (Symbol, nd.NDArray)


def read_named(filename: Any) -> dict[str, nd.NDArray]:
    saved = nd.load(filename) or {}
    if not isinstance(saved, dict):
        raise ValueError(f"{filename} holds a list of arrays, and no names for them")
    return saved


def load_into(
    parameters: Mapping[str, Parameter],
    saved: Mapping[str, nd.NDArray],
    source: Any,
    ctx: Contexts,
    allow_missing: bool,
    ignore_extra: bool,
    *casting: Any,
) -> None:
    """Everything is checked first. A shared parameter needs only one of its names."""
    found = {parameters[name]: x for name, x in saved.items() if name in parameters}
    missing = [name for name, each in parameters.items() if each not in found]
    if missing and not allow_missing:
        raise AssertionError(f"Parameter '{missing[0]}' is missing in {source}; see allow_missing")
    extra = [name for name in saved if name not in parameters]
    if extra and not ignore_extra:
        raise AssertionError(
            f"No parameter is called '{extra[0]}' as in {source}; see ignore_extra"
        )
    for parameter, array in found.items():
        parameter._check_loaded(array, *casting)
    for parameter, array in found.items():
        parameter._load_init(array, ctx, *casting)


class ParameterDict:
    """Parameters by their full names. `get` looks in `shared` before it makes one."""

    def __init__(self, prefix: str = "", shared: ParameterDict | None = None) -> None:
        self._prefix, self._shared = prefix, shared
        self._params: dict[str, Parameter] = {}

    @property
    def prefix(self) -> str:
        return self._prefix

    def __repr__(self) -> str:
        lines = "\n".join(f"  {each!r}" for each in self.values())
        return f"{self._prefix}{' ' * bool(self._prefix)}(\n{lines}\n)"

    def __getitem__(self, key: str) -> Parameter:
        return self._params[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def items(self) -> ItemsView[str, Parameter]:
        return self._params.items()

    def keys(self) -> KeysView[str]:
        return self._params.keys()

    def values(self) -> ValuesView[Parameter]:
        return self._params.values()

    def _find(self, name: str) -> Parameter | None:
        if name not in self._params and self._shared is not None and name in self._shared._params:
            self._params[name] = self._shared[name]
        return self._params.get(name)

    def get(self, name: str, **kwargs: Any) -> Parameter:
        """The parameter `prefix + name`, made with these settings or checked against them."""
        if (found := self._find(name := self._prefix + name)) is None:
            return self._params.setdefault(name, Parameter(name, **kwargs))
        if kwargs.get("shape") is not None:
            found.shape = as_tuple(kwargs["shape"])
        if kwargs.get("dtype") is not None and numpy.dtype(kwargs["dtype"]) != found.dtype:
            raise AssertionError(f"Parameter '{name}' is {found.dtype}, not {kwargs['dtype']}")
        for key in kwargs.keys() & {"grad_req", "init", "lr_mult", "wd_mult"}:
            if getattr(found, key) is None:
                setattr(found, key, kwargs[key])
            elif kwargs[key] not in (None, getattr(found, key)):
                raise AssertionError(f"Parameter '{name}' has another {key}: {getattr(found, key)}")
        return found

    def get_constant(self, name: str, value: Any = None) -> Parameter:
        if (found := self._find(name := self._prefix + name)) is not None:
            return found
        if value is None:
            raise KeyError(f"There is no constant '{name}', and no value for a new one")
        return self._params.setdefault(name, Constant(name, value))

    def update(self, other: Mapping[str, Parameter] | ParameterDict) -> None:
        for name, each in other.items():
            if self._params.get(name, each) is not each:
                raise AssertionError(f"Two different parameters have the name '{name}'")
        self._params.update(other.items())

    def initialize(
        self,
        init: Any = None,
        ctx: Contexts = None,
        verbose: bool = False,
        force_reinit: bool = False,
    ) -> None:
        """`init` fills those that have none of their own."""
        default = init if callable(init) else initializer.create(init or "uniform")
        if verbose:
            default.set_verbosity(True)
        for each in self.values():
            each.initialize(None, ctx, default, force_reinit)

    def zero_grad(self) -> None:
        for each in self.values():
            each.zero_grad()

    def reset_ctx(self, ctx: Contexts) -> None:
        for each in self.values():
            each.reset_ctx(ctx)

    def list_ctx(self) -> list[Context]:
        return list(dict.fromkeys(ctx for each in self.values() for ctx in each.list_ctx()))

    def setattr(self, name: str, value: Any) -> None:
        for each in self.values():
            setattr(each, name, value)

    def save(self, filename: Any, strip_prefix: str = "") -> None:
        if others := [name for name in self if not name.startswith(strip_prefix)]:
            raise ValueError(f"Parameter '{others[0]}' does not start with '{strip_prefix}'")
        nd.save(filename, {k.removeprefix(strip_prefix): x._reduce() for k, x in self.items()})

    def load(
        self,
        filename: Any,
        ctx: Contexts = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        options = (
            ctx,
            allow_missing,
            ignore_extra,
            restore_prefix,
            filename,
            cast_dtype,
            dtype_source,
        )
        self.load_dict(read_named(filename), *options)

    def load_dict(
        self,
        param_dict: Mapping[str, nd.NDArray],
        ctx: Contexts = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        filename: Any = None,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        saved = {restore_prefix + re.sub("^(arg|aux):", "", k): x for k, x in param_dict.items()}
        options = (ctx, allow_missing, ignore_extra, cast_dtype, dtype_source)
        load_into(self._params, saved, filename or "the dictionary", *options)
