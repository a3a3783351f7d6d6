"""Graphs as the text of `-symbol.json` files."""

import json
from collections.abc import Sequence
from typing import Any

from ..base import MXNetError
from ._attributes import declared_shape, is_note
from ._graph import Entry, Node, ordered
from ._operators import find

_RELEASE = 10901


def dump(heads: Sequence[Entry]) -> str:
    nodes = ordered(heads)
    numbers = {node: number for number, node in enumerate(nodes)}

    def listed(entries: Sequence[Entry]) -> list[list[int]]:
        return [[numbers[node], index, 0] for node, index in entries]

    def record(node: Node) -> dict[str, Any]:
        attributes = {"attrs": dict(sorted(node.attributes.items()))} if node.attributes else {}
        name = node.operator.name if node.operator else "null"
        return {"op": name, "name": node.name, **attributes, "inputs": listed(node.inputs)}

    graph = {
        "nodes": list(map(record, nodes)),
        "arg_nodes": [numbers[node] for node in nodes if not node.operator],
        "heads": listed(heads),
        "attrs": {"mxnet_version": ["int", _RELEASE]},
    }
    return json.dumps(graph, indent=2)


def _field(record: Any, key: str, kind: type, default: Any = None) -> Any:
    value = record.get(key, default) if isinstance(record, dict) else None
    if not isinstance(value, kind):
        raise MXNetError(f"{key!r} is missing, or is no {kind.__name__}")
    return value


def _entries(listed: list[Any], earlier: Sequence[Node]) -> list[Entry]:
    entries = []
    for item in listed:
        match item:
            case [int(number), int(index), *_] if 0 <= number < len(earlier):
                if not 0 <= index < len(earlier[number].outputs):
                    raise MXNetError(f"{earlier[number].name!r} has no output {index}")
                entries.append((earlier[number], index))
            case _:
                raise MXNetError(f"{item!r:.60} is no output of an earlier node")
    return entries


def _attributes(record: dict[str, Any]) -> dict[str, str]:
    """The earliest files have settings in "param", and only notes in "attr"."""
    found = {**_field(record, "attr", dict, {}), **_field(record, "attrs", dict, {})}
    if "param" in record:
        found = {key if is_note(key) else f"__{key}__": text for key, text in found.items()}
        found |= _field(record, "param", dict)
    if not all(isinstance(text, str) for text in found.values()):
        raise MXNetError("every attribute must be a string")
    return {
        f"__{key}__" if is_note(key) and not key.startswith("__") else key: text
        for key, text in found.items()
    }


def _node(record: Any, earlier: Sequence[Node]) -> Node:
    name, kind = _field(record, "name", str), _field(record, "op", str)
    attributes, inputs = _attributes(record), _entries(_field(record, "inputs", list), earlier)
    declared_shape(attributes)
    node = Node(name, attributes, None if kind == "null" else find(kind), inputs)
    # The earliest files leave out the auxiliary states.
    states = node.operator.state_names(node.settings) if node.operator else ()
    if absent := [role for role in node.roles[len(inputs) :] if role not in states]:
        raise MXNetError(f"{kind} lacks its input {absent[0]!r}")
    return node


def parse_graph(text: str | bytes) -> list[Entry]:
    nodes: list[Node] = []
    place = "the text is no symbol"
    try:
        graph = json.loads(text)
        records, heads = _field(graph, "nodes", list), _field(graph, "heads", list)
        for number, record in enumerate(records):
            name = record.get("name") if isinstance(record, dict) else None
            place = f"node {number}, {name!r:.80}"
            nodes.append(_node(record, nodes))
        place = "the symbol's heads"
        return _entries(heads, nodes)
    except (MXNetError, ValueError, TypeError, RecursionError) as error:
        raise MXNetError(f"{place}: {error}") from error
