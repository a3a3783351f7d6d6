"""Modules as functions of their tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .... import _functions as fn

__all__ = ["functional_call", "stack_module_state"]


def functional_call(
    module: Any,
    parameter_and_buffer_dicts: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    args: Any = (),
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Calls `module` with other tensors under some names, and if `tie_weights` their aliases."""
    dicts = parameter_and_buffer_dicts
    given = (
        dict(dicts)
        if isinstance(dicts, Mapping)
        else {k: x for each in dicts for k, x in each.items()}
    )
    own = dict(module.named_parameters(remove_duplicate=False))
    own.update(module.named_buffers(remove_duplicate=False))
    if tie_weights:
        replacements = {own[name]: x for name, x in given.items() if name in own}
        for name, x in own.items():
            if x in replacements and given.setdefault(name, replacements[x]) is not replacements[x]:
                raise ValueError(
                    f"functional_call: {name} is tied to a tensor that has another value"
                )
    if strict and given.keys() != own.keys():
        raise RuntimeError(
            f"functional_call: missing or unexpected: {sorted(given.keys() ^ own.keys())}"
        )
    earlier: list[tuple[dict[str, Any], dict[str, Any]]] = []
    try:
        for target, x in given.items():
            path, _, name = target.rpartition(".")
            owner = module.get_submodule(path)
            table = next((t for t in (owner._parameters, owner._buffers) if name in t), vars(owner))
            earlier.append((table, {name: table.get(name, earlier)}))
            table[name] = x
        return module(*(args if isinstance(args, tuple) else (args,)), **(kwargs or {}))
    finally:
        for table, entry in reversed(earlier):
            ((name, x),) = entry.items()
            table[name] = x
            if x is earlier:
                del table[name]


def stack_module_state(models: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters, and the buffers, of like modules along a new first dimension, for `vmap`."""

    def stacked(tables: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            name: fn.stack([table[name].detach() for table in tables]).requires_grad_(
                x.requires_grad
            )
            for name, x in tables[0].items()
        }

    parameters = stacked([dict(model.named_parameters()) for model in models])
    return parameters, stacked([dict(model.named_buffers()) for model in models])
