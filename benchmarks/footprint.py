"""Start-up time and memory. Each figure comes from a new process."""

import statistics
import subprocess
import sys

PRELUDE = """
import time
def resident(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) / 1024 for line in status if line.startswith(field))
"""
START_UP = """
start = time.perf_counter()
import {module} as lib
assert float((lib.ones((3, 4)) + lib.ones((3, 4)))[0, 0]) == 2
print(1000 * (time.perf_counter() - start), resident("VmHWM"))
"""
CHAIN = """
import ndloom as nl
x = nl.random.normal(1 << 24)
nl.empty_cache()
before, allocations = resident("VmRSS"), nl.memory_stats()["allocations"]
y = 0.5 * x * (1 + nl.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))
nl.synchronize()
print(resident("VmHWM") - before, nl.memory_stats()["allocations"] - allocations)
"""
LOOP = """
import ndloom as nl
x = nl.zeros(4)
for step in range(1_001_000):
    x = 0.5 * x + 1
    if step == 1000:
        before = resident("VmRSS")
print(resident("VmRSS") - before)
"""


def medians(program: str, runs: int) -> list[float]:
    command = [sys.executable, "-c", PRELUDE + program]
    rows = [subprocess.check_output(command, text=True).split() for _ in range(runs)]
    return [statistics.median(map(float, column)) for column in zip(*rows, strict=True)]


def report() -> None:
    for module in ("ndloom", "numpy"):
        milliseconds, memory = medians(START_UP.format(module=module), 9)
        print(f"- `import {module}` and a first add: {milliseconds:.0f} ms, {memory:.0f} MiB")
    extra, allocations = medians(CHAIN, 3)
    print(f"- GELU 16M, whose result is 64 MiB: {extra:.1f} MiB more, {allocations:.0f} allocation")
    print(f"- Growth over a million-step loop: {medians(LOOP, 1)[0]:.1f} MiB")
