"""Files that the real frameworks wrote: published samples, and our own small fixtures."""

import collections
import contextlib
import io
import itertools
import json
import os
import pickle
from pathlib import Path

import ndloom as nl
import numpy as np
import pytest
from files.helpers import FIXTURES, SPECIAL, expected_of, summarise
from ndloom import torch
from support import run_python


def cases(folder):
    expected = json.loads((folder / "expected.json").read_text())
    return [
        pytest.param(folder / name, tensors, id=f"{folder.name}/{name}")
        for name, tensors in expected.items()
    ]


def sample_cases():
    if "NDLOOM_SAMPLES" in os.environ:
        return cases(Path(os.environ["NDLOOM_SAMPLES"]))
    skip = pytest.mark.skip(reason="NDLOOM_SAMPLES names no folder of published files")
    return [pytest.param(None, None, marks=skip, id="samples")]


FIXTURE_CASES = [
    case for path in sorted(FIXTURES.glob("*/expected.json")) for case in cases(path.parent)
]


@pytest.mark.parametrize(("path", "expected"), [*sample_cases(), *FIXTURE_CASES])
def test_a_file_holds_what_its_framework_reads(path, expected):
    is_sparse = "sparse" in path.name
    with pytest.warns(UserWarning, match="dense") if is_sparse else contextlib.nullcontext():
        assert summarise(nl.load(path)) == expected
        with path.open("rb") as file:
            assert summarise(nl.load(file)) == expected
    listed = {
        entry.name: (entry.dtype.name, list(entry.shape)) for entry in nl.inspect(path).tensors
    }
    assert listed == {name: (found["dtype"], found["shape"]) for name, found in expected.items()}


@pytest.mark.parametrize("variant", ["", "_legacy", "_protocol5"])
def test_a_training_checkpoint_keeps_its_structure_and_plain_values(variant):
    loaded = nl.load(FIXTURES / f"torch/checkpoint{variant}.pth")
    plain = [None, True, -3, 2**70, 0.25, "张量", b"\x00\xff", (1, "a"), {7}, 1 + 2j]
    assert repr(loaded["plain"]) == repr(plain)
    assert loaded["described"] == [(2, 3), nl.float16, nl.gpu(1)]
    assert type(loaded["model"]) is collections.OrderedDict
    assert loaded["model"]._metadata["1"] == {"version": 2}
    assert list(loaded["optimizer"]["state"]) == [0, 1, 2, 3]
    assert loaded["optimizer"]["param_groups"][0]["betas"] == (0.9, 0.999)
    flags = [loaded[name].requires_grad for name in ("parameter", "frozen", "tracked")]
    assert flags == [True, False, True]
    loaded["model"]["0.weight"][...] = 7
    assert loaded["parameter"].tolist() == [[7] * 3] * 2


@pytest.mark.parametrize("name", ["views.pth", "views_legacy.pth"])
def test_views_of_one_storage_still_share_it(name):
    loaded = nl.load(FIXTURES / "torch" / name)
    loaded["base"][5] = -1
    assert loaded["columns"].strides == (1, 4)
    assert loaded["columns"][0].tolist() == [1, -1, 9]
    assert loaded["repeated"].tolist() == [[-1, -1], [-1, -1]]


def test_mindspores_strings_and_safetensors_metadata():
    assert nl.load(FIXTURES / "mindspore/appended.ckpt")["note"] == "张量 run"
    assert nl.inspect(FIXTURES / "mindspore/crc.ckpt").has_checksum
    assert nl.inspect(FIXTURES / "safetensors/dtypes.safetensors").metadata == {"format": "pt"}


@pytest.mark.parametrize(
    ("name", "cause", "words"),
    [
        ("torch/refused_namespace.pth", "refused", "argparse.Namespace"),
        ("torch/refused_module.pth", "refused", "torch.nn.modules.linear.Linear"),
        ("mindspore/refused_encrypted.ckpt", "unsupported", "encrypted"),
    ],
)
def test_what_cannot_be_loaded_is_named(name, cause, words):
    with pytest.raises(nl.FormatError, match=words) as raised:
        nl.load(FIXTURES / name, records=False)
    assert pickle.loads(pickle.dumps(raised.value)).cause == cause


@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "<u8", "f2", ">f8", "c8", ">c16"])
@pytest.mark.parametrize("order", "CF")
def test_numpy_reads_ours_and_we_read_its(dtype, order, tmp_path):
    array = np.array(np.arange(24).reshape(2, 3, 4), dtype, order=order)
    np.save(tmp_path / "theirs.npy", array)
    np.savez_compressed(tmp_path / "theirs.npz", 权重=array, scalar=array[1, 1, 1])
    nl.save(tmp_path / "ours.npy", nl.load(tmp_path / "theirs.npy"))
    nl.save(tmp_path / "ours.npz", nl.load(tmp_path / "theirs.npz"), compress=order == "F")
    native = array.astype(array.dtype.newbyteorder("="))
    np.testing.assert_array_equal(np.load(tmp_path / "ours.npy"), native, strict=True)
    with np.load(tmp_path / "ours.npz") as archive:
        np.testing.assert_array_equal(archive["权重"], native, strict=True)
        np.testing.assert_array_equal(archive["scalar"], native[1, 1, 1], strict=True)


