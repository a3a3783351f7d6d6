"""Saving and loading tensors in any framework's format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .. import _core
from .._foundation.dtypes import DType
from . import leaves, transfer
from .leaves import MapLocation
from .streams import File, StorageOptions, open_source
from .transfer import Progress


class Entry(NamedTuple):
    """One tensor of a file. Its name is the keys and indices that lead to it, joined by `/`."""

    name: str
    dtype: DType
    shape: tuple[int, ...]
    bytes: int
    device: str


class _ListingFields(NamedTuple):
    tensors: list[Entry]
    format: str
    bytes: int
    has_checksum: bool
    metadata: dict[str, str]


class Listing(_ListingFields):
    """What a file holds. `bytes` is its length, and `metadata` a safetensors file's text.

    `unknown_names` are the classes and functions that it asks for, whose objects load as records.
    They are an attribute only, so a listing unpacks into five values.
    """

    unknown_names: tuple[str, ...] = ()


def save(
    path: File,
    obj: Any,
    format: str | None = None,
    *,
    metadata: Mapping[str, str] | None = None,
    checksum: bool = False,
    compress: bool = False,
    numpy_shapes: bool = False,
    progress: Progress | None = None,
    storage_options: StorageOptions = None,
) -> None:
    """Writes a tensor, or a tree of tensors and plain values, to a path, address or file object.

    `format` is "safetensors", "pytorch", "mxnet", "mindspore", "npy" or "npz". By default the
    extension decides, and an unknown one means safetensors. A path or address is replaced all at
    once, or not at all.

    `metadata` is text for safetensors to carry, `checksum` appends MindSpore's CRC, `compress`
    deflates an npz file, and `numpy_shapes` lets an MXNet file hold tensors of no axes.
    `progress(done, total)` is told the bytes so far. `storage_options` go to a remote client.
    """
    transfer.write(
        path,
        obj,
        leaves.describe,
        format,
        metadata=metadata,
        checksum=checksum,
        compress=compress,
        numpy_shapes=numpy_shapes,
        progress=progress,
        storage_options=storage_options,
    )


def load(
    path: File,
    map_location: MapLocation = None,
    *,
    verify: bool = True,
    mmap: bool = False,
    records: bool = True,
    limits: Mapping[str, int] | None = None,
    progress: Progress | None = None,
    storage_options: StorageOptions = None,
) -> Any:
    """Reads a path, address or file object of any format. Nothing in the file is ever executed.

    An object of a class that ndloom does not know becomes a `Record`, or with `records=False` makes
    the file refused. An index such as `model.safetensors.index.json` gives its shards' tensors.

    A tensor returns to the device it was saved from if this machine has it, or else to the CPU.
    `map_location` overrides that: it is one device, a dictionary from saved devices to new ones,
    or a function of a name such as "cuda:0" that returns a device or None.

    `mmap=True` maps a local path, so that each page is read when it is first used. While those
    tensors live, no program may rewrite or shorten the file in place; `save` never does.

    `verify=False` skips checksums. `limits` changes `max_depth`, `max_values`, `max_expansion` or
    `allowance`. `progress` and `storage_options` are as for `save`.
    """
    return transfer.read(
        path,
        leaves.revive,
        leaves.device_chooser(map_location),
        allow=lambda name: bool(records),
        verify=verify,
        mmap=mmap,
        limits=limits,
        progress=progress,
        storage_options=storage_options,
    ).value


def inspect(
    path: File, *, limits: Mapping[str, int] | None = None, storage_options: StorageOptions = None
) -> Listing:
    """Lists a file's tensors from its headers, without loading their elements."""
    with open_source(path, storage_options) as source:
        found = _core.inspect_file(source, dict(limits or {}))
    listing = Listing([Entry(*entry) for entry in found[0]], *found[1:-1])
    listing.unknown_names = found[-1]
    return listing
