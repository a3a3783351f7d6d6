"""Saving and loading. A file's pickle is interpreted, and never imports anything."""

from __future__ import annotations

import codecs
import pickle
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from .. import _core, _functions, _parts
from .._files import inspect, leaves, objects, transfer
from .._files.leaves import Leaf
from .._files.records import Record
from .._files.streams import File
from .._foundation.device import Device, cpu
from .._foundation.dialect_names import PREFIX
from .._foundation.errors import FormatError
from . import _device, _dtypes, _pickled_objects
from ._copying import relocate
from ._size import Size
from ._tensor import Tensor
from .nn.parameter import Parameter
from .storage import TypedStorage, UntypedStorage
from .torch_version import TorchVersion

__all__ = [
    "add_safe_globals",
    "clear_safe_globals",
    "default_restore_location",
    "get_safe_globals",
    "get_unsafe_globals_in_checkpoint",
    "load",
    "location_tag",
    "safe_globals",
    "save",
]

Storage: TypeAlias = UntypedStorage | TypedStorage
MapLocation: TypeAlias = (
    Callable[[UntypedStorage, str], Storage | None]
    | _device.device
    | str
    | Mapping[str, str]
    | None
)

DEFAULT_PROTOCOL = 2

_safe_globals: list[Any] = []


def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """Lets `load` build these classes, and call these functions, when a file names them.

    An entry may be a pair of one and the full name that files have for it. NumPy's arrays of
    numbers and the usual containers need no entry.
    """
    _safe_globals.extend(entry for entry in safe_globals if entry not in _safe_globals)


def get_safe_globals() -> list[Any]:
    """What `add_safe_globals` has noted."""
    return list(_safe_globals)


def clear_safe_globals() -> None:
    """Empties the list of `add_safe_globals`."""
    _safe_globals.clear()


class safe_globals:  # noqa: N801
    """`add_safe_globals` for the length of a `with` block."""

    def __init__(self, safe_globals: Iterable[Any]) -> None:
        self.safe_globals = list(safe_globals)

    def __enter__(self) -> None:
        add_safe_globals(self.safe_globals)

    def __exit__(self, *exception: object) -> None:
        _safe_globals[:] = [entry for entry in _safe_globals if entry not in self.safe_globals]


def _trusted() -> dict[str, Any]:
    """The safe globals, by their full names."""

    def named(entry: Any) -> tuple[str, Any]:
        if isinstance(entry, tuple):
            return objects.modern_name(entry[1]), entry[0]
        module, name = getattr(entry, "__module__", ""), getattr(entry, "__qualname__", "")
        return f"{module}.{name}".removeprefix(PREFIX), entry

    return dict(map(named, _safe_globals))


def get_unsafe_globals_in_checkpoint(f: File) -> list[str]:
    """The classes and functions that a file names and `load` would refuse."""
    trusted = _trusted()
    names = map(objects.modern_name, inspect(f).unknown_names)
    return [name for name in names if name not in trusted]


def location_tag(storage: Storage) -> str:
    """The name under which a file records the device of `storage`."""
    return str(storage.device)


def default_restore_location(storage: Storage, location: str) -> Storage:
    """`storage` on the device that a file calls `location`."""
    return storage.to(device=_device.from_native(_existing_device(location)))


def _existing_device(location: _device.DeviceLike) -> Device:
    advice = "pass map_location='cpu' to torch.load"
    try:
        place = _device.device(location).native
    except RuntimeError as error:
        raise RuntimeError(f"load: a tensor cannot go to {location}; {advice}") from error
    if place.kind == "gpu" and place.index >= (count := _core.num_gpus()):
        raise RuntimeError(
            f"load: a tensor cannot go to the CUDA device {location}, because "
            f"torch.cuda.device_count() is {count}; {advice}"
        )
    return place


def _check_pickle_module(operation: str, module: Any) -> None:
    if module not in (None, pickle):
        raise NotImplementedError(
            f"{operation}: ndloom handles the pickle itself, so it cannot use {module!r}"
        )


@leaves.describe.register
def _describe_tensor(x: Tensor) -> Leaf:
    if vars(x).keys() - {"_is_buffer", "persistent"} or type(x) not in (Tensor, Parameter):
        transfer.warn("save: a tensor's own attributes and subclass are not saved")
    return Leaf("parameter" if isinstance(x, Parameter) else "tensor", x)


leaves.describe.register(Size, lambda size: Leaf("size", size))
leaves.describe.register(_device.device, lambda device: Leaf("device", str(device)))
leaves.describe.register(TorchVersion, lambda version: Leaf("text", version))


