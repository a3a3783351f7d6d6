"""Files written and read by PyTorch."""

import argparse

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


def write(folder):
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
        "refused_float8": torch.zeros(2, dtype=torch.float8_e4m3fn),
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


def read(path):
    # PyTorch's restricted reader stops at protocol 2; that file is one that this script wrote.
    restricted = "protocol5" not in path
    return summarise(torch.load(path, "cpu", weights_only=restricted), summarise_leaf)


if __name__ == "__main__":
    main("torch", write, read)
