"""Writes docs/coverage.md by comparing the dialects' public names with the real frameworks'.

compare_names.py [--check]          uses the names that were last recorded
compare_names.py FRAMEWORK PYTHON   first records them anew, from a Python that has it
"""

import importlib
import json
import pkgutil
import subprocess
import sys
import textwrap
from pathlib import Path
from types import ModuleType
from typing import Any

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/coverage.md"
TITLES = {"mxnet": "MXNet", "torch": "PyTorch", "mindspore": "MindSpore"}
COMPARED = {
    "mxnet": """
        nd.NDArray nd nd.random nd.linalg nd.sparse random autograd context Context test_utils
        base symbol
        gluon gluon.nn gluon.rnn gluon.loss gluon.data gluon.data.vision.transforms optimizer metric
        image module nd.contrib
    """,
    "torch": """
        Tensor linalg special fft nn.functional nn.init nn nn.utils optim optim.lr_scheduler
        autograd autograd.functional func distributions amp cuda accelerator random serialization
        testing utils utils.data backends
    """,
    "mindspore": """
        Tensor Parameter ops ops.operations ops.functional numpy common common.dtype
        common.initializer context train nn nn.Cell dataset dataset.vision dataset.transforms
    """,
}
INTRODUCTION = """\
# Coverage of the dialects

Each table compares public names with those of the real framework, and is written by
`scripts/compare_names.py`. The totals count every public name, also those of what ndloom leaves
out, such as sparse and quantised tensors, compilers and distributed training. Using a name
that is listed here as missing raises an `AttributeError` or `ImportError` that says so.
"""
STAND_INS = """\
Libraries need these of PyTorch's names in order to import and run eagerly. The tables above count
them as present. `torch.ops.load_library` raises `OSError`.
"""


def record_of(framework: str) -> Path:
    return ROOT / f"python/ndloom/{framework}/_original_names.json"


def is_own(value: Any, framework: str) -> bool:
    """False for what a module has merely imported from Python or from another library."""
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] == framework
    home = str(getattr(value, "__module__", None)).partition(".")[0]
    return not callable(value) or home == framework or home not in sys.modules


def real_names(framework: str) -> dict[str, str]:
    """Runs on the framework's own Python."""
    names = {}
    for owner in (framework, *(f"{framework}.{path}" for path in COMPARED[framework].split())):
        found = pkgutil.resolve_name(owner)
        listed = {name for name in dir(found) if not name.startswith("_")}
        if isinstance(found, ModuleType):
            listed = {name for name in listed if is_own(getattr(found, name, None), framework)}
            packages = pkgutil.iter_modules(getattr(found, "__path__", []))
            listed |= {package.name for package in packages if not package.name.startswith("_")}
        names[owner] = " ".join(sorted(listed))
    return names


def section(framework: str) -> str:
    from ndloom._dialect.missing import find_owner

    package = importlib.import_module(f"ndloom.{framework}")
    rows, details = [], []
    for owner, spaced in json.loads(record_of(framework).read_text()).items():
        names = spaced.split()
        ours = find_owner(package, owner)
        missing = [name for name in names if not hasattr(ours, name)]
        present = len(names) - len(missing)
        rows.append(f"| `{owner}` | {present} | {len(names)} | {present / len(names):.0%} |")
        if missing:
            listed = textwrap.fill(" ".join(missing), 100)
            details.append(
                f"<details><summary>Missing from {owner}</summary>\n\n"
                f"```text\n{listed}\n```\n</details>"
            )
    heading = f"## {TITLES[framework]} {package.__version__}"
    table = "\n".join(["| Names in | Here | There | Share |", "|---|--:|--:|--:|", *rows])
    return "\n\n".join([heading, table, *details]) + "\n"


def stand_ins() -> str:
    from ndloom.torch._stand_ins import NAMES, VALUES

    kinds = {
        "@": "Returns its function",
        "?": "Says false",
        "~": "Does nothing",
        ":": "A block that changes nothing",
        "": "Raises when called",
    }
    rows = [f"| In | {' | '.join(kinds.values())} | Constants and aliases |", "|---" * 7 + "|"]
    for path in sorted(NAMES | VALUES):
        words = [
            (x[0] if x[0] in kinds else "", x.lstrip("@?~:")) for x in NAMES.get(path, "").split()
        ]
        columns = [[name for own, name in words if own == sign] for sign in kinds]
        cells = [[f"torch.{path}".rstrip(".")], *columns, VALUES.get(path, ())]
        rows.append(f"| {' | '.join(' '.join(f'`{name}`' for name in cell) for cell in cells)} |")
    return "\n".join(["## Names that do no work", "", STAND_INS, *rows, ""])


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--list"]:
        record_of(arguments[1]).write_text(json.dumps(real_names(arguments[1]), indent=0) + "\n")
        return
    if len(arguments) == 2:
        framework, python = arguments
        subprocess.check_call([python, "-E", __file__, "--list", framework])
    page = "\n".join([INTRODUCTION, *map(section, COMPARED), stand_ins()])
    if "--check" not in arguments:
        PAGE.write_text(page)
    elif PAGE.read_text() != page:
        raise SystemExit(f"{PAGE} is out of date: run make format")


if __name__ == "__main__":
    main(sys.argv[1:])
