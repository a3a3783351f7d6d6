"""What the compiler says of the public headers."""

import inspect
import os
import re
import subprocess
import tomllib
import typing
from pathlib import Path

import ndloom as nl
import pytest

ROOT = Path(__file__).parents[2]
HEADERS = sorted(path.name for path in (ROOT / "include/ndloom").glob("*.h"))


def complaints(source, *options):
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", f"-I{ROOT}/include"]
    done = subprocess.run(
        [*command, *options, "-xc++", "-"], input=source, capture_output=True, text=True
    )
    return done.stderr


def warnings_for(statements):
    return complaints(
        f"#include <ndloom/ndloom.h>\nusing namespace ndloom;\nvoid f(Tensor x) {{ {statements}; }}"
    )


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("max(x, 0.0)", "maximum(x, value)"),
        ("x.min(1.5F)", "minimum(x, value)"),
        ("sum(x, true)", "sum(x, {}, true)"),
        ("NoGrad()", "NoGrad guard;"),
    ],
)
def test_a_trap_draws_a_warning_that_names_the_right_call(statement, advice):
    said = warnings_for(statement)
    assert advice in next(line for line in said.splitlines() if "warning:" in line)
    assert "error:" not in said


def test_the_right_calls_draw_none():
    assert not warnings_for(
        "max(x, 0); maximum(x, 0.0); sum(x, {}, true); sum(x, x.shape().size() - 1); NoGrad guard"
    )


def test_cpp_has_every_name_of_python():
    """Those that it spells differently are in the manual's table."""
    manual = (ROOT / "docs/cpp.md").read_text()
    table = re.search(r"\| Python \| C\+\+ \|\n(.*?)\n\n", manual, re.S)[1]
    explained = set(re.findall(r"\w+", " ".join(row.split("|")[1] for row in table.splitlines())))
    lines = [f"#include <ndloom/{name}>" for name in HEADERS]
    lines.append("namespace all { using namespace ndloom; using namespace ndloom::io; }")
    scopes = {
        "all": nl,
        "ndloom::linalg": nl.linalg,
        "ndloom::fft": nl.fft,
        "ndloom::random": nl.random,
    }
    for index, (scope, module) in enumerate(scopes.items()):
        for name in set(getattr(module, "__all__", dir(module))) - set(dir(typing)):
            if (
                name[0] != "_"
                and name not in explained
                and inspect.isroutine(getattr(module, name))
            ):
                lines.append(f"namespace found{index} {{ using {scope}::{name}; }}")
    methods = [name for name in dir(nl.empty(1)) if name[0] != "_" and name not in explained]
    lines += [
        "struct Found : ndloom::Tensor {",
        *(f"using Tensor::{name};" for name in methods),
        "};",
    ]
    assert len(lines) > 400
    assert not complaints("\n".join(lines), "-Wall", "-Wextra", "-Wpedantic")


def test_every_statement_of_the_version_agrees():
    stated = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert stated == nl.__version__
    assert not warnings_for(f'static_assert(std::string_view(NDLOOM_VERSION_STRING) == "{stated}")')