def save(
    obj: Any,
    f: File,
    pickle_module: Any = pickle,
    pickle_protocol: int = DEFAULT_PROTOCOL,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Writes tensors, plain values and the program's objects as PyTorch's zip file.

    `pickle_protocol` is a hint: the file has protocol 2, which every release reads.
    """
    _check_pickle_module("save", pickle_module)
    if pickle_protocol > pickle.HIGHEST_PROTOCOL:
        raise ValueError(f"save: there is no pickle protocol {pickle_protocol}")
    if not _use_new_zipfile_serialization:
        raise NotImplementedError("save: ndloom reads PyTorch's legacy format, but writes only zip")
    try:
        transfer.write(f, obj, _pickled_objects.describe, "pytorch")
    except (FormatError, FileNotFoundError, IsADirectoryError) as error:
        raise RuntimeError(str(error)) from error


class _Restorer:
    """Gives loaded values their classes, and their devices by one `map_location`."""

    def __init__(self, map_location: MapLocation, weights_only: bool) -> None:
        if not (
            isinstance(map_location, str | _device.device | Mapping | None)
            or callable(map_location)
        ):
            raise TypeError(
                "load: map_location must be a device, its name, a dictionary or a function, "
                f"not {map_location!r}"
            )
        self._map_location = map_location
        self._moved: dict[Any, Tensor] = {}
        self._weights_only = weights_only
        self._trusted = _trusted()
        self.object_parts: list[Any] = []

    def allows(self, name: str) -> bool:
        """Whether the file may name this class or function."""
        return not self._weights_only or objects.modern_name(name) in self._trusted

    def _choose(self, record: Record) -> Any:
        """What builds an object, or None if it is to stay a record."""
        trusted = self._trusted.get(objects.modern_name(record.class_name))
        if trusted is not None:
            return trusted
        return _pickled_objects.known_class(record) or objects.plain_class(record)

    def place(self, location: str) -> Device:
        """Where the core puts a storage. A function is shown it on the CPU first."""
        chosen = self._map_location
        if callable(chosen):
            return cpu
        if isinstance(chosen, Mapping):
            chosen = chosen.get(location)
        return _existing_device(location if chosen is None else chosen)

    def revive(self, kind: str, payload: Any, location: str) -> Any:
        """The object for one of the file's leaves."""
        if kind in ("tensor", "parameter"):
            x = self._mapped(_core.TensorBase.__new__(Tensor, payload), location)
            return Parameter(x, x.requires_grad) if kind == "parameter" else x
        if kind in leaves.RECORD_KINDS:
            self.object_parts.append(payload[1:])
            return objects.revive(kind, payload, self._choose)
        if kind == "size":
            return Size(payload)
        if kind == "dtype":
            return _dtypes.BY_NAME[payload.name]
        if kind == "device":
            return _device.device(payload)
        return leaves.revive(kind, payload, location)

    def _mapped(self, x: Tensor, location: str) -> Tensor:
        function = self._map_location
        if not callable(function):
            return x

        def move(elements: Tensor) -> Tensor:
            storage = TypedStorage(elements).untyped()
            result = function(storage, location)
            result = default_restore_location(storage, location) if result is None else result
            if not isinstance(result, Storage):
                raise TypeError(f"load: map_location must return a storage or None, not {result!r}")
            if elements.dtype is _dtypes.bool:
                return _functions.astype(result.elements, _dtypes.bool)
            return _parts.reinterpret(result.elements, elements.dtype)

        moved = relocate(x, self._moved, move)
        moved.requires_grad = x.requires_grad
        return moved


def _as_pytorch_error(error: FormatError) -> Exception:
    message = str(error)
    if error.cause == "refused" and "needs '__torch__" in message:
        return RuntimeError(
            "load: the file is a TorchScript program; pass weights_only=False for its tensors"
        )
    if error.cause == "refused" and "this call allows" in message:
        message += (
            ". If you trust the file, list the class with torch.serialization.safe_globals or "
            "add_safe_globals, or pass weights_only=False"
        )
    if error.cause in ("refused", "unrecognized"):
        return EOFError(message) if message.endswith("empty") else pickle.UnpicklingError(message)
    return RuntimeError(message)


def _is_ascii(value: Any) -> bool:
    # The other containers are objects, which may hold themselves. Their parts are checked apart.
    if type(value) in (dict, OrderedDict, Counter, list, tuple, set, frozenset):
        return all(map(_is_ascii, value.items() if isinstance(value, dict) else value))
    return not isinstance(value, str | bytes) or value.isascii()


def load(
    f: File,
    map_location: MapLocation = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str = "utf-8",
) -> Any:
    """Reads a file of PyTorch's, or of any other format that `ndloom.load` knows.

    Tensors return to the devices they were saved from. `map_location` is another device for all,
    a dictionary from saved devices' names to new ones, or a function that takes a storage on the
    CPU and such a name, and returns the storage to use or None.

    A file that names a class outside `safe_globals` is refused. With `weights_only=False`, modules,
    optimizers, schedulers and plain data classes that the program has imported are built too, and
    the rest become `ndloom.Record`s.

    `mmap` maps a path's elements instead of reading them. Python 2's strings are read as UTF-8, so
    `encoding` may be Latin-1 or ASCII only for a file whose text is all ASCII.
    """
    _check_pickle_module("load", pickle_module)
    codec = codecs.lookup(encoding).name
    restorer = _Restorer(map_location, weights_only is None or bool(weights_only))
    try:
        # A checksum would read every page at once.
        value = transfer.read(
            f,
            restorer.revive,
            restorer.place,
            allow=restorer.allows,
            verify=not mmap,
            mmap=bool(mmap),
        ).value
    except FormatError as error:
        raise _as_pytorch_error(error) from error
    everything = [value, restorer.object_parts]
    if codec != "utf-8" and not (codec in ("ascii", "iso8859-1") and _is_ascii(everything)):
        raise NotImplementedError(f"load: Python 2's strings are read as UTF-8, not {encoding}")
    return value
