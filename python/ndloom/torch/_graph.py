"""A tensor's place in the graph: `grad_fn`, hooks and retained gradients."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Any, Self

from .. import _core, _functions
from ._tensor import Tensor, also_method

# PyTorch's names for the core's operations, where they are not the same in CamelCase.
_STEMS = {
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "square": "Pow",
    "log1p": "Log1P",
    "positive": "Clone",
    "copy": "Clone",
    "contiguous": "Clone",
    "astype": "ToCopy",
    "to_device": "ToCopy",
    "reshape": "View",
    "permute_dims": "Permute",
    "swapaxes": "Transpose",
    "matrix_transpose": "Transpose",
    "expand_dims": "Unsqueeze",
    "broadcast_to": "Expand",
    "concat": "Cat",
    "unstack": "Unbind",
    "chunk": "Split",
    "tile": "Repeat",
    "cumulative_sum": "Cumsum",
    "cumulative_prod": "Cumprod",
    "max_with_indices": "Max",
    "min_with_indices": "Min",
    "layer_norm": "NativeLayerNorm",
    "norm": "LinalgVectorNorm",
    "inv": "LinalgInvEx",
    "solve": "LinalgSolveEx",
    "det": "LinalgDet",
    "svd": "LinalgSvd",
    "number_divide": "Mul",
}
_WHOLE_NAMES = {
    "leaf": "AccumulateGrad",
    "assign": "CopySlices",
    "clamp": "ClampBackward1",
    "clip": "ClampBackward1",
    "number_subtract": "RsubBackward1",
    "pow_tensor": "PowBackward1",
    "number_pow": "PowBackward2",
    "index_arrays": "IndexBackward0",
}


def _name_of(node: _core.Node) -> str:
    label, rank = node.label, len(node.shape)
    if label in _WHOLE_NAMES or label.endswith("Backward"):
        return _WHOLE_NAMES.get(label, label)
    source = node.inputs[0] if node.inputs else None
    stem = _STEMS.get(label) or label.title().replace("_", "")
    variant = 0
    if label == "matmul":
        stem = ("Dot", "Mv", "Mm", "UnsafeView")[min(rank, 3)]
    elif label == "index" and source is not None:
        change = rank - len(source.shape)
        stem = "Select" if change < 0 else "Unsqueeze" if change > 0 else "Slice"
    elif label in ("sum", "mean", "prod"):
        variant = int(rank > 0)
    elif label in ("max", "min"):
        stem, variant = (f"A{label}", 0) if rank else (stem, 1)
    return f"{stem}Backward{variant}"


class Node:
    """A recorded operation. Its class is named after it, as in `AddBackward0`."""

    def __init__(self, node: _core.Node) -> None:
        self._node = node

    def name(self) -> str:
        """The name of the operation's backward step."""
        return type(self).__name__

    @property
    def next_functions(self) -> tuple[tuple[Node | None, int], ...]:
        """For each input, the node that made it and which of that node's results it is."""
        return tuple(map(_edge, self._node.inputs))


_living: weakref.WeakValueDictionary[int, Node] = weakref.WeakValueDictionary()


@functools.cache
def _class_named(name: str) -> type[Node]:
    return type(name, (Node,), {"__module__": "builtins"})


def _edge(node: _core.Node | None) -> tuple[Node | None, int]:
    if node is None:
        return None, 0
    if node.result_index is not None:
        return _edge(node.inputs[0])[0], node.result_index
    return _living.setdefault(node.sequence, _class_named(_name_of(node))(node)), 0


def grad_fn(x: Tensor) -> Node | None:
    """The recorded operation that made this tensor; None for a leaf."""
    return None if x.is_leaf else _edge(_core.node_of(x))[0]


def named(result: Tensor, label: str) -> Tensor:
    """Has `grad_fn` call the last of several operations by the name of the whole."""
    node = _core.node_of(result)
    if node is not None and node.result_index is not None:
        node = node.inputs[0]
    if node is not None and not node.is_leaf:
        node.label = label
    return result


class RemovableHandle:
    """Takes a hook off again, by `remove` or at the end of a `with` block."""

    def __init__(self, remove: Callable[[], None]) -> None:
        self._remove = remove

    def remove(self) -> None:
        self._remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def _check_tracked(x: Tensor, name: str) -> None:
    if not x.requires_grad:
        raise RuntimeError(f"{name}: the tensor does not require a gradient")


@also_method
def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
    """Has `hook` called with each gradient of this tensor. It may return another in its place."""
    _check_tracked(self, "register_hook")
    return RemovableHandle(_core.add_gradient_hook(self, hook, False))


def add_to_grad(x: Tensor, gradient: Tensor) -> None:
    earlier = x.grad
    if earlier is None:
        x.grad = _functions.copy(gradient)
    elif gradient.requires_grad or earlier.requires_grad:
        x.grad = earlier + gradient
    else:
        earlier += gradient


@also_method
def retain_grad(self: Tensor) -> None:
    """Has backward passes fill `grad` even though this tensor is no leaf."""
    _check_tracked(self, "retain_grad")
    if self.is_leaf or vars(self).get("retains_grad"):
        return
    vars(self)["retains_grad"] = True
    owner = weakref.ref(self)  # Its node holds the hook.

    def keep(gradient: Tensor) -> None:
        if (x := owner()) is not None:
            add_to_grad(x, gradient)

    _core.add_gradient_hook(self, keep, True)


@also_method
def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    """Sets `requires_grad`, and returns this tensor."""
    self.requires_grad = requires_grad
    return self


@also_method
def detach_(input: Tensor) -> Tensor:
    """Cuts this tensor off from the graph that made it."""
    gradient = input.grad
    _core.restart_as_leaf(input, None)
    input.grad = gradient
    return input


_ATTRIBUTES: dict[str, Any] = {
    "grad_fn": property(grad_fn),
    "retains_grad": False,
    "_version": property(_core.version_of, doc="How often the elements have been written."),
}
for _name, _attribute in _ATTRIBUTES.items():
    setattr(Tensor, _name, _attribute)
