"""What the commonest calls on a 3x4 tensor cost in each dialect, beside the native API."""

import timeit

import ndloom as nl
from ndloom import mindspore, mxnet, torch

MODULES = {"ndloom": nl, "mxnet": mxnet.nd, "torch": torch, "mindspore": mindspore.ops}
# Each call, and how a dialect spells it if not in that way.
CALLS: dict[str, dict[str, str]] = {
    "a + b": {},
    "a * 2.5": {},
    "a[1]": {},
    "a[1] = 0": {},
    "a @ t": {"mxnet": "lib.dot(a, t)"},
    "a.exp()": {},
    "lib.exp(a)": {},
    "a.sum()": {},
    "a.mean(1)": {},
    "a.reshape((4, 3))": {},
    "a.shape": {},
}
CALLS_PER_SAMPLE = 2000
SAMPLES = 30


def main() -> None:
    print("| Call, in ns | Native | MXNet | PyTorch | MindSpore |\n|---|--:|--:|--:|--:|")
    for call, spellings in CALLS.items():
        timers = []
        for name, lib in MODULES.items():
            a, b, t = (nl.to_dialect(nl.ones(shape), name) for shape in [(3, 4), (3, 4), (4, 3)])
            scope = {"lib": lib, "a": a, "b": b, "t": t}
            timers.append(timeit.Timer(spellings.get(name, call), globals=scope))
        # Taking turns spreads any disturbance evenly.
        rounds = [[timer.timeit(CALLS_PER_SAMPLE) for timer in timers] for _ in range(SAMPLES)]
        medians = (sorted(column)[SAMPLES // 2] for column in zip(*rounds, strict=True))
        cells = (f"{seconds / CALLS_PER_SAMPLE * 1e9:.0f}" for seconds in medians)
        print(f"| `{call.removeprefix('lib.')}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
