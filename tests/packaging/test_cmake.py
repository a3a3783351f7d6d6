"""The C++ library in another CMake project. `make test-cmake` builds it first."""

import re
import subprocess
from pathlib import Path

import ndloom as nl
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
CONSUMER = Path(__file__).parent / "consumer"
# What the manual's fragments take as given.
PRELUDE = """
#include <ndloom/io.h>
#include <ndloom/ndloom.h>
#include <ndloom/nn.h>
#include <ndloom/schedules.h>
#include <iostream>
using namespace ndloom;
const Tensor a = ones({4}), b = zeros({4}), w = ones({2, 3});
nn::Linear model(2, 3);
"""


def build_consumer(folder, *settings):
    cache = (ROOT / "build/dev/CMakeCache.txt").read_text()
    compiler = re.search("CMAKE_CXX_COMPILER:.*", cache)[0]
    options = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", f"-D{compiler}", *settings]
    subprocess.run(["cmake", "-S", CONSUMER, "-B", folder, *options], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    return folder


def check_fine_tuning(program, folder):
    generator = np.random.default_rng(0)
    inputs, targets = generator.standard_normal((200, 5)), generator.standard_normal(200)
    tensors = {"inputs": inputs, "targets": targets, "weight": np.zeros(5)}
    nl.save(folder / "in.pth", {name: nl.tensor(x) for name, x in tensors.items()} | {"steps": 7})
    subprocess.run([program, folder / "in.pth", folder / "out.safetensors"], check=True)
    saved = nl.load(folder / "out.safetensors")
    assert saved["steps"] == 307
    best = np.linalg.lstsq(inputs, targets, rcond=None)[0]
    np.testing.assert_allclose(saved["weight"].numpy(), best, atol=1e-9)


@pytest.fixture(scope="module")
def installed_consumer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    install = ["--install", ROOT / "build/dev", "--component", "library", "--prefix", folder / "a"]
    subprocess.run(["cmake", *install], check=True)
    prefix = (folder / "a").rename(folder / "moved")
    for file in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        settings = re.sub("#.*", "", file.read_text())
        assert not re.search(r"""[\s"';=]/\w""", settings), f"an absolute path in {file}"

    pages = "".join(
        path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    )
    blocks = re.findall(r"^```cpp\n(.*?)```", pages, re.S | re.M)
    bodies = "".join("{\n" + re.sub(r"#include.*", "", block) + "}\n" for block in blocks)
    includes = "".join(re.findall(r"#include.*\n", "".join(blocks)))
    (folder / "manual.cpp").write_text(f"{includes}{PRELUDE}int main() {{\n{bodies}}}\n")
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DMORE_PROGRAMS={folder / 'manual.cpp'}"]
    return build_consumer(folder / "build", *settings)


def test_an_installed_copy_trains_a_checkpoint(installed_consumer, tmp_path):
    check_fine_tuning(installed_consumer / "fine_tune", tmp_path)
    assert (
        "python" not in subprocess.check_output(["ldd", installed_consumer / "fine_tune"]).decode()
    )


def test_pkg_config_builds_the_same_program(installed_consumer, tmp_path):
    (found,) = installed_consumer.parent.glob("moved/**/ndloom.pc")
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", found], text=True).split()
    command = ["c++", "-std=c++20", CONSUMER / "fine_tune.cpp", *flags, "-o", tmp_path / "program"]
    subprocess.run(command, check=True)
    check_fine_tuning(tmp_path / "program", tmp_path)


def test_the_manuals_cpp_runs(installed_consumer, tmp_path):
    output = subprocess.check_output([installed_consumer / "manual"], cwd=tmp_path, text=True)
    assert output.startswith("tensor([")
    assert "weight (2, 3)" in output


def test_a_subdirectory_trains_a_checkpoint(tmp_path):
    # Beside build/dev, so that ccache knows the library's objects.
    settings = [f"-DNDLOOM_SOURCE={ROOT}", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"]
    check_fine_tuning(build_consumer(ROOT / "build/consumer", *settings) / "fine_tune", tmp_path)
