"""What the tests of files share."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import ndloom as nl
import numpy as np

FIXTURES = Path(__file__).parent / "fixtures"
SPECIAL = FIXTURES / "torch_special"
EXTENSIONS = [".safetensors", ".pth", ".params", ".ckpt", ".npz"]


def summary(x):
    """A tensor of any dialect, as `expected.json` describes one."""
    x = nl.to_dialect(x, "ndloom").detach().to("cpu")
    bits = nl._parts.reinterpret(x, "uint16") if x.dtype == nl.bfloat16 else x
    digest = hashlib.sha256(np.asarray(bits).tobytes()).hexdigest()
    return {"dtype": x.dtype.name, "shape": list(x.shape), "sha256": digest}


def summarise(value, path=()):
    """The tensors in a tree, by their paths."""
    if isinstance(value, nl._core.TensorBase):
        return {"/".join(path) or "0": summary(value)}
    found = {}
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            found |= summarise(item, (*path, str(key)))
    return found


def expected_of(name):
    """What the real framework read from the fixture `framework/file`."""
    path = FIXTURES / name
    return json.loads(path.with_name("expected.json").read_text())[path.name]


def weights(scale=1):
    """A dictionary that every format but npy can hold."""
    return {"权重": scale * nl.arange(6.0).reshape(2, 3), "steps": nl.tensor([3, 2**40 + 1])}


def run_ndloom(*arguments, **options):
    command = [sys.executable, "-m", "ndloom", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
