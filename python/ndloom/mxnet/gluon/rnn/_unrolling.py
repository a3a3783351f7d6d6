"""What all cells share."""

from collections.abc import Callable
from typing import Any

from ... import ndarray as nd
from ... import symbol as sym
from ..block import Block, HybridBlock


def steps_of(inputs: Any, length: int | None, layout: str) -> tuple[Any, list[Any]]:
    """`nd` or `sym`, and a sequence as a list."""
    is_listed = isinstance(inputs, list | tuple)
    F: Any = sym if isinstance(inputs[0] if is_listed else inputs, sym.Symbol) else nd
    axis = layout.find("T")
    count = len(inputs) if is_listed else inputs.shape[axis] if F is nd else length
    if length not in (None, count):
        raise AssertionError(f"unroll: the sequence has {count} steps, not {length}")
    steps = inputs if is_listed else F.split(inputs, count, axis, True)
    return F, [steps] if isinstance(steps, nd.NDArray) else list(steps)


def finished(F: Any, steps: list[Any], layout: str, merge: bool | None, valid_length: Any) -> Any:
    """A list of outputs with zeros beyond each length, perhaps as one array."""
    if valid_length is None and not merge:
        return steps
    merged = F.stack(*steps, axis=(axis := layout.find("T")))
    if valid_length is not None:
        merged = F.SequenceMask(merged, valid_length, True, axis=axis)
    return merged if merge else steps_of(merged, len(steps), layout)[1]


class RecurrentCell(Block):
    """Takes an input and a list of states, and gives an output and the next states."""

    _counter = _init_counter = -1

    def reset(self) -> None:
        """Starts another sequence."""
        self._counter = self._init_counter = -1
        for cell in self._children.values():
            if isinstance(cell, RecurrentCell):
                cell.reset()

    def state_info(self, batch_size: int = 0) -> list[Any]:
        return [info for cell in self._children.values() for info in cell.state_info(batch_size)]

    def begin_state(
        self, batch_size: int = 0, func: Callable[..., Any] = nd.zeros, **kwargs: Any
    ) -> list[Any]:
        states = []
        for info in self.state_info(batch_size):
            self._init_counter += 1
            name = f"{self._prefix}begin_state_{self._init_counter}"
            states.append(func(name=name, shape=info["shape"], **kwargs))
        return states

    def _first_states(self, F: Any, step: Any, given: Any) -> list[Any]:
        if given is not None:
            return list(given)
        if F is sym:
            return self.begin_state(0, F.zeros)
        return self.begin_state(len(step), ctx=step.context, dtype=step.dtype)

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> tuple[Any, list[Any]]:
        """The outputs for a sequence, and the states after its last valid step."""
        self.reset()
        F, steps = steps_of(inputs, length, layout)
        states, outputs, history = self._first_states(F, steps[0], begin_state), [], []
        for step in steps:
            output, states = self(step, states)
            outputs.append(output)
            history += [] if valid_length is None else [states]
        if history:
            states = [
                F.SequenceLast(F.stack(*x), valid_length, True) for x in zip(*history, strict=True)
            ]
        return finished(F, outputs, layout, merge_outputs, valid_length), states

    def __call__(self, *args: Any) -> Any:
        self._counter += 1
        return super().__call__(*args)


class HybridRecurrentCell(RecurrentCell, HybridBlock):
    """A cell that can become a graph."""
