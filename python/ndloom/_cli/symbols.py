"""What `ndloom inspect` says of an MXNet symbol."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from .._files.whole import read_bytes

_OF_PARAMETERS = ("weight", "bias", "gamma", "beta", "parameters")


def is_symbol_file(file: str) -> bool:
    """The other JSON files that ndloom reads list the shards of a checkpoint."""
    return file.lower().endswith(".json") and b'"weight_map"' not in read_bytes(file)


def describe(file: str) -> dict[str, Any]:
    from ..mxnet import symbol
    from ..mxnet.base import MXNetError
    from ..mxnet.symbol._graph import ordered

    try:
        graph = symbol.load(file)
    except MXNetError as error:
        raise ValueError(f"{file}: {error}") from error
    nodes = ordered(graph._heads)
    # A file does not say which arguments are data. They are those not taken as weights.
    data = {
        source.name
        for node in nodes
        for role, (source, _) in zip(node.roles, node.inputs, strict=True)
        if role not in _OF_PARAMETERS and "__lr_mult__" not in source.attributes
    }
    arguments = graph.list_arguments()
    return {
        "format": "mxnet symbol",
        "inputs": [name for name in arguments if name in data],
        "outputs": graph.list_outputs(),
        "parameters": [name for name in arguments if name not in data],
        "auxiliary_states": graph.list_auxiliary_states(),
        "operators": dict(Counter(x.operator.name for x in nodes if x.operator).most_common()),
    }


def lines_of(found: dict[str, Any]) -> Iterator[str]:
    yield from (f"{count:6,}  {name}" for name, count in found["operators"].items())
    yield from (f"{key}: {', '.join(found[key])}" for key in ("inputs", "outputs"))
    yield (
        f"{found['format']}: {sum(found['operators'].values()):,} operators, "
        f"{len(found['parameters']):,} parameters, "
        f"{len(found['auxiliary_states']):,} auxiliary states"
    )
