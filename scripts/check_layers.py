"""Fails if a folder includes a header from one that comes later in the architecture."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PUBLIC = "ndloom"
ORDER = [PUBLIC, "core", "kernel", "cpu", "gpu", "engine", "tensor", "ops", "autograd", "io"]


def violations(path: Path, layer: str) -> list[str]:
    if layer not in ORDER:
        return [f"{path}: the folder {layer} has no place in the order"]
    found = []
    for header in re.findall(r'^#\s*include [<"]([^">]+)', path.read_text(), re.MULTILINE):
        folder = header.partition("/")[0]
        later = folder == ".." or folder in ORDER[ORDER.index(layer) + 1 :]
        third_party = layer == PUBLIC and folder != PUBLIC and "." in header
        if later or third_party:
            found.append(f"{path}: {layer} must not include {header}")
    return found


def main() -> None:
    problems = [
        problem
        for tree in (ROOT / "include", ROOT / "src")
        for path in sorted(tree.rglob("*"))
        if path.suffix in (".h", ".cpp")
        for problem in violations(path, path.relative_to(tree).parts[0])
    ]
    if problems:
        raise SystemExit("\n".join(problems))


if __name__ == "__main__":
    main()
