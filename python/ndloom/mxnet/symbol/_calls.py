"""One node's call of its operator."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..base import MXNetError
from ..ndarray import NDArray
from ._graph import Node

Call = Callable[[Sequence[NDArray]], Sequence[NDArray]]


def call_of(node: Node, changes: Mapping[str, Any] | None = None) -> Call:
    """From the node's inputs to its outputs. An error names the node."""
    assert node.operator is not None
    function = functools.partial(node.operator.function, **{**node.settings, **(changes or {})})
    roles = node.roles
    in_order = node.operator.is_variadic or roles == node.operator.inputs[: len(roles)]

    def call(arrays: Sequence[NDArray]) -> Sequence[NDArray]:
        try:
            result = (
                function(*arrays) if in_order else function(**dict(zip(roles, arrays, strict=True)))
            )
        except (MXNetError, ValueError, IndexError, TypeError) as error:
            raise MXNetError(f"node {node.name!r}: {error}") from error
        return result if isinstance(result, list) else [result]

    return call


def has_open_shape(node: Node) -> bool:
    """Whether it makes an array with a length left to inference, as a first state has its batch."""
    shape = node.settings.get("shape")
    return not node.inputs and isinstance(shape, tuple) and 0 in shape
