"""The call of an operator that a program has registered."""

# ruff: noqa: N802

from collections.abc import Mapping, Sequence
from typing import Any

from ... import _core
from .. import autograd
from ..base import MXNetError
from ._creation import zeros
from ._operator import deliver, filled_like, require_count
from .ndarray import NDArray, scalar_type

__all__ = ["Custom"]

PROPERTIES: dict[str, type] = {}


def properties_of(settings: Mapping[str, Any]) -> Any:
    """The `CustomOpProp` for an `op_type` and its settings."""
    texts = {key: str(value) for key, value in settings.items()}
    if (name := texts.pop("op_type", None)) not in PROPERTIES:
        raise MXNetError(f"Custom: no operator is registered as {name!r}")
    return PROPERTIES[name](**texts)


def blank_outputs(properties: Any, inputs: Sequence[NDArray]) -> list[NDArray]:
    shapes = properties.infer_shape([list(x.shape) for x in inputs])[1]
    dtypes = properties.infer_type([scalar_type(x.dtype) for x in inputs] or [scalar_type(None)])[1]
    ctx = inputs[0].context if inputs else None
    return [zeros(tuple(shape), ctx, dtype) for shape, dtype in zip(shapes, dtypes, strict=True)]


def Custom(*data: NDArray, out: Any = None, name: str | None = None, **settings: Any) -> Any:
    """Runs the operator `op_type` on its arguments, which its auxiliary states follow."""
    by_name = {key: settings.pop(key) for key, x in [*settings.items()] if isinstance(x, NDArray)}
    properties = properties_of(settings)
    arguments = properties.list_arguments()
    names = [*arguments, *properties.list_auxiliary_states()]
    arrays = [*data, *(by_name.pop(key) for key in names[len(data) :] if key in by_name)]
    if by_name:
        raise MXNetError(f"Custom: {', '.join(by_name)} is not among the inputs {names}")
    require_count(arrays, len(names), "Custom")
    plain = [_core.detach(x) for x in arrays]
    inputs, states = plain[: len(arguments)], plain[len(arguments) :]
    outputs = blank_outputs(properties, inputs)
    shapes, dtypes = [list(x.shape) for x in inputs], [x.dtype for x in inputs]
    instance = properties.create_operator(outputs[0].context, shapes, dtypes)
    is_train = autograd.is_training()
    with autograd.pause(is_train):
        instance.forward(is_train, ["write"] * len(outputs), inputs, outputs, states)

    def rule(_: object, given: list[Any]) -> list[Any]:
        found = [filled_like(x, 0) for x in inputs]
        with autograd.pause(autograd.is_training()):
            instance.backward(["write"] * len(found), given, inputs, outputs, found, states)
        return found

    results = outputs
    if autograd.is_recording():
        results = _core.with_gradient("Custom", arrays[: len(arguments)], outputs, (), rule)
    return deliver(results[0] if len(results) == 1 else list(results), out, "Custom")
