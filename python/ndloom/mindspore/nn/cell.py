"""The container of layers and parameters."""

from __future__ import annotations

import textwrap
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any, Self

from ... import _core
from ..._api.autograd import no_grad
from ..._api.trees import map_leaves
from ..common.parameter import Parameter, ParameterTuple
from ..common.tensor import Tensor


class HookHandle:
    def __init__(self, hooks: dict[int, Any], hook: Callable[..., Any]) -> None:
        self._hooks = hooks
        hooks[id(self)] = (self, hook)

    def remove(self) -> None:
        self._hooks.pop(id(self), None)


def _with_floats(values: Any, dtype: Any) -> Any:
    def converted(x: Any) -> Any:
        return x.astype(dtype) if isinstance(x, Tensor) and x.is_floating_point() else x

    return map_leaves(converted, values)


class Cell:
    """A subclass defines `construct`, and may define its gradient as `bprop(*inputs, out, dout)`.

    Cells and parameters that become its attributes are its own. With `auto_prefix`, the names of a
    child's parameters start with the attribute's. `flags` are hints for MindSpore's compiler.
    """

    training = False
    _compute_dtype: Any = None

    def __init__(self, auto_prefix: bool = True, flags: dict[str, Any] | None = None) -> None:
        self._auto_prefix, self._prefix, self._flags = auto_prefix, "", dict(flags or {})
        self._cells: OrderedDict[str, Any] = OrderedDict()
        self._params: OrderedDict[str, Parameter] = OrderedDict()
        self._pre_hooks: dict[int, Any] = {}
        self._hooks: dict[int, Any] = {}

    def __setattr__(self, name: str, value: Any) -> None:
        members = vars(self)
        if "_params" not in members and isinstance(value, Cell | Parameter):
            raise AttributeError(f"call super().__init__() before setting {name}")
        if isinstance(value, Parameter):
            self.insert_param_to_cell(name, value)
        elif isinstance(value, Cell):
            self.insert_child_to_cell(name, value)
        elif isinstance(value, Tensor) and name in members.get("_params", ()):
            self._params[name].set_data(value)
        else:
            if name in members:
                delattr(self, name)
            for index, each in enumerate(value if isinstance(value, ParameterTuple) else ()):
                if each.name.startswith("Parameter#"):
                    each.name = f"{name}.{index}"
                self._params[each.name] = each
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        for registry in ("_cells", "_params"):
            vars(self).get(registry, {}).pop(name, None)

    def insert_param_to_cell(self, param_name: str, param: Parameter) -> None:
        if param.name.startswith("Parameter#"):
            param.name = self._prefix + param_name
        vars(self)[param_name] = self._params[param_name] = param

    def insert_child_to_cell(self, child_name: str, child_cell: Cell) -> None:
        if not isinstance(child_cell, Cell):
            raise TypeError(f"a child must be a Cell, not {type(child_cell).__name__}")
        vars(self)[child_name] = self._cells[child_name] = child_cell
        if self._auto_prefix:
            child_cell.update_parameters_name(f"{self._prefix}{child_name}.")

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        """Names each parameter by `prefix` and the attributes that lead to it."""
        for path, cell in self.cells_and_names() if recurse else [("", self)]:
            cell._prefix = prefix + (path and f"{path}.")
        for path, parameter in self.parameters_and_names(expand=recurse):
            parameter.name = prefix + path

    def name_cells(self) -> OrderedDict[str, Any]:
        return OrderedDict(self._cells)

    def cells(self) -> Any:
        return self.name_cells().values()

    def cells_and_names(
        self, cells: Any = None, name_prefix: str = ""
    ) -> Iterator[tuple[str, Any]]:
        """This cell and each inside it, once, by the attributes that lead to it."""
        seen = set() if cells is None else cells
        if self not in seen:
            seen.add(self)
            yield name_prefix, self
            for name, child in self._cells.items():
                yield from child.cells_and_names(
                    seen, f"{name_prefix}.{name}" if name_prefix else name
                )

    def parameters_and_names(
        self, name_prefix: str = "", expand: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        seen = set()
        for path, cell in (
            self.cells_and_names(None, name_prefix) if expand else [(name_prefix, self)]
        ):
            for name, parameter in cell._params.items():
                if id(parameter) not in seen:
                    seen.add(id(parameter))
                    yield f"{path}.{name}" if path else name, parameter

    def get_parameters(self, expand: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.parameters_and_names(expand=expand))

    def trainable_params(self, recurse: bool = True) -> list[Parameter]:
        return [each for each in self.get_parameters(recurse) if each.requires_grad]

    def untrainable_params(self, recurse: bool = True) -> list[Parameter]:
        return [each for each in self.get_parameters(recurse) if not each.requires_grad]

    def parameters_dict(self, recurse: bool = True) -> OrderedDict[str, Parameter]:
        return OrderedDict(
            (each.name, each) for each in ParameterTuple(self.get_parameters(recurse))
        )

    def init_parameters_data(self) -> None:
        """Initializers have run already."""

    def apply(self, fn: Callable[[Any], object]) -> Self:
        for child in self.cells():
            child.apply(fn)
        fn(self)
        return self

    def set_train(self, mode: bool = True) -> Self:
        for _, cell in self.cells_and_names():
            vars(cell)["training"] = mode
        return self

    def set_grad(self, requires_grad: bool = True) -> Self:
        """A hint: `grad` and its relatives record whatever they call."""
        return self.add_flags(requires_grad=requires_grad)

    def add_flags(self, **flags: Any) -> Self:
        self._flags.update(flags)
        return self

    def get_flags(self) -> dict[str, Any]:
        return self._flags

    def to_float(self, dst_type: Any) -> Self:
        """Converts the float inputs of each cell inside, and a layer's weights for its call."""
        for _, cell in self.cells_and_names():
            cell._compute_dtype = dst_type
        return self

    def register_forward_pre_hook(self, hook_fn: Callable[..., Any]) -> HookHandle:
        """`hook_fn(cell, inputs)` may return other inputs."""
        return HookHandle(self._pre_hooks, hook_fn)

    def register_forward_hook(self, hook_fn: Callable[..., Any]) -> HookHandle:
        """`hook_fn(cell, inputs, output)` may return another output."""
        return HookHandle(self._hooks, hook_fn)

    construct: Any

    def _with_own_gradient(self, *args: Any) -> Any:
        with no_grad():
            result = self.construct(*args)
        is_tuple, places = (
            isinstance(result, tuple),
            [i for i, x in enumerate(args) if isinstance(x, Tensor)],
        )

        def rule(_: object, given: list[Any]) -> list[Any]:
            found = getattr(self, "bprop")(*args, result, tuple(given) if is_tuple else given[0])  # noqa: B009
            return [(found if isinstance(found, tuple) else (found,))[place] for place in places]

        outputs = [_core.detach(x) for x in (result if is_tuple else [result])]
        recorded = _core.with_gradient(
            type(self).__name__, [args[i] for i in places], outputs, (), rule
        )
        return tuple(recorded) if is_tuple else recorded[0]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._compute_dtype is not None:
            args = _with_floats(args, self._compute_dtype)
        for _, hook in self._pre_hooks.values():
            if (changed := hook(self, args)) is not None:
                args = changed if isinstance(changed, tuple) else (changed,)
        result = (self._with_own_gradient if hasattr(self, "bprop") else self.construct)(
            *args, **kwargs
        )
        for _, hook in self._hooks.values():
            if (changed := hook(self, args, result)) is not None:
                result = changed
        return result

    def extend_repr(self) -> str:
        """The settings that its printed form shows."""
        return ""

    def __repr__(self) -> str:
        lines = [self.extend_repr(), *(f"({name}): {cell!r}" for name, cell in self._cells.items())]
        inner = "\n".join(filter(None, lines))
        if self._cells:
            inner = "\n" + textwrap.indent(inner, "  ") + "\n"
        return f"{type(self).__name__}({inner})"
