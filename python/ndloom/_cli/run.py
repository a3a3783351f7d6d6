"""`ndloom run`: a program as `python` would run it, with the dialects standing in."""

from __future__ import annotations

import os
import runpy
import sys
from collections.abc import Sequence
from types import TracebackType

from .._dialect.importer import install
from .._foundation.dialect_names import DIALECTS

USAGE = "usage: ndloom run [--dialects NAME,...] (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]"
_USAGE_ERROR = 2


def _start(option: str, target: str, arguments: Sequence[str]) -> None:
    sys.argv = [option or target, *arguments]
    if not sys.flags.safe_path:
        del sys.path[0]  # It is this command's own folder.
        if option or os.path.isfile(target):
            folders = {"-m": os.getcwd(), "-c": "", "": os.path.dirname(os.path.realpath(target))}
            sys.path.insert(0, folders[option])
    if option == "-m":
        runpy.run_module(target, run_name="__main__", alter_sys=True)
        return
    if not option and not os.path.isfile(target):
        runpy.run_path(target, run_name="__main__")
        return
    main = sys.modules["__main__"] = type(sys)("__main__")
    if option:
        exec(compile(target, "<string>", "exec", dont_inherit=True), vars(main))
        return
    main.__file__ = os.path.abspath(target)
    with open(target, "rb") as script:
        source = script.read()
    exec(compile(source, main.__file__, "exec", dont_inherit=True), vars(main))


def _from_the_program(trace: TracebackType | None) -> TracebackType | None:
    while trace is not None and trace.tb_frame.f_globals["__name__"] in (__name__, "runpy"):
        trace = trace.tb_next
    return trace


def run(arguments: Sequence[str]) -> int:
    """Returns the exit status, unless the program raises SystemExit."""
    dialects = []
    if len(arguments) > 1 and arguments[0] == "--dialects":
        dialects, arguments = arguments[1].split(","), arguments[2:]
    option = arguments[0] if arguments and arguments[0].startswith("-") else ""
    if option in ("-h", "--help"):
        print(USAGE)
        return 0
    rest = arguments[1:] if option else arguments
    if option not in ("", "-m", "-c") or not rest:
        print(USAGE, file=sys.stderr)
        return _USAGE_ERROR
    if not option and not os.path.exists(rest[0]):
        print(f"ndloom run: can't open file {rest[0]!r}: no such file", file=sys.stderr)
        return _USAGE_ERROR
    if unknown := set(dialects) - set(DIALECTS):
        print(f"ndloom run: {min(unknown)!r} is none of {', '.join(DIALECTS)}", file=sys.stderr)
        return _USAGE_ERROR
    install(*dialects)
    try:
        _start(option, rest[0], rest[1:])
    except Exception as error:
        trace = _from_the_program(error.__traceback__)
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        return 1
    return 0
