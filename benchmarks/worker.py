"""`worker.py LIBRARY` times the case that each line of input names, and answers with JSON."""

import functools
import json
import os
import statistics
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from case import Case
from cases import ALL
from libraries import LIBRARIES

SECONDS_PER_TURN = 0.03


def make_inputs(case: Case, library: Any) -> list[Any]:
    if case.load:
        return case.load(library)
    generator = np.random.default_rng(0)
    inputs = []
    for index, shape in enumerate(case.shapes):
        values = generator.random(shape, np.float32)
        # Integers are also good as indices.
        values = values * (shape[0] - 1) if "int" in case.dtype else values + np.float32(0.1)
        if len(case.shapes) == 1:
            values = 6 * values - np.float32(3.5)  # Functions of one argument get both signs.
        values = values.astype(case.dtype, copy=False)
        inputs.append(library.share(values) if case.shared else library.own(values))
        if index < case.parameters:
            inputs[-1].requires_grad = True
    return inputs


def fingerprint(case: Case, library: Any, result: Any) -> list[float]:
    """Values to hold against the other libraries'."""
    parts = [
        library.to_numpy(x).ravel() for x in (result if isinstance(result, tuple) else [result])
    ]
    if case.name.startswith("randn"):
        return [round(float(moment), 1) for moment in (parts[0].mean(), parts[0].std())]
    return [float(value) for part in parts for value in part[:: part.size // 499 + 1]]


def wait_until_quiet() -> None:
    """Idle threads spin for a while, which would slow the library whose turn is next."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.01)
        if time.process_time() - used < 0.002:
            return


def turns(case: Case, name: str) -> Iterator[dict[str, Any]]:
    library = LIBRARIES[name](case.device, case.threads)
    inputs = make_inputs(case, library)
    function = library.prepare(functools.partial(case.function, library))
    result = function(*inputs)
    library.finish(result)
    about = {"values": fingerprint(case, library, result), "version": library.version()}
    # Tiny operations have finished when they return, so one wait serves many.
    calls = 200 if case.group == "Tiny" else 1
    while True:
        # A virtual machine may take back idle memory between turns, and is slow to return it.
        result = function(*inputs)
        library.finish(result)
        samples: list[float] = []
        deadline = time.perf_counter() + SECONDS_PER_TURN
        while not samples or time.perf_counter() < deadline:
            start = time.perf_counter()
            if case.keeps_all:
                result = [function(*inputs) for _ in range(calls)]
            else:
                for _ in range(calls):
                    result = function(*inputs)
            library.finish(result)
            samples.append((time.perf_counter() - start) / calls / case.steps)
        wait_until_quiet()
        yield {"seconds": statistics.median(samples), **about}


if __name__ == "__main__":
    by_key = {case.key: case for case in ALL}
    # The libraries' own remarks must not be taken for answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    current = None
    for key in map(str.strip, sys.stdin):
        if key != current:
            current, results = key, turns(by_key[key], sys.argv[1])
        print(json.dumps(next(results)), file=answers, flush=True)
