"""Dtypes, as they flow through a graph."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy

from ..ndarray.ndarray import scalar_type
from ._attributes import declared_dtype
from ._graph import Entry, Node

_TAKE_THE_LAST = ("Embedding", "where")
_INTEGERS = {"shape_array": "int64", "size_array": "int64", "index_array": "int64"}


def _own_type(node: Node) -> Any:
    """What its settings make it, if they do."""
    assert node.operator is not None
    named = node.settings.get("dtype", node.operator.defaults.get("dtype"))
    if node.kind == "topk" and node.settings.get("ret_typ") in ("value", "both", "mask"):
        return None
    if node.kind == "to_tensor" or (named is None and not node.inputs):
        named = "int32" if node.kind == "random_randint" else "float32"
    named = named or _INTEGERS.get(node.kind)
    return named and scalar_type(named)


def _type_of_parameters(node: Node, known: Sequence[Any]) -> Any:
    if node.kind == "Embedding":
        return _own_type(node) or numpy.float32
    first = next((dtype for dtype in known if dtype is not None), None)
    return numpy.float32 if first is numpy.float16 and node.kind.endswith("BatchNorm") else first


def infer_types(nodes: Sequence[Node], given: Mapping[str, Any]) -> dict[Entry, Any]:
    """An undecided variable is like the other inputs of its first user, or float32."""
    types: dict[Entry, Any] = {}
    for node in nodes:
        if not node.operator:
            named = given.get(node.name)
            types[node, 0] = (
                declared_dtype(node.attributes) if named is None else scalar_type(named)
            )
            continue
        known = [types[entry] for entry in node.inputs]
        for entry in node.inputs:
            types[entry] = types[entry] or _type_of_parameters(node, known) or numpy.float32
        is_exact = node.kind == "amp_cast" and numpy.dtype(types[node.inputs[0]]).kind != "f"
        if node.kind in _TAKE_THE_LAST or is_exact:
            dtype = types[node.inputs[-1]]
        else:
            dtype = _own_type(node) or types[node.inputs[0]]
        types.update(dict.fromkeys(((node, index) for index in range(len(node.outputs))), dtype))
    return {entry: dtype or numpy.float32 for entry, dtype in types.items()}
