"""Times ndloom beside its peers, checks that their values agree, and prints Markdown tables."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import footprint
import numpy as np
from cases import ALL, EAGER, Case
from timing import Timings, time_libraries

HERE = Path(__file__).parent
TITLES = {
    "ndloom": "ndloom",
    "numpy": "NumPy",
    "torch": "PyTorch",
    "jax": "jax.jit",
    "sync": "Sync engine",
}


def is_installed(library: str, python: str) -> bool:
    program = f"import importlib.util as u; raise SystemExit(u.find_spec('{library}') is None)"
    return subprocess.run([python, "-c", program], check=False).returncode == 0


def cpu_limits(cases: list[Case]) -> dict[str, float]:
    """The least time that each case could take, at a copy's bandwidth or the peak rate."""
    sizes = sorted({case.array_bytes for case in cases if case.arrays_moved})
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/limits"
        flags = ["-std=c++20", "-O2", "-march=native", "-ffp-contract=fast", "-pthread"]
        subprocess.check_call(["c++", *flags, HERE / "limits.cpp", "-o", program])
        rate, *rates = map(float, subprocess.check_output([program, *map(str, sizes)]).split())
    bandwidths = dict(zip(sizes, rates, strict=True))
    copies = "".join(
        f", {b / 1e9:.0f} GB/s on {size / 2**20:g} MiB" for size, b in bandwidths.items()
    )
    print(f"Limits: {rate / 1e9:.0f} billion multiply-adds a second{copies}.\n")
    return {
        case.key: case.multiply_adds / rate
        + (
            case.arrays_moved
            and case.arrays_moved * case.array_bytes / bandwidths[case.array_bytes]
        )
        for case in cases
    }


def gpu_limits(cases: list[Case], timings: dict[str, Timings]) -> dict[str, float]:
    """The same, against the fastest library's copy."""
    copies = [
        t[key]["seconds"] for t in timings.values() for key in t if key.startswith("GPU copy")
    ]
    return {case.key: case.arrays_moved / 2 * min(copies, default=0) for case in cases}


def check_values(case: Case, results: dict[str, Any]) -> None:
    ours = results["ndloom"]["values"]
    for library, result in results.items():
        tolerance = (1e-2 if case.dtype == "bfloat16" else 1e-4) * np.abs(result["values"]).max()
        if not np.allclose(ours, result["values"], rtol=1e-4, atol=tolerance):
            raise SystemExit(f"{case.key}: the values differ from {TITLES[library]}'s")


def format_time(seconds: float) -> str:
    return f"{seconds * 1e6:.3g} µs" if seconds < 0.9995e-3 else f"{seconds * 1e3:.4g} ms"


def print_tables(
    cases: list[Case], timings: dict[str, Timings], limits: dict[str, float]
) -> dict[str, list[float]]:
    """Returns each group's speed-ups."""
    print(f"| Case | {' | '.join(map(TITLES.__getitem__, timings))} | Speed-up | Of limit |")
    print("|---" + "|--:" * (len(timings) + 2) + "|")
    ratios: dict[str, list[float]] = {}
    for case in cases:
        results = {name: found[case.key] for name, found in timings.items() if case.key in found}
        check_values(case, results)
        seconds = {name: result["seconds"] for name, result in results.items()}
        cells = [format_time(seconds[name]) if name in seconds else "" for name in timings]
        best = min((seconds[name] for name in (*EAGER, "sync") if name in seconds), default=None)
        cells.append(f"{best / seconds['ndloom']:.2f}x" if best else "")
        cells.append(f"{limits[case.key] / seconds['ndloom']:.0%}" if limits[case.key] else "")
        print(f"| {case.key} | {' | '.join(cells)} |".replace("*", r"\*"))
        for group, peer in [
            (case.group, best),
            (f"{case.group}, over jax.jit", seconds.get("jax")),
        ]:
            if peer:
                ratios.setdefault(group, []).append(peer / seconds["ndloom"])
    print("\n| Group | Geometric mean | Lowest |\n|---|--:|--:|")
    for group, values in ratios.items():
        print(f"| {group} | {statistics.geometric_mean(values):.2f}x | {min(values):.2f}x |")
    return ratios


def report_busy_core(cases: list[Case]) -> None:
    """Each case beside a process that never rests, against its time on one thread."""
    cases = [case for case in cases if case.group != "Variants"]
    ours = {"ndloom": sys.executable}
    alone = time_libraries(ours, cases, NDLOOM_NUM_THREADS="1")["ndloom"]
    spinner = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        crowded = time_libraries(ours, cases)["ndloom"]
    finally:
        spinner.kill()
    ratios = {key: crowded[key]["seconds"] / alone[key]["seconds"] for key in alone}
    print(
        f"With another process busy, the {len(ratios)} cases take "
        f"{statistics.geometric_mean(ratios.values()):.2f}x their one-thread time. The worst:\n"
    )
    for key in sorted(ratios, key=ratios.__getitem__, reverse=True)[:3]:
        print(f"- {key}: {ratios[key]:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="a Python with PyTorch and JAX")
    parser.add_argument("--only", default="", help="a pattern for the names of the cases to run")
    parser.add_argument("--gpu", action="store_true", help="run the GPU cases instead")
    parser.add_argument("--busy", action="store_true", help="time them beside a busy process")
    parser.add_argument("--chart", type=Path, help="an SVG file for a chart of the speed-ups")
    options = parser.parse_args()
    device = "gpu" if options.gpu else "cpu"
    cases = [case for case in ALL if case.device == device and re.search(options.only, case.key)]
    if not cases:
        parser.error(f"no case matches {options.only!r}")
    if options.busy:
        report_busy_core(cases)
        return

    pythons = {"ndloom": sys.executable}
    for library in ("numpy", "torch", "jax", "sync"):
        # NumPy's own wheels are what most of its users run.
        python = sys.executable if library in ("numpy", "sync") else options.peers
        wanted = any(library in case.peers for case in cases)
        if wanted and (library == "sync" or is_installed(library, python)):
            pythons[library] = python
    timings = time_libraries(pythons, cases)
    versions = (
        f"{TITLES[n]} {next(iter(t.values()))['version']}"
        for n, t in timings.items()
        if n != "sync"
    )
    print(f"{', '.join(versions)}.\n")
    limits = gpu_limits(cases, timings) if options.gpu else cpu_limits(cases)
    ratios = print_tables(cases, timings, limits)
    if options.chart:
        import chart

        chart.draw(ratios, options.chart)
    if not options.gpu and not options.only:
        print()
        footprint.report()
        print(flush=True)
        subprocess.check_call([sys.executable, HERE / "dialects.py"])


if __name__ == "__main__":
    main()
