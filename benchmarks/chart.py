"""Draws each group's speed-ups: a dot for each case, and a bar for their geometric mean."""

import statistics
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

BASELINES = {
    "Chains, over jax.jit": "",
    "Toy training": ", over PyTorch",
    "Training": ", over PyTorch",
    "Library calls": ", over PyTorch",
    "Real model": ", over PyTorch",
    "Concurrency": ", over the sync engine",
}


def draw(ratios: dict[str, list[float]], path: Path) -> None:
    groups = {name: values for name, values in ratios.items() if "Variants" not in name}
    figure = Figure(figsize=(8, 1 + 0.42 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for row, values in enumerate(groups.values()):
        mean = statistics.geometric_mean(values)
        axes.barh(row, mean - 1, left=1, height=0.6, color="#a9cbe8")
        axes.plot(values, [row] * len(values), "o", markersize=3.5, color="#1b4f7e", alpha=0.7)
        axes.text(1.01, row, f"{mean:.2f}x", va="center", transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(groups)), [name + BASELINES.get(name, "") for name in groups])
    axes.invert_yaxis()
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("Speed-up over the faster of NumPy and PyTorch (dots: cases; bars: mean)")
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ndloom"}):
        figure.savefig(path, metadata={"Date": None})
