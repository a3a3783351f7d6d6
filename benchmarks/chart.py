"""Draws whole models' speed-ups over PyTorch: a bar for each, and a dot for ONNX Runtime's."""

from pathlib import Path

import matplotlib
from case import Case
from matplotlib.figure import Figure

GROUPS = {"Inference": "#1b4f7e", "Training": "#3f8f5b", "Generation": "#b0662a"}


def draw(times: dict[Case, dict[str, float]], path: Path) -> None:
    shown = {case: own for case, own in times.items() if case.group in GROUPS and "torch" in own}
    figure = Figure(figsize=(8, 1.2 + 0.26 * len(shown)), layout="constrained")
    axes = figure.subplots()
    legend = {}
    for row, (case, seconds) in enumerate(shown.items()):
        ratio = seconds["torch"] / seconds["ndloom"]
        legend[case.group] = axes.barh(row, ratio, height=0.7, color=GROUPS[case.group])
        axes.text(1.01, row, f"{ratio:.2f}x", va="center", transform=axes.get_yaxis_transform())
        if "onnx" in seconds:
            place = seconds["torch"] / seconds["onnx"]
            (legend["ONNX Runtime"],) = axes.plot(place, row, "o", color="white", mec="black")
    axes.set_yticks(range(len(shown)), [case.name for case in shown])
    axes.margins(y=0.01)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("Speed-up over PyTorch")
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=4, frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ndloom"}):
        figure.savefig(path, metadata={"Date": None})
