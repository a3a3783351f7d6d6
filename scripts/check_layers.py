"""Fails if code uses code that stands above it in the architecture, or runs in a circle.

Every include and import counts, those inside functions too. It is an arrow between the two entries,
files or folders, that part ways in the deepest folder that holds both ends. No folder's arrows may
form a circle, and those of a folder in `ORDERS` must point from later entries to earlier ones.
"""

import ast
import graphlib
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# Entries joined by "|" stand side by side, and do not use one another.
ORDERS = {
    "src": "core kernel cpu gpu engine tensor ops autograd runtime io nn",
    "src/ops": "support elementwise shape reduce index order linalg fft random nn",
    "src/io": "support value stream remote containers formats detect.cpp load_and_save.cpp",
    "python/ndloom": (
        "_functions.py|_parts.py _foundation _api linalg.py|random.py|fft.py _files _interop "
        "_pickling.py nn|optim|data _dialect _stored_names.py __init__.py "
        "torch|mxnet|mindspore _cli __main__.py"
    ),
}

Use = tuple[Path, Path]


def includes(source: Path) -> list[str]:
    return re.findall(r'^#\s*include [<"]([^">]+)', source.read_text(), re.MULTILINE)


def cpp_uses(root: Path) -> Iterator[Use]:
    for source in sorted([*root.glob("src/**/*.h"), *root.glob("src/**/*.cpp")]):
        for header in includes(source):
            for folder in (root / "src", source.parent):
                if (folder / header).is_file():
                    yield source, (folder / header).resolve()


def module_file(stem: Path) -> Path | None:
    candidates = (stem / "__init__.py", stem.with_suffix(".py"), stem.with_suffix(".pyi"))
    return next((path for path in candidates if path.is_file()), None)


def imported_files(node: ast.AST, source: Path, top: Path) -> Iterator[Path | None]:
    if isinstance(node, ast.Import):
        yield from (module_file(top.joinpath(*alias.name.split("."))) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        start = source.parents[node.level - 1] if node.level else top
        stem = start.joinpath(*(node.module or "").split("."))
        yield from (module_file(stem / alias.name) or module_file(stem) for alias in node.names)


def python_uses(root: Path) -> Iterator[Use]:
    for source in sorted(root.glob("python/ndloom/**/*.py")):
        for node in ast.walk(ast.parse(source.read_text())):
            for used in imported_files(node, source, root / "python"):
                # A stub stands for the extension module, which lies below all Python.
                if used is not None and used.suffix == ".py":
                    yield source, used


def places(order: str) -> dict[str, int]:
    return {entry: place for place, level in enumerate(order.split()) for entry in level.split("|")}


def unplaced_entries(root: Path) -> Iterator[str]:
    for folder, order in ORDERS.items():
        for path in sorted((root / folder).glob("*")):
            files = [path, *path.rglob("*")]
            is_code = any(file.suffix in (".h", ".cpp", ".py") for file in files)
            if is_code and path.name not in places(order):
                yield f"{folder}/{path.name} has no place in the order"


def leaks_from_public_headers(root: Path) -> Iterator[str]:
    for source in sorted(root.glob("include/**/*.h")):
        for header in includes(source):
            if "." in header and not header.startswith("ndloom/"):
                yield f"{source.relative_to(root)} is public, and must not include {header}"


def wrong_arrows(root: Path) -> Iterator[str]:
    arrows: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for ends in [*cpp_uses(root), *python_uses(root)]:
        user, used = (end.relative_to(root) for end in ends)
        if user == used:
            continue
        depth = next(i for i, part in enumerate(user.parts) if part != used.parts[i])
        folder, tail, head = "/".join(user.parts[:depth]), user.parts[depth], used.parts[depth]
        arrows[folder][tail][head] = f"{user} uses {used}"
        place = places(ORDERS.get(folder, ""))
        if tail in place and head in place and place[head] >= place[tail]:
            yield f"{user} must not use {used}"
    for folder, graph in arrows.items():
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            circle = error.args[1]
            steps = (graph[tail][head] for head, tail in itertools.pairwise(circle))
            yield f"a circle in {folder}: {'; '.join(steps)}"


def main() -> None:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1]).resolve()
    checks = (unplaced_entries, leaks_from_public_headers, wrong_arrows)
    problems = dict.fromkeys(problem for check in checks for problem in check(root))
    if problems:
        raise SystemExit("\n".join(problems))


if __name__ == "__main__":
    main()
