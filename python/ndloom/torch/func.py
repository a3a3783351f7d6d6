"""Functions of functions: derivatives and mapping. They compose with each other and with backward.

Arguments and results may be tensors, or nested lists, tuples and dictionaries of them.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._api.autograd import enable_grad
from .._api.trees import leaves_of, map_leaves, with_leaves
from .._dialect.derivatives import jacobians, pull_back, push_forward, variable
from .._dialect.vmap import map_slices
from . import _batching
from ._ops._arguments import filled, is_inexact
from ._tensor import Tensor
from .nn.utils.stateless import functional_call as functional_call
from .nn.utils.stateless import stack_module_state as stack_module_state
from .random import default_generator

__all__ = """
functional_call grad grad_and_value hessian jacfwd jacrev jvp stack_module_state vjp vmap
""".split()  # noqa: SIM905

Function = Callable[..., Any]
Positions = int | tuple[int, ...]


def _tensors(tree: Any, what: str) -> list[Tensor]:
    found = leaves_of(tree)
    if not found or not all(isinstance(x, Tensor) and is_inexact(x.dtype) for x in found):
        raise RuntimeError(
            f"the {what} of a differentiated function must be floating-point tensors"
        )
    return found


def _vectors(tree: Any, models: Sequence[Tensor]) -> list[Tensor]:
    found = leaves_of(tree)
    if [x.shape for x in found] != [x.shape for x in models]:
        raise RuntimeError("each vector must have the shape of the tensor that it belongs to")
    return found


class _Trace:
    """One recorded call of a function, from which derivatives are then drawn."""

    def __init__(self, func: Function, primals: tuple[Any, ...], has_aux: bool) -> None:
        if _batching.state.count is not None:
            raise _batching.Unbatchable
        is_recording = _core.is_grad_enabled()
        arguments = _tensors(primals, "arguments")
        self.variables = [variable(x, attached=is_recording) for x in arguments]
        self.primals = with_leaves(primals, self.variables)
        with enable_grad():
            result = func(*self.primals)
        if has_aux and not (isinstance(result, tuple) and len(result) == 2):
            raise RuntimeError("with has_aux, the function must return (output, aux)")
        tensors = [x for x in leaves_of(result) if isinstance(x, Tensor)]
        # Something outside the transform may then ask for gradients of its results.
        self.is_nested = is_recording and _core.has_other_leaves(tensors, self.variables)
        self.outputs = _tensors(result[0] if has_aux else result, "results")
        if not self.is_nested:
            result = map_leaves(lambda x: x.detach() if isinstance(x, Tensor) else x, result)
        self.value = result[0] if has_aux else result
        self.aux: tuple[Any, ...] = result[1:] if has_aux else ()

    def records(self, vectors: Sequence[Tensor]) -> bool:
        """Whether a derivative along `vectors` must itself be differentiable."""
        return _core.is_grad_enabled() and (self.is_nested or any(x.requires_grad for x in vectors))

    def pull_back(self, seeds: Sequence[Tensor]) -> list[Tensor]:
        """The product of `seeds` with the Jacobian."""
        return pull_back(self.outputs, self.variables, seeds, self.records(seeds))


def vjp(func: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """The result, and a function from vectors like it to their products with the Jacobian."""
    trace = _Trace(func, primals, has_aux)

    def products(cotangents: Any) -> Any:
        return with_leaves(primals, trace.pull_back(_vectors(cotangents, trace.outputs)))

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
    vectors = _vectors(tangents, trace.variables)
    slopes = push_forward(trace.outputs, trace.variables, vectors, trace.records(vectors))
    return trace.value, with_leaves(trace.value, slopes), *trace.aux


def _trace_of_all_slices(func: Function, primals: tuple[Any, ...], has_aux: bool) -> _Trace:
    """Inside `vmap`. Each slice gets its own copy of an argument, and so its own gradient."""
    count = _batching.state.count

    def on_wholes(*wholes: Any) -> Any:
        _batching.state.count = count
        return map_leaves(_batching.whole_of, func(*map_leaves(_batching.Batched, wholes)))

    wholes = map_leaves(_batching.whole_of, primals)
    _batching.state.count = None
    return _Trace(on_wholes, wholes, has_aux)


def _transform(
    func: Function,
    argnums: Positions,
    has_aux: bool,
    finish: Callable[[_Trace, Function], Any],
    can_batch: bool = False,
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

        is_batched = can_batch and _batching.state.count is not None
        tracer = _trace_of_all_slices if is_batched else _Trace
        trace = tracer(with_chosen, tuple(args[i] for i in places), has_aux)
        model = trace.primals if isinstance(argnums, tuple) else trace.primals[0]
        result = finish(trace, functools.partial(with_leaves, model))
        return map_leaves(_batching.Batched, result) if is_batched else result

    return transformed


def _gradient(trace: _Trace) -> list[Tensor]:
    rank = int(_batching.state.count is not None)
    if not isinstance(trace.value, Tensor) or trace.value.ndim != rank:
        raise RuntimeError("grad: the function must return one tensor with no dimensions")
    return trace.pull_back([filled(trace.value, trace.value.shape, 1)])


def _with_aux(result: Any, trace: _Trace) -> Any:
    return (result, *trace.aux) if trace.aux else result


def grad(func: Function, argnums: Positions = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient of `func`'s one number by the arguments `argnums`.

    With `has_aux`, `func` returns `(number, anything)`, and the result is `(gradient, anything)`.
    """

    def finish(trace: _Trace, shaped: Function) -> Any:
        return _with_aux(shaped(_gradient(trace)), trace)

    return _transform(func, argnums, has_aux, finish, can_batch=True)


