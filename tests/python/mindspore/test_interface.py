"""How the dialect sits beside the rest of ndloom."""

import ndloom as nl
import ndloom.mindspore as ms
import numpy as np
import pytest
from ndloom.mindspore import Tensor, ops
from support import run_python


def test_tensors_cross_from_the_native_api_without_a_copy():
    native = nl.zeros(2)
    Tensor(native)[0] = 1
    ms.from_dlpack(native)[1] = 2
    assert native.tolist() == np.from_dlpack(Tensor(native)).tolist() == [1, 2]


def test_importing_and_computing_need_no_numpy():
    program = """
    import subprocess, sys
    script = "import sys, ndloom.mindspore as ms; print(ms.ops.ones(2).sum().item(), *sys.modules)"
    print(subprocess.check_output([sys.executable, "-c", script], text=True))
    """
    total, *modules = run_python(program).split()
    assert total == "2.0"
    assert "numpy" not in modules


@pytest.mark.parametrize("owner", [ms, ops, ms.numpy, ms.common.initializer, Tensor], ids=repr)
def test_every_public_function_has_a_docstring(owner):
    members = {name: value for name, value in vars(owner).items() if not name.startswith("_")}
    assert [name for name, value in members.items() if callable(value) and not value.__doc__] == []


def test_a_keyword_cannot_be_given_under_two_names():
    with pytest.raises(TypeError, match="axis, dim"):
        ops.ones((2, 2)).sum(axis=0, dim=1)


def test_a_device_argument_must_name_the_target():
    assert Tensor(1, device="CPU").to(device="CPU", dtype=ms.int8).dtype is ms.int8
    with pytest.raises(ValueError, match="'GPU' is not the device_target"):
        Tensor(1).to("GPU")
