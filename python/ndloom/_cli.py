"""The `ndloom` command."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from . import __version__, _core


def _info() -> None:
    print(f"ndloom {__version__}")
    print(f"engine: {_core.get_engine()}")
    print(f"threads: {_core.get_num_threads()}")
    print(f"simd: {_core.get_simd_target()} (available: {', '.join(_core.simd_targets())})")
    print(f"blas: built-in matmul kernels; LAPACK from {_core.lapack_name()}")
    print(*_core.describe_gpus(), sep="\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ndloom")
    commands = parser.add_subparsers(required=True, metavar="command")
    commands.add_parser("info", help="show what ndloom uses on this machine").set_defaults(
        run=_info
    )
    parser.parse_args(arguments).run()
    return 0
