"""Blocks in a row, and functions as blocks."""

from typing import Any

from ... import ndarray as nd
from ..block import Block, HybridBlock


class Row(Block):
    """Children that are numbered in the order in which they were added."""

    def add(self, *blocks: Block) -> None:
        for block in blocks:
            self.register_child(block)

    def _printed_children(self) -> dict[str, Any]:
        return self._children

    def __len__(self) -> int:
        return len(self._children)

    def __getitem__(self, key: int | slice) -> Any:
        chosen = list(self._children.values())[key]
        if not isinstance(key, slice):
            return chosen
        part = type(self)(prefix=self._prefix)
        part.add(*chosen)
        return part

    def _through_children(self, *values: Any) -> Any:
        for block in self._children.values():
            result = block(*values)
            values = tuple(result) if isinstance(result, list | tuple) else (result,)
        return values if values[1:] else values[0]


class Sequential(Row):
    """Gives each block's results to the next."""

    def forward(self, *args: Any) -> Any:
        return self._through_children(*args)


class HybridSequential(Row, HybridBlock):
    """A `Sequential` that can become a graph."""

    def hybrid_forward(self, F: Any, *args: Any) -> Any:
        return self._through_children(*args)


class Lambda(Block):
    """A function of arrays, or the operator of a name."""

    def __init__(self, function: Any, prefix: str | None = None) -> None:
        super().__init__(prefix)
        if not (hasattr(nd, function) if isinstance(function, str) else callable(function)):
            raise ValueError(f"{function!r} is neither a function nor the name of an operator")
        self._func = function

    def forward(self, *args: Any) -> Any:
        return (self._func if callable(self._func) else getattr(nd, self._func))(*args)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({getattr(self._func, '__name__', self._func)})"


class HybridLambda(HybridBlock):
    """A function of `F` and the inputs, or the operator of a name."""

    def __init__(self, function: Any, prefix: str | None = None) -> None:
        super().__init__(prefix)
        self._func = Lambda(function, "")._func

    def hybrid_forward(self, F: Any, *args: Any) -> Any:
        return self._func(F, *args) if callable(self._func) else getattr(F, self._func)(*args)

    __repr__: Any = Lambda.__repr__
