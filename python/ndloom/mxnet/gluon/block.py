"""Blocks, and those that can become a graph."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .. import ndarray as nd
from .. import symbol as sym
from .._checkpoints import parameter_file, save_checkpoint
from ..context import Context
from ..symbol._attributes import declared_shape
from ..symbol._graph import ordered, substituted, variables_of
from ..symbol._program import Program
from ..symbol._shapes import infer_shapes
from ..symbol._types import infer_types
from ..symbol.symbol import entry_of
from ._block import Block
from ._parameter import Contexts
from .parameter import Parameter, ParameterDict

__all__ = ["Block", "HybridBlock", "SymbolBlock"]

_HINTS = {"static_alloc", "static_shape", "inline_limit", "forward_bulk_size", "backward_bulk_size"}


def _flatten(value: Any, leaves: list[Any]) -> Any:
    """Collects the arrays or symbols, and returns the form in which they were nested."""
    if isinstance(value, list | tuple):
        return tuple(_flatten(each, leaves) for each in value)
    if isinstance(value, sym.Symbol) and len(value) > 1:
        return _flatten(list(value), leaves)
    if value is not None and not isinstance(value, nd.NDArray | sym.Symbol):
        raise ValueError(f"a graph takes and gives arrays and lists of them, not {type(value)}")
    leaves += [] if value is None else [value]
    return value is not None


def _nested(form: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(form, tuple):
        return [_nested(each, leaves) for each in form]
    return next(leaves) if form else None


class _Graph(NamedTuple):
    inputs: list[str]
    output: sym.Symbol
    output_form: Any
    parameters: dict[str, Parameter]
    program: Program

    def infer(self, arrays: Sequence[nd.NDArray]) -> None:
        """Gives the parameters the shapes that these inputs decide."""
        known: dict[str, Any] = {**self.parameters, **dict(zip(self.inputs, arrays, strict=True))}
        shapes = {name: x.shape for name, x in known.items() if x.shape and min(x.shape) > 0}
        dtypes = {name: x.dtype for name, x in known.items()}
        for (node, _), shape in infer_shapes(ordered(self.output._heads), shapes, dtypes).items():
            if not node.operator and node.name in self.parameters:
                self.parameters[node.name].shape = shape

    def run(self, arrays: Sequence[nd.NDArray], ctx: Context) -> Any:
        if any(each._deferred_init for each in self.parameters.values()):
            self.infer(arrays)
            for each in self.parameters.values():
                each._finish_deferred_init()
        values = {name: each.data(ctx) for name, each in self.parameters.items()}
        values.update(zip(self.inputs, arrays, strict=True))
        return _nested(self.output_form, iter(self.program.run(values, ctx)))


def _first_tensor(values: Sequence[Any]) -> Any:
    for value in values:
        found = _first_tensor(value) if isinstance(value, list | tuple) else value
        if isinstance(found, nd.NDArray | sym.Symbol):
            return found
    return None


class HybridBlock(Block):
    """A subclass defines `hybrid_forward(F, x, ..., **parameters)`, where `F` is `nd` or `sym`."""

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        super().__init__(prefix, params)
        self._active = False
        self._clear_cached_op()

    def _clear_cached_op(self) -> None:
        # By the form of the inputs, the latest last.
        self._graphs: dict[Any, _Graph] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_graphs": {}}

    def register_child(self, block: Block, name: str | None = None) -> None:
        if not isinstance(block, HybridBlock):
            raise ValueError(
                f"a HybridBlock's children must be such too, not {type(block).__name__}"
            )
        super().register_child(block, name)
        self._clear_cached_op()

    def hybridize(self, active: bool = True, **kwargs: Any) -> None:
        """Runs it as a graph from now on. MXNet's options for memory are hints with no effect."""
        if unknown := [key for key, value in kwargs.items() if key not in _HINTS and value]:
            raise TypeError(f"hybridize: {unknown[0]} is not supported")
        self._active = active
        self._clear_cached_op()
        super().hybridize(active, **kwargs)

    def cast(self, dtype: Any) -> None:
        self._clear_cached_op()
        super().cast(dtype)

    def hybrid_forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define hybrid_forward")

    def _on_symbols(self, *args: Any) -> Any:
        with self.name_scope():
            return self.hybrid_forward(
                sym, *args, **{k: x.var() for k, x in self._reg_params.items()}
            )

    def _graph_of(self, inputs: list[str], result: Any) -> _Graph:
        heads: list[sym.Symbol] = []
        form = _flatten(result, heads)
        output, own = sym.Group(heads), self.collect_params()
        names = [name for name in output.list_inputs() if name not in inputs]
        if unknown := [name for name in names if name not in own._params]:
            raise AssertionError(
                f"'{unknown[0]}' is neither an input nor a parameter of {self.name}"
            )
        return _Graph(
            inputs, output, form, {name: own[name] for name in names}, Program(output._heads)
        )

    def _traced(self, form: Any, count: int) -> _Graph:
        names = ["data"] if count == 1 else [f"data{index}" for index in range(count)]
        return self._graph_of(names, self._on_symbols(*_nested(form, map(sym.var, names))))

    def infer_shape(self, *args: Any) -> None:
        """Gives the parameters the shapes that these inputs decide."""
        arrays: list[nd.NDArray] = []
        form = _flatten(args, arrays)
        self._traced(form, len(arrays)).infer(arrays)

    def forward(self, *args: Any) -> Any:
        first = _first_tensor(args)
        if first is None:
            raise ValueError(f"{type(self).__name__} needs an NDArray or a Symbol among its inputs")
        if isinstance(first, sym.Symbol):
            return self._on_symbols(*args)
        ctx = first.context
        if self._active:
            arrays: list[nd.NDArray] = []
            form = _flatten(args, arrays)
            if form not in self._graphs:
                self._graphs[form] = self._traced(form, len(arrays))
            return self._graphs[form].run(arrays, ctx)
        if any(each._deferred_init for each in self._reg_params.values()):
            self.infer_shape(*args)
            for each in self.params.values():
                each._finish_deferred_init()
        with ctx:
            return self.hybrid_forward(
                nd, *args, **{k: x.data(ctx) for k, x in self._reg_params.items()}
            )

    def export(self, path: str, epoch: int = 0) -> tuple[str, str]:
        """Writes the graph and its parameters as a checkpoint, and returns the two files' names."""
        if not self._graphs:
            raise RuntimeError("export: call hybridize(), and then the block at least once")
        graph = [*self._graphs.values()][-1]
        arrays = {name: each._reduce() for name, each in graph.parameters.items()}
        states = {name: arrays.pop(name) for name in graph.output.list_auxiliary_states()}
        save_checkpoint(path, epoch, graph.output, arrays, states)
        return f"{path}-symbol.json", parameter_file(path, epoch)


