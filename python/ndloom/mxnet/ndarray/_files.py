"""Arrays in files."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..._files import leaves, transfer, whole
from ..._files.streams import File
from ..base import MXNetError
from .ndarray import NDArray, from_saved

__all__ = ["load", "load_frombuffer", "save"]


@contextmanager
def _as_mxnet_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        raise MXNetError(str(error)) from error


def read_bytes(file: File) -> bytes:
    with _as_mxnet_errors():
        return whole.read_bytes(file)


def write_bytes(file: File, content: bytes) -> None:
    with _as_mxnet_errors():
        whole.write_bytes(file, content)


def save(fname: File, data: NDArray | list[NDArray] | dict[str, NDArray]) -> None:
    """Writes a list of arrays, or a dictionary from names to them. One array is a list of one.

    `fname` is a path, a file object, or an address such as `s3://bucket/key` or `hdfs://host/path`.
    """
    if isinstance(data, NDArray):
        data = [data]
    if not isinstance(data, list | dict):
        raise ValueError(f"save: expected an array, a list or a dictionary, not {type(data)}")
    for name, array in data.items() if isinstance(data, dict) else (("", item) for item in data):
        if not isinstance(name, str) or not isinstance(array, NDArray):
            raise TypeError(
                f"save: expected NDArrays with string names, not {name!r}: {type(array)}"
            )
    with _as_mxnet_errors():
        plain = dict(data) if isinstance(data, dict) else list(data)
        transfer.write(fname, plain, leaves.describe, "mxnet")


def load(fname: File) -> list[NDArray] | dict[str, NDArray]:
    """Reads a list or a dictionary of arrays, from a file of any format that `ndloom.load` knows.

    An array returns to the GPU it was saved from if this machine has it.
    """
    with _as_mxnet_errors():
        value = transfer.read(fname, from_saved, leaves.restore_device).value
    arrays: Any = [value] if isinstance(value, NDArray) else value
    items = arrays.values() if isinstance(arrays, dict) else arrays
    if not isinstance(arrays, list | dict) or not all(isinstance(x, NDArray | None) for x in items):
        raise MXNetError(
            "load: the file holds more than a list or dictionary of arrays; use ndloom.load"
        )
    return dict(arrays) if isinstance(arrays, dict) else arrays


def load_frombuffer(buf: bytes) -> list[NDArray] | dict[str, NDArray]:
    """`load`, from the bytes of a file."""
    if not isinstance(buf, bytes | bytearray | memoryview):
        raise TypeError(f"load_frombuffer: expected bytes, not {type(buf)}")
    return load(io.BytesIO(buf))
