"""The Fourier transforms that are timed: single lines and batches, round and awkward lengths."""

import functools
import warnings
from typing import Any

import numpy as np

SHAPES = [
    (256,),
    (4096,),
    (1 << 16,),
    (1 << 20,),
    (1 << 22,),
    (1_000_003,),
    (4096, 256),
    (3000, 400),
    (1024, 1024),
    (64, 16384),
]


def load(name: str, shape: tuple[int, ...], lib: Any) -> list[Any]:
    # The libraries' results are compared by their real parts.
    warnings.simplefilter("ignore", np.exceptions.ComplexWarning)
    real, imaginary = np.random.default_rng(0).standard_normal((2, *shape), np.float32)
    values = real if name.startswith("rfft") else real + 1j * imaginary
    return [getattr(lib.fft, name), lib.own(values)]


# Each case's name, and what makes its function and its input.
TRANSFORMS = [
    (f"{name} {'x'.join(map(str, shape))}", functools.partial(load, name, shape))
    for name, shape in [
        *((name, shape) for name in ("fft", "rfft") for shape in SHAPES),
        ("irfft", (3000, 201)),
        ("fft2", (1024, 1024)),
        ("rfft2", (64, 224, 224)),
    ]
]
