"""Records what PyTorch's `stft` and `istft` give. Run it with a Python that has PyTorch."""

import json
from pathlib import Path

import torch

# The function, the input's shape and kind, the window's length and kind, and the options.
CASES = [
    ("stft", [9], "f", None, {"n_fft": 8}),
    ("stft", [2, 7], "f", (4, "f"), {"n_fft": 4, "hop_length": 3, "normalized": True}),
    ("stft", [9], "f", (2, "f"), {"n_fft": 5, "win_length": 2, "hop_length": 4}),
    ("stft", [9], "f", None, {"n_fft": 6, "win_length": 3, "hop_length": 2, "center": False}),
    ("stft", [6], "f", (4, "f"), {"n_fft": 4, "hop_length": 3, "onesided": False}),
    ("stft", [6], "c", (4, "f"), {"n_fft": 4, "hop_length": 3, "pad_mode": "constant"}),
    ("stft", [6], "f", (4, "c"), {"n_fft": 4, "hop_length": 3, "pad_mode": "replicate"}),
    ("stft", [6], "f", (4, "f"), {"n_fft": 4, "hop_length": 6, "pad_mode": "circular"}),
    (
        "stft",
        [8],
        "f",
        (2, "f"),
        {"n_fft": 6, "hop_length": 2, "win_length": 2, "center": False, "align_to_window": True},
    ),
    ("istft", [5, 4], "c", None, {"n_fft": 8}),
    ("istft", [2, 3, 3], "c", (5, "f"), {"n_fft": 5, "hop_length": 2, "normalized": True}),
    ("istft", [4, 3], "c", (3, "f"), {"n_fft": 6, "win_length": 3, "hop_length": 2, "length": 5}),
    ("istft", [3, 3], "c", (4, "f"), {"n_fft": 4, "hop_length": 3, "length": 11}),
    ("istft", [4, 3], "c", (4, "f"), {"n_fft": 4, "hop_length": 3, "center": False}),
    ("istft", [4, 3], "c", (4, "c"), {"n_fft": 4, "hop_length": 2, "return_complex": True}),
]


def draw(shape, kind):
    values = torch.randint(1, 10, [*shape, 2]).double()
    return torch.view_as_complex(values) if kind == "c" else values[..., 0]


def written(x):
    parts = [x.real, x.imag] if x.is_complex() else [x]
    return [part.round(decimals=6).tolist() for part in parts]


def record(name, shape, kind, window, options):
    x = draw(shape, kind)
    weights = window and draw(window[:1], window[1])
    always = {"return_complex": True} if name == "stft" else {}
    result = getattr(torch, name)(x, window=weights, **options, **always)
    return [name, options, written(x), window and written(weights), written(result)]


if __name__ == "__main__":
    torch.manual_seed(0)
    lines = [json.dumps(record(*case), separators=(",", ":")) for case in CASES]
    Path(__file__).with_name("recorded_stft.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
