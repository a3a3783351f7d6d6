"""What the benchmark knows of one thing that it times."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

K, M = 1 << 10, 1 << 20
EAGER = ("numpy", "torch")


@dataclass(frozen=True, eq=False)
class Case:
    group: str
    name: str
    function: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    dtype: str = "float32"
    peers: tuple[str, ...] = EAGER
    # The least work: arrays like the first input that must be read or written, or multiply-adds.
    arrays_moved: float = 0
    multiply_adds: float = 0
    # How many of the inputs, from the first, are parameters to train.
    parameters: int = 0
    shared: bool = False
    threads: int | None = None
    # Whether ndloom may share one operation between threads.
    split: bool = True
    device: str = "cpu"
    # Makes the inputs for a library, in place of random ones of `shapes`.
    load: Callable[[Any], list[Any]] | None = None
    # How far the libraries' values may differ, as a share of the largest.
    tolerance: float = 1e-4
    # Whether each of a run of tiny results stays alive until the run ends.
    keeps_all: bool = False
    # Times are given for each of this many steps.
    steps: int = 1

    @property
    def key(self) -> str:
        return f"{self.group}: {self.name}"

    @property
    def bytes_moved(self) -> int:
        if not self.arrays_moved:
            return 0
        return round(self.arrays_moved * math.prod(self.shapes[0]) * int(self.dtype[-2:]) / 8)
