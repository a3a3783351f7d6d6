"""Times programs that must cost only what they touch, in the PyTorch dialect beside PyTorch."""

import argparse
import ctypes
import gc
import importlib
import json
import math
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

DIALECT = "ndloom.torch"
STEPS = 512
ELEMENTS = 10**7
MASK_SHAPE = (6000, 8000)
SECONDS_PER_CASE = 0.6


@dataclass
class Case:
    """`run` is timed `calls` times in a row, with the wait for its result, a tensor."""

    run: Callable[[], Any]
    calls: int = 1
    before: Callable[[], object] = lambda: None
    after: Callable[[], object] = lambda: None


def pattern(torch: Any, *shape: int) -> Any:
    """Floats in [0, 1) that both libraries agree on."""
    period, size = (torch.arange(1009) * 7919 % 1009).float() / 1009, math.prod(shape)
    return period.repeat(size // 1009 + 1)[:size].reshape(shape)


def recurrence(steps_of: Callable[[Any], Iterable[Any]], torch: Any) -> Case:
    x = pattern(torch, STEPS, 32, 128).requires_grad_()

    def run() -> Any:
        x.grad = None
        state = torch.zeros(32, 128)
        for step in steps_of(x):
            state = torch.tanh(state + step)
        state.sum().backward()
        return x.grad

    return Case(run)


def two_elements(call: Callable[[Any, Any, Any], Any], torch: Any) -> Case:
    x, index, values = torch.zeros(ELEMENTS), torch.tensor([5, 7654321]), torch.tensor([1.0, 2.0])
    return Case(partial(call, x, index, values), calls=1000)


def transposed_take(torch: Any) -> Case:
    x, index = pattern(torch, 2500, ELEMENTS // 2500).t(), torch.tensor([5, 7654321])
    return Case(lambda: x.take(index), calls=1000)


def masked(call: Callable[[Any, Any], Any], share: float, torch: Any) -> Case:
    x = pattern(torch, *MASK_SHAPE)
    return Case(partial(call, x, x < share))


def narrow_cumsum(torch: Any) -> Case:
    x = (pattern(torch, math.prod(MASK_SHAPE)) * 100).to(torch.int8)
    return Case(lambda: x.cumsum(0, dtype=torch.int8))


def hooked_objects(torch: Any) -> Case:
    class Scaler:
        def __init__(self) -> None:
            self.factor = 2
            self.weight = torch.nn.Parameter(torch.ones(200, 200))
            self.weight.register_hook(self.scale)

        def scale(self, gradient: Any) -> Any:
            return gradient * self.factor

    def run() -> Any:
        for _ in range(2000):
            scaler = Scaler()
            scaler.weight.sum().backward()
        return scaler.weight.grad

    return Case(run, after=gc.collect)


def beside_products(torch: Any) -> Case:
    matrix, x = pattern(torch, 1024, 1024), pattern(torch, 100_000)
    threads: list[threading.Thread] = []

    def multiply() -> None:
        for product in [matrix @ matrix for _ in range(32)]:
            product[0, 0].item()

    def start() -> None:
        threads.append(threading.Thread(target=multiply))
        threads[-1].start()
        time.sleep(0.02)

    return Case(lambda: x * 2 + 1, before=start, after=lambda: threads.pop().join())


LOOPS: dict[str, Callable[[Any], Iterable[Any]]] = {
    "`unbind`": lambda x: x.unbind(),
    "`split`": lambda x: x.split(1),
    "iteration": iter,
    "slices": lambda x: (x[i : i + 1] for i in range(STEPS)),
}
WRITES: dict[str, Callable[[Any, Any, Any], Any]] = {
    "`index_add_`": lambda x, index, values: x.index_add_(0, index, values),
    "`scatter_`": lambda x, index, values: x.scatter_(0, index, values),
    "`scatter_add_`": lambda x, index, values: x.scatter_add_(0, index, values),
    "`put_`": lambda x, index, values: x.put_(index, values),
    "accumulating `index_put_`": lambda x, index, values: x.index_put_((index,), values, True),
    "`scatter_reduce_`": lambda x, index, values: x.scatter_reduce_(0, index, values, "amax"),
}
SEARCHES: dict[str, Callable[[Any, Any], Any]] = {
    "`x[mask]`": lambda x, mask: x[mask],
    "`nonzero`": lambda _, mask: mask.nonzero(),
}
CASES: dict[str, Callable[[Any], Case]] = {
    **{f"Backward through {k}, {STEPS} steps": partial(recurrence, f) for k, f in LOOPS.items()},
    **{f"{k}, 2 of 10^7": partial(two_elements, f) for k, f in WRITES.items()},
    "`take` of a transpose, 2 of 10^7": transposed_take,
    **{
        f"{k}, {share:.1%} of 48M": partial(masked, f, share)
        for k, f in SEARCHES.items()
        for share in (0.001, 0.5)
    },
    "int8 `cumsum` of 48M": narrow_cumsum,
    "2,000 objects that hook their parameter": hooked_objects,
    "100,000 elements beside 32 products": beside_products,
}


def mebibytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) / 1024 for line in lines if line.startswith(field))


