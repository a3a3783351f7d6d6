"""Files written and read by PyTorch."""

import argparse
import collections
import pathlib
import zipfile
from unittest import mock

import numpy as np
import torch
from common import REALS, extremes, main, summarise, summary


def every_dtype():
    tensors = {name: torch.tensor(extremes(name)) for name in [*REALS, "complex64", "complex128"]}
    return {**tensors, "bfloat16": tensors["float32"].bfloat16()}


def checkpoint():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.randn(4, 3)).square().sum().backward()
    optimizer.step()
    return {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "parameter": model[0].weight,
        "frozen": torch.nn.Parameter(torch.ones(2), requires_grad=False),
        "tracked": torch.ones(2, requires_grad=True),
        "plain": [None, True, -3, 2**70, 0.25, "张量", b"\x00\xff", (1, "a"), {7}, 1 + 2j],
        "described": [torch.Size([2, 3]), torch.float16, torch.device("cuda:1")],
    }


class AttributeDict(dict):
    """Lightning keeps its hyperparameters in such a class."""


class Program(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(2, 1))
        self.register_buffer("shift", torch.tensor([0.5]))
        self.sizes, self.names = [1, 2], {"a": 1}

    def forward(self, x):
        return self.layers(x) + self.shift


class OnDevice:
    """Pickles as a tensor does on a device that has no storages."""

    def __init__(self, source, *arguments):
        self.rebuild = getattr(torch._utils, f"_rebuild_device_tensor_from_{source}"), arguments

    def __reduce__(self):
        return self.rebuild


def objects():
    torch.manual_seed(0)
    layer = torch.nn.Linear(2, 1)
    model = torch.nn.Sequential(layer, torch.nn.ReLU(), layer)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5, momentum=0.9)
    layer(torch.tensor([1.0, 2.0])).backward()
    optimizer.step()
    tree = argparse.Namespace(children=[argparse.Namespace(weight=torch.ones(1))])
    tree.children[0].parent = tree
    return {
        "model": model,
        "weights": model.state_dict(),
        "optimizer": optimizer,
        "scheduler": torch.optim.lr_scheduler.StepLR(optimizer, 3),
        "hyper_parameters": AttributeDict(rate=0.5, mean=torch.arange(2.0)),
        "tree": tree,
        "others": [pathlib.PosixPath("/a"), collections.deque([1], 2), np.array(["cat", "dog"])],
    }


def float8_codes():
    codes = torch.arange(256, dtype=torch.uint8).view(16, 16)
    names = [name for name in dir(torch) if name.startswith("float8")]
    return {name: codes.clone().view(getattr(torch, name)) for name in names}


def write_special(folder):
    """Files that PyTorch's restricted reader does not give back as a tree of tensors."""
    folder.mkdir(exist_ok=True)
    torch.save(objects(), folder / "objects.pth")
    # The legacy format quotes the source of a module's class, and its path.
    with mock.patch("torch.serialization.get_source_lines_and_file", return_value=([], 0, "a.py")):
        torch.save(
            torch.nn.Sequential(torch.nn.Linear(2, 1)),
            folder / "module_legacy.pth",
            _use_new_zipfile_serialization=False,
        )

    codes = float8_codes()
    floats = {name: x.float() for name, x in codes.items()}
    torch.save(
        {"codes": codes, "floats": floats, "row": codes["float8_e4m3fn"].t()[3]},
        folder / "float8.pth",
    )
    values = torch.tensor([1.5, -2.0])
    on_device = [
        OnDevice("cpu_tensor", values, torch.float32, "xla:0", True),
        OnDevice("numpy", values.numpy(), torch.bfloat16, "xla:1", False),
    ]
    torch.save(on_device, folder / "xla.pth")

    program = Program().eval()
    torch.save(program.state_dict(), folder / "script_weights.pth")
    torch.jit.script(program).save(folder / "script.pt")
    torch.jit.trace(lambda x: x + values, torch.ones(2)).save(f"{folder}/script_constants.pt")
    for name in ("script.pt", "script_constants.pt"):
        drop_debugging_notes(folder / name)


def drop_debugging_notes(path):
    """They name the folders of the machine that wrote them."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if "debug" not in name}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def write(folder):
    write_special(folder.with_name("torch_special"))
    base = torch.arange(12.0)
    views = {"base": base, "columns": base.view(3, 4).t()[1:], "repeated": base[5].expand(2, 2)}
    shapes = {"scalar": torch.tensor(2.5), "empty": torch.zeros(0, 3)}
    z = torch.tensor([1 + 2j, 3 - 4j])
    lazy = {"conjugated": z.conj(), "negated": z.clone().conj().imag}
    matrix = torch.tensor([[0, 1.5, 0], [0, 0, 0], [2, 0, -3]])
    contents = {
        "dtypes": every_dtype(),
        "views": {**views, **shapes, **lazy},
        "checkpoint": checkpoint(),
        "sparse": {"coo": matrix.to_sparse(), "csr": matrix.to_sparse_csr()},
        "refused_namespace": {"arguments": argparse.Namespace(rate=0.1), "weight": matrix},
        "refused_module": torch.nn.Linear(1, 1),
    }
    for name, value in contents.items():
        torch.save(value, folder / f"{name}.pth")
    for name in ("views", "checkpoint"):
        path = folder / f"{name}_legacy.pth"
        torch.save(contents[name], path, _use_new_zipfile_serialization=False)
    torch.save(contents["checkpoint"], folder / "checkpoint_protocol5.pth", pickle_protocol=5)
    torch.serialization.set_crc32_options(False)
    torch.save(matrix, folder / "without_crc.pth")
    torch.serialization.set_crc32_options(True)

    # A tagger makes PyTorch write what it would on a machine with two cards.
    places = {2: "cuda:0", 3: "cuda:1"}
    torch.serialization.register_package(
        0, lambda storage: places.get(storage.nbytes() // 4), lambda storage, location: None
    )
    on_cards = {"cpu": torch.arange(1.0), "cuda:0": torch.arange(2.0), "cuda:1": torch.arange(3.0)}
    torch.save(on_cards, folder / "devices.pth")


def summarise_leaf(value):
    if not isinstance(value, torch.Tensor):
        return None
    dense = value.detach().to_dense().resolve_conj().resolve_neg()
    elements = dense.flatten().clone(memory_format=torch.contiguous_format).view(torch.uint8)
    return summary(str(value.dtype).removeprefix("torch."), value.shape, elements.numpy().tobytes())


def read_objects(path):
    """The tensors of `objects()`, reached through the real classes."""
    found = torch.load(path, weights_only=False)
    model, optimizer, tree = found["model"], found["optimizer"], found["tree"]
    assert model[0] is model[2]
    assert found["scheduler"].optimizer is optimizer
    assert tree.children[0].parent is tree
    assert found["others"][2].tolist() == ["cat", "dog"]
    momentum = optimizer.state[model[0].weight]["momentum_buffer"]
    return [model.state_dict(), momentum, found["hyper_parameters"]["mean"]]


def read(path):
    if "objects" in path:
        return summarise(read_objects(path), summarise_leaf)
    if "namespace" in path:
        with torch.serialization.safe_globals([argparse.Namespace]):
            return summarise(vars(torch.load(path)["args"]), summarise_leaf)
    # PyTorch's restricted reader stops at protocol 2; that file is one that this script wrote.
    restricted = "protocol5" not in path
    return summarise(torch.load(path, "cpu", weights_only=restricted), summarise_leaf)


if __name__ == "__main__":
    main("torch", write, read)