@pytest.mark.parametrize("axes", list(itertools.permutations(range(3))))
def test_a_numpy_pickle_in_any_order_of_axes(axes):
    array = np.arange(24.0).reshape(2, 3, 4).transpose(axes)
    loaded = nl.load(io.BytesIO(pickle.dumps([array], 5)))
    np.testing.assert_array_equal(loaded[0], array, strict=True)


def assert_same_floats(wide, expected):
    assert wide.dtype == nl.bfloat16
    assert repr(wide.tolist()) == repr(expected.tolist())  # Tells the zeros apart.


@pytest.mark.parametrize("mmap", [False, True])
def test_every_float8_value_is_what_pytorch_widens_it_to(mmap):
    with pytest.warns(UserWarning, match="float8.*bfloat16"):
        loaded = nl.load(SPECIAL / "float8.pth", mmap=mmap)
    assert len(loaded["codes"]) == 5
    for name, wide in loaded["codes"].items():
        assert_same_floats(wide, loaded["floats"][name])
    assert_same_floats(loaded["row"], loaded["floats"]["float8_e4m3fn"][:, 3])
    loaded["row"][1] = 1000
    assert loaded["codes"]["float8_e4m3fn"][1, 3] == 1000


@pytest.mark.filterwarnings("ignore:float8")
@pytest.mark.parametrize(
    ("code", "name"),
    {
        "E4M3": "e4m3fn",
        "E4M3FNUZ": "e4m3fnuz",
        "E5M2": "e5m2",
        "E5M2FNUZ": "e5m2fnuz",
        "E8M0": "e8m0fnu",
    }.items(),
)
def test_float8_in_safetensors(code, name):
    entry = {"dtype": f"F8_{code}", "shape": [16, 16], "data_offsets": [0, 256]}
    header = json.dumps({"w": entry}).encode()
    content = len(header).to_bytes(8, "little") + header + bytes(range(256))
    expected = nl.load(SPECIAL / "float8.pth")["floats"][f"float8_{name}"]
    assert_same_floats(nl.load(io.BytesIO(content))["w"], expected)
    assert nl.inspect(io.BytesIO(content)).tensors[0][1:4] == (nl.bfloat16, (16, 16), 512)


def test_tensors_of_devices_that_have_no_storages():
    loaded = nl.load(SPECIAL / "xla.pth")
    found = [(x.tolist(), x.dtype, x.requires_grad) for x in loaded]
    assert found == [([1.5, -2], nl.float32, True), ([1.5, -2], nl.bfloat16, False)]
    assert [entry.device for entry in nl.inspect(SPECIAL / "xla.pth").tensors] == ["xla:0", "xla:1"]


def test_a_torchscript_archive_gives_its_state_dict_and_constants():
    with pytest.warns(UserWarning, match="TorchScript"):
        weights, constants = (nl.load(SPECIAL / f"script{x}.pt") for x in ("", "_constants"))
    assert summarise(weights) == summarise(nl.load(SPECIAL / "script_weights.pth"))
    assert {name: x.tolist() for name, x in constants.items()} == {"CONSTANTS.c0": [1.5, -2]}
    assert nl.inspect(SPECIAL / "script.pt").format == "torchscript"
    with pytest.raises(RuntimeError, match="TorchScript"):
        torch.load(SPECIAL / "script.pt")


def test_numpy_is_not_needed(tmp_path):
    nl.save(tmp_path / "a.pth", {"array": np.arange(3), "best": np.float32(0.5)})
    program = f"""
        import sys
        sys.modules["numpy"] = None
        print([x.tolist() for x in nl.load({str(tmp_path / "a.pth")!r}).values()])"""
    assert run_python(program) == "[[0, 1, 2], 0.5]"


@pytest.mark.parametrize("name", ["protocol0", "protocol2", "protocol5", "sparse"])
def test_pythons_pickle_opens_mxnets_under_install(name):
    program = f"""
        import json, pickle
        from files.helpers import summarise
        nl.install()
        with open({str(FIXTURES / "mxnet" / name)!r} + ".pickle", "rb") as file:
            loaded = pickle.load(file)
        import mxnet
        first = next(iter(loaded.values()))
        assert type(first) is mxnet.nd.NDArray and (first + first).context == mxnet.cpu()
        print(json.dumps(summarise(loaded)))"""
    search = os.pathsep.join([str(FIXTURES.parents[1]), os.environ.get("PYTHONPATH", "")])
    assert json.loads(run_python(program, PYTHONPATH=search)) == expected_of(f"mxnet/{name}.pickle")
