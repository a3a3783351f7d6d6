"""Products with Jacobians, and whole Jacobians, of outputs that were recorded from variables.

With `record`, a result can be differentiated again. An output that does not depend on a variable
gives zeros or, with `strict`, an error.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import _core, _functions, _parts
from .._api.autograd import enable_grad
from .._foundation.base import T

# MindSpore's parameters hide the core's flag behind their own.
_FLAG = vars(_core.TensorBase)["requires_grad"]
is_recorded = _FLAG.__get__


def filled_like(x: T, value: float, shape: Sequence[int] | None = None) -> T:
    """A constant with the class, dtype and device of `x`, and by default its shape."""
    lengths = x.shape if shape is None else shape
    return _parts.full(type(x), lengths, value, _core.native_dtype(x), _core.native_device(x))


def variable(x: T, *, attached: bool = False) -> T:
    """`x`, with a gradient apart from that of its other uses. If `attached`, it adds to theirs."""
    if attached and is_recorded(x):
        return _functions.reshape(x, x.shape)
    leaf = _core.detach(x)
    _FLAG.__set__(leaf, True)
    return leaf


def pull_back(
    outputs: Sequence[T],
    variables: Sequence[T],
    seeds: Sequence[T],
    record: bool,
    *,
    strict: bool = False,
    keep_graph: bool = True,
) -> list[T]:
    """For each variable, the product of `seeds`, one for each output, with the Jacobian."""
    pairs = [pair for pair in zip(outputs, seeds, strict=True) if is_recorded(pair[0])]
    tracked = [x for x in variables if is_recorded(x)] if pairs else []
    found: list[Any] = []
    if tracked:
        ends, weights = zip(*pairs, strict=True)
        found = _core.gradients(ends, tracked, weights, keep_graph, record, True, False)
    reached = {id(x): each for x, each in zip(tracked, found, strict=True) if each is not None}
    if strict and (len(pairs) < len(outputs) or any(id(x) not in reached for x in variables)):
        raise RuntimeError("an output does not depend on an input, which strict forbids")
    return [reached[id(x)] if id(x) in reached else filled_like(x, 0) for x in variables]


def push_forward(
    outputs: Sequence[T],
    variables: Sequence[T],
    tangents: Sequence[T],
    record: bool,
    *,
    strict: bool = False,
) -> list[T]:
    """For each output, the product of the Jacobian with `tangents`, one for each variable."""
    # A backward pass is linear in its seeds, so a second one over it transposes it.
    seeds = [variable(filled_like(x, 0)) if is_recorded(x) else x for x in outputs]
    pulled = pull_back(outputs, variables, seeds, True, strict=strict)
    return pull_back(pulled, seeds, tangents, record, strict=strict)


def jacobians(output: T, variables: Sequence[T], record: bool, *, strict: bool = False) -> list[T]:
    """For each variable, the derivative of each element of `output` by each of its own."""
    with enable_grad():
        elements = _functions.unstack(_functions.reshape(output, -1))
    one = filled_like(output, 1, ())
    rows = [pull_back([x], variables, [one], record, strict=strict) for x in elements]
    return [
        _functions.reshape(_functions.stack([row[i] for row in rows]), (*output.shape, *x.shape))
        if rows
        else filled_like(x, 0, (*output.shape, *x.shape))
        for i, x in enumerate(variables)
    ]
