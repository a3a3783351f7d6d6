"""A model as its two files: `prefix-symbol.json` and `prefix-0000.params`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from . import ndarray as nd
from . import symbol as sym
from .base import MXNetError

Arrays = dict[str, nd.NDArray]


class BatchEndParam(NamedTuple):
    epoch: int
    nbatch: int
    eval_metric: Any
    locals: Any


def parameter_file(prefix: str, epoch: int) -> str:
    return f"{prefix}-{epoch:04d}.params"


def save_arrays(file: str, arguments: Mapping[str, Any], states: Mapping[str, Any]) -> None:
    kinds = {"arg": arguments, "aux": states}
    nd.save(file, {f"{kind}:{name}": x for kind, each in kinds.items() for name, x in each.items()})


def load_arrays(file: str) -> tuple[Arrays, Arrays]:
    saved = nd.load(file) or {}
    if not isinstance(saved, dict) or not all(key.startswith(("arg:", "aux:")) for key in saved):
        raise MXNetError(f"{file}: a checkpoint's names all start with 'arg:' or 'aux:'")
    arguments, states = (
        {key[4:]: x for key, x in saved.items() if key.startswith(kind)}
        for kind in ("arg:", "aux:")
    )
    return arguments, states


def save_checkpoint(
    prefix: str,
    epoch: int,
    symbol: sym.Symbol | None,
    arg_params: Mapping[str, Any],
    aux_params: Mapping[str, Any],
) -> None:
    """Writes the symbol, if there is one, and the parameters."""
    if symbol is not None:
        symbol.save(f"{prefix}-symbol.json")
    save_arrays(parameter_file(prefix, epoch), arg_params, aux_params)


def load_params(prefix: str, epoch: int) -> tuple[Arrays, Arrays]:
    """The arguments and the auxiliary states."""
    return load_arrays(parameter_file(prefix, epoch))


def load_checkpoint(prefix: str, epoch: int) -> tuple[sym.Symbol, Arrays, Arrays]:
    """The symbol, its arguments and its auxiliary states."""
    return sym.load(f"{prefix}-symbol.json"), *load_params(prefix, epoch)
