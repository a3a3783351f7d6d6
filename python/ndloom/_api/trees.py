"""Trees: nested lists, tuples and dictionaries. Anything else in them is a leaf."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any


def sequence_like(model: list[Any] | tuple[Any, ...], items: Iterable[Any]) -> Any:
    """A list or a tuple, named or not, of the class of `model`."""
    return getattr(model, "_make", type(model))(items)


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """A tree like `tree`, with `function` applied to each leaf."""
    if isinstance(tree, dict):
        return {key: map_leaves(function, branch) for key, branch in tree.items()}
    if not isinstance(tree, list | tuple):
        return function(tree)
    return sequence_like(tree, (map_leaves(function, branch) for branch in tree))


def leaves_of(tree: Any) -> list[Any]:
    """The leaves, in order."""
    found: list[Any] = []
    map_leaves(found.append, tree)
    return found


def with_leaves(tree: Any, leaves: Iterable[Any]) -> Any:
    """A tree like `tree`, with other leaves."""
    remaining = iter(leaves)
    return map_leaves(lambda _: next(remaining), tree)
