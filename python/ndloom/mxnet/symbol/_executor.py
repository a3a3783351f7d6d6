"""A graph that is bound to arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ... import _core
from .. import autograd
from .. import ndarray as nd
from ..base import MXNetError
from ..context import Context
from ..ndarray import NDArray
from ..ndarray._operator import is_float
from ._graph import Entry, ordered, variables_of
from ._program import Program
from ._shapes import Shape, infer_shapes

Arrays = Mapping[str, NDArray] | Sequence[NDArray] | None
Requests = str | Sequence[str] | Mapping[str, str]


def by_name(given: Any, names: Sequence[str], role: str, is_complete: bool) -> dict[str, Any]:
    """Of a dictionary, or of a list in the order of `names`."""
    if given is not None and not isinstance(given, Mapping):
        if len(given) != len(names):
            raise ValueError(f"bind: {role} has {len(given)} entries for {list(names)}")
        given = dict(zip(names, given, strict=True))
    found = {name: given[name] for name in names if (given or {}).get(name) is not None}
    if is_complete and (missing := [name for name in names if name not in found]):
        raise ValueError(f"bind: {role} lacks {missing[0]!r}")
    return found


def requests_of(grad_req: Requests, names: Sequence[str]) -> dict[str, str]:
    """Those of the arguments that get a gradient."""
    listed = [grad_req] * len(names) if isinstance(grad_req, str) else grad_req
    requests = by_name(listed, names, "grad_req", False)
    if not set(requests.values()) <= {"write", "add", "null"}:
        raise ValueError(f"bind: grad_req must be 'write', 'add' or 'null', not {grad_req!r}")
    return {name: request for name, request in requests.items() if request != "null"}


class Executor:
    """Made by `bind` and `simple_bind`. Its arrays, `outputs` too, are overwritten by each call."""

    def __init__(
        self,
        heads: Sequence[Entry],
        ctx: Context,
        args: Arrays,
        args_grad: Arrays,
        grad_req: Requests,
        aux_states: Arrays,
    ) -> None:
        self._heads, self._ctx, self._nodes = heads, ctx, ordered(heads)
        arguments, states = ([x.name for x in each] for each in variables_of(self._nodes))
        self.arg_dict: dict[str, NDArray] = by_name(args, arguments, "args", True)
        self.aux_dict: dict[str, NDArray] = by_name(aux_states, states, "aux_states", True)
        gradients = by_name(args_grad, arguments, "args_grad", False)
        self._requests = {
            k: v for k, v in requests_of(grad_req, arguments).items() if k in gradients
        }
        self.grad_dict = {name: gradients.get(name) for name in arguments}
        self._program = Program(heads)
        self.outputs: list[NDArray] = []
        self._recorded: tuple[list[NDArray], dict[str, NDArray]] | None = None
        self._was_training = False
        shapes = self._shapes({})
        if all(head in shapes for head in heads):
            self.outputs = [nd.zeros(shapes[head], ctx) for head in heads]

    @property
    def arg_arrays(self) -> list[NDArray]:
        return list(self.arg_dict.values())

    @property
    def grad_arrays(self) -> list[NDArray | None]:
        return list(self.grad_dict.values())

    @property
    def aux_arrays(self) -> list[NDArray]:
        return list(self.aux_dict.values())

    @property
    def output_dict(self) -> dict[str, NDArray]:
        names = (node.output_name(index) for node, index in self._heads)
        return dict(zip(names, self.outputs, strict=True))

    def _shapes(self, given: Mapping[str, Shape]) -> dict[Entry, Shape]:
        arrays = self.arg_dict | self.aux_dict
        shapes = given or {name: x.shape for name, x in arrays.items()}
        return infer_shapes(self._nodes, shapes, {name: x.dtype for name, x in arrays.items()})

    def _run(self, is_train: bool, records: bool, states: Mapping[str, NDArray]) -> list[NDArray]:
        inputs = {name: x.detach() for name, x in self.arg_dict.items()}
        leaves = {name: inputs[name] for name in self._requests if is_float(inputs[name])}
        for leaf in leaves.values() if records else ():
            leaf.requires_grad = True
        with autograd.record(is_train) if records else autograd.pause(is_train):
            results = self._program.run({**inputs, **states}, self._ctx)
        self._recorded = (results, leaves) if records else None
        return results

    def forward(self, is_train: bool = False, **kwargs: Any) -> list[NDArray]:
        """Stores the given arguments, and computes the outputs."""
        for name, value in kwargs.items():
            if name not in self.arg_dict:
                raise TypeError(f"forward: the graph has no argument {name!r}")
            if tuple(value.shape) != self.arg_dict[name].shape:
                bound = self.arg_dict[name].shape
                raise ValueError(f"forward: {name} has the shape {bound}, not {value.shape}")
        with autograd.pause():
            for name, value in kwargs.items():
                self.arg_dict[name][:] = value
            self._was_training, self._recorded = bool(is_train), None
            results = self._run(bool(is_train), bool(is_train and self._requests), self.aux_dict)
            self.outputs = self.outputs or [result.detach() for result in results]
            for output, result in zip(self.outputs, results, strict=True):
                _core.rebind(output, result.detach().copy())
        return self.outputs

    def backward(self, out_grads: Arrays | NDArray = None, is_train: bool = True) -> None:
        """Fills the gradients of the last `forward`. Those of the outputs default to ones."""
        if not self._requests:
            raise MXNetError("backward: no argument was bound with a gradient")
        if self._recorded is None:
            self._run(self._was_training, True, {k: x.copy() for k, x in self.aux_dict.items()})
        assert self._recorded is not None
        results, leaves = self._recorded
        if isinstance(out_grads, Mapping):
            out_grads = [out_grads[name] for name in self.output_dict]
        given = [out_grads] if isinstance(out_grads, NDArray) else out_grads or []
        pairs = zip(results, [*given, *[None] * len(results)], strict=False)
        seeds = [(x, autograd._seed_for(x, seed)) for x, seed in pairs if x.requires_grad]
        with autograd.pause(is_train):
            heads, weights = ([pair[side] for pair in seeds] for side in (0, 1))
            found = _core.gradients(heads, [*leaves.values()], weights, True, False, False, True)
            for name, gradient in zip(leaves, found, strict=True):
                target: Any = self.grad_dict[name]
                target[:] = target + gradient if self._requests[name] == "add" else gradient

    def copy_params_from(
        self,
        arg_params: Mapping[str, NDArray],
        aux_params: Mapping[str, NDArray] | None = None,
        allow_extra_params: bool = False,
    ) -> None:
        """Copies into the arrays of the same names. A call that raises has changed nothing."""
        pairs = []
        for own, given in ((self.arg_dict, arg_params), (self.aux_dict, aux_params or {})):
            for name, value in given.items():
                if name not in own and not allow_extra_params:
                    raise ValueError(f"copy_params_from: the graph has no {name!r}")
                if name in own and own[name].shape != value.shape:
                    raise MXNetError(f"{name} has the shape {own[name].shape}, not {value.shape}")
                pairs += [(own[name], value)] if name in own else []
        for target, value in pairs:
            value.astype(target.dtype, copy=False).detach().copyto(target)

    def reshape(
        self, partial_shaping: bool = False, allow_up_sizing: bool = False, **kwargs: Shape
    ) -> Executor:
        """One for other shapes of some arguments. Arrays that keep their shape are shared."""
        shapes = {
            node.name: x for (node, _), x in self._shapes(kwargs).items() if not node.operator
        }

        def resized(arrays: Any) -> dict[str, NDArray]:
            result = {name: x for name, x in arrays.items() if x is not None}
            for name, old in result.items():
                if shapes.get(name, old.shape) != old.shape:
                    result[name] = new = nd.zeros(shapes[name], self._ctx, old.dtype)
                    if not (partial_shaping or name in kwargs):
                        raise MXNetError(f"reshape: {name} would change; allow partial_shaping")
                    if new.size > old.size and not allow_up_sizing:
                        raise MXNetError(f"reshape: {name} would grow; allow_up_sizing lets it")
            return result

        arguments, gradients, states = map(resized, (self.arg_dict, self.grad_dict, self.aux_dict))
        return Executor(self._heads, self._ctx, arguments, gradients, self._requests, states)
