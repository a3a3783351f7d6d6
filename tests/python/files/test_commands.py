"""`ndloom inspect` and `ndloom convert`."""

import io
import json
import sys

import ndloom as nl
import pytest
from files.helpers import EXTENSIONS, FIXTURES, expected_of, run_ndloom, summarise, weights
from ndloom import torch
from ndloom._cli import files as commands
from ndloom._cli import main

CHECKPOINT = FIXTURES / "torch/checkpoint.pth"


@pytest.fixture
def ndloom(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


def test_the_table(ndloom):
    value = {"embedding": nl.zeros((1000, 300)), "odd\x1b[2J": nl.tensor(3)}
    nl.save("a", value, metadata={"format": "pt"})
    assert ndloom("inspect", "a")[1].splitlines() == [
        "name        dtype    shape          size  device",
        "embedding   float32  (1000, 300)  1.2 MB  cpu",
        "odd\\x1b[2J  int64    ()              8 B  cpu",
        "metadata format: pt",
        "safetensors: 2 tensors, 300,001 elements, 1.2 MB",
    ]


def test_json_from_a_process_of_its_own():
    path = FIXTURES / "torch/devices.pth"
    listing = json.loads(run_ndloom("inspect", path, "--json").stdout)
    assert (listing["format"], listing["bytes"]) == ("pytorch", path.stat().st_size)
    last = {"name": "cuda:1", "dtype": "float32", "shape": [3], "bytes": 12, "device": "cuda:1"}
    assert listing["tensors"][2] == last


def test_a_tour_of_the_formats_changes_nothing(ndloom):
    names = [f"a{extension}" for extension in EXTENSIONS]
    nl.save(names[0], weights())
    for source, target in zip(names, [*names[1:], "last"], strict=True):
        assert ndloom("convert", source, target) == (0, "", "")
    assert len({nl.inspect(name).format for name in names}) == len(names)
    assert summarise(nl.load("last")) == summarise(weights())


def test_a_checkpoint_comes_back_from_safetensors_whole(ndloom):
    ndloom("convert", CHECKPOINT, "a.safetensors")
    ndloom("convert", "a.safetensors", "b.pth")
    assert repr(torch.load("b.pth")) == repr(torch.load(CHECKPOINT))
    ndloom("convert", FIXTURES / "torch/devices.pth", "c", "--format", "pytorch")
    assert [entry.device for entry in nl.inspect("c").tensors] == ["cpu", "cuda:0", "cuda:1"]


@pytest.mark.parametrize("source", [CHECKPOINT, FIXTURES / "mxnet/names.params"])
def test_transformers_finds_the_format_that_it_asks_for(ndloom, source):
    ndloom("convert", source, "a.safetensors")
    nl.save("b.safetensors", [nl.ones(1)])  # Its structure is metadata too.
    for name in ("a.safetensors", "b.safetensors"):
        assert nl.inspect(name).metadata == {"format": "pt"}


def test_a_file_of_objects_is_listed_and_converted(ndloom):
    source = FIXTURES / "torch/refused_module.pth"
    linear = "torch.nn.modules.linear.Linear"
    assert f"asks for {linear}\n" in ndloom("inspect", source)[1]
    assert json.loads(ndloom("inspect", source, "--json")[1])["unknown_names"] == [linear]
    assert ndloom("convert", source, "a.npz", "--flatten") == (0, "", "")
    assert summarise(nl.load("a.npz")) == summarise(nl.load(source).state)
    assert ndloom("convert", source, "a.safetensors") == (0, "", "")
    assert f"will import and call {linear}" in ndloom("convert", "a.safetensors", "b.pth")[2]
    converted, original = (torch.load(each, weights_only=False) for each in ("b.pth", source))
    assert repr(converted.state_dict()) == repr(original.state_dict())


def test_plain_values_are_dropped_only_on_request(ndloom, tmp_path):
    status, _, errors = ndloom("convert", CHECKPOINT, "a.npz")
    assert (status, "--flatten" in errors, list(tmp_path.iterdir())) == (1, True, [])
    assert ndloom("convert", CHECKPOINT, "a.npz", "--flatten", "--compress")[0] == 0
    assert summarise(nl.load("a.npz")) == expected_of("torch/checkpoint.pth")


def test_tensors_get_names_where_the_format_needs_them(ndloom):
    nl.save("a.npy", nl.arange(3))
    ndloom("convert", "a.npy", "a.ckpt", "--checksum")
    ndloom("convert", "a.ckpt", "b.npy")
    assert (list(nl.load("a.ckpt")), nl.inspect("a.ckpt").has_checksum) == (["0"], True)
    assert nl.load("b.npy").tolist() == [0, 1, 2]
    assert "not 3" in ndloom("convert", FIXTURES / "mxnet/list.params", "c.npy")[2]


def test_a_file_converts_onto_itself_with_its_metadata(ndloom):
    nl.save("a", weights(), metadata={"k": "v"})
    assert ndloom("convert", "a", "a")[0] == 0
    assert (nl.inspect("a").metadata, summarise(nl.load("a"))) == ({"k": "v"}, summarise(weights()))


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["inspect", "absent"], 1, "No such file or directory: 'absent'"),
        (["convert", FIXTURES / "torch/refused_module.pth", "a.npz"], 1, "--flatten"),
        (["convert", FIXTURES / "torch/dtypes.pth", "a"], 1, "complex128"),
        (["convert", FIXTURES / "mxnet/sparse.params", "a"], 0, "dense"),
        (["convert", FIXTURES / "mxnet/numpy_shapes.params", "a.params"], 1, "--numpy-shapes"),
    ],
)
def test_failures_and_warnings_are_plain_lines(ndloom, arguments, status, words):
    found, output, errors = ndloom(*arguments)
    assert (found, output) == (status, "")
    assert all(line.startswith("ndloom: ") for line in errors.splitlines())
    assert words in errors


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_gets_the_progress_bar(ndloom, monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(commands, "_QUIET_SECONDS", 0)
    ndloom("convert", CHECKPOINT, "a")
    for label in ("reading", "writing"):
        assert (f"{label} [{'#' * 30}] 100%" in screen.getvalue()) == is_terminal
