"""`ndloom run`, `install()`, missing names, and crossing between dialects."""

import importlib
import subprocess
import sys
import textwrap

import ndloom as nl
import pytest
from support import run_python

DIALECTS = ["mxnet", "torch", "mindspore"]


def both_ways(folder, *arguments):
    """What `python` and `ndloom run` make of the same command line."""
    results = []
    for launcher in ([], ["-m", "ndloom", "run"]):
        command = [sys.executable, *launcher, *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        results.append((done.returncode, done.stdout, done.stderr))
    return results


@pytest.mark.parametrize(
    "source",
    [
        "import sys, sibling; print(sys.argv, __name__, __file__, sys.path[0], sibling.VALUE)",
        "raise SystemExit(3)",
        "import sys; sys.exit('reason')",
        "def fail():\n    raise KeyError('é')\nfail()",
        "print(",
        "import atexit, pickle\nclass Own: pass\natexit.register(lambda: print(pickle.dumps(Own)))",
    ],
)
def test_a_script_runs_as_under_python(tmp_path, source):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/script.py").write_text(source)
    (tmp_path / "sub/sibling.py").write_text("VALUE = 7")
    python, ours = both_ways(tmp_path, "sub/script.py", "-m", "--help", "two words")
    assert ours == python


@pytest.mark.parametrize(
    "arguments", [["-m", "package", "-x"], ["package", "y"], ["-c", "import package.__main__", "z"]]
)
def test_modules_folders_and_code_run_as_under_python(tmp_path, arguments):
    (tmp_path / "package").mkdir()
    (tmp_path / "package/__main__.py").write_text("import sys; print(sys.argv, __name__); exit(4)")
    python, ours = both_ways(tmp_path, *arguments)
    assert ours == python


@pytest.mark.parametrize("arguments", [["absent.py"], ["-m", "absent"], ["-m"], ["--nonsense"]])
def test_a_bad_command_line_has_pythons_status(tmp_path, arguments):
    python, ours = both_ways(tmp_path, *arguments)
    assert ours[0] == python[0] != 0
    assert ours[2]


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_spawned_process_has_the_dialects_too(tmp_path, method):
    source = f"""
        import multiprocessing, torch
        def total(count):
            return int(torch.arange(count).sum())
        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                print(pool.map(total, [4]))
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(source))
    command = [sys.executable, "-m", "ndloom", "run", tmp_path / "script.py"]
    assert subprocess.check_output(command, text=True, timeout=120) == "[6]\n"


def test_install_gives_the_originals_names():
    output = run_python("""
        import ndloom.torch
        nl.install()
        nl.install()
        import mindspore, mxnet, torch
        print(type(mxnet.nd.ones(1)), type(torch.ones(1)), type(mindspore.Tensor(1)))
        print(mxnet.__version__, torch.__version__, mindspore.__version__, mxnet.MXNetError)
    """)
    assert output.splitlines() == [
        "<class 'mxnet.ndarray.ndarray.NDArray'> <class 'torch.Tensor'> "
        "<class 'mindspore.common.tensor.Tensor'>",
        "1.9.1 2.10.0 2.10.0 <class 'mxnet.base.MXNetError'>",
    ]


def test_every_spelling_of_a_module_is_one_object():
    output = run_python("""
        from importlib import import_module
        nl.install()
        for spellings in [
            "mxnet.nd.random mxnet.ndarray.random ndloom.mxnet.nd.random",
            "mxnet.nd mxnet.ndarray ndloom.mxnet.ndarray",
            "torch.nn.functional ndloom.torch.nn.functional",
            "torch.backends.cudnn ndloom.torch.backends.cudnn",
            "mindspore.dtype mindspore.common.dtype ndloom.mindspore.common.dtype",
        ]:
            print(len({id(import_module(name)) for name in spellings.split()}), end="")
    """)
    assert output == "11111"


def test_without_install_no_frameworks_name_is_taken():
    output = run_python("""
        import sys, ndloom.mindspore, ndloom.mxnet, ndloom.torch
        print({"mindspore", "mxnet", "torch"} & sys.modules.keys(), ndloom.torch.Tensor)
    """)
    assert output == "set() <class 'ndloom.torch.Tensor'>"


def test_install_refuses_to_displace_a_real_framework():
    program = "import sys; sys.modules['torch'] = type(sys)('torch'); nl.install()"
    assert "the real torch is imported already" in run_python(program, check=False)


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("ndloom.torch.lobpcg", AttributeError),
        ("ndloom.torch.nn.CrossMapLRN2d", AttributeError),
        ("ndloom.torch.ones(1).to_sparse()", AttributeError),
        ("ndloom.mxnet.nd.Correlation", AttributeError),
        ("ndloom.mindspore.ops.Conv2D", AttributeError),
        ("import ndloom.torch.sparse", ImportError),
        ("import ndloom.torch.utils.tensorboard", ImportError),
        ("from ndloom.torch.nn.functional import scaled_mm", ImportError),
        ("from ndloom.mxnet import np", ImportError),
        ("import ndloom.mindspore.mint", ImportError),
    ],
)
def test_a_missing_name_points_to_the_coverage_page(statement, error):
    for name in DIALECTS:
        importlib.import_module(f"ndloom.{name}")
    with pytest.raises(error, match=r"ndloom does not have it; see docs/coverage\.md"):
        exec(statement, {"ndloom": nl})


def test_a_name_that_the_original_lacks_too_is_an_ordinary_error():
    torch = importlib.import_module("ndloom.torch")
    with pytest.raises(AttributeError, match="has no attribute 'nonsense'"):
        _ = torch.nonsense
    with pytest.raises(ImportError, match="cannot import name 'nonsense'"):
        exec("from ndloom.torch import nonsense")
    assert "to_sparse" not in dir(torch.ones(1))


@pytest.mark.parametrize("source", ["ndloom", *DIALECTS])
@pytest.mark.parametrize("target", ["ndloom", *DIALECTS])
def test_tensors_cross_without_a_copy(source, target):
    native = nl.zeros(3)
    crossed = nl.to_dialect(nl.to_dialect(native, source), target)
    crossed[1] = 5
    assert target in type(crossed).__module__
    assert native.tolist() == nl.asarray(crossed).tolist() == [0, 5, 0]


def test_gradients_cross_too():
    x = nl.ones(2, requires_grad=True)
    (nl.to_dialect(x, "torch") * 3).sum().backward()
    assert x.grad.tolist() == [3, 3]
    with pytest.raises(ValueError, match="'jax' is not one of"):
        nl.to_dialect(x, "jax")


@pytest.mark.parametrize(
    "launcher",
    [["-m", "pytest"], ["-c", "import mxnet, pytest, sys; sys.exit(pytest.main(sys.argv[1:]))"]],
)
def test_pytest_leaves_a_dialects_test_utils_alone(tmp_path, launcher):
    source = "from mxnet.test_utils import same\ndef test_same():\n    assert same([1], [1])"
    (tmp_path / "test_program.py").write_text(source)
    options = ["-q", "--disable-plugin-autoload"]
    command = [sys.executable, "-m", "ndloom", "run", *launcher, *options]
    assert "1 passed" in subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)


def test_only_the_chosen_dialects_stand_in():
    program = """
import importlib.util
def found():
    return [getattr(importlib.util.find_spec(x), "name", None) for x in ("mxnet", "mindspore")]
"""
    run = [sys.executable, "-m", "ndloom", "run", "--dialects"]
    text = subprocess.check_output(
        [*run, "mxnet,torch", "-c", f"{program}print(found())"], text=True
    )
    assert text == "['mxnet', None]\n"
    assert subprocess.run([*run, "jax", "-c", ""], capture_output=True).returncode == 2
    with pytest.raises(ValueError, match="'jax' is none of"):
        nl.install("jax")
