"""What ndloom does not implement, NumPy computes on the tensors' own memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ... import _core
from ..._api.tensor import Tensor
from ..._foundation.dtypes import bfloat16
from ..._foundation.errors import AutogradError

_WRITERS = ("at", "copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask")


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def compute(
    name: str, function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """NumPy's own result. It raises for tensors that NumPy cannot see, and for lost gradients."""
    owners: dict[int, Tensor] = {}

    def viewed(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(viewed, value))
        if not isinstance(value, Tensor):
            return value
        if value.device.kind != "cpu" or value.dtype is bfloat16:
            raise TypeError(
                f"ndloom leaves this call of numpy.{name} to NumPy, which cannot read "
                f"{value.dtype} on {value.device}: use to('cpu') or astype first"
            )
        array = value.detach().numpy()
        owners[id(array)] = value
        return array

    # Counts have no gradient, unless they are weighted.
    sources = (
        options.get("weights") if name.startswith("histogram") else (*arguments, *options.values())
    )
    is_recorded = _core.is_grad_enabled() and any(
        isinstance(leaf, Tensor) and leaf.requires_grad for leaf in _leaves(sources)
    )
    lost = AutogradError(
        f"ndloom leaves this call of numpy.{name} to NumPy, which would lose the gradient: "
        "detach() the tensor first"
    )
    if is_recorded and (options.get("out") is not None or name.rpartition(".")[2] in _WRITERS):
        raise lost
    arrays, named = viewed(arguments), {key: viewed(value) for key, value in options.items()}
    result = function(*arrays, **named)
    if is_recorded and any(np.asarray(leaf).dtype.kind in "fc" for leaf in _leaves(result)):
        raise lost
    return owners.get(id(result), result)
