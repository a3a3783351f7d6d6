"""Files written and read by safetensors, through PyTorch."""

import torch
from common import main
from safetensors.torch import load_file, save_file
from with_torch import every_dtype, summarise_leaf


def write(folder):
    typed = every_dtype()
    del typed["complex128"]
    save_file(typed, folder / "dtypes.safetensors", metadata={"format": "pt"})
    shapes = {"scalar": torch.tensor(2.5), "empty": torch.zeros(0, 3), '权重 "a"': torch.ones(1)}
    save_file(shapes, folder / "shapes.safetensors")


def read(path):
    return {name: summarise_leaf(value) for name, value in load_file(path).items()}


main("safetensors", write, read)
