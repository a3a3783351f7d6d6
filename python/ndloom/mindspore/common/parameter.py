"""Tensors that hold a network's state."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any, Self

from ... import _core, _functions
from .. import _target
from .initializer import initializer
from .tensor import Tensor

__all__ = ["Parameter", "ParameterTuple"]

_serial_numbers = itertools.count(1)


class Parameter(Tensor):
    """A named copy of `default_input`, which gradients can be asked for and updates overwrite.

    `layerwise_parallel`, `parallel_optimizer` and `storage_format` say how MindSpore would lay the
    elements out on several devices. They are kept, and change nothing.
    """

    def __new__(
        cls,
        default_input: Any,
        name: str | None = None,
        requires_grad: bool = True,
        layerwise_parallel: bool = False,
        parallel_optimizer: bool = True,
        storage_format: str = "",
        device: str | None = None,
    ) -> Self:
        if isinstance(default_input, bool):
            raise ValueError("Parameter: the data cannot be a bool")
        _target.check_named("Parameter", device)
        elements = _core.detach(Tensor(default_input))
        if isinstance(default_input, _core.TensorBase):
            elements = _functions.copy(elements)
        self = _core.TensorBase.__new__(cls, elements)
        self.name = f"Parameter#{next(_serial_numbers)}" if name is None else name
        self.requires_grad = requires_grad
        self.layerwise_parallel = layerwise_parallel
        self.parallel_optimizer = parallel_optimizer
        self.storage_format = storage_format
        return self

    layerwise_parallel: bool
    parallel_optimizer: bool
    storage_format: str

    @property
    def name(self) -> str:
        """The name under which checkpoints and gradients list this parameter."""
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError(f"Parameter: the name must be a string, not {name!r}")
        self._name = name

    @property
    def requires_grad(self) -> bool:
        """Whether `grad` computes this parameter's gradient, rather than giving zeros."""
        return self._requires_grad

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if not isinstance(wanted, bool):
            raise TypeError(f"Parameter: requires_grad must be a bool, not {wanted!r}")
        self._requires_grad = wanted

    def set_data(self, data: Tensor | float, slice_shape: bool = False) -> Self:
        """Takes over the elements of `data`, which are shared if they have this parameter's dtype.

        The shape becomes that of `data`, with or without `slice_shape`.
        """
        if not isinstance(data, _core.TensorBase | int | float):
            raise TypeError(f"set_data: expected a tensor or a number, not a {type(data).__name__}")
        _core.rebind(self, _functions.contiguous(_core.detach(Tensor(data, self.dtype))))
        return self

    def value(self) -> Tensor:
        """A plain tensor with the present elements, which later updates leave alone."""
        return _functions.copy(self)

    def clone(self, init: Any = "same") -> Self:
        """A parameter like this one, with the same elements or with those that `init` makes."""
        is_same = isinstance(init, str) and init == "same"
        twin = type(self)(self if is_same else initializer(init, self.shape, self.dtype))
        vars(twin).update(vars(self))
        return twin

    def copy(self) -> Self:
        """A parameter like this one, with its own elements."""
        return self.clone()

    __copy__ = copy

    def __repr__(self) -> str:
        return f"Parameter (name={self.name}, value={super().__str__()})"

    __str__ = __repr__


class ParameterTuple(tuple[Parameter, ...]):
    """A tuple of parameters, in which no two have the same name."""

    __slots__ = ()

    def __new__(cls, iterable: Iterable[Parameter]) -> Self:
        self = super().__new__(cls, iterable)
        by_name: dict[str, Parameter] = {}
        for member in self:
            if not isinstance(member, Parameter):
                raise TypeError(f"ParameterTuple: a {type(member).__name__} is not a Parameter")
            if by_name.setdefault(member.name, member) is not member:
                raise ValueError(f"ParameterTuple: two parameters are named {member.name!r}")
        return self

    def clone(self, prefix: str, init: Any = "same") -> ParameterTuple:
        """A clone of each parameter, with `prefix` and a dot before its name."""
        clones = [member.clone(init) for member in self]
        for twin in clones:
            twin.name = f"{prefix}.{twin.name}"
        return ParameterTuple(clones)
