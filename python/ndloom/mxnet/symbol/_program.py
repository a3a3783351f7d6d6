"""The interpreter. Gradients come from the tape, as they do for any other calls of `nd`."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..base import MXNetError
from ..context import Context
from ..ndarray import NDArray
from ._calls import Call, call_of, has_open_shape
from ._graph import Entry, Node, ordered
from ._shapes import infer_shapes

_MOST_REMEMBERED_SHAPES = 256


class Program:
    """A graph as a list of calls, over numbered places for the values."""

    def __init__(self, heads: Sequence[Entry]) -> None:
        self._nodes = nodes = ordered(heads)
        entries = [(node, index) for node in nodes for index in range(len(node.outputs))]
        places = {entry: place for place, entry in enumerate(entries)}
        self._size = len(entries)
        self._results = [places[entry] for entry in heads]
        self._variables = [(node.name, places[node, 0]) for node in nodes if not node.operator]
        self._open = {node: places[node, 0] for node in nodes if has_open_shape(node)}
        self._open_calls: dict[Any, dict[Node, Call]] = {}
        self._steps: list[tuple[Call, list[int], range, list[int]]] = []
        # A value is dropped after its last use, so that the engine need not store it.
        needed = set(self._results)
        for node in reversed(nodes):
            if node.operator and node not in self._open:
                sources = [places[entry] for entry in node.inputs]
                targets = range(places[node, 0], places[node, 0] + len(node.outputs))
                spent = [place for place in (*sources, *targets) if place not in needed]
                needed.update(sources)
                self._steps.append((call_of(node), sources, targets, spent))
        self._steps.reverse()

    def run(self, variables: Mapping[str, NDArray], ctx: Context) -> list[NDArray]:
        """The outputs. An operator without inputs makes its array on `ctx`."""
        values: list[Any] = [None] * self._size
        for name, place in self._variables:
            if name not in variables:
                raise MXNetError(f"the graph's input {name!r} has no value")
            values[place] = variables[name]
        with ctx:
            if self._open:
                for node, call in self._calls_of_open_nodes(variables).items():
                    (values[self._open[node]],) = call(())
            for call, sources, targets, spent in self._steps:
                results = call([values[place] for place in sources])
                values[targets.start : targets.stop] = results[: len(targets)]
                del results
                for place in spent:
                    values[place] = None
        return [values[place] for place in self._results]

    def _calls_of_open_nodes(self, variables: Mapping[str, NDArray]) -> dict[Node, Call]:
        shapes = {name: variables[name].shape for name, _ in self._variables}
        key = tuple(shapes.values())
        if (calls := self._open_calls.get(key)) is None:
            found = infer_shapes(self._nodes, shapes, {n: variables[n].dtype for n in shapes})
            for node in self._open:
                if (node, 0) not in found:
                    raise MXNetError(f"node {node.name!r}: no shape suits the rest of the graph")
            if len(self._open_calls) >= _MOST_REMEMBERED_SHAPES:
                self._open_calls.clear()
            calls = {node: call_of(node, {"shape": found[node, 0]}) for node in self._open}
            self._open_calls[key] = calls
        return calls
