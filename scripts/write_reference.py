"""Writes the Python reference with pdoc, and fails if a public name has no description."""

import re
import sys
import warnings
from pathlib import Path
from types import ModuleType

import ndloom
import pdoc
import pdoc.doc
from ndloom._foundation.near_misses import MissingMethod

MODULES = [
    "",
    ".linalg",
    ".fft",
    ".random",
    ".nn",
    ".nn.init",
    ".optim",
    ".optim.schedules",
    ".data",
]


def public_names(module: ModuleType) -> list[str]:
    return [
        name
        for name, value in vars(module).items()
        if not name.startswith("_")
        and not isinstance(value, ModuleType)
        and getattr(value, "__module__", None) not in ("typing", "collections.abc", "__future__")
    ]


def tidy(page: pdoc.doc.Namespace, documented: set[tuple[str, str]]) -> None:
    """Shows what a class has from bases that get no page, and each signature once."""
    shown = []
    for member in page.members.values():
        module, path = member.taken_from
        is_inherited = member.is_inherited and (module, path.rpartition(".")[0]) in documented
        if isinstance(member.obj, MissingMethod) or is_inherited or module == "builtins":
            continue
        shown.append(member)
        if isinstance(member, pdoc.doc.Class):
            tidy(member, documented)
        elif re.match(r"\w+\(.*\) -> ", member.docstring):
            member.docstring = member.docstring.partition("\n")[2].strip()
    page.own_members = shown
    page.flattened_own_members = shown


def main() -> None:
    # Names that only a type checker knows are shown as they are written.
    warnings.simplefilter("ignore", UserWarning)
    folder = Path(sys.argv[1])
    names = [f"{ndloom.__name__}{name}" for name in MODULES]
    modules = [pdoc.extract.load_module(name) for name in names]
    for module in modules:
        # pdoc leaves out what a module only imports, unless it is listed.
        vars(module).setdefault("__all__", public_names(module))
    pdoc.render.configure(show_source=False)
    pages = {module.__name__: pdoc.doc.Module(module) for module in modules}
    members = [member for page in pages.values() for member in page.members.values()]
    for page in pages.values():
        tidy(page, {member.taken_from for member in members})
    for name, page in pages.items():
        path = folder / f"{name.replace('.', '/')}.html"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(pdoc.render.html_module(page, pages))
    (folder / "index.html").write_text(pdoc.render.html_index(pages))
    (folder / "search.js").write_text(pdoc.render.search_index(pages))
    if bare := [x.fullname for x in members if x.kind in ("function", "class") and not x.docstring]:
        raise SystemExit(f"these have no description: {', '.join(bare)}")


if __name__ == "__main__":
    main()
