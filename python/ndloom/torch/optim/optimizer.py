"""The base of every optimizer."""

from __future__ import annotations

import copy
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from typing import Any, TypeAlias

from ..._api.trees import map_leaves
from .._hooks import RemovableHandle, add_hook
from .._tensor import Tensor
from ..nn.modules.module import drop_gradients

__all__ = ["Optimizer", "ParamsT", "required"]

ParamsT: TypeAlias = Iterable[Any]
StateDict: TypeAlias = dict[str, Any]
Hook: TypeAlias = Callable[..., Any]

required = object()
"""The default of a setting that each group must have."""


def _with_hooks(step: Hook) -> Hook:
    @functools.wraps(step)
    def hooked(self: Optimizer, *args: Any, **kwargs: Any) -> Any:
        if type(self).step is not hooked:  # A subclass is calling its base's.
            return step(self, *args, **kwargs)
        given = (self, *args)
        for hook in self._hooks("step_pre").values():
            given, kwargs = hook(self, given, kwargs) or (given, kwargs)
        result = step(*given, **kwargs)
        for hook in self._hooks("step_post").values():
            hook(self, given, kwargs)
        return result

    return hooked


class Optimizer:
    """Holds `param_groups`, dictionaries of `params` and settings, and a `state` for each.

    A subclass defines `step`.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "step" in vars(cls):
            cls.step = _with_hooks(cls.step)  # type: ignore[method-assign]

    def __init__(self, params: ParamsT, defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor):
            raise TypeError(
                f"{type(self).__name__}: expected several tensors or groups, not one tensor"
            )
        self.defaults = defaults
        self.state: defaultdict[Any, Any] = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        if not (given := list(params)):
            raise ValueError(f"{type(self).__name__}: optimizer got an empty parameter list")
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)

    def _parameters(self) -> list[Any]:
        return [x for group in self.param_groups for x in group["params"]]

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Adds a dictionary of `params`, which may be named, and any settings of their own."""
        title = type(self).__name__
        if not isinstance(param_group, dict) or isinstance(param_group["params"], Set):
            raise TypeError(f"{title}: a group is a dictionary whose params have an order")
        given = param_group["params"]
        listed = [given] if isinstance(given, Tensor) else list(given)
        if listed and all(isinstance(entry, tuple) for entry in listed):
            param_group["param_names"], listed = map(list, zip(*listed, strict=True))
        for x in listed:
            if not isinstance(x, Tensor):
                raise TypeError(f"{title}: a parameter must be a tensor, not a {type(x).__name__}")
            if not x.is_leaf and not x.retains_grad:  # type: ignore[attr-defined]
                raise ValueError(f"{title}: a parameter is no leaf, so it gets no gradient")
        if not set(listed).isdisjoint(self._parameters()):
            raise ValueError(f"{title}: some parameters appear in more than one group")
        for name, default in self.defaults.items():
            if param_group.setdefault(name, default) is required:
                raise ValueError(f"{title}: a group lacks the required setting {name!r}")
        param_group["params"] = listed
        self.param_groups.append(param_group)

    def step(self, closure: Hook | None = None) -> Any:
        """Updates the parameters, after calling `closure` for the loss that it then returns."""
        raise NotImplementedError(f"{type(self).__name__} does not define step")

    def zero_grad(self, set_to_none: bool = True) -> None:
        drop_gradients(self._parameters(), set_to_none)

    def _hooks(self, kind: str) -> dict[int, Hook]:
        table: dict[int, Hook] = vars(self).setdefault(f"_optimizer_{kind}_hooks", {})
        return table

    def register_step_pre_hook(self, hook: Hook) -> RemovableHandle:
        """`hook(optimizer, args, kwargs)` runs before each step, and may return those two anew."""
        return add_hook(self._hooks("step_pre"), hook)

    def register_step_post_hook(self, hook: Hook) -> RemovableHandle:
        """`hook(optimizer, args, kwargs)` runs after each step."""
        return add_hook(self._hooks("step_post"), hook)

    def state_dict(self) -> StateDict:
        """The state and the groups, with numbers in the place of the parameters. It is no copy."""
        numbers = {x: number for number, x in enumerate(dict.fromkeys(self._parameters()))}
        groups = [
            {key: value for key, value in group.items() if key != "params"}
            | {"params": [numbers[x] for x in group["params"]]}
            for group in self.param_groups
        ]
        state = {numbers.get(key, key): value for key, value in self.state.items()}
        return {"state": state, "param_groups": groups}

    def _restored(self, parameter: Any, name: str, value: Any) -> Any:
        """An entry of a parameter's state as it is held, from how it was saved."""

        def convert(x: Any) -> Any:
            if not isinstance(x, Tensor) or name == "step":
                return x
            dtype = parameter.dtype if parameter.is_floating_point() else None
            return x.to(device=parameter.device, dtype=dtype, copy=True)  # type: ignore[attr-defined]

        return map_leaves(convert, value)

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Takes back what `state_dict` gave. A fault changes nothing."""
        groups = copy.deepcopy(state_dict["param_groups"])
        sizes = [[len(group["params"]) for group in each] for each in (groups, self.param_groups)]
        if sizes[0] != sizes[1]:
            raise ValueError(
                f"load_state_dict: the saved groups have {sizes[0]} parameters, not {sizes[1]}"
            )
        numbers = itertools.chain.from_iterable(group["params"] for group in groups)
        parameters = dict(zip(numbers, self._parameters(), strict=True))
        state: defaultdict[Any, Any] = defaultdict(dict)
        for key, saved in state_dict["state"].items():
            if (x := parameters.get(key)) is None:
                state[key] = saved
            else:
                state[x] = {name: self._restored(x, name, value) for name, value in saved.items()}
        for group, own in zip(groups, self.param_groups, strict=True):
            group["params"] = own["params"]
            if "param_names" in own:
                group.setdefault("param_names", own["param_names"])
        self.__setstate__({"state": state, "param_groups": groups})

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("defaults", "state", "param_groups")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __repr__(self) -> str:
        groups = (
            f"\nParameter Group {number}\n"
            + "".join(f"    {key}: {group[key]}\n" for key in sorted(group) if key != "params")
            for number, group in enumerate(self.param_groups)
        )
        return f"{type(self).__name__} ({''.join(groups)})"
