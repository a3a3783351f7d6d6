"""Runs files of cases on whichever framework their preludes import, and describes the results.

A file is a prelude, a line `---`, and one case to a line; lines that start with `... ` continue
a case. The value of a case's last expression is its result. This script also runs on the real
frameworks' Pythons, so it uses nothing of ndloom.
"""

import ast
import json
import math
import sys
import warnings
from pathlib import Path

import numpy


def read_cases(path):
    """The prelude, and the source of each case."""
    prelude, _, body = Path(path).read_text().partition("\n---\n")
    cases = []
    for line in body.splitlines():
        if line.startswith("... "):
            cases[-1] += "\n" + line[4:]
        elif line.strip() and not line.startswith("#"):
            cases.append(line)
    return prelude, cases


def _number(value, digits=15):
    if isinstance(value, complex):
        return {"real": _number(value.real, digits), "imag": _number(value.imag, digits)}
    if isinstance(value, float):
        return float(f"{value:.{digits}g}") if math.isfinite(value) else str(value)
    return value


def _elements(tensor):
    if "bfloat16" in str(tensor.dtype).lower() and hasattr(tensor, "float"):
        tensor = tensor.float()
    nested = tensor.asnumpy().tolist() if hasattr(tensor, "asnumpy") else tensor.tolist()
    return numpy.array(nested, dtype=object).ravel().tolist()


def _class_name(value):
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


def describe(value):
    if value is None or type(value) in (bool, int, float, complex):
        return {"class": _class_name(value), "values": [_number(value)]}
    if isinstance(value, str):
        return value
    if not isinstance(value, type) and hasattr(value, "shape") and hasattr(value, "dtype"):
        dtype = getattr(value.dtype, "__name__", str(value.dtype))
        digits = 15 if dtype.lower().endswith(("float64", "complex128")) else 8
        return {
            "class": _class_name(value).replace("numpy.bool_", "numpy.bool"),
            "dtype": dtype.replace("bool_", "bool"),
            "shape": list(value.shape),
            "values": [_number(element, digits) for element in _elements(value)],
        }
    if isinstance(value, dict):
        return {"items": {str(key): describe(item) for key, item in value.items()}}
    if isinstance(value, (tuple, list)):
        described = {"class": _class_name(value), "parts": [describe(item) for item in value]}
        fields = getattr(value, "_fields", None) or getattr(value, "__match_args__", None)
        return {**described, "fields": list(fields)} if fields else described
    return {"repr": repr(value)}


def run_case(prelude, source):
    scope = {"__name__": "case"}
    exec(prelude, scope)
    *statements, last = ast.parse(source).body
    try:
        exec(compile(ast.Module(statements, []), "<case>", "exec"), scope)
        if not isinstance(last, ast.Expr):
            exec(compile(ast.Module([last], []), "<case>", "exec"), scope)
            return describe(None), ""
        return describe(eval(compile(ast.Expression(last.value), "<case>", "eval"), scope)), ""
    except Exception as error:
        return {"raises": type(error).__name__}, str(error)


def main(output, *paths):
    """Writes, for each file and case, the description and any error's message."""
    warnings.simplefilter("ignore")
    results = {}
    for path in paths:
        prelude, cases = read_cases(path)
        compiled = compile(prelude, "<prelude>", "exec")
        results[path] = {source: run_case(compiled, source) for source in cases}
    Path(output).write_text(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
