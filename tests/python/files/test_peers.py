"""The real frameworks read our files. Each test needs a variable that names a Python with one."""

import argparse
import json
import os
import subprocess
import warnings

import ndloom as nl
import numpy as np
import pytest
from files.helpers import FIXTURES, SPECIAL, summarise, weights
from ndloom import mindspore as ms
from ndloom import mxnet as mx
from ndloom import torch
from support import DTYPES, LAYOUTS, random_tensor


def assert_read_back(framework, files):
    """`files` maps each path to the value that was saved there."""
    variable = f"NDLOOM_{framework.upper()}_PYTHON"
    if variable not in os.environ:
        pytest.skip(f"{variable} names no Python with {framework}")
    script = FIXTURES.with_name("peers") / f"with_{framework}.py"
    output = subprocess.check_output([os.environ[variable], "-B", script, *files], text=True)
    for (path, value), found in zip(
        files.items(), json.loads(output.splitlines()[-1]), strict=True
    ):
        assert found == summarise(value), path.name


def saved(folder, extension, dtypes, layouts=LAYOUTS):
    """Files of every dtype, layout and name, by `ndloom.save`."""
    values = {
        "dtypes": {dtype: random_tensor((2, 3), dtype) for dtype in dtypes},
        "layouts": {name: LAYOUTS[name](random_tensor((10, 10), "float32")) for name in layouts},
        "张量": weights(),
    }
    files = {folder / f"{name}{extension}": value for name, value in values.items()}
    for path, value in files.items():
        nl.save(path, value)
    return files


def test_pytorch(tmp_path):
    assert torch.optim.SGD  # Only classes that are imported are built.
    files = saved(tmp_path, ".pth", DTYPES)
    for name in ("checkpoint", "checkpoint_legacy", "views", "sparse"):
        with warnings.catch_warnings(action="ignore"):
            files[tmp_path / name] = torch.load(FIXTURES / f"torch/{name}.pth")
        torch.save(files[tmp_path / name], tmp_path / name)
    found = torch.load(SPECIAL / "objects.pth", weights_only=False)
    torch.save(found, tmp_path / "objects")
    momentum = found["optimizer"].state[found["model"][0].weight]
    mean = found["hyper_parameters"].mean
    files[tmp_path / "objects"] = [found["weights"], momentum["momentum_buffer"], mean]
    files[tmp_path / "namespace"] = {"w": torch.ones(1)}
    torch.save({"args": argparse.Namespace(lr=0.5, w=torch.ones(1))}, tmp_path / "namespace")
    assert_read_back("torch", files)


def test_safetensors(tmp_path):
    files = saved(tmp_path, ".safetensors", set(DTYPES) - {"complex128"})
    files[tmp_path / "nested"] = nl.load(FIXTURES / "torch/checkpoint.pth")
    nl.save(tmp_path / "nested", files[tmp_path / "nested"], metadata={"format": "pt"})
    assert_read_back("safetensors", files)


def test_mxnet(tmp_path):
    dtypes = ["bool", "float16", "float32", "float64", "int8", "int32", "int64", "uint8"]
    files = saved(tmp_path, ".params", dtypes, set(LAYOUTS) - {"0-d", "empty"})
    files[tmp_path / "list"] = [mx.nd.arange(6).reshape(2, 3)[1], mx.nd.ones(2, dtype=np.int8)]
    mx.nd.save(str(tmp_path / "list"), files[tmp_path / "list"])
    files[tmp_path / "numpy_shapes"] = {"scalar": nl.tensor(2.5), "empty": nl.zeros((0, 3))}
    nl.save(tmp_path / "numpy_shapes", files[tmp_path / "numpy_shapes"], "mxnet", numpy_shapes=True)
    assert_read_back("mxnet", files)


def test_mindspore(tmp_path):
    dtypes = [dtype for dtype in DTYPES if "complex" not in dtype]
    files = saved(tmp_path, ".ckpt", dtypes, set(LAYOUTS) - {"empty"})
    weight = ms.Parameter(ms.Tensor([[1.5, 2.5]]), "weight")
    extras = {"epoch": 3, "note": "张量"}
    ms.save_checkpoint([weight], str(tmp_path / "crc"), append_dict=extras, crc_check=True)
    files[tmp_path / "crc.ckpt"] = {"weight": weight, "epoch": nl.tensor(3)}
    files[tmp_path / "native_crc.ckpt"] = weights()
    nl.save(tmp_path / "native_crc.ckpt", weights(), checksum=True)
    assert_read_back("mindspore", files)
