"""Start-up time and memory. Each figure comes from a new process."""

import statistics
import subprocess
import sys
from pathlib import Path

from timing import clean_environment

PRELUDE = """
import time
start = time.perf_counter()
def resident(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) / 1024 for line in status if line.startswith(field))
"""
STAND_IN = "import ndloom; ndloom.install()"
START_UP = """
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
COLD_START = """
import torch
from transformers import AutoModel, AutoTokenizer
name = "sentence-transformers/all-MiniLM-L6-v2"
tokens = AutoTokenizer.from_pretrained(name, local_files_only=True)("A loom.", return_tensors="pt")
model = AutoModel.from_pretrained(name, local_files_only=True)
with torch.inference_mode():
    assert len(model(**tokens).last_hidden_state.mean(1)[0].tolist()) == 384
print(time.perf_counter() - start, resident("VmHWM"))
"""
ATTENTION = """
import torch
q, k, v = (torch.randn(1, 12, 4096, 64) for _ in range(3))
float(q[0, 0, 0, 0] + k[0, 0, 0, 0] + v[0, 0, 0, 0])
before = resident("VmRSS")
float(torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)[0, 0, 0, 0])
print(resident("VmHWM") - before)
"""
TRAINING_STEP = """
import networks, torch
model = networks.from_timm("resnet18")
steps = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
x, target = networks.random_input((16, 3, 224, 224), None), networks.random_input((16,), 1000)
before = resident("VmRSS")
for _ in range(3):
    steps.zero_grad()
    torch.nn.functional.cross_entropy(model(x), target).backward()
    steps.step()
    sum(float(each.detach().sum()) for each in model.parameters())
print(resident("VmHWM") - before)
"""


def medians(program: str, runs: int, python: str = sys.executable) -> list[float]:
    command = [python, "-Wignore", "-c", PRELUDE + program]
    where = {"cwd": Path(__file__).parent, "env": clean_environment()}
    rows = [subprocess.check_output(command, text=True, **where).split() for _ in range(runs)]
    return [statistics.median(map(float, column)) for column in zip(*rows, strict=True)]


def report_models(peers: list[str]) -> None:
    """Each of PyTorch's figures is the better of its builds'."""
    print("| | ndloom | PyTorch | Ratio |\n|---|--:|--:|--:|")
    for program, runs, titles in [
        (COLD_START, 5, ["A first MiniLM embedding, in seconds", "Its peak memory, in MiB"]),
        (ATTENTION, 1, ["Attention over 12 heads of length 4,096, in more MiB"]),
        (TRAINING_STEP, 1, ["Training ResNet-18 on 16 images of 224x224, in more MiB"]),
    ]:
        builds = [medians(program, runs, python) for python in peers]
        for title, ours, *theirs in zip(
            titles, medians(STAND_IN + program, runs), *builds, strict=True
        ):
            beside = f"{min(theirs):.3g} | {min(theirs) / ours:.2f}x" if theirs else " | "
            print(f"| {title} | {ours:.3g} | {beside} |")
    print()


def report(peers: list[str]) -> None:
    report_models(peers)
    for module in ("ndloom", "numpy"):
        milliseconds, memory = medians(START_UP.format(module=module), 9)
        print(f"- `import {module}` and a first add: {milliseconds:.0f} ms, {memory:.0f} MiB")
    extra, allocations = medians(CHAIN, 3)
    print(f"- GELU 16M, whose result is 64 MiB: {extra:.1f} MiB more, {allocations:.0f} allocation")
    print(f"- Growth over a million-step loop: {medians(LOOP, 1)[0]:.1f} MiB")