def forget_memory(torch: Any) -> float:
    """Returns spare memory to the system, and restarts the peak from what is left."""
    gc.collect()
    if torch.__name__ == DIALECT:
        importlib.import_module("ndloom").empty_cache()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return mebibytes("VmRSS")


def one_round(case: Case) -> tuple[float, Any]:
    """The seconds of a call, and the last result."""
    case.before()
    start = time.perf_counter()
    for _ in range(case.calls):
        result = case.run()
    result[(0,) * result.ndim].item()
    seconds = time.perf_counter() - start
    case.after()
    return seconds / case.calls, result


def digest(result: Any) -> list[float]:
    """The shape, and two sums, of which one depends on the order."""
    flat = result.reshape(-1)
    return [*result.shape, *(x.sum().item() for x in (flat, flat[1::7]))]


def measure(torch: Any, case: Case) -> tuple[float, float, list[float]]:
    """The median seconds, the extra peak memory, and a digest of the values."""
    values = digest(one_round(case)[1])
    before = forget_memory(torch)
    one_round(case)
    memory = mebibytes("VmHWM") - before
    times: list[float] = []
    end = time.perf_counter() + SECONDS_PER_CASE
    while time.perf_counter() < end:
        times.append(one_round(case)[0])
    return statistics.median(times), max(memory, 0), values


def serve(module: str) -> None:
    """Measures each case that the standard input names."""
    torch = importlib.import_module(module)
    print(flush=True)
    for line in sys.stdin:
        figures = measure(torch, CASES[line.strip()](torch))
        forget_memory(torch)
        print(json.dumps(figures), flush=True)


def ask(worker: "subprocess.Popen[str]", name: str) -> Any:
    assert worker.stdin
    assert worker.stdout
    print(name, file=worker.stdin, flush=True)
    answer = worker.stdout.readline()
    if not answer:
        raise SystemExit(f"{worker.args!r} failed at {name}")
    return json.loads(answer)


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"


def compare(name: str, workers: "list[subprocess.Popen[str]]") -> None:
    times, memories, values = zip(*(ask(worker, name) for worker in workers), strict=True)
    if not all(map(partial(math.isclose, rel_tol=1e-4), values[0], values[-1])):
        raise SystemExit(f"{name}: ndloom gives {values[0]}, and PyTorch {values[-1]}")
    cells = [*map(duration, times), *(f"{memory:.1f} MiB" for memory in memories)]
    if len(workers) > 1:
        cells.insert(2, f"{times[0] / times[1]:.2f}x")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="a Python with PyTorch")
    parser.add_argument("--only", default="", help="run the cases whose names hold this text")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve(options.serve)
        return
    from run import is_installed

    pythons, columns = {DIALECT: sys.executable}, ["Time", "Extra peak memory"]
    if is_installed("torch", options.peers):
        pythons["torch"] = options.peers
        columns = ["Time", "PyTorch's", "Ratio", "Extra peak memory", "PyTorch's"]
    else:
        print(f"{options.peers} lacks torch, so no value is checked", file=sys.stderr)
    pipe = subprocess.PIPE
    workers = [
        subprocess.Popen([python, __file__, "--serve", module], stdin=pipe, stdout=pipe, text=True)
        for module, python in pythons.items()
    ]
    for worker in workers:  # Or one's import would slow the other's first case.
        assert worker.stdout
        worker.stdout.readline()
    print(f"| Case | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in CASES:
        if options.only in name:
            compare(name, workers)
    for worker in workers:
        worker.communicate()


if __name__ == "__main__":
    main()
