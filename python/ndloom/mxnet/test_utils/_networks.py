"""Checks of symbols, blocks and optimizers. A location is a list or a dictionary of arrays."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy

from .. import autograd
from .. import ndarray as nd
from ..context import Context, current_context
from ..executor import Executor
from ..ndarray.ndarray import require_dense
from ..symbol import Symbol
from ..symbol._executor import by_name, requests_of
from ..symbol._graph import ordered
from ._arrays import _host, assert_almost_equal, compare_ndarray_tuple, default_numeric_eps

__all__ = [
    "check_consistency", "check_gluon_hybridize_consistency", "check_numeric_gradient",
    "check_speed", "check_symbolic_backward", "check_symbolic_forward", "compare_optimizer",
    "numeric_grad", "same_symbol_structure", "simple_forward",
]  # fmt: skip


def _bound(
    sym: Symbol, location: Any, states: Any, ctx: Context | None, dtype: Any, grad_req: Any
) -> Executor:
    """To copies, with gradients that start as random numbers."""
    ctx, names = ctx or current_context(), sym.list_arguments()

    def arrays(given: Any, names: list[str]) -> dict[str, nd.NDArray]:
        found = by_name(given, names, "the location", True).items()
        return {k: nd.array(x, ctx, x.dtype if dtype == "asnumpy" else dtype) for k, x in found}

    arguments = arrays(location, names)
    gradients = {
        k: nd.array(numpy.random.normal(size=x.shape), ctx, x.dtype) for k, x in arguments.items()
    }
    return sym.bind(
        ctx, arguments, gradients, grad_req, arrays(states, sym.list_auxiliary_states())
    )


def simple_forward(
    sym: Symbol, ctx: Context | None = None, is_train: bool = False, **inputs: Any
) -> Any:
    """The output as a NumPy array, or a list of them."""
    outputs = list(map(_host, _bound(sym, inputs, None, ctx, "float32", "null").forward(is_train)))
    return outputs if outputs[1:] else outputs[0]


def check_symbolic_forward(
    sym: Symbol,
    location: Any,
    expected: Any,
    rtol: float | None = None,
    atol: float | None = None,
    aux_states: Any = None,
    ctx: Context | None = None,
    equal_nan: bool = False,
    dtype: Any = numpy.float32,
) -> list[Any]:
    """Asserts that the outputs are `expected`, and returns them."""
    outputs = _bound(sym, location, aux_states, ctx, dtype, "null").forward()
    names = sym.list_outputs()
    wanted = [expected[name] for name in names] if isinstance(expected, Mapping) else expected
    for name, right, found in zip(names, wanted, outputs, strict=False):
        assert_almost_equal(right, found, rtol, atol, ("expected", name), equal_nan)
    return outputs


def check_symbolic_backward(
    sym: Symbol,
    location: Any,
    out_grads: Any,
    expected: Any,
    rtol: float | None = None,
    atol: float | None = None,
    aux_states: Any = None,
    grad_req: Any = "write",
    ctx: Context | None = None,
    grad_stypes: Any = None,
    equal_nan: bool = False,
    dtype: Any = numpy.float32,
) -> dict[str, Any]:
    """Asserts that each gradient is written, added or left as `grad_req` asks, and returns them."""
    for stype in grad_stypes.values() if isinstance(grad_stypes, Mapping) else grad_stypes or ():
        require_dense(stype, "check_symbolic_backward")
    executor, names = _bound(sym, location, aux_states, ctx, dtype, grad_req), sym.list_arguments()
    before = {name: _host(x) for name, x in executor.grad_dict.items()}
    outputs = executor.forward(True)
    seeds = (
        [out_grads[x] for x in sym.list_outputs()] if isinstance(out_grads, Mapping) else out_grads
    )
    executor.backward(
        [nd.array(g, x.context, x.dtype) for g, x in zip(seeds or (), outputs, strict=False)]
    )
    requests = requests_of(grad_req, names)
    named = expected if isinstance(expected, Mapping) else dict(zip(names, expected, strict=False))
    for name, right in named.items():
        wanted = {"write": _host(right), "add": before[name] + _host(right), None: before[name]}
        found = executor.grad_dict[name]
        assert_almost_equal(
            wanted[requests.get(name)], found, rtol, atol, ("expected", name), equal_nan
        )
    return {name: executor.grad_dict[name] for name in named}


def _differences(executor: Executor, name: str, eps: float, measure: Callable[[], float]) -> Any:
    array = executor.arg_dict[name]
    values, slopes = _host(array), numpy.zeros(array.shape)
    for place in numpy.ndindex(array.shape):
        for sign in (1, -1):
            array[place] = values[place] + sign * eps / 2
            slopes[place] += sign * measure() / eps
        array[place] = values[place]
    return slopes


def numeric_grad(
    executor: Executor,
    location: Mapping[str, Any],
    aux_states: Mapping[str, Any] | None = None,
    eps: float = 1e-4,
    use_forward_train: bool = True,
    dtype: Any = numpy.float32,
    weights: Any = 1,
) -> dict[str, Any]:
    """Central differences of the weighted sum of the first output, for each array of `location`."""

    def measure() -> float:
        for name, value in (aux_states or {}).items():
            executor.aux_dict[name][:] = value
        return float((_host(executor.forward(use_forward_train)[0]) * weights).sum(dtype=float))

    for name, value in location.items():
        executor.arg_dict[name][:] = value
    return {name: _differences(executor, name, eps, measure).astype(dtype) for name in location}


def check_numeric_gradient(
    sym: Symbol,
    location: Any,
    aux_states: Any = None,
    numeric_eps: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    grad_nodes: Any = None,
    use_forward_train: bool = True,
    ctx: Context | None = None,
    grad_stype_dict: Mapping[str, str] | None = None,
    dtype: Any = numpy.float32,
) -> None:
    """Asserts that the gradients of `grad_nodes`, by default all, agree with finite differences."""
    for stype in (grad_stype_dict or {}).values():
        require_dense(stype, "check_numeric_gradient")
    chosen = sym.list_arguments() if grad_nodes is None else grad_nodes
    requests = {
        name: "write"
        for name in chosen
        if not isinstance(chosen, Mapping) or chosen[name] != "null"
    }
    executor = _bound(sym[0], location, aux_states, ctx, dtype, requests)
    states = {name: x.copy() for name, x in executor.aux_dict.items()}
    output = executor.forward(use_forward_train)[0]
    weights = numpy.random.uniform(0.1, 1.1, output.shape)
    executor.backward(nd.array(weights, output.context, output.dtype))
    eps = numeric_eps or default_numeric_eps()[numpy.dtype(dtype)]
    varied = {name: _host(executor.arg_dict[name]) for name in requests}
    for name, slopes in numeric_grad(
        executor, varied, states, eps, use_forward_train, dtype, weights
    ).items():
        assert_almost_equal(slopes, executor.grad_dict[name], rtol, atol, ("differences", name))


def check_consistency(
    sym: Any,
    ctx_list: Sequence[Mapping[str, Any]],
    scale: float = 1.0,
    grad_req: Any = "write",
    arg_params: Mapping[str, Any] | None = None,
    aux_params: Mapping[str, Any] | None = None,
    rtol: Any = None,
    atol: Any = None,
    *,
    ground_truth: Mapping[str, Any] | None = None,
    equal_nan: bool = False,
    use_uniform: bool = False,
    rand_type: Any = numpy.float64,
) -> dict[str, Any]:
    """Asserts that bindings with these settings agree, and returns the most precise results."""
    symbols = [sym] * len(ctx_list) if isinstance(sym, Symbol) else sym
    executors = [
        x.simple_bind(grad_req=grad_req, **each) for x, each in zip(symbols, ctx_list, strict=True)
    ]
    draw: Any = numpy.random.uniform if use_uniform else numpy.random.normal
    values = {
        name: draw(-scale * use_uniform, scale, x.shape).astype(rand_type)
        for name, x in executors[0].arg_dict.items()
    }
    seeds = [numpy.random.normal(size=x.shape) for x in executors[0].outputs]
    results = []
    for each in executors:
        for name, value in {**values, **(arg_params or {}), **(aux_params or {})}.items():
            (each.arg_dict | each.aux_dict)[name][:] = value
        outputs = each.forward(grad_req != "null")
        if grad_req != "null":
            each.backward(
                [nd.array(g, x.context, x.dtype) for g, x in zip(seeds, outputs, strict=True)]
            )
        found = dict(zip(executors[0].output_dict, outputs, strict=True)) | each.grad_dict
        results.append({name: _host(x) for name, x in found.items() if x is not None})
    truth = dict(ground_truth or max(results, key=lambda each: next(iter(each.values())).itemsize))
    for result, name in itertools.product(results, truth):
        assert_almost_equal(result[name], truth[name], rtol, atol, (name, "truth"), equal_nan)
    return truth


def check_speed(
    sym: Symbol,
    location: Mapping[str, Any] | None = None,
    ctx: Context | None = None,
    N: int = 20,  # noqa: N803
    grad_req: Any = None,
    typ: str = "whole",
    **kwargs: Any,
) -> float:
    """The mean seconds of a "forward" pass, or of a "whole" one with its gradients."""
    is_whole = {"whole": True, "forward": False}[typ]
    shapes = {name: x.shape for name, x in (location or {}).items()} | kwargs
    executor = sym.simple_bind(ctx or current_context(), grad_req or "write", **shapes)
    for name, array in executor.arg_dict.items():
        array[:] = (location or {}).get(name, numpy.random.normal(size=array.shape))
    times = []
    for _ in range(N + 1):
        outputs = executor.forward(is_whole)
        if is_whole:
            executor.backward(outputs)
        nd.waitall()
        times.append(time.perf_counter())
    return (times[-1] - times[0]) / N


def check_gluon_hybridize_consistency(
    net_builder: Callable[[], Any],
    data_l: Sequence[nd.NDArray],
    numpy_func: Callable[..., Any] | None = None,
    test_grad: bool = True,
    rtol: float = 1e-4,
    atol: float = 1e-4,
) -> None:
    """Asserts that a block gives the same as a graph, and the same as `numpy_func`."""
    results = []
    for is_graph in (False, True):
        block, inputs = net_builder(), [x.copy() for x in data_l]
        block.hybridize(is_graph)
        for each in inputs if test_grad else ():
            each.attach_grad()
        with autograd.record():
            output = block(*inputs)
        if test_grad:
            output.backward()
        results.append((output, *(x.grad for x in inputs)))
    compare_ndarray_tuple(results[0], results[1], rtol, atol)
    if numpy_func is not None:
        assert_almost_equal(results[0][0], numpy_func(*map(_host, data_l)), rtol, atol)


def compare_optimizer(
    opt1: Any,
    opt2: Any,
    shape: Any,
    dtype: Any,
    w_stype: str = "default",
    g_stype: str = "default",
    rtol: float = 1e-4,
    atol: float = 1e-5,
    compare_states: bool = True,
    ntensors: int = 1,
) -> None:
    """Asserts that two optimizers take the same step from random arrays of a shape, or of each."""
    for stype in (w_stype, g_stype):
        require_dense(stype, "compare_optimizer")
    for index, each in enumerate(shape if isinstance(shape, list) else [shape] * ntensors):
        start, gradient = (nd.random.uniform(shape=each, dtype=dtype) for _ in range(2))
        results = []
        for optimizer in (opt1, opt2):
            state = optimizer.create_state_multi_precision(index, weight := start.copy())
            optimizer.update_multi_precision(index, weight, gradient.copy(), state)
            results.append((weight, state if compare_states else None))
        compare_ndarray_tuple(results[0], results[1], rtol, atol)


def same_symbol_structure(sym1: Symbol, sym2: Symbol) -> bool:
    """Whether the graphs have the same operators in the same order."""
    first, second = ([node.kind for node in ordered(each._heads)] for each in (sym1, sym2))
    return first == second
