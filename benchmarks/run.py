"""Times ndloom beside its peers, checks that their values agree, and prints Markdown tables."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import contention
import footprint
import numpy as np
from case import EAGER, Case
from cases import ALL
from timing import Timings, library_of, time_libraries

HERE = Path(__file__).parent
TITLES = {
    "ndloom": "ndloom",
    "numpy": "NumPy",
    "torch": "PyTorch",
    "compiled": "torch.compile",
    "onnx": "ONNX Runtime",
    "llama": "llama.cpp",
    "jax": "jax.jit",
    "sync": "Sync engine",
}
# What each of the peers that are not eager needs. Their speed-ups are shown apart.
PACKAGES = {"compiled": "torch", "onnx": "onnxruntime", "llama": "llama_cpp", "jax": "jax"}
# ONNX Runtime and llama.cpp have no such setting.
WITHOUT_AVX512 = {
    "NDLOOM_SIMD": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
# glibc then never gives memory back.
TUNED_MALLOC = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(16 << 30)}


def is_installed(library: str, python: str) -> bool:
    program = f"import importlib.util as u; raise SystemExit(u.find_spec('{library}') is None)"
    return subprocess.run([python, "-c", program], check=False).returncode == 0


def measure_machine(cases: list[Case], avx2: bool) -> list[float]:
    """The peak rate of multiply-adds, and then the bandwidth at each size that the cases move."""
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/limits"
        flags = ["-std=c++20", "-O2", "-march=native", "-ffp-contract=fast", "-pthread"]
        flags += ["-mno-avx512f"] if avx2 else []
        subprocess.check_call(["c++", *flags, HERE / "limits.cpp", "-o", program])
        return [*map(float, subprocess.check_output([program, *map(str, sizes_of(cases))]).split())]


def sizes_of(cases: list[Case]) -> list[int]:
    return sorted({case.bytes_moved for case in cases} - {0})


def cpu_limits(cases: list[Case], *measurements: list[float]) -> dict[str, float]:
    """The least time that each case could take, by the best of the measurements."""
    sizes = sizes_of(cases)
    rate, *rates = map(max, *measurements)
    bandwidths = dict(zip(sizes, rates, strict=True))
    shown = "".join(
        f", {bandwidths[size] / 1e9:.0f} GB/s over {size / 2**20:,.0f} MiB"
        for size in sizes[:: -(len(sizes) // 5 + 1)][::-1]
    )
    print(f"Limits: {rate / 1e9:.0f} billion multiply-adds a second{shown}.\n")
    return {
        case.key: max(
            case.multiply_adds / rate, case.bytes_moved / bandwidths.get(case.bytes_moved, 1)
        )
        for case in cases
    }


def gpu_limits(cases: list[Case], timings: dict[str, Timings]) -> dict[str, float]:
    """The same, against the fastest library's copy."""
    copies = [
        t[key]["seconds"] for t in timings.values() for key in t if key.startswith("GPU copy")
    ]
    return {case.key: case.arrays_moved / 2 * min(copies, default=0) for case in cases}


def results_of(case: Case, timings: dict[str, Timings]) -> Timings:
    return {name: found[case.key] for name, found in timings.items() if case.key in found}


def differences(case: Case, results: Timings) -> Iterator[str]:
    ours = results["ndloom"]["values"]
    for library, result in results.items():
        tolerance = case.tolerance * np.abs(result["values"]).max()
        if not np.allclose(ours, result["values"], rtol=case.tolerance, atol=tolerance):
            yield f"{case.key}: the values differ from {TITLES[library_of(library)]}'s"


def format_time(seconds: float) -> str:
    return f"{seconds * 1e6:.3g} µs" if seconds < 0.9995e-3 else f"{seconds * 1e3:.4g} ms"


def best_times(case: Case, timings: dict[str, Timings]) -> dict[str, float]:
    """Each library's, from the fastest of its builds."""
    results = results_of(case, timings)
    slowest_first = sorted(results, key=lambda name: -results[name]["seconds"])
    return {library_of(name): results[name]["seconds"] for name in slowest_first}


