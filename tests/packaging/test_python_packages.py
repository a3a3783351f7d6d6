"""Each way to install the Python package. `make test-packages` builds the files first."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def newest(pattern):
    return max(ROOT.glob(f"dist/{pattern}"), key=os.path.getmtime)


def wheel():
    return newest(f"*-cp3{sys.version_info.minor}-*.whl")


@pytest.mark.parametrize(
    ("source", "numpy"),
    [("wheel", "numpy==1.26.*"), ("wheel", "numpy>=2"), ("sdist", "numpy"), ("git", "numpy")],
)
def test_a_new_environment_runs_the_training_example(source, numpy, tmp_path):
    if source == "wheel":
        package = wheel()
    else:
        package = newest("*.tar.gz") if source == "sdist" else f"git+{ROOT.as_uri()}"
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    # pip builds a copy of the tree. Laid out as build/dev is, it shares ccache's objects.
    environment = os.environ | {"TMPDIR": str(tmp_path), "CCACHE_BASEDIR": str(tmp_path)}
    wanted = [package, numpy, "scikit-learn", "tqdm", "-Cbuild-dir=build/dev"]
    subprocess.run([python, "-m", "pip", "install", "-q", *wanted], env=environment, check=True)

    def output_of(*arguments):
        return subprocess.check_output([python, *arguments], cwd=tmp_path, text=True)

    accuracy = re.search(r"held-out accuracy: ([\d.]+)%", output_of(ROOT / "examples/digits.py"))
    assert float(accuracy[1]) > 95
    program = """
import ndloom as nl, numpy as np, ndloom.mxnet as mx
inverse = nl.linalg.inv(nl.tensor(np.diag([2.0, 4.0])))
print(np.from_dlpack(inverse).tolist(), np.sum(inverse).item(), mx.nd.ones(2).asnumpy())
"""
    assert output_of("-c", program) == "[[0.5, 0.0], [0.0, 0.25]] 0.75 [1. 1.]\n"
