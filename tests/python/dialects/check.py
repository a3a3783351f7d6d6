"""Compares a dialect with the recorded results: check.py FRAMEWORK [TOPIC ...]"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Relative and absolute, by the end of a dtype's name. A Python float often comes from a float32.
TOLERANCES = {"bfloat16": 2e-2, "float16": 3e-3, "float64": 1e-9, "complex128": 1e-9, "": 1e-5}


def case_files(framework, topics=()):
    return [HERE / framework / f"{topic}.cases" for topic in topics] or sorted(
        (HERE / framework).glob("*.cases")
    )


def run_files(interpreter, paths):
    """For each path and case, the result and any error's message.

    Each file has a process, since its prelude may change a framework's settings.
    """
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "results.json"
        for path in paths:
            command = [*interpreter, HERE / "runner.py", output, path]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=folder)
            results[path] = json.loads(output.read_text())[str(path)]
    return results


def agrees(found, recorded, tolerance=0.0):
    if type(found) is not type(recorded):
        return False
    if isinstance(recorded, float):
        return math.isclose(found, recorded, rel_tol=tolerance, abs_tol=tolerance / 5)
    if isinstance(recorded, list):
        pairs = zip(found, recorded, strict=False)
        return len(found) == len(recorded) and all(agrees(*pair, tolerance) for pair in pairs)
    if not isinstance(recorded, dict):
        return found == recorded
    if "values" in recorded:
        dtype = recorded.get("dtype", "").lower()
        tolerance = next(value for end, value in TOLERANCES.items() if dtype.endswith(end))
    return found.keys() == recorded.keys() and all(
        agrees(found[key], recorded[key], tolerance) for key in recorded
    )


def mismatches(paths):
    """A paragraph for each case in which the dialect departs from its record."""
    problems = []
    for path, results in run_files([sys.executable, "-m", "ndloom", "run"], paths).items():
        records = json.loads(path.with_suffix(".json").read_text())
        if records.keys() != results.keys():
            problems.append(f"{path.name} has changed since it was recorded: run record.py")
        for source, (found, message) in results.items():
            if source in records and not agrees(found, records[source]):
                ours, theirs = (json.dumps(x)[:400] for x in (found, records[source]))
                problems.append(
                    f"{path.stem}: {source}\n    ndloom {ours} {message[:200]}\n    real   {theirs}"
                )
    return problems


if __name__ == "__main__":
    found_problems = mismatches(case_files(sys.argv[1], sys.argv[2:]))
    print(*found_problems, f"{len(found_problems)} mismatches", sep="\n")
    sys.exit(bool(found_problems))