def print_group(
    group: str, times: dict[Case, dict[str, float]], limits: dict[str, float]
) -> dict[str, list[float]]:
    """Returns the speed-ups over the eager peers, and over each of the others."""
    libraries = [name for name in TITLES if any(name in each for each in times.values())]
    print(f"| {group} | {' | '.join(map(TITLES.__getitem__, libraries))} | Speed-up | Of limit |")
    print("|---" + "|--:" * (len(libraries) + 2) + "|")
    ratios: dict[str, list[float]] = {}
    for case, seconds in times.items():
        cells = [format_time(seconds[name]) if name in seconds else "" for name in libraries]
        best = min((seconds[name] for name in (*EAGER, "sync") if name in seconds), default=None)
        cells.append(f"{best / seconds['ndloom']:.2f}x" if best else "")
        cells.append(f"{limits[case.key] / seconds['ndloom']:.0%}" if limits[case.key] else "")
        print(f"| {case.name} | {' | '.join(cells)} |".replace("*", r"\*"))
        others = {f"{group}, over {TITLES[name]}": seconds.get(name) for name in PACKAGES}
        for title, peer in ({group: best} | others).items():
            if peer:
                ratios.setdefault(title, []).append(peer / seconds["ndloom"])
    print()
    return ratios


def print_tables(cases: list[Case], timings: dict[str, Timings], limits: dict[str, float]) -> None:
    ratios: dict[str, list[float]] = {}
    for group in dict.fromkeys(case.group for case in cases):
        times = {case: best_times(case, timings) for case in cases if case.group == group}
        ratios |= print_group(group, times, limits)
    print("| Group | Geometric mean | Lowest |\n|---|--:|--:|")
    for group, values in ratios.items():
        print(f"| {group} | {statistics.geometric_mean(values):.2f}x | {min(values):.2f}x |")


def find_pythons(peers: list[str], wanted: set[str]) -> dict[str, str]:
    """The Python that runs each library, and each further build of PyTorch."""
    # NumPy's own wheels are what most of its users run.
    pythons = dict.fromkeys(["ndloom", *wanted & {"numpy", "sync"}], sys.executable)
    if "torch" in wanted:
        builds = (python for python in peers if is_installed("torch", python))
        pythons |= {f"torch{number or ''}": python for number, python in enumerate(builds)}
    for library, package in PACKAGES.items():
        if library in wanted and is_installed(package, peers[0]):
            pythons[library] = peers[0]
    return pythons


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers",
        nargs="+",
        default=[sys.executable],
        help="a Python with the peers, and any with other builds of PyTorch",
    )
    parser.add_argument(
        "--without", nargs="+", default=[], choices=TITLES, help="peers to leave out"
    )
    parser.add_argument("--only", default="", help="a pattern for the names of the cases to run")
    parser.add_argument("--seconds", type=float, default=1, help="the least time for each case")
    parser.add_argument("--avx2", action="store_true", help="keep every library from AVX-512")
    parser.add_argument("--tuned", action="store_true", help="have malloc keep what is freed")
    parser.add_argument("--gpu", action="store_true", help="run the GPU cases instead")
    parser.add_argument("--busy", action="store_true", help="time them beside other work")
    parser.add_argument("--chart", type=Path, help="an SVG file for a chart of the speed-ups")
    options = parser.parse_args()
    device = "gpu" if options.gpu else "cpu"
    cases = [case for case in ALL if case.device == device and re.search(options.only, case.key)]
    if not cases:
        parser.error(f"no case matches {options.only!r}")
    settings = (WITHOUT_AVX512 if options.avx2 else {}) | (TUNED_MALLOC if options.tuned else {})
    if options.busy:
        contention.report_busy_core(cases, options.seconds, **settings)
        contention.report_serving()
        return

    wanted = {peer for case in cases for peer in case.peers} - set(options.without)
    pythons = find_pythons(options.peers, wanted - {"onnx", "llama"} if options.avx2 else wanted)
    earlier = [] if options.gpu else measure_machine(cases, options.avx2)
    timings = time_libraries(pythons, cases, options.seconds, **settings)
    versions = (
        f"{TITLES[library_of(name)]} {next(iter(found.values()))['version']}"
        for name, found in timings.items()
        if name not in ("sync", "compiled")
    )
    print(f"{', '.join(versions)}.\n")
    if options.gpu:
        limits = gpu_limits(cases, timings)
    else:
        limits = cpu_limits(cases, earlier, measure_machine(cases, options.avx2))
    print_tables(cases, timings, limits)
    if options.chart:
        import chart

        chart.draw({case: best_times(case, timings) for case in cases}, options.chart)
    if not options.gpu and not options.only and not settings:
        print()
        footprint.report([pythons[name] for name in pythons if library_of(name) == "torch"])
        print(flush=True)
        subprocess.check_call([sys.executable, HERE / "dialects.py"])
    if wrong := [line for case in cases for line in differences(case, results_of(case, timings))]:
        raise SystemExit("\n".join(wrong))


if __name__ == "__main__":
    main()
