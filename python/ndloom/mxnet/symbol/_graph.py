"""Nodes, which never change their inputs, and walks over them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..base import MXNetError
from ._operators import Operator


class Node:
    """A call of an operator, or without one a variable. Missing inputs become new variables."""

    __slots__ = ("attributes", "inputs", "name", "operator", "outputs", "roles", "settings")

    def __init__(
        self,
        name: str,
        attributes: dict[str, str],
        operator: Operator | None = None,
        inputs: Sequence[Entry | None] = (),
    ) -> None:
        self.name, self.attributes, self.operator = name, attributes, operator
        self.settings = operator.settings_of(attributes) if operator else {}
        self.outputs = operator.output_names(self.settings) if operator else [""]
        roles = operator.input_names(self.settings) if operator else []
        self.roles = [f"arg{index}" for index in range(len(inputs))] if roles is None else roles
        if len(inputs) > len(self.roles) or (roles is None and not inputs):
            expected = "at least one input" if roles is None else f"the inputs {roles}"
            raise MXNetError(f"{self.kind or 'a variable'} has {expected}, not {len(inputs)}")
        self.inputs: list[Entry] = [
            entry or (Node(f"{name}_{role}", self._attributes_of_new(role)), 0)
            for role, entry in zip(self.roles, [*inputs, *[None] * len(self.roles)], strict=False)
        ]

    def _attributes_of_new(self, role: str) -> dict[str, str]:
        inherited = {key: text for key, text in self.attributes.items() if key.endswith("_mult__")}
        if self.kind == "LeakyReLU" and role == "gamma":
            inherited["__init__"] = '["Constant", {"value": 0.25}]'
        if self.kind == "UpSampling" and role == "weight":
            inherited["__init__"] = '["bilinear", {}]'
        return inherited

    @property
    def kind(self) -> str:
        return self.operator.kind if self.operator else ""

    def output_name(self, index: int) -> str:
        return f"{self.name}_{self.outputs[index]}" if self.operator else self.name


Entry = tuple[Node, int]


def ordered(heads: Iterable[Entry]) -> list[Node]:
    """Each node after its inputs, and those from the first to the last."""
    found: list[Node] = []
    seen: set[Node] = set()
    path: list[tuple[Node | None, Iterable[Entry]]] = [(None, iter(heads))]
    while path:
        node, rest = path[-1]
        unseen = next((source for source, _ in rest if source not in seen), None)
        if unseen is not None:
            seen.add(unseen)
            path.append((unseen, iter(unseen.inputs)))
            continue
        path.pop()
        if node is not None:
            found.append(node)
    return found


def variables_of(nodes: Sequence[Node]) -> tuple[list[Node], list[Node]]:
    """The arguments, and the auxiliary states."""
    states = {
        source
        for node in nodes
        if node.operator
        for role, (source, _) in zip(node.roles, node.inputs, strict=True)
        if role in node.operator.state_names(node.settings)
    }
    variables = [node for node in nodes if not node.operator]
    return [x for x in variables if x not in states], [x for x in variables if x in states]


def substituted(heads: Sequence[Entry], replacements: dict[str, Entry]) -> list[Entry]:
    """A copy of a graph in which the variables of some names are other entries."""
    copies: dict[Node, Node] = {}

    def new(entry: Entry) -> Entry:
        node, index = entry
        if not node.operator:
            return replacements.get(node.name, entry)
        return copies[node], index

    for node in ordered(heads):
        if node.operator:
            inputs = list(map(new, node.inputs))
            copies[node] = Node(node.name, dict(node.attributes), node.operator, inputs)
    return list(map(new, heads))
