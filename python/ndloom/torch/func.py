"""Functions of functions: derivatives and mapping. They compose with each other and with backward.

Arguments and results may be tensors, or nested lists, tuples and dictionaries of them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .. import _core
from .. import _functions as fn
from .._api.autograd import enable_grad
from .._api.transforms import map_leaves
from ._ops._arguments import filled, is_inexact
from ._tensor import Tensor
from .random import default_generator

__all__ = ["grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp", "vjp", "vmap"]

Function = Callable[..., Any]
Positions = int | tuple[int, ...]


def _leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, tree)
    return found


def _tensors(tree: Any, what: str) -> list[Tensor]:
    found = _leaves(tree)
    if not found or not all(isinstance(x, Tensor) and is_inexact(x.dtype) for x in found):
        raise RuntimeError(
            f"the {what} of a differentiated function must be floating-point tensors"
        )
    return found


def _shaped_like(tree: Any, leaves: Iterable[Any]) -> Any:
    remaining = iter(leaves)
    return map_leaves(lambda _: next(remaining), tree)


def _variable(x: Tensor) -> Tensor:
    if x.requires_grad and _core.is_grad_enabled():
        return fn.reshape(x, x.shape)  # A node of its own keeps it apart from other uses of x.
    leaf = x.detach()
    leaf.requires_grad = True
    return leaf


def _has_other_leaves(results: Iterable[Any], variables: Sequence[Tensor]) -> bool:
    """Whether something outside the transform may ask for gradients of `results`."""
    own = (_core.node_of(x) for x in variables if x.is_leaf)
    seen = {node.sequence for node in own if node is not None}
    waiting = [_core.node_of(x) for x in results if isinstance(x, Tensor)]
    while waiting:
        node = waiting.pop()
        if node is not None and node.sequence not in seen:
            if node.is_leaf:
                return True
            seen.add(node.sequence)
            waiting += node.inputs
    return False


def _pull_back(
    ends: Sequence[Tensor], starts: Sequence[Tensor], seeds: Sequence[Tensor], record: bool
) -> list[Tensor]:
    if [x.shape for x in seeds] != [x.shape for x in ends]:
        raise RuntimeError("each vector must have the shape of the tensor that it belongs to")
    pairs = [pair for pair in zip(ends, seeds, strict=True) if pair[0].requires_grad]
    if not pairs:
        return [filled(x, x.shape, 0) for x in starts]
    reached, weights = zip(*pairs, strict=True)
    return _core.gradients(reached, starts, weights, True, record, True)


class _Trace:
    """One recorded call of a function, from which derivatives are then drawn."""

    def __init__(self, func: Function, primals: tuple[Any, ...], has_aux: bool) -> None:
        self.variables = [_variable(x) for x in _tensors(primals, "arguments")]
        self.primals = _shaped_like(primals, self.variables)
        with enable_grad():
            result = func(*self.primals)
        if has_aux and not (isinstance(result, tuple) and len(result) == 2):
            raise RuntimeError("with has_aux, the function must return (output, aux)")
        self.is_nested = _core.is_grad_enabled() and _has_other_leaves(
            _leaves(result), self.variables
        )
        self.outputs = _tensors(result[0] if has_aux else result, "results")
        if not self.is_nested:
            result = map_leaves(lambda x: x.detach() if isinstance(x, Tensor) else x, result)
        self.value = result[0] if has_aux else result
        self.aux: tuple[Any, ...] = result[1:] if has_aux else ()

    def records(self, vectors: Sequence[Tensor]) -> bool:
        """Whether a derivative along `vectors` must itself be differentiable."""
        return _core.is_grad_enabled() and (self.is_nested or any(x.requires_grad for x in vectors))

    def pull_back(self, outputs: Sequence[Tensor], seeds: Sequence[Tensor]) -> list[Tensor]:
        """The product of `seeds` with the Jacobian of `outputs`."""
        return _pull_back(outputs, self.variables, seeds, self.records(seeds))


def vjp(func: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """The result, and a function from vectors like it to their products with the Jacobian."""
    trace = _Trace(func, primals, has_aux)

    def products(cotangents: Any) -> Any:
        return _shaped_like(primals, trace.pull_back(trace.outputs, _leaves(cotangents)))

    return trace.value, products, *trace.aux


def jvp(
    func: Function, primals: Any, tangents: Any, *, strict: bool = False, has_aux: bool = False
) -> tuple[Any, ...]:
    """The result, and its derivative along `tangents`; `strict` refuses a constant result."""
    if not isinstance(primals, tuple):
        raise RuntimeError(f"jvp: primals must be a tuple, not {type(primals).__name__}")
    trace = _Trace(func, primals, has_aux)
    if strict and not all(x.requires_grad for x in trace.outputs):
        raise RuntimeError("jvp: a result does not depend on the arguments, which strict forbids")
    vectors = _leaves(tangents)
    # A backward pass is linear in its seeds, so a second one over it transposes it.
    seeds = [_variable(filled(x, x.shape, 0)) for x in trace.outputs]
    with enable_grad():
        pulled = _pull_back(trace.outputs, trace.variables, seeds, True)
    slopes = _pull_back(pulled, seeds, vectors, trace.records(vectors))
    return trace.value, _shaped_like(trace.value, slopes), *trace.aux


def _transform(
    func: Function, argnums: Positions, has_aux: bool, finish: Callable[[_Trace, Function], Any]
) -> Function:
    """`func`, traced by the arguments `argnums`. `finish` can shape derivatives as those are."""
    positions = argnums if isinstance(argnums, tuple) else (argnums,)

    @functools.wraps(func)
    def transformed(*args: Any, **kwargs: Any) -> Any:
        places = [i % len(args) for i in positions if -len(args) <= i < len(args)]
        if len(set(places)) != len(positions):
            raise RuntimeError(
                f"argnums {argnums} must name distinct ones of {len(args)} arguments"
            )

        def with_chosen(*chosen: Any) -> Any:
            replaced = dict(zip(places, chosen, strict=True))
            return func(*(replaced.get(i, x) for i, x in enumerate(args)), **kwargs)

        trace = _Trace(with_chosen, tuple(args[i] for i in places), has_aux)
        model = trace.primals if isinstance(argnums, tuple) else trace.primals[0]
        return finish(trace, functools.partial(_shaped_like, model))

    return transformed


def _gradient(trace: _Trace) -> list[Tensor]:
    if not isinstance(trace.value, Tensor) or trace.value.ndim:
        raise RuntimeError("grad: the function must return one tensor with no dimensions")
    return trace.pull_back(trace.outputs, [filled(trace.value, (), 1)])


def _with_aux(result: Any, trace: _Trace) -> Any:
    return (result, *trace.aux) if trace.aux else result


def grad(func: Function, argnums: Positions = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient of `func`'s one number by the arguments `argnums`.

    With `has_aux`, `func` returns `(number, anything)`, and the result is `(gradient, anything)`.
    """
    return _transform(
        func, argnums, has_aux, lambda trace, shaped: _with_aux(shaped(_gradient(trace)), trace)
    )


