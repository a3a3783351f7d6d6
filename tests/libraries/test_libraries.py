"""Libraries that are written for the frameworks, installed only by the manual's commands."""

import json
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import ndloom
import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
RECORDED = json.loads((HERE / "recorded.json").read_text())
# Every so many of the architectures.
SAMPLE_STEP = 12


def output_of(command, folder):
    settings = {**os.environ, "PIP_CONSTRAINT": str(HERE / "constraints.txt")}
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def readme_commands(word, page="README.md"):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.S)
    block = next(each for each in blocks if word in each)
    return ["sh", "-ec", "\n".join(line for line in block.splitlines() if word in line)]


def install_into(folder, page):
    """Makes it as `make build` leaves a checkout, and then installs the libraries."""
    venv.create(folder / ".venv", with_pip=True, symlinks=True)
    next(folder.glob(".venv/lib/*/site-packages")).joinpath("ndloom").symlink_to(ndloom.__path__[0])
    command = folder / ".venv/bin/ndloom"
    script = Path(sys.executable).with_name("ndloom").read_text()
    command.write_text(script.replace(sys.prefix, str(folder / ".venv")))
    command.chmod(0o755)
    (folder / "examples").symlink_to(ROOT / "examples")
    output_of(readme_commands("pip install", page), folder)
    return folder


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return install_into(tmp_path_factory.mktemp("checkout"), "README.md")


def test_the_readmes_commands_work_without_pytorch(checkout):
    assert not list(checkout.glob(".venv/lib/*/site-packages/torch"))
    (expected, _), text = (
        RECORDED["distilgpt2"]["greedy"],
        output_of(readme_commands("ndloom run"), checkout),
    )
    assert text.strip() == expected.strip()


def assert_agrees(found, recorded):
    if isinstance(recorded, dict):
        assert found.keys() == recorded.keys()
        found, recorded = [*found.values()], [*recorded.values()]
    if isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_agrees(*pair)
    else:
        assert found == (
            pytest.approx(recorded, 1e-4, 1e-4) if type(recorded) is float else recorded
        )


@pytest.mark.parametrize("name", RECORDED)
def test_a_program_gives_what_it_gave_on_pytorch(checkout, name):
    text = output_of([".venv/bin/ndloom", "run", HERE / "programs.py", name], checkout)
    assert_agrees(json.loads(text.splitlines()[-1])[name], RECORDED[name])


def test_a_sample_of_architectures_agrees_with_pytorch(checkout):
    record = HERE / "architectures.json"
    names = [*json.loads(record.read_text())][::SAMPLE_STEP]
    script = [".venv/bin/ndloom", "run", HERE / "architectures.py"]
    text = output_of([*script, "compare", record, *names], checkout)
    assert text.splitlines()[-1] == f"{len(names)} of {len(names)} agree", text


def test_gluoncv_gives_what_it_gave_on_mxnet(tmp_path):
    script = HERE / "gluoncv_models.py"
    command = [".venv/bin/ndloom", "run", "--dialects", "mxnet", script]
    text = output_of(command, install_into(tmp_path, "docs/mxnet.md"))
    assert_agrees(
        json.loads(text.splitlines()[-1]), json.loads(script.with_suffix(".json").read_text())
    )
