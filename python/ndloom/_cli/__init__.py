"""The `ndloom` command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from .. import __version__, _core
from .files import add_file_commands
from .run import run


def _info(arguments: argparse.Namespace) -> int:
    print(f"ndloom {__version__}")
    print(f"engine: {_core.get_engine()}")
    print(f"threads: {_core.get_num_threads()}")
    print(f"simd: {_core.get_simd_target()} (available: {', '.join(_core.simd_targets())})")
    print(f"blas: built-in matmul kernels; LAPACK from {_core.lapack_name()}")
    print(*_core.describe_gpus(), sep="\n")
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments and arguments[0] == "run":
        return run(arguments[1:])  # Its options are the program's, so argparse must not see them.
    parser = argparse.ArgumentParser(prog="ndloom")
    commands = parser.add_subparsers(required=True, metavar="command")
    commands.add_parser("run", help="run an MXNet, PyTorch or MindSpore program on ndloom")
    commands.add_parser("info", help="show what ndloom uses on this machine").set_defaults(
        run=_info
    )
    add_file_commands(commands)
    parsed = parser.parse_args(arguments)
    status: int = parsed.run(parsed)
    return status