def grad_and_value(func: Function, argnums: Positions = 0, has_aux: bool = False) -> Function:
    """`grad`, but its function returns the gradient and all that `func` returned."""

    def finish(trace: _Trace, shaped: Function) -> Any:
        return shaped(_gradient(trace)), _with_aux(trace.value, trace)

    return _transform(func, argnums, has_aux, finish)


def _jacobian_blocks(trace: _Trace, output: Tensor) -> list[Tensor]:
    with enable_grad():
        elements = list(fn.reshape(output, output.numel()))
    rows = [trace.pull_back([x], [filled(x, (), 1)]) for x in elements]
    return [
        fn.reshape(fn.stack([row[i] for row in rows]), (*output.shape, *x.shape))
        if rows
        else filled(x, (*output.shape, *x.shape), 0)
        for i, x in enumerate(trace.variables)
    ]


def jacrev(
    func: Function, argnums: Positions = 0, *, has_aux: bool = False, chunk_size: int | None = None
) -> Function:
    """A function that gives the derivative of each element of each result by each of `argnums`.

    It takes one backward pass for each element, so `chunk_size` is only a hint.
    """

    def finish(trace: _Trace, shaped: Function) -> Any:
        blocks = [shaped(_jacobian_blocks(trace, output)) for output in trace.outputs]
        return _with_aux(_shaped_like(trace.value, blocks), trace)

    return _transform(func, argnums, has_aux, finish)


