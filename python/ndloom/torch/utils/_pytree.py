"""Trees of containers, with classes that libraries register."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

Context = Any
PyTree = Any


class NodeDef(NamedTuple):
    flatten_fn: Callable[[Any], tuple[Iterable[Any], Context]]
    unflatten_fn: Callable[[Any, Context], Any]


SUPPORTED_NODES: dict[type, NodeDef] = {}


def register_pytree_node(cls: type, flatten_fn: Any, unflatten_fn: Any, **for_export: Any) -> None:
    """Makes instances of `cls` branches. The keywords serve only to export a tree's structure."""
    SUPPORTED_NODES[cls] = NodeDef(flatten_fn, unflatten_fn)


_register_pytree_node = register_pytree_node


def _dict_flatten(entries: dict[Any, Any]) -> tuple[list[Any], Context]:
    return list(entries.values()), list(entries)


def _dict_flatten_with_keys(entries: dict[Any, Any]) -> tuple[list[Any], Context]:
    return list(entries.items()), list(entries)


def _tuple_unflatten(values: Iterable[Any], cls: Any) -> Any:
    return cls._make(values) if hasattr(cls, "_make") else cls(values)


def _dict_unflatten(values: Iterable[Any], context: Context) -> dict[Any, Any]:
    return dict(zip(context, values, strict=True))


register_pytree_node(list, lambda x: (x, None), lambda values, _: list(values))
register_pytree_node(tuple, lambda x: (x, type(x)), _tuple_unflatten)
register_pytree_node(dict, _dict_flatten, _dict_unflatten)
register_pytree_node(
    collections.OrderedDict,
    _dict_flatten,
    lambda *parts: collections.OrderedDict(_dict_unflatten(*parts)),
)


class TreeSpec(NamedTuple):
    """A tree without its leaves. A leaf's has no type."""

    type: Any = None
    context: Context = None
    children_specs: tuple[TreeSpec, ...] = ()

    @property
    def num_leaves(self) -> int:
        return 1 if self.type is None else sum(child.num_leaves for child in self.children_specs)

    def _build(self, leaves: Iterator[Any]) -> Any:
        if self.type is None:
            return next(leaves)
        children = [child._build(leaves) for child in self.children_specs]
        return SUPPORTED_NODES[self.type].unflatten_fn(children, self.context)


def tree_flatten(tree: Any, is_leaf: Any = None) -> tuple[list[Any], TreeSpec]:
    """The leaves in order, and the rest."""
    is_named = isinstance(tree, tuple) and hasattr(tree, "__match_args__")
    kind = tuple if is_named and type(tree) not in SUPPORTED_NODES else type(tree)
    if kind not in SUPPORTED_NODES or (is_leaf and is_leaf(tree)):
        return [tree], TreeSpec()
    children, context = SUPPORTED_NODES[kind].flatten_fn(tree)
    parts = [tree_flatten(child, is_leaf) for child in children]
    leaves = [*itertools.chain.from_iterable(part[0] for part in parts)]
    return leaves, TreeSpec(kind, context, tuple(part[1] for part in parts))


def tree_unflatten(leaves: Iterable[Any], treespec: TreeSpec) -> Any:
    """The reverse of `tree_flatten`."""
    listed = list(leaves)
    if len(listed) != treespec.num_leaves:
        raise ValueError(
            f"tree_unflatten: expected {treespec.num_leaves} leaves, not {len(listed)}"
        )
    return treespec._build(iter(listed))


def tree_leaves(tree: Any, is_leaf: Any = None) -> list[Any]:
    return tree_flatten(tree, is_leaf)[0]


def tree_map(func: Callable[..., Any], tree: Any, *rests: Any, is_leaf: Any = None) -> Any:
    """A tree like `tree`, of `func` of the trees' matching leaves."""
    leaves, structure = tree_flatten(tree, is_leaf)
    rows = zip(leaves, *(tree_leaves(other, is_leaf) for other in rests), strict=True)
    return tree_unflatten(itertools.starmap(func, rows), structure)


def tree_map_only(kind: Any, func: Callable[[Any], Any], tree: Any) -> Any:
    """`tree_map`, for the leaves of one class."""
    return tree_map(lambda x: func(x) if isinstance(x, kind) else x, tree)