def grad_and_value(func: Function, argnums: Positions = 0, has_aux: bool = False) -> Function:
    """`grad`, but its function returns the gradient and all that `func` returned."""

    def finish(trace: _Trace, shaped: Function) -> Any:
        return shaped(_gradient(trace)), _with_aux(trace.value, trace)

    return _transform(func, argnums, has_aux, finish, can_batch=True)


def jacrev(
    func: Function, argnums: Positions = 0, *, has_aux: bool = False, chunk_size: int | None = None
) -> Function:
    """A function that gives the derivative of each element of each result by each of `argnums`.

    It takes one backward pass for each element, so `chunk_size` is only a hint.
    """

    def finish(trace: _Trace, shaped: Function) -> Any:
        record = trace.records(())
        blocks = [shaped(jacobians(output, trace.variables, record)) for output in trace.outputs]
        return _with_aux(with_leaves(trace.value, blocks), trace)

    return _transform(func, argnums, has_aux, finish)


def jacfwd(func: Function, argnums: Positions = 0, has_aux: bool = False) -> Function:
    """The same as `jacrev`."""
    return jacrev(func, argnums, has_aux=has_aux)


def hessian(func: Function, argnums: Positions = 0) -> Function:
    """A function that gives the second derivatives of `func` by the arguments `argnums`."""
    return jacrev(jacrev(func, argnums), argnums)


def vmap(
    func: Function,
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Function:
    """A function that applies `func` to each slice along `in_dims`, and stacks along `out_dims`.

    It calls `func` once for `chunk_size` slices, by default all. If that needs a slice's values,
    writes in place or draws, it starts over with a call for each slice. `randomness` says whether
    the default generator's draws are an 'error', the 'same' for every slice, or 'different'.
    """
    if randomness not in ("error", "same", "different"):
        raise RuntimeError(
            f"vmap: randomness is 'error', 'same' or 'different', not {randomness!r}"
        )

    @functools.wraps(func)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        stream = default_generator.stream
        start = stream.state

        def once(*arguments: Any) -> Any:
            if randomness == "same":
                stream.state = start
            result = func(*arguments, **kwargs)
            if randomness == "error" and stream.state != start:
                raise RuntimeError("vmap: to draw random numbers, choose randomness")
            return result

        if _batching.state.count is not None:
            raise _batching.Unbatchable  # The outer one loops.
        with contextlib.suppress(Exception):
            bound = functools.partial(func, **kwargs)
            result = _batching.map_at_once(bound, args, in_dims, out_dims, chunk_size)
            if stream.state == start:
                return result
        stream.state = start
        return map_slices(once, args, in_dims, out_dims)

    return mapped
