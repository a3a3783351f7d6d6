import copy
import inspect
import operator
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import ndloom as nl
import numpy as np
import pytest
from support import assert_equal

ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "floordiv",
    "mod",
    "pow",
    "and_",
    "or_",
    "xor",
    "lshift",
    "rshift",
]


@pytest.mark.parametrize("name", [*ARITHMETIC, "truediv", "lt", "le", "eq", "ne", "gt", "ge"])
def test_operators(name):
    function, values = getattr(operator, name), np.array([1, 2, 8])
    x = nl.tensor(values)
    assert_equal(function(x, x[::-1]), function(values, values[::-1]))
    assert_equal(function(x, 2), function(values, 2))
    assert_equal(function(2, x), function(2, values))
    if name in ARITHMETIC:
        assert getattr(operator, "i" + name.rstrip("_"))(x, 2) is x
        assert_equal(x, function(values, 2))


def test_other_objects_get_their_turn():
    class Other:
        def __radd__(self, left):
            return "handled"

    x = nl.ones(2)
    assert x + Other() == "handled"
    assert operator.eq(x, None) is False
    with pytest.raises(TypeError, match="unsupported operand"):
        x - "a"


def test_conversions_to_python():
    assert (int(nl.tensor(2.9)), float(nl.tensor([3])), complex(nl.tensor(1j))) == (2, 3.0, 1j)
    assert "abc"[nl.tensor(1)] == "b"
    assert [row.tolist() for row in nl.arange(4).reshape(2, 2)] == [[0, 1], [2, 3]]
    assert (3 in nl.arange(4), 4 in nl.arange(4)) == (True, False)
    with pytest.raises(TypeError, match="no axes"):
        iter(nl.tensor(1))


def test_identity_copies_and_weak_references():
    x = nl.ones(2, requires_grad=True)
    assert {x: 1}[x] == 1
    assert weakref.ref(x)() is x
    for duplicate in (copy.copy(x), copy.deepcopy(x)):
        assert duplicate.requires_grad
        assert not np.shares_memory(duplicate.numpy(), x.numpy())


def test_dtypes_and_devices():
    assert nl.float32 == np.float32 == np.dtype("float32") == nl.float32 != nl.float64
    assert nl.zeros(1, np.dtype("<i2")).dtype is nl.int16
    assert nl.zeros(1, int).dtype is nl.int64
    assert pickle.loads(pickle.dumps(nl.bfloat16)) is nl.bfloat16
    assert nl.Device("cuda:1") == nl.gpu(1) != nl.cpu


def test_operations_leak_no_references():
    x, array = nl.ones(3), np.ones(3)
    watched = [x, array, nl.Tensor, nl.float32, NotImplemented]
    before = [sys.getrefcount(item) for item in watched]
    for _ in range(200):
        x += 0
        results = (x + array, x[1:].sum(), x.dtype, x.numpy(), x.__eq__(None), nl.from_dlpack(x))
    del results
    assert [sys.getrefcount(item) for item in watched] == before


def test_every_function_is_documented_and_typed():
    stubs = (Path(nl.__file__).parent / "_core.pyi").read_text()
    for name, value in vars(nl._core).items():
        assert (
            name[0] == "_" or inspect.ismodule(value) or f" {name}(" in stubs or f"{name}:" in stubs
        )
    for module in (nl, nl.linalg, nl.random):
        for name, value in list(vars(module).items()):
            if inspect.isroutine(value) and "ndloom" in value.__module__ and name[0] != "_":
                assert value.__doc__.rstrip().endswith("."), name
                assert inspect.signature(value) is not None


def test_native_functions_behave_as_python_ones():
    assert list(inspect.signature(nl.take).parameters) == ["x", "indices", "axis"]
    assert list(inspect.signature(nl.ones(1).mean).parameters) == ["axis", "keepdims"]
    assert pickle.loads(pickle.dumps(nl.exp)) is nl.exp


def test_importing_leaves_numpy_out():
    program = "import sys, ndloom; print(ndloom.ones(2) + 1, 'numpy' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output == "tensor([2., 2.]) False\n"


def test_the_info_command():
    output = subprocess.check_output([sys.executable, "-m", "ndloom", "info"], text=True)
    assert f"simd: {nl.get_simd_target()}" in output
    assert nl._core.describe_gpus()[0] in output
