"""Repeats each call of an operator in the recorded cases as a graph; prints those that differ."""

import sys
import warnings
from pathlib import Path

import numpy as np
from mxnet import autograd, nd, sym

sys.path.append(str(Path(__file__).parents[1] / "dialects"))
from check import case_files
from runner import read_cases, run_case

# Random, changing their inputs, with a shape that depends on elements, or spelled otherwise.
SKIPPED = ("random", "sample", "uniform", "normal", "shuffle", "Dropout", "update", "boolean_mask")
SKIPPED += ("Custom", "split_v2")
checked = set()


def compare(compose, args, kwargs, result):
    arrays = {}

    def variable(x):
        if not isinstance(x, nd.NDArray):
            return x
        arrays[name := f"x{len(arrays)}"] = x.detach().copy()
        return sym.var(name)

    graph = compose(*map(variable, args), **{key: variable(x) for key, x in kwargs.items()})
    graph, results = sym.load_json(graph.tojson()), result if isinstance(result, list) else [result]
    shapes = graph.infer_shape(**{name: x.shape for name, x in arrays.items()})[1]
    assert shapes == [x.shape for x in results], shapes
    dtypes = graph.infer_type(**{name: x.dtype for name, x in arrays.items()})[1]
    assert dtypes[0] == results[0].dtype, dtypes
    for found, expected in zip(graph.eval(**arrays), results, strict=True):
        np.testing.assert_array_equal(found.asnumpy(), expected.asnumpy())


def watched(function, compose):
    def call(*args, **kwargs):
        result = function(*args, **kwargs)
        arrays = [x for x in (*args, *kwargs.values()) if isinstance(x, nd.NDArray)]
        has_out = "out" in kwargs or any(x is result for x in args)
        is_plain = all(x.size and x.ndim for x in arrays) and not has_out
        if is_plain and sys._getframe(1).f_code.co_filename == "<case>":
            checked.add(function.__name__)
            try:
                with autograd.pause():
                    compare(compose, args, kwargs, result)
            except Exception as error:
                print(f"{function.__name__} {kwargs!s:.80}: {error!r:.150}")
        return result

    return call


warnings.simplefilter("ignore")
for module, twin in (
    (nd, sym.op),
    (nd.contrib, sym.contrib),
    (nd.image, sym.image),
    (nd.linalg, sym.linalg),
):
    for name, compose in vars(twin).items():
        if name[0] != "_" and not any(word in name for word in SKIPPED) and name != "BatchNorm":
            setattr(module, name, watched(getattr(module, name), compose))
for path in case_files(
    "mxnet", ["elementwise", "layers", "linalg", "reductions", "shapes", "spatial"]
):
    prelude, cases = read_cases(path)
    for source in cases:
        run_case(prelude, source)
print(len(checked))
