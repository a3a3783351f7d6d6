"""Parameters in files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

from ... import _core
from ..._files import leaves, transfer
from ..._files.streams import File
from ..._foundation.errors import FormatError
from .. import _target
from ..common import dtype
from ..common.parameter import Parameter
from ..common.tensor import Tensor
from ..nn import Cell

__all__ = ["export", "load_checkpoint", "load_param_into_net", "save_checkpoint"]

_FORMATS = {"ckpt": "mindspore", "safetensors": "safetensors"}


def _check_options(operation: str, format: str, key: bytes | None) -> None:
    if format not in _FORMATS:
        raise ValueError(f"{operation}: format must be 'ckpt' or 'safetensors', not {format!r}")
    if key is not None:
        raise NotImplementedError(f"{operation}: ndloom does not handle encrypted checkpoints")


def _entries(save_obj: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(save_obj, Cell):
        save_obj = save_obj.parameters_dict()
    if isinstance(save_obj, dict):
        yield from save_obj.items()
        return
    if not isinstance(save_obj, list):
        raise TypeError(
            f"save_checkpoint: expected a Cell, list or dictionary, not {type(save_obj)}"
        )
    for entry in save_obj:
        if isinstance(entry, Parameter):
            yield entry.name, entry
        elif isinstance(entry, dict) and "name" in entry and isinstance(entry.get("data"), Tensor):
            yield entry["name"], entry["data"]
        else:
            raise TypeError(
                "save_checkpoint: a list holds Parameters, or dictionaries with a 'name' and a "
                f"Tensor as 'data', not {entry!r}"
            )


def _storable(name: Any, value: Any) -> Tensor | str:
    if not isinstance(name, str):
        raise TypeError(f"save_checkpoint: the name {name!r} is not a string")
    if isinstance(value, Tensor | str):
        return value
    if isinstance(value, int | float) or hasattr(value, "__array_interface__"):
        return Tensor(value, dtype.int64 if type(value) is int else None)
    raise TypeError(f"save_checkpoint: {name!r} is no tensor, number or string, but {type(value)}")


def save_checkpoint(
    save_obj: Cell | list[Any] | dict[str, Any],
    ckpt_file_name: File,
    integrated_save: bool = True,
    async_save: bool | str = False,
    append_dict: dict[str, Any] | None = None,
    enc_key: bytes | None = None,
    enc_mode: str = "AES-GCM",
    choice_func: Callable[[str], bool] | None = None,
    crc_check: bool = False,
    format: str = "ckpt",
) -> None:
    """Writes a Cell, a list of Parameters or of `{"name": ..., "data": ...}`, or named tensors.

    A name that does not end in `format` gets it as its extension. `choice_func` picks the names to
    keep, `append_dict` adds numbers, strings and tensors, and `crc_check` appends a checksum.

    `integrated_save` and `async_save` are hints: no parameter is split among devices, and the file
    is complete on return. Encryption is not supported, so `enc_mode` has nothing to act on.
    """
    _check_options("save_checkpoint", format, enc_key)
    if not isinstance(append_dict, dict | None):
        raise TypeError(f"save_checkpoint: append_dict must be a dictionary, not {append_dict!r}")
    chosen = [entry for entry in _entries(save_obj) if choice_func is None or choice_func(entry[0])]
    content: dict[str, Tensor | str] = {}
    for name, value in [*chosen, *(append_dict or {}).items()]:
        stored = _storable(name, value)
        if content.setdefault(name, stored) is not stored:
            transfer.warn(f"save_checkpoint: only the last value named {name!r} is saved")
            content[name] = stored
    file = ckpt_file_name
    if isinstance(file, str | bytes | os.PathLike):
        name = os.fsdecode(file)
        file = name if name.endswith(format) or os.path.isdir(name) else f"{name}.{format}"
    try:
        transfer.write(
            file,
            content,
            leaves.describe,
            _FORMATS[format],
            checksum=crc_check,
            unannounced_checksum=format == "ckpt",  # The bytes are MindSpore's own.
        )
    except FormatError as error:
        raise ValueError(str(error)) from error


def _prefixes(given: str | Sequence[str] | None) -> tuple[str, ...]:
    if given is None:
        return ()
    prefixes = tuple(given) if isinstance(given, list | tuple) else (given,)
    if not all(isinstance(prefix, str) for prefix in prefixes):
        raise TypeError(f"load_checkpoint: a prefix is a string or a list of them, not {given!r}")
    if not prefixes or "" in prefixes:
        raise ValueError(f"load_checkpoint: the prefix {given!r} is empty")
    return prefixes


def _as_parameter(name: str, value: Any) -> Parameter | str:
    if isinstance(value, str):
        return value
    if not isinstance(value, _core.TensorBase):
        raise ValueError(f"load_checkpoint: {name!r} is no tensor or string; use ndloom.load")
    parameter = Parameter(0, name)
    _core.rebind(parameter, Tensor(_core.detach(value)))  # The constructor would copy it.
    return parameter


def load_checkpoint(
    ckpt_file_name: File,
    net: Cell | None = None,
    strict_load: bool = False,
    filter_prefix: str | Sequence[str] | None = None,
    dec_key: bytes | None = None,
    dec_mode: str = "AES-GCM",
    specify_prefix: str | Sequence[str] | None = None,
    choice_func: Callable[[str], bool] | None = None,
    crc_check: bool = False,
    remove_redundancy: bool = False,
    format: str = "ckpt",
) -> dict[str, Parameter | str]:
    """Reads a dictionary from names to Parameters and strings.

    It keeps the names that start with a `specify_prefix`, start with no `filter_prefix` and
    satisfy `choice_func`. A checksum is always verified; `crc_check` also warns if there is none.

    `net` gets them through `load_param_into_net`. `format` is a hint, since the content tells.
    Encryption is not supported, so `dec_mode` has nothing to act on.
    """
    _check_options("load_checkpoint", format, dec_key)
    if remove_redundancy:
        raise NotImplementedError("load_checkpoint: no parameter is split among devices")
    wanted, unwanted = _prefixes(specify_prefix) or ("",), _prefixes(filter_prefix)
    try:
        contents = transfer.read(ckpt_file_name, lambda *leaf: leaf[1], lambda _: _target.device())
    except (FormatError, FileNotFoundError, IsADirectoryError) as error:
        raise ValueError(str(error)) from error
    if crc_check and not contents.has_checksum:
        transfer.warn("load_checkpoint: the file has no checksum to check")
    if not isinstance(contents.value, dict) or not all(isinstance(x, str) for x in contents.value):
        raise ValueError("load_checkpoint: the file holds no named tensors; use ndloom.load")
    found = {
        name: _as_parameter(name, value)
        for name, value in contents.value.items()
        if name.startswith(wanted)
        and not name.startswith(unwanted)
        and (choice_func is None or choice_func(name))
    }
    if not found:
        raise ValueError(
            "load_checkpoint: no parameter is left; check the prefixes and choice_func"
        )
    if net is not None:
        load_param_into_net(net, found, strict_load)
    return found


def load_param_into_net(
    net: Cell, parameter_dict: Mapping[str, Any], strict_load: bool = False
) -> tuple[list[str], list[str]]:
    """Copies by name, and returns the parameters that got nothing and the entries left over.

    Without `strict_load`, the entries' names may have a prefix, and floats of another width are
    converted. A call that raises has changed nothing.
    """
    if not isinstance(net, Cell) or not isinstance(parameter_dict, Mapping):
        raise TypeError("load_param_into_net: expected a Cell and a dictionary")
    own, prefix = net.parameters_dict(), ""
    if not strict_load and (absent := [name for name in own if name not in parameter_dict]):
        spare = [key for key in parameter_dict if key not in own]
        starts = (x.removesuffix(name) for name in absent for x in spare if x.endswith(f".{name}"))
        prefix = next(starts, "")
    keys = {name: name if name in parameter_dict else prefix + name for name in own}
    found = {name: parameter_dict[key] for name, key in keys.items() if key in parameter_dict}
    for name, value in found.items():
        target = own[name]
        converts = not strict_load and target.is_floating_point() and value.is_floating_point()
        if (value.shape != target.shape and not value.size == target.size == 1) or (
            value.dtype != target.dtype and not converts
        ):
            raise RuntimeError(
                f"load_param_into_net: {name} is {target.dtype} {target.shape}, "
                f"not {value.dtype} {value.shape}"
            )
    for name, value in found.items():
        own[name].set_data(Tensor.value(value).reshape(own[name].shape))
    if missing := [name for name in own if name not in found]:
        transfer.warn(f"load_param_into_net: nothing was loaded for {missing}")
    used = set(keys.values())
    return missing, [key for key in parameter_dict if key not in used]


def export(net: Any, *inputs: Any, **options: Any) -> NoReturn:
    """Raises: there is no graph to write."""
    raise NotImplementedError("export: ndloom writes no MindIR, AIR or ONNX; use save_checkpoint")
