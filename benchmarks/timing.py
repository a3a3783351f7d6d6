"""Times cases on several libraries, each in a process of its own."""

import contextlib
import json
import os
import statistics
import string
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from case import Case

# The libraries take turns on each case, so that a slow spell of the machine slows them all.
FEWEST_TURNS = 3
# By the case's key. A library's name may have a number after it, for one more of its builds.
Timings = dict[str, dict[str, Any]]


def library_of(name: str) -> str:
    return name.rstrip(string.digits)


def clean_environment(**settings: str) -> dict[str, str]:
    quiet = {"TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    environment = {**os.environ, **quiet}
    for slowing in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        environment.pop(slowing, None)
    return environment | settings


def start_worker(library: str, python: str, settings: dict[str, str]) -> subprocess.Popen[str]:
    environment = clean_environment(**settings)
    command = [python, "-Wignore", str(Path(__file__).with_name("worker.py")), library_of(library)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)


def take_turn(worker: subprocess.Popen[str], case: Case) -> dict[str, Any]:
    print(case.key, file=worker.stdin, flush=True)
    answer = worker.stdout.readline()
    if not answer:
        raise SystemExit(f"{case.key}: the worker for {worker.args[-1]} ended")
    return json.loads(answer)


def time_case(workers: dict[str, subprocess.Popen[str]], case: Case, seconds: float) -> Timings:
    print(f"timing {case.key}", file=sys.stderr)
    libraries = [name for name in workers if name == "ndloom" or library_of(name) in case.peers]
    # The first turn includes loading, and perhaps compiling.
    turns: list[Timings] = [{name: take_turn(workers[name], case) for name in libraries}]
    deadline = time.perf_counter() + seconds
    while len(turns) < FEWEST_TURNS or time.perf_counter() < deadline:
        turns.append({name: take_turn(workers[name], case) for name in libraries})
    return {
        name: turns[0][name] | {"seconds": statistics.median(t[name]["seconds"] for t in turns)}
        for name in libraries
    }


def time_libraries(
    pythons: dict[str, str], cases: list[Case], seconds: float, **settings: str
) -> dict[str, Timings]:
    """For each library, the results of the cases that it takes part in."""
    timings: dict[str, Timings] = {library: {} for library in pythons}
    # These two settings last for their process.
    for threads, split in dict.fromkeys((case.threads, case.split) for case in cases):
        own = {**settings, "NDLOOM_SPLIT": str(int(split))}
        with contextlib.ExitStack() as stack:
            workers = {
                library: stack.enter_context(start_worker(library, python, own))
                for library, python in pythons.items()
            }
            for case in cases:
                if (case.threads, case.split) == (threads, split):
                    for library, result in time_case(workers, case, seconds).items():
                        timings[library][case.key] = result
    return timings
