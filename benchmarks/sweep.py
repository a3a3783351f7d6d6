"""Times a few formulas at sizes from 1 to 100M beside NumPy, to show cliffs at thresholds."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import ndloom as nl
import numpy as np
from run import format_time

FORMULAS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "a + b": lambda lib, a, b: a + b,
    "a * exp(-b * b) + 1": lambda lib, a, b: a * lib.exp(-b * b) + 1,
    "abs(a - b).max()": lambda lib, a, b: abs(a - b).max(),
    "sum": lambda lib, a, b: a.sum(),
}
SIZES = [1, 11, 101, 1_001, 5_003, 16_001, 17_001, 33_001, 70_001, 150_001, 400_009, 1_000_003]
SIZES += [3_000_017, 7_000_003, 20_000_003, 100_000_007]


def seconds(formula: Callable[..., Any], lib: Any, arrays: list[Any]) -> float:
    samples: list[float] = []
    deadline = time.perf_counter() + 0.1
    while len(samples) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        result = formula(lib, *arrays)
        if lib is nl:
            result.wait()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def main() -> None:
    print(f"| Elements | {' | '.join(f'`{name}`' for name in FORMULAS)} |")
    print("|--:" * (len(FORMULAS) + 1) + "|")
    for size in SIZES:
        theirs = list(np.random.default_rng(0).random((2, size), np.float32))
        ours = [nl.tensor(array) for array in theirs]
        cells = []
        for formula in FORMULAS.values():
            own = seconds(formula, nl, ours)
            cells.append(f"{format_time(own)}, {seconds(formula, np, theirs) / own:.1f}x")
        print(f"| {size:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
