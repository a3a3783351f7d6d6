"""Speed beside other work: a process that never rests, and threads that serve one model."""

import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from case import Case
from cases import ALL
from libraries import Ndloom
from timing import time_libraries

SERVED = ["ResNet-18, batch 1", "MobileNetV2, batch 1", "MiniLM, 16 tokens", "MiniLM, 256 tokens"]
CLIENTS = 8


def report_busy_core(cases: list[Case], seconds: float, **settings: str) -> None:
    """Each case beside a process that never rests, against its time on one thread."""
    cases = [case for case in cases if case.group != "Variants"]
    ours = {"ndloom": sys.executable}
    alone = time_libraries(ours, cases, seconds, **settings, NDLOOM_NUM_THREADS="1")["ndloom"]
    spinner = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        crowded = time_libraries(ours, cases, seconds, **settings)["ndloom"]
    finally:
        spinner.kill()
    ratios = {key: crowded[key]["seconds"] / alone[key]["seconds"] for key in alone}
    print(
        f"With another process busy, the {len(ratios)} cases take "
        f"{statistics.geometric_mean(ratios.values()):.2f}x their one-thread time. The worst:\n"
    )
    for key in sorted(ratios, key=ratios.__getitem__, reverse=True)[:3]:
        print(f"- {key}: {ratios[key]:.2f}x")


def answers_a_second(clients: int, model: Any, x: Any) -> float:
    def serve(deadline: float) -> int:
        count = 0
        while time.perf_counter() < deadline:
            model(x).numpy()
            count += 1
        return count

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as threads:
        total = sum(threads.map(serve, [start + 1] * clients))
    return total / (time.perf_counter() - start)


def report_serving() -> None:
    print(f"\nThe throughput of {CLIENTS} threads that serve one model, against one thread's:\n")
    for case in (case for case in ALL if case.name in SERVED):
        served = case.load(Ndloom())
        ratios = [
            answers_a_second(CLIENTS, *served) / answers_a_second(1, *served) for _ in range(3)
        ]
        print(f"- {case.name}: {statistics.median(ratios):.2f}x")