class SymbolBlock(HybridBlock):
    """A graph as a block. Its variables other than `inputs` are parameters, of their own names."""

    def __init__(self, outputs: Any, inputs: Any, params: ParameterDict | None = None) -> None:
        super().__init__()
        self._prefix, self._params = "", ParameterDict("", params)
        variables: list[sym.Symbol] = []
        _flatten(inputs, variables)
        if any(entry_of(each)[0].operator for each in variables):
            raise AssertionError("SymbolBlock: each input must be a variable")
        self._inputs = [str(each.name) for each in variables]
        self._outputs = (
            outputs[0] if isinstance(outputs, list | tuple) and len(outputs) == 1 else outputs
        )
        heads: list[sym.Symbol] = []
        _flatten(outputs, heads)
        self._declare(
            sym.Group(heads), {entry_of(x)[0].name: x.infer_type()[1][0] for x in variables}
        )
        self._clear_cached_op()

    def _declare(self, output: sym.Symbol, dtypes: Mapping[str, Any]) -> None:
        nodes = ordered(output._heads)
        (arguments, states), types = variables_of(nodes), infer_types(nodes, dtypes)
        for node in (*arguments, *states):
            if node.name not in self._inputs and self._params._find(node.name) is None:
                self._params.get(
                    node.name,
                    grad_req="null" if node in states else "write",
                    shape=declared_shape(node.attributes) or None,
                    dtype=types[node, 0],
                    allow_deferred_init=True,
                )
        # The attributes' names lack what all have in common, as in MXNet.
        common = len(os.path.commonprefix(list(self._params)))  # noqa: RUF071
        self._reg_params = {name[common:]: each for name, each in self._params.items()}

    def _clear_cached_op(self) -> None:
        is_built = "_outputs" in vars(self)
        self._graphs = {None: self._graph_of(self._inputs, self._outputs)} if is_built else {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._clear_cached_op()

    @staticmethod
    def imports(
        symbol_file: Any,
        input_names: str | Sequence[str],
        param_file: Any = None,
        ctx: Contexts = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
    ) -> SymbolBlock:
        """The block for the two files of a checkpoint."""
        output, names = (
            sym.load(symbol_file),
            [input_names] if isinstance(input_names, str) else input_names,
        )
        if unknown := [name for name in names if name not in output.list_arguments()]:
            raise ValueError(f"{symbol_file} has no input '{unknown[0]}'")
        block = SymbolBlock(output, list(map(sym.var, names)))
        if param_file is not None:
            block.params.load(param_file, ctx, allow_missing, ignore_extra, "", True, "saved")
        return block

    def _traced(self, form: Any, count: int) -> _Graph:
        return self._graphs[None]

    def forward(self, *args: Any) -> Any:
        graph, given = self._graphs[None], list[Any]()
        _flatten(args, given)
        if len(given) != len(graph.inputs):
            raise ValueError(f"the block has the inputs {graph.inputs}, but was given {len(given)}")
        if isinstance(given[0], nd.NDArray):
            return graph.run(given, given[0].context)
        heads = substituted(
            graph.output._heads, dict(zip(graph.inputs, map(entry_of, given), strict=True))
        )
        return _nested(graph.output_form, iter(sym.Symbol(heads)))

    def __repr__(self) -> str:
        graph = self._graphs[None]
        return f"SymbolBlock(\n{graph.output} : {len(graph.inputs)} -> {len(graph.output)}\n)"