def jacfwd(func: Function, argnums: Positions = 0, has_aux: bool = False) -> Function:
    """The same as `jacrev`."""
    return jacrev(func, argnums, has_aux=has_aux)


def hessian(func: Function, argnums: Positions = 0) -> Function:
    """A function that gives the second derivatives of `func` by the arguments `argnums`."""
    return jacrev(jacrev(func, argnums), argnums)


def _dim_of_each_leaf(dims: Any, tree: Any) -> list[int | None]:
    """`dims` has the structure of `tree`, but may stop early, with one entry for a whole branch."""
    if dims is None or isinstance(dims, int):
        return [dims] * len(_leaves(tree))
    if isinstance(dims, dict) and isinstance(tree, dict) and dims.keys() == tree.keys():
        return [dim for key in tree for dim in _dim_of_each_leaf(dims[key], tree[key])]
    if isinstance(dims, list | tuple) and isinstance(tree, list | tuple) and len(dims) == len(tree):
        return [dim for pair in zip(dims, tree, strict=True) for dim in _dim_of_each_leaf(*pair)]
    raise ValueError(f"vmap: the dimensions {dims} do not match what they describe")


def _batch(args: tuple[Any, ...], in_dims: Any) -> list[Any]:
    """The arguments of each call."""
    pairs = list(zip(_leaves(args), _dim_of_each_leaf(in_dims, args), strict=True))
    mapped = [(x, dim) for x, dim in pairs if dim is not None]
    if not all(isinstance(x, Tensor) and -x.ndim <= dim < x.ndim for x, dim in mapped):
        raise ValueError("vmap: each mapped argument must be a tensor that has that dimension")
    lengths = {x.shape[dim] for x, dim in mapped}
    if len(lengths) != 1 or 0 in lengths:
        raise ValueError(f"vmap: expected one positive length to map over, not {sorted(lengths)}")
    count = lengths.pop()
    columns = ([x] * count if dim is None else fn.unstack(x, dim) for x, dim in pairs)
    return [_shaped_like(args, row) for row in zip(*columns, strict=True)]


def _gathered(results: list[Any], out_dims: Any) -> Any:
    is_single = isinstance(results[0], Tensor)
    dims = _dim_of_each_leaf(out_dims, results[:1] if is_single else results[0])
    stacked = []
    for dim, *column in zip(dims, *map(_leaves, results), strict=True):
        is_tensor = isinstance(column[0], Tensor)
        if dim is None and is_tensor and any(fn.any(x != column[0]) for x in column[1:]):
            raise ValueError("vmap: a result that differs between calls needs an out_dim")
        if dim is not None and not is_tensor:
            raise ValueError(f"vmap: results must be tensors, not {type(column[0]).__name__}")
        stacked.append(column[0] if dim is None else fn.stack(column, dim))
    return _shaped_like(results[0], stacked)


def vmap(
    func: Function,
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Function:
    """A function that applies `func` to each slice along `in_dims`, and stacks along `out_dims`.

    It loops, so `chunk_size` is only a hint. `randomness` says whether the default generator's
    draws are an 'error', the 'same' for every slice, or 'different'.
    """
    if randomness not in ("error", "same", "different"):
        raise RuntimeError(
            f"vmap: randomness is 'error', 'same' or 'different', not {randomness!r}"
        )

    @functools.wraps(func)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        stream, results = default_generator.stream, []
        start = stream.state
        for arguments in _batch(args, in_dims):
            if randomness == "same":
                stream.state = start
            results.append(func(*arguments, **kwargs))
            if randomness == "error" and stream.state != start:
                raise RuntimeError("vmap: to draw random numbers, choose randomness")
        return _gathered(results, out_dims)

    return mapped
