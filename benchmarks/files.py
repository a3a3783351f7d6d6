"""Times loading a large file and summing all of it, beside torch.load and safetensors."""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import ndloom as nl
from footprint import PRELUDE
from run import is_installed

TENSOR_SHAPE = (1000, 4000)
TENSOR_BYTES = 4 * math.prod(TENSOR_SHAPE)
# The sums touch every byte, so a library that only maps the file pays for it too.
PROGRAM = """
import sys
{imports}
float(lib.ones(1 << 20).sum())
before = resident("VmRSS")
start = time.perf_counter()
tensors = load(sys.argv[1])
total = sum(float(x.sum()) for x in tensors.values())
print(time.perf_counter() - start, resident("VmHWM") - before, total)
"""
IMPORTS = {
    "ndloom": "import ndloom as lib; load = lib.load",
    "ndloom, mapped": "import ndloom as lib; load = lambda path: lib.load(path, mmap=True)",
    "torch": "import torch as lib; load = lib.load",
    "safetensors": "import torch as lib; from safetensors.torch import load_file as load",
}
# Each extension, and the peer that reads it.
FILES = {
    ".pth": "torch",
    ".safetensors": "safetensors",
    ".params": None,
    ".ckpt": None,
    ".npz": None,
}


def write_file(path: Path, count: int) -> float:
    """Returns the sum of its elements."""
    nl.random.seed(0)
    tensors = {f"layer{i}.weight": nl.random.uniform(TENSOR_SHAPE) for i in range(count)}
    nl.save(path, tensors)
    os.sync()  # Or the kernel would write it out during the timing.
    return sum(float(x.sum(dtype="float64")) for x in tensors.values())


def measure(library: str, python: str, path: Path, total: float) -> tuple[float, float]:
    """The seconds, and the peak of memory in file sizes, that a new process takes."""
    program = PRELUDE + PROGRAM.format(imports=IMPORTS[library])
    # A virtual machine may have taken back its free memory, and is slow to return it.
    nl.ones(2 * path.stat().st_size, "uint8").wait()
    nl.empty_cache()
    output = subprocess.check_output([python, "-c", program, path])
    seconds, mebibytes, found = map(float, output.split())
    if not math.isclose(found, total, rel_tol=1e-5):
        raise SystemExit(f"{library} sums {path.name} to {found}, not {total}")
    return seconds, mebibytes * 2**20 / path.stat().st_size


def compare(path: Path, count: int, pythons: dict[str, str], runs: int) -> None:
    total = write_file(path, count)
    nl.empty_cache()
    # The libraries take turns, so that a busy spell slows them all.
    rounds = [[measure(*reader, path, total) for reader in pythons.items()] for _ in range(runs)]
    for library, results in zip(pythons, zip(*rounds, strict=True), strict=True):
        seconds, memory = map(statistics.median, zip(*results, strict=True))
        print(f"| {path.suffix} | {library} | {seconds * 1e3:.0f} ms | {memory:.2f}x |", flush=True)
    path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="a Python with the two peers")
    parser.add_argument("--gigabytes", type=float, default=1.0, help="the size of each file")
    parser.add_argument("--runs", type=int, default=5, help="how many times to take the median of")
    options = parser.parse_args()
    count = max(math.ceil(options.gigabytes * 1e9 / TENSOR_BYTES), 1)
    print(f"{count} float32 tensors, {count * TENSOR_BYTES / 1e9:.2f} GB, from the page cache.\n")
    print("| File | Reader | Load and sum | Peak memory, in file sizes |\n|---|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for extension, peer in FILES.items():
            pythons = {"ndloom": sys.executable}
            if peer:
                pythons["ndloom, mapped"] = sys.executable
            if peer and all(is_installed(name, options.peers) for name in {"torch", peer}):
                pythons[peer] = options.peers
            elif peer:
                print(f"{options.peers} lacks {peer} or torch", file=sys.stderr)
            compare(Path(folder, f"weights{extension}"), count, pythons, options.runs)


if __name__ == "__main__":
    main()
