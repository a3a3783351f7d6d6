"""The container of layers and parameters."""

from __future__ import annotations

import contextlib
import math
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, Self

from .. import ndarray as nd
from .._scopes import Scope
from ..name import NameManager, Prefix
from ._parameter import Contexts
from .parameter import Parameter, ParameterDict, load_into, read_named
from .utils import HookHandle


class _Parent(Scope):
    """The block whose `name_scope` is open, which names the blocks that are made."""

    def __init__(self, block: Block | None = None) -> None:
        self.block = block


def indented(text: str) -> str:
    return textwrap.indent(text, "  ", lambda _: True)[2:]


class Block:
    """A subclass defines `forward`. Blocks and parameters that become its attributes are its own.

    Its parameters' names start with `prefix`, and it uses those of `params` that have them.
    """

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        parent = _Parent.current.block
        if prefix is None:
            prefix = (NameManager.current if parent is None else parent._names).get(
                None, self._alias()
            ) + "_"
        if params is not None:
            self._params = ParameterDict(params.prefix, params)
        elif parent is not None:
            self._params = ParameterDict(parent.params.prefix + prefix, parent.params._shared)
        else:
            self._params = ParameterDict(prefix)
        self._empty_prefix, self._prefix = (
            not prefix,
            ("" if parent is None else parent.prefix) + prefix,
        )
        self._names = NameManager()
        self._children: dict[str, Any] = {}
        self._reg_params: dict[str, Parameter] = {}
        self._forward_hooks: dict[int, Any] = {}
        self._forward_pre_hooks: dict[int, Any] = {}

    def _alias(self) -> str:
        return type(self).__name__.lower()

    @property
    def prefix(self) -> str:
        return str(self._prefix)

    @property
    def name(self) -> str:
        return self.prefix.removesuffix("_")

    @property
    def params(self) -> ParameterDict:
        """Its own parameters, without its children's."""
        return self._params

    @contextlib.contextmanager
    def name_scope(self) -> Iterator[None]:
        """Blocks and symbols that are made inside get this block's prefix."""
        if self._empty_prefix:
            yield
            return
        with _Parent(self), Prefix(self.prefix):
            yield

    def __setattr__(self, name: str, value: Any) -> None:
        old = vars(self).get(name)
        if isinstance(old, Block | Parameter) and not isinstance(value, type(old)):
            raise TypeError(f"{name} is a {type(old).__name__}, and cannot become a {type(value)}")
        if isinstance(value, Block):
            self.register_child(value, name)
        elif isinstance(value, Parameter):
            self._reg_params[name] = value
        super().__setattr__(name, value)

    def register_child(self, block: Block, name: str | None = None) -> None:
        self._children[str(len(self._children)) if name is None else name] = block

    def _printed_children(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if isinstance(value, Block)}

    def __repr__(self) -> str:
        lines = (f"  ({key}): {indented(repr(x))}" for key, x in self._printed_children().items())
        return f"{type(self).__name__}(\n" + "\n".join(lines) + "\n)"

    def collect_params(self, select: str | None = None) -> ParameterDict:
        """Its own and its children's, or those whose names a regular expression matches."""
        found = ParameterDict(self._params.prefix)
        found.update({k: x for k, x in self.params.items() if not select or re.match(select, k)})
        for child in self._children.values():
            found.update(child.collect_params(select))
        return found

    def _collect_params_with_prefix(self, prefix: str = "") -> dict[str, Parameter]:
        """By the attributes that lead to them."""
        start = prefix and f"{prefix}."
        found = {start + key: each for key, each in self._reg_params.items()}
        for key, child in self._children.items():
            found |= child._collect_params_with_prefix(start + key)
        return found

    def save_parameters(self, filename: Any, deduplicate: bool = False) -> None:
        """Writes them by their attributes; with `deduplicate`, a shared one only once."""
        named = self._collect_params_with_prefix()
        if deduplicate:
            named = {name: each for each, name in {x: name for name, x in named.items()}.items()}
        nd.save(filename, {name: each._reduce() for name, each in named.items()})

    def load_parameters(
        self,
        filename: Any,
        ctx: Contexts = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Reads a file that has them by their attributes, or by their names."""
        saved, named = read_named(filename), self._collect_params_with_prefix()
        options, casting = (ctx, allow_missing, ignore_extra), (cast_dtype, dtype_source)
        if any("." in name for name in saved) or saved.keys() <= named.keys():
            load_into(named, saved, filename, *options, *casting)
            return
        is_exported = all(name.startswith(("arg:", "aux:")) for name in saved)
        prefix = "" if is_exported else self.prefix
        self.collect_params().load_dict(saved, *options, prefix, filename, *casting)

    load_params = load_parameters

    def save_params(self, filename: Any) -> None:
        """Writes them by their names, without this block's prefix."""
        self.collect_params().save(filename, self.prefix)

    def register_forward_pre_hook(self, hook: Callable[..., object]) -> HookHandle:
        """Calls `hook(block, inputs)` before each `forward`."""
        return HookHandle(self._forward_pre_hooks, hook)

    def register_forward_hook(self, hook: Callable[..., object]) -> HookHandle:
        """Calls `hook(block, inputs, output)` after each `forward`."""
        return HookHandle(self._forward_hooks, hook)

    def apply(self, fn: Callable[[Any], object]) -> Self:
        for child in self._children.values():
            child.apply(fn)
        fn(self)
        return self

    def initialize(
        self,
        init: Any = None,
        ctx: Contexts = None,
        verbose: bool = False,
        force_reinit: bool = False,
    ) -> None:
        self.collect_params().initialize(init, ctx, verbose, force_reinit)

    def hybridize(self, active: bool = True, **kwargs: Any) -> None:
        """Makes each `HybridBlock` inside run as a graph."""
        for child in self._children.values():
            child.hybridize(active, **kwargs)

    def cast(self, dtype: Any) -> None:
        for each in (*self._children.values(), *self.params.values()):
            each.cast(dtype)

    def __call__(self, *args: Any) -> Any:
        for hook in self._forward_pre_hooks.values():
            hook(self, args)
        result = self.forward(*args)
        for hook in self._forward_hooks.values():
            hook(self, args, result)
        return result

    def forward(self, *args: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def summary(self, *inputs: Any) -> None:
        """Prints the output's shape and the number of parameters of each block that is called."""
        rows: list[tuple[Any, ...]] = [("Layer (type)", "Output Shape", "Param #")]

        def shapes(value: Any) -> str:
            if isinstance(value, list | tuple):
                return ", ".join(map(shapes, value))
            return str(getattr(value, "shape", value))

        def count(parameters: ParameterDict) -> int:
            return sum(math.prod(each.shape) for each in parameters.values())

        def note(block: Block, _: Any, output: Any) -> None:
            rows.append(
                (f"{type(block).__name__}-{len(rows)}", shapes(output), count(block.params))
            )

        with contextlib.ExitStack() as hooks:

            def watch(block: Block) -> None:
                if getattr(block, "_active", False):
                    raise AssertionError("summary: call it before hybridize")
                hooks.enter_context(block.register_forward_hook(note))

            self.apply(watch)(*inputs)
        print(*("{:>20}  {:>42} {:>15}".format(*row) for row in rows), sep="\n")
        print(f"Total params: {count(self.collect_params())}")
