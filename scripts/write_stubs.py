"""Writes the type stubs of the installed extension's functions; with --check, compares them."""

import subprocess
import sys
from pathlib import Path
from types import ModuleType

from ndloom import _core
from ndloom._foundation.signature import definition

PACKAGE = Path(__file__).parents[1] / "python/ndloom"
HEADER = """
# Written by scripts/write_stubs.py.
from collections.abc import Sequence
from typing import TypeVar

from ._core import Stream, TensorBase
from ._foundation.device import DeviceLike
from ._foundation.dtypes import DTypeLike

T = TypeVar("T", bound=TensorBase)
"""


def stubs(module: ModuleType, path: Path) -> str:
    functions = [value for name, value in sorted(vars(module).items()) if name[0] != "_"]
    source = "\n".join([HEADER, *map(definition, functions)])
    for step in (["check", "--fix-only", "--quiet"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--stdin-filename", str(path), "-"]
        source = subprocess.check_output(command, input=source, text=True)
    return source


def main() -> None:
    for name in ("functions", "parts"):
        path = PACKAGE / f"_{name}.pyi"
        source = stubs(getattr(_core, name), path)
        if "--check" not in sys.argv:
            path.write_text(source)
        elif path.read_text() != source:
            raise SystemExit(f"{path} is out of date: run make format")


if __name__ == "__main__":
    main()
