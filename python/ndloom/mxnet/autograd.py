"""Gradients of what is computed inside `record()`."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import _core
from .base import MXNetError

if TYPE_CHECKING:
    from .ndarray import NDArray

    Arrays = NDArray | Sequence[NDArray]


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
    def __init__(self, recording: bool | None, training: bool) -> None:
        self._recording = recording
        self._training = training
        self._outer: list[tuple[bool, bool]] = []

    def __enter__(self) -> None:
        recording = is_recording() if self._recording is None else self._recording
        self._outer.append((set_recording(recording), set_training(self._training)))

    def __exit__(self, *exception: object) -> None:
        recording, training = self._outer.pop()
        set_recording(recording)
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


def _listed(arrays: Arrays) -> list[NDArray]:
    return list(arrays) if isinstance(arrays, Sequence) else [arrays]


def _seeds(heads: list[NDArray], head_grads: Arrays | None) -> list[NDArray]:
    given: list[NDArray | None] = (
        [None] * len(heads) if head_grads is None else [*_listed(head_grads)]
    )
    if len(given) != len(heads):
        raise MXNetError(f"backward: {len(heads)} heads were given {len(given)} gradients")
    return [
        head.ones_like() if seed is None else seed for head, seed in zip(heads, given, strict=True)
    ]


def backward(
    heads: Arrays,
    head_grads: Arrays | None = None,
    retain_graph: bool = False,
    train_mode: bool = True,
) -> None:
    """Stores the gradients of `heads` in the `grad` of the arrays that they were computed from.

    A head without an entry in `head_grads` gets ones.
    """
    outputs = _listed(heads)
    with _Scope(None, train_mode):
        _core.backward(outputs, _seeds(outputs, head_grads), retain_graph, False, False)


def grad(
    heads: Arrays,
    variables: Arrays,
    head_grads: Arrays | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    train_mode: bool = True,
) -> NDArray | list[NDArray]:
    """The gradients of `heads` with respect to `variables`, returned rather than stored."""
    outputs = _listed(heads)
    with _Scope(None, train_mode):
        seeds = _seeds(outputs, head_grads)
        results = _core.gradients(
            outputs, _listed(variables), seeds, bool(retain_graph), create_graph, False
        )
    return results if isinstance(variables, Sequence) else results[0]
