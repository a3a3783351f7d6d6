"""What the scripts of this folder share. Each runs in a Python that has the real framework.

PYTHON with_mxnet.py write     rewrites that framework's folder in ../fixtures
PYTHON with_mxnet.py FILE...   prints what the framework finds in the files, as JSON
"""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).parents[1] / "fixtures"
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
REALS = ["bool", *INTEGERS, "float16", "float32", "float64"]


def extremes(dtype):
    """A 2x3 array of the values that a reader is likeliest to get wrong."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [limits.min, limits.max, limits.max - 2, 0, 1, 100]
    elif dtype.kind == "b":
        values = [True, False, False, True, True, False]
    else:
        limits = np.finfo(dtype)
        values = [limits.min, limits.tiny, -0.0, np.inf, np.nan, 0.1]
        if dtype.kind == "c":
            values[-1] += 2j
    return np.array(values, dtype).reshape(2, 3)


def summary(dtype, shape, elements):
    return {"dtype": dtype, "shape": list(shape), "sha256": hashlib.sha256(elements).hexdigest()}


def summarise_array(array):
    return summary(array.dtype.name, array.shape, array.tobytes())


def summarise(value, summarise_leaf, path=()):
    """The tensors in `value` by their paths; `summarise_leaf` gives None for anything else."""
    if isinstance(value, (dict, list, tuple)):
        found = {}
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            found.update(summarise(item, summarise_leaf, (*path, str(key))))
        return found
    leaf = summarise_leaf(value)
    return {} if leaf is None else {"/".join(path) or "0": leaf}


def main(name, write, read):
    if sys.argv[1:] != ["write"]:
        print(json.dumps([read(path) for path in sys.argv[1:]]))
        return
    folder = FIXTURES / name
    folder.mkdir(exist_ok=True)
    for old in folder.iterdir():
        old.unlink()
    write(folder)
    files = [path for path in sorted(folder.iterdir()) if not path.name.startswith("refused")]
    lines = [f' "{path.name}": {json.dumps(read(str(path)))}' for path in files]
    (folder / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
