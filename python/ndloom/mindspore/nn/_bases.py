"""Cells that are made of a function, or of a description in `ndloom.nn`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from ... import random
from ...nn.descriptions.layer import ONES, ZEROS, Layer, Slots
from ..common import dtype as mstype
from ..common.initializer import initializer
from ..common.parameter import Parameter
from ..common.seed import stream
from ..common.tensor import Tensor
from .cell import Cell

_PACKAGE = __name__.rpartition(".")[0]


def cell_of(function: Callable[..., Any], name: str = "", base: type[Cell] = Cell) -> Any:
    """The class whose settings are the function's parameters after its slash."""
    parameters = inspect.signature(function).parameters.values()
    settings = inspect.Signature([x for x in parameters if x.kind is x.POSITIONAL_OR_KEYWORD])
    input_names = [x.name for x in parameters if x.kind is x.POSITIONAL_ONLY]
    wants_mode = any(x.name == "training" for x in parameters)
    passed = [*settings.parameters, *["training"] * wants_mode]

    def initialize(self: Cell, *args: Any, **kwargs: Any) -> None:
        base.__init__(self)
        given = settings.bind(*args, **kwargs)
        given.apply_defaults()
        vars(self).update(given.arguments)

    def construct(self: Cell, *inputs: Any, **named: Any) -> Any:
        later = [named.pop(key) for key in input_names[len(inputs) :] if key in named]
        if named:
            raise TypeError(f"{type(self).__name__} has no input {min(named)!r}")
        return function(*inputs, *later, **{key: getattr(self, key) for key in passed})

    def extend_repr(self: Cell) -> str:
        return ", ".join(f"{key}={getattr(self, key)}" for key in settings.parameters)

    members = {"__init__": initialize, "construct": construct, "extend_repr": extend_repr}
    return type(
        name or function.__name__,
        (base,),
        {**members, "__doc__": function.__doc__, "__module__": _PACKAGE},
    )


def parameter_of(
    init: Any, shape: Any, dtype: Any, name: str, is_trained: bool = True
) -> Parameter:
    values = Tensor(init, dtype) if hasattr(init, "__array_interface__") else init
    return Parameter(initializer(values, shape, dtype), name, is_trained)


class Described(Layer, Cell):
    """Holds the tensors that a description asks for.

    `_inits` replaces some of their first values.
    """

    _parts: ClassVar[dict[str, Callable[..., Cell]]] = {}
    _shown: ClassVar[str] = ""

    def _build(self, description: Any, *args: Any, inits: Any = None, **kwargs: Any) -> None:
        Cell.__init__(self)
        self._inits = inits or {}
        description.__init__(self, *args, **kwargs)

    @property
    def _generator(self) -> random.Generator:
        generator = random.Generator(0)
        generator._stream = stream()
        return generator

    def _declare(self, slots: Slots, dtype: Any, device: Any) -> None:
        for name, slot in slots.items():
            if slot is None:
                setattr(self, name, None)
                continue
            init = self._inits.get(name)
            made = parameter_of(
                0 if init is None else init, slot.shape, dtype or mstype.float32, name
            )
            if init is None:
                fill: Any = slot.fill
                fill(made, **({} if fill in (ZEROS, ONES) else {"generator": self._generator}))
            setattr(self, name, made)

    def _part(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return self._parts[name](*args, **kwargs)

    def _converted(self, *names: str) -> list[Any]:
        """In the dtype that `to_float` asked for."""
        found, dtype = [getattr(self, name) for name in names], self._compute_dtype
        return found if dtype is None else [x if x is None else x.astype(dtype) for x in found]

    def extend_repr(self) -> str:
        return ", ".join(f"{key}={getattr(self, key)}" for key in self._shown.split())
