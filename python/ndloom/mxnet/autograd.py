"""Gradients of what is computed inside `record()`."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any, TypeVar

from .. import _core, _functions, _parts
from .base import MXNetError

_Array = TypeVar("_Array", bound=_core.TensorBase)

__all__ = [
    "Function",
    "backward",
    "grad",
    "is_recording",
    "is_training",
    "mark_variables",
    "pause",
    "predict_mode",
    "record",
    "set_recording",
    "set_training",
    "train_mode",
]

_ACCUMULATES = {"write": False, "add": True, "null": None}


class _State(threading.local):
    training = False


_state = _State()


def is_recording() -> bool:
    """Whether this thread records operators."""
    return _core.is_scoped_recording()


def is_training() -> bool:
    """Whether this thread is in training mode."""
    return _state.training


def set_recording(is_recording: bool) -> bool:
    """Turns recording on or off, and returns what it was."""
    previous = _core.is_scoped_recording()
    _core.set_scoped_recording(bool(is_recording))
    return previous


def set_training(train_mode: bool) -> bool:
    """Turns training mode on or off, and returns what it was."""
    previous, _state.training = _state.training, bool(train_mode)
    return previous


class _Scope:
    def __init__(self, recording: bool | None, training: bool | None) -> None:
        self._recording = recording
        self._training = training
        self._outer: list[tuple[bool, bool]] = []

    def __enter__(self) -> None:
        self._outer.append((is_recording(), is_training()))
        if self._recording is not None:
            set_recording(self._recording)
        if self._training is not None:
            set_training(self._training)

    def __exit__(self, *exception: object) -> None:
        recording, training = self._outer.pop()
        if self._recording is not None:
            set_recording(recording)
        if self._training is not None:
            set_training(training)


def record(train_mode: bool = True) -> _Scope:
    """A `with` block whose operators are recorded, by default in training mode."""
    return _Scope(True, train_mode)


def pause(train_mode: bool = False) -> _Scope:
    """A `with` block whose operators are not recorded, by default in predict mode."""
    return _Scope(False, train_mode)


def train_mode() -> _Scope:
    """A `with` block in training mode. Recording stays as it is."""
    return _Scope(None, True)


def predict_mode() -> _Scope:
    """A `with` block in predict mode. Recording stays as it is."""
    return _Scope(None, False)


def _listed(arrays: Any, role: str) -> list[Any]:
    listed = list(arrays) if isinstance(arrays, Sequence) else [arrays]
    for array in listed:
        if not isinstance(array, _core.TensorBase):
            raise TypeError(f"{role} must be NDArrays, not {type(array).__name__}")
    return listed


def _reaches_a_variable(array: _Array) -> bool:
    waiting, seen = [_core.node_of(array)], set()
    while waiting:
        node = waiting.pop()
        if node is None or node.sequence in seen:
            continue
        if node.is_leaf:
            return True
        seen.add(node.sequence)
        waiting += node.inputs
    return False


def _seed_for(head: _Array, given: _Array | None) -> _Array:
    if given is None:
        return _parts.ones(type(head), head.shape, head.dtype, head.device)
    return _functions.reshape(given, head.shape) if given.size == head.size else given


def _seeds(heads: list[_Array], head_grads: Any) -> list[_Array]:
    if head_grads is None:
        head_grads = [None] * len(heads)
    given = head_grads if isinstance(head_grads, Sequence) else [head_grads]
    if len(given) != len(heads):
        raise AssertionError(f"{len(heads)} heads were given {len(given)} head_grads")
    if not all(map(_reaches_a_variable, heads)):
        raise MXNetError(
            "cannot differentiate an array that is in no graph: compute it inside "
            "autograd.record() from an array that had attach_grad(), and pass retain_graph=True "
            "to go backward more than once"
        )
    return list(map(_seed_for, heads, given))


def _start_variable(variable: _Array, grad_req: str) -> None:
    if grad_req not in _ACCUMULATES:
        raise KeyError(f"grad_req must be 'write', 'add' or 'null', not {grad_req!r}")
    # Views that were taken earlier share the memory, but must not join the variable's graphs.
    _core.rebind(variable, _core.detach(variable))
    _core.restart_as_leaf(variable, _ACCUMULATES[grad_req])


def mark_variables(
    variables: _Array | Sequence[_Array],
    gradients: _Array | Sequence[_Array],
    grad_reqs: str | Sequence[str] = "write",
) -> None:
    """Like `attach_grad` on each of `variables`, but with `gradients` as their buffers."""
    marked, buffers = _listed(variables, "variables"), _listed(gradients, "gradients")
    requests = [grad_reqs] * len(marked) if isinstance(grad_reqs, str) else grad_reqs
    if not len(marked) == len(buffers) == len(requests):
        raise MXNetError("mark_variables: each variable needs one gradient and one grad_req")
    for variable, buffer, request in zip(marked, buffers, requests, strict=True):
        _start_variable(variable, request)
        if request != "null":
            variable.grad = buffer


def backward(
    heads: _Array | Sequence[_Array],
    head_grads: _Array | Sequence[_Array] | None = None,
    retain_graph: bool = False,
    train_mode: bool = True,
) -> None:
    """Stores the gradients of `heads` in the `grad` of the arrays that they were computed from.

    A head without an entry in `head_grads` gets ones.
    """
    outputs = _listed(heads, "heads")
    with _Scope(False, train_mode):
        _core.backward(outputs, _seeds(outputs, head_grads), bool(retain_graph), False, False)


def grad(
    heads: _Array | Sequence[_Array],
    variables: _Array | Sequence[_Array],
    head_grads: _Array | Sequence[_Array] | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    train_mode: bool = True,
) -> list[_Array]:
    """A list of the gradients of `heads` with respect to `variables`, whose `grad` is left alone.

    With `create_graph` the results can be differentiated again.
    """
    outputs, inputs = _listed(heads, "heads"), _listed(variables, "variables")
    if not inputs:
        raise AssertionError("grad: variables cannot be an empty list")
    with _Scope(bool(create_graph), train_mode):
        seeds = _seeds(outputs, head_grads)
        found = _core.gradients(
            outputs, inputs, seeds, bool(retain_graph), bool(create_graph), False, False
        )
    for position, (gradient, variable) in enumerate(zip(found, inputs, strict=True)):
        if gradient is None:
            raise MXNetError(f"grad: the heads were not computed from variable {position}")
        _core.relabel(gradient, _core.label(variable))
    return found


class Function:
    """An operator with its own gradient. Define `forward` and `backward`, and call an instance.

    An instance keeps what its call saved, so it can be called only once.
    """

    def __init__(self) -> None:
        self._used = False
        self.saved_tensors: tuple[Any, ...] = ()

    def save_for_backward(self, *args: Any) -> None:
        """Keeps `args` as `saved_tensors`."""
        self.saved_tensors = args

    def forward(self, *inputs: Any) -> Any:
        """Computes one array or a tuple of them. Nothing in here is recorded."""
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def backward(self, *output_grads: Any) -> Any:
        """Turns one gradient for each output into one for each input."""
        raise NotImplementedError(f"{type(self).__name__} must define backward")

    def __call__(self, *inputs: Any) -> Any:
        if getattr(self, "_used", False):
            raise AssertionError("each Function instance can be called once; create another")
        self._used = True
        with _Scope(False, None):
            result = self.forward(*inputs)
        if not is_recording():
            return result
        name, count = type(self).__name__, len(inputs)

        def rule(_: object, gradients: list[Any]) -> list[Any]:
            found = _listed(self.backward(*gradients), f"the results of {name}.backward")
            if len(found) != count:
                raise MXNetError(f"{name}.backward gave {len(found)} gradients for {count} inputs")
            return [*found]

        outputs = _listed(result, f"the results of {name}.forward")
        recorded = _core.with_gradient(name, _listed(inputs, "inputs"), outputs, (), rule)
        if not isinstance(result, Sequence):
            return recorded[0]
        return recorded if isinstance(result, list) else tuple(recorded)
