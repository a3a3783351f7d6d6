"""`ndloom inspect` and `ndloom convert`."""

from __future__ import annotations

import argparse
import json
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .. import _core
from .._files import Listing, inspect, leaves, transfer
from .._files.leaves import Leaf
from .._foundation.device import cpu
from .._foundation.errors import FormatError
from . import symbols

_WRITTEN_FORMATS = ("safetensors", "pytorch", "mxnet", "mindspore", "npy", "npz")
_TENSOR_KINDS = ("tensor", "parameter", "numpy_array", "numpy_scalar")
_INTERRUPTED = 130
_QUIET_SECONDS = 0.3
_BAR_WIDTH = 30


def _readable_size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.95:
            return f"{count:.0f} B" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1000
    return f"{count:.1f} TB"


def _printable(text: str) -> str:
    """A file's own text must not steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


@contextmanager
def _progress_bar(label: str) -> Iterator[transfer.Progress]:
    """A bar on a terminal, once the work has lasted a moment. It is wiped at the end."""
    start = time.monotonic()
    shown = False

    def draw(done: int, total: int) -> None:
        nonlocal shown
        if total and sys.stderr.isatty() and time.monotonic() - start >= _QUIET_SECONDS:
            bar = "#" * (_BAR_WIDTH * done // total)
            sizes = f"{_readable_size(done)} of {_readable_size(total)}"
            line = f"\r{label} [{bar:{_BAR_WIDTH}}] {done / total:4.0%} {sizes}\x1b[K"
            print(line, end="", file=sys.stderr, flush=True)
            shown = True

    try:
        yield draw
    finally:
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _print_table(listing: Listing) -> None:
    rows = [("name", "dtype", "shape", "size", "device")]
    for name, dtype, shape, size, device in listing.tensors:
        cells = name, dtype.name, str(shape), _readable_size(size), device
        rows.append(tuple(map(_printable, cells)))  # type: ignore[arg-type]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("{:{}}  {:{}}  {:{}}  {:>{}}  {}".format(*sum(zip(row, widths, strict=True), ())))
    for key, text in listing.metadata.items():
        print(_printable(f"metadata {key}: {text}"))
    for name in listing.unknown_names:
        print(_printable(f"asks for {name}"))
    count = len(listing.tensors)
    elements = sum(math.prod(entry.shape) for entry in listing.tensors)
    total = _readable_size(sum(entry.bytes for entry in listing.tensors))
    print(f"{listing.format}: {count:,} tensor{'s' * (count != 1)}, {elements:,} elements, {total}")


def _inspect(arguments: argparse.Namespace) -> None:
    if symbols.is_symbol_file(arguments.file):
        found = symbols.describe(arguments.file)
        lines = [json.dumps(found)] if arguments.json else map(_printable, symbols.lines_of(found))
        print(*lines, sep="\n")
        return
    listing = inspect(arguments.file)
    if arguments.json:
        tensors = [{**entry._asdict(), "dtype": entry.dtype.name} for entry in listing.tensors]
        found = {"tensors": tensors, "unknown_names": listing.unknown_names}
        print(json.dumps({**listing._asdict(), **found}))
    else:
        _print_table(listing)


def _keep(kind: str, payload: Any, location: str) -> Any:
    """Leaves go from one file to the other as they are, so devices and parameters are kept."""
    if kind in leaves.RECORD_KINDS:
        return leaves.revive(kind, payload, location)
    return Leaf(kind, payload, location)


def _describe_kept(value: Any) -> Leaf | None:
    return value if isinstance(value, Leaf) else leaves.describe(value)


def _metadata(source: transfer.Contents, format: str) -> dict[str, str] | None:
    if format != "safetensors":
        return None
    # transformers asks which framework the tensors are laid out for.
    return source.metadata if source.format == "safetensors" else {"format": "pt"}


def _is_tensor(value: Any) -> bool:
    return isinstance(value, Leaf) and value.kind in _TENSOR_KINDS


def _count_plain_values(value: Any) -> int:
    if type(value) in (list, tuple, set, frozenset) or isinstance(value, dict):
        return sum(map(_count_plain_values, value.values() if isinstance(value, dict) else value))
    return 0 if _is_tensor(value) else 1


def _suits(value: Any, format: str) -> bool:
    """Whether the format has room for the structure of `value`."""
    if format in ("safetensors", "pytorch"):
        return True
    if format == "npy":
        return _is_tensor(value)
    takes_text = format == "mindspore"
    if isinstance(value, dict):
        return all(
            isinstance(key, str) and (_is_tensor(item) or (takes_text and isinstance(item, str)))
            for key, item in value.items()
        )
    return not takes_text and type(value) is list and all(map(_is_tensor, value))


def _arrange(value: Any, format: str, flatten: bool) -> Any:
    """`value`, or its tensors by their paths. Other values are dropped only on request."""
    if not flatten:
        if _suits(value, format):
            return value
        if lost := _count_plain_values(value):
            raise FormatError(
                f"the {format} format has no room for {lost} values that are not tensors: "
                "pass --flatten to keep the tensors alone, or choose safetensors or pytorch"
            )
    tensors = _core.flatten_value(value, _describe_kept, Leaf)
    if format != "npy":
        return tensors
    if len(tensors) != 1:
        raise FormatError(f"an npy file holds one tensor, not {len(tensors)}: choose npz")
    return tensors.popitem()[1]


def _convert(arguments: argparse.Namespace) -> None:
    format = _core.choose_format(arguments.output, arguments.format)
    with _progress_bar("reading") as progress:
        contents = transfer.read(
            arguments.input, _keep, lambda location: cpu, allow=lambda name: True, progress=progress
        )
    value = _arrange(contents.value, format, arguments.flatten)
    makes_pickle = (contents.format, format) == ("safetensors", "pytorch")
    if makes_pickle and contents.unknown_names and not arguments.flatten:
        transfer.warn(
            "the output is a pickle, and a program that trusts it will import and call "
            + ", ".join(contents.unknown_names)
        )
    with _progress_bar("writing") as progress:
        transfer.write(
            arguments.output,
            value,
            _describe_kept,
            format,
            metadata=_metadata(contents, format),
            checksum=arguments.checksum,
            compress=arguments.compress,
            numpy_shapes=arguments.numpy_shapes,
            progress=progress,
        )


def _reporting(command: Callable[[argparse.Namespace], None]) -> Callable[..., int]:
    """The command, with its warnings and failures as single lines on standard error."""

    def report(message: object, *where: object) -> None:
        print(f"ndloom: {_printable(str(message))}", file=sys.stderr)

    def run(arguments: argparse.Namespace) -> int:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", UserWarning)
                warnings.showwarning = report  # type: ignore[assignment]
                command(arguments)
        except BrokenPipeError:
            sys.stdout = None  # Its reader has seen enough, so nothing is left to flush.
            return 1
        except (OSError, ValueError, ImportError, MemoryError) as error:
            report(str(error).replace("numpy_shapes", "--numpy-shapes"))
            return 1
        except KeyboardInterrupt:
            return _INTERRUPTED
        return 0

    return run


def add_file_commands(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Adds `inspect` and `convert` to the command line."""
    parser = commands.add_parser("inspect", help="list the tensors in a file, or describe a symbol")
    parser.add_argument("file", help="a path, or an address such as s3://bucket/key")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.set_defaults(run=_reporting(_inspect))

    parser = commands.add_parser("convert", help="write a file again in another format")
    parser.add_argument("input", help="a path, or an address such as s3://bucket/key")
    parser.add_argument("output", help="the same; its extension chooses the format")
    parser.add_argument("--format", choices=_WRITTEN_FORMATS, help="overrides the extension")
    for flag, meaning in {
        "--flatten": "keep only the tensors, named by their paths",
        "--compress": "npz: deflate the members",
        "--checksum": "mindspore: append the CRC",
        "--numpy-shapes": "mxnet: allow tensors of no axes, for MXNet's NumPy mode",
    }.items():
        parser.add_argument(flag, action="store_true", help=meaning)
    parser.set_defaults(run=_reporting(_convert))
