"""Symbols: the outputs of a graph of operators."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from .. import ndarray as nd
from ..base import MXNetError, NotImplementedForSymbol
from ..context import Context, current_context
from ..ndarray._files import write_bytes
from . import _json
from ._executor import Arrays, Executor, Requests, requests_of
from ._graph import Entry, Node, ordered, substituted, variables_of
from ._shapes import Shape, infer_shapes
from ._types import infer_types

_Lists = tuple[Any, Any, Any]


def _with_plain_names(attributes: Mapping[str, str]) -> dict[str, str]:
    notes = (
        "__lr_mult__",
        "__wd_mult__",
        "__ctx_group__",
        "__force_mirroring__",
        "__mirror_stage__",
    )
    return {**attributes, **{key[2:-2]: attributes[key] for key in notes if key in attributes}}


class Symbol:
    """Made by `var`, `load` and the operators of `sym`, which add most of its methods."""

    __slots__ = ("_heads",)
    __array_priority__ = 1000.0

    def __init__(self, heads: Sequence[Entry]) -> None:
        self._heads = list(heads)

    @property
    def _node(self) -> Node | None:
        nodes = {node for node, _ in self._heads}
        return nodes.pop() if len(nodes) == 1 else None

    @property
    def name(self) -> str | None:
        """None for a group of several nodes' outputs."""
        return self._node.name if self._node else None

    def attr(self, key: str) -> str | None:
        return self.list_attr().get(key) if self._node else None

    def list_attr(self) -> dict[str, str]:
        return _with_plain_names(self._heads[0][0].attributes)

    def attr_dict(self) -> dict[str, dict[str, str]]:
        """The attributes of every node that has some."""
        nodes = ordered(self._heads)
        return {node.name: _with_plain_names(node.attributes) for node in nodes if node.attributes}

    def list_arguments(self) -> list[str]:
        return [node.name for node in variables_of(ordered(self._heads))[0]]

    def list_auxiliary_states(self) -> list[str]:
        return [node.name for node in variables_of(ordered(self._heads))[1]]

    def list_inputs(self) -> list[str]:
        return [node.name for node in ordered(self._heads) if not node.operator]

    def list_outputs(self) -> list[str]:
        return [node.output_name(index) for node, index in self._heads]

    def get_internals(self) -> Symbol:
        """A group of every output of every node."""
        return Symbol([(x, index) for x in ordered(self._heads) for index in range(len(x.outputs))])

    def get_children(self) -> Symbol | None:
        nodes = dict.fromkeys(node for node, _ in self._heads)
        inputs = [entry for node in nodes for entry in node.inputs]
        return Symbol(inputs) if inputs else None

    def __len__(self) -> int:
        return len(self._heads)

    def __iter__(self) -> Iterator[Symbol]:
        return (Symbol([entry]) for entry in self._heads)

    def __getitem__(self, index: int | slice | str) -> Symbol:
        if isinstance(index, str):
            names = self.list_outputs()
            if names.count(index) != 1:
                raise ValueError(f"{names.count(index)} outputs have the name {index!r}")
            index = names.index(index)
        if not isinstance(index, int | slice):
            raise TypeError(f"a symbol's outputs are chosen by number or name, not by {index!r}")
        return Symbol(self._heads[index] if isinstance(index, slice) else [self._heads[index]])

    def __call__(self, *args: Symbol, name: str | None = None, **kwargs: Symbol) -> Symbol:
        """A copy in which some variables, by default the first arguments, are other symbols."""
        given, inputs = (
            dict(zip(self.list_arguments(), args, strict=False)) | kwargs,
            self.list_inputs(),
        )
        if len(given) != len(args) + len(kwargs) or not given.keys() <= set(inputs):
            raise MXNetError(f"compose: the symbols given do not suit the inputs {inputs}")
        result = Symbol(substituted(self._heads, {key: entry_of(x) for key, x in given.items()}))
        if name and result._node and result._node.operator:
            result._node.name = name
        return result

    def _given(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := kwargs.keys() - set(self.list_inputs()):
            raise MXNetError(f"the symbol has no input {min(unknown)!r}: {self.list_inputs()}")
        given = dict(zip(self.list_arguments(), args, strict=False)) | dict(kwargs)
        return {name: value for name, value in given.items() if value is not None}

    def _listed(self, found: Mapping[Entry, Any]) -> _Lists:
        arguments, states = ([(x, 0) for x in each] for each in variables_of(ordered(self._heads)))
        first, outputs, last = (
            [found.get(x, ()) for x in xs] for xs in (arguments, self._heads, states)
        )
        return first, outputs, last

    def infer_shape_partial(self, *args: Shape | None, **kwargs: Shape | None) -> _Lists:
        """The shapes of the arguments, outputs and auxiliary states; `()` where one is unknown."""
        return self._listed(infer_shapes(ordered(self._heads), self._given(args, kwargs), {}))

    def infer_shape(self, *args: Shape | None, **kwargs: Shape | None) -> _Lists:
        """`infer_shape_partial`, but with a warning and three Nones if any is unknown."""
        found = self.infer_shape_partial(*args, **kwargs)
        if all(map(all, found)):
            return found
        unknown = [name for name, x in zip(self.list_arguments(), found[0], strict=True) if not x]
        warnings.warn(f"infer_shape: nothing decides the shapes of {unknown}", stacklevel=2)
        return None, None, None

    def infer_type(self, *args: Any, **kwargs: Any) -> _Lists:
        """The dtypes of the arguments, outputs and auxiliary states."""
        return self._listed(infer_types(ordered(self._heads), self._given(args, kwargs)))

    infer_type_partial = infer_type

    def bind(
        self,
        ctx: Context,
        args: Arrays,
        args_grad: Arrays = None,
        grad_req: Requests = "write",
        aux_states: Arrays = None,
        group2ctx: Mapping[str, Context] | None = None,
        shared_exec: Executor | None = None,
    ) -> Executor:
        """An executor over these arrays.

        All share scratch memory, with or without `shared_exec`.
        """
        if any(other != ctx for other in (group2ctx or {}).values()):
            raise MXNetError("bind: a graph runs on one device, so group2ctx cannot name another")
        return Executor(self._heads, ctx, args, args_grad, grad_req, aux_states)

    def simple_bind(
        self,
        ctx: Context,
        grad_req: Requests = "write",
        type_dict: Mapping[str, Any] | None = None,
        *,
        group2ctx: Mapping[str, Context] | None = None,
        shared_arg_names: Sequence[str] = (),
        shared_exec: Executor | None = None,
        **kwargs: Shape,
    ) -> Executor:
        """`bind` to zeros of the inferred shapes, or to the arrays shared with `shared_exec`."""
        nodes, inputs = ordered(self._heads), set(self.list_inputs())
        shapes = infer_shapes(nodes, {k: tuple(v) for k, v in kwargs.items()}, type_dict or {})
        types, arrays, gradients = infer_types(nodes, type_dict or {}), {}, dict[str, Any]()
        if shared_exec:
            arrays = {x: shared_exec.arg_dict[x] for x in shared_arg_names if x in inputs}
            gradients = {name: shared_exec.grad_dict[name] for name in arrays}
            arrays |= shared_exec.aux_dict
        requests = requests_of(grad_req, self.list_arguments())
        for node in nodes:
            if node.operator or node.name in arrays:
                continue
            if (node, 0) not in shapes:
                raise MXNetError(f"simple_bind: nothing decides the shape of {node.name!r}")
            arrays[node.name] = nd.zeros(shapes[node, 0], ctx, types[node, 0])
            gradients[node.name] = arrays[node.name].copy() if node.name in requests else None
        return self.bind(ctx, arrays, gradients, requests, arrays, group2ctx)

    def eval(self, ctx: Context | None = None, **kwargs: nd.NDArray) -> list[nd.NDArray]:
        """The outputs for these inputs."""
        return self.bind(ctx or current_context(), kwargs, aux_states=kwargs).forward()

    def tojson(self) -> str:
        return _json.dump(self._heads)

    def save(self, fname: str | Path) -> None:
        """Writes a file that MXNet reads too."""
        write_bytes(fname, self.tojson().encode())

    def __reduce__(self) -> tuple[Any, ...]:
        return Symbol, ((),), {"handle": self.tojson()}

    def __setstate__(self, state: Mapping[str, str]) -> None:
        self._heads = _json.parse_graph(state["handle"])

    def __repr__(self) -> str:
        names = ", ".join(node.name for node, _ in self._heads)
        return f"<Symbol {self.name}>" if self._node else f"<Symbol group [{names}]>"

    def __hash__(self) -> int:
        return id(self)

    def _has_no_value(self, *args: Any) -> NoReturn:
        raise NotImplementedForSymbol("a symbol has no elements: bind it, or use an NDArray")

    __bool__ = __iadd__ = __isub__ = __imul__ = __itruediv__ = _has_no_value
    asnumpy = asscalar = wait_to_read = backward = _has_no_value


def entry_of(symbol: Any) -> Entry:
    if not isinstance(symbol, Symbol):
        raise AssertionError(f"an operator of sym takes symbols, not {type(symbol).__name__}")
    if len(symbol) != 1:
        raise MXNetError(f"{symbol} has {len(symbol)} outputs, so it cannot be one input")
    return symbol._heads[0]
