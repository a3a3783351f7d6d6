"""Loading a state dictionary: all of it, or nothing."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .. import _core
from .._api.tensor import Tensor

# A value may lose precision on its way in, but not a fraction or an imaginary part.
_GENERALITY = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


class Unmatched(NamedTuple):
    """The names that only the module has, and those that only the dictionary has."""

    missing: list[str]
    unexpected: list[str]


def _plain(x: _core.TensorBase) -> Tensor:
    return _core.detach(_core.TensorBase.__new__(Tensor, x))


def _as_tensor(value: Any) -> Tensor | None:
    if isinstance(value, _core.TensorBase):
        return _plain(value)
    try:
        return _core.asarray(Tensor, value, None, None, None)
    except (TypeError, ValueError):
        return None


def _misfit(name: str, given: Any, value: Tensor | None, target: Tensor) -> str | None:
    if value is None:
        return f"{name} is a {type(given).__name__}, not a tensor"
    if value.shape != target.shape:
        return f"{name} has shape {value.shape}, not {target.shape}"
    if _GENERALITY[value.dtype.kind] > _GENERALITY[target.dtype.kind]:
        return f"{name} is {value.dtype}, which {target.dtype} cannot hold"
    return None


def load(
    owner: str,
    targets: Mapping[str, _core.TensorBase],
    state: Mapping[str, Any],
    *,
    strict: bool,
    optional: Collection[str] = (),
) -> Unmatched:
    """Writes each entry of `state` into the target of its name, unless any of them does not fit.

    A target is not missing if it is `optional`, or if it is given under another of its names.
    """
    if not isinstance(state, Mapping):
        raise TypeError(f"{owner}: expected a dictionary of tensors, not a {type(state).__name__}")
    places = {name: _plain(x) for name, x in targets.items() if name in state}
    given = {id(targets[name]) for name in places}
    unmatched = Unmatched(
        [name for name, x in targets.items() if id(x) not in given and name not in optional],
        [name for name in state if name not in targets],
    )
    problems = [
        f"{kind}: {', '.join(map(str, names))}"
        for kind, names in zip(unmatched._fields, unmatched, strict=True)
        if strict and names
    ]
    writes = []
    for name, place in places.items():
        value = _as_tensor(entry := state[name])
        if problem := _misfit(name, entry, value, place):
            problems.append(problem)
        elif value is not None:
            writes.append((place, value))
    if problems:
        raise ValueError("\n  ".join([f"{owner}: the state dictionary does not fit", *problems]))

    # An entry that lies in one of the targets must be read before any is written.
    written = {_core.storage_address(place) for place in places.values()}
    writes = [
        (place, x.copy() if _core.storage_address(x) in written else x) for place, x in writes
    ]
    for place, value in writes:
        place[...] = value.astype(place.dtype, copy=False).to(place.device)
    return unmatched
