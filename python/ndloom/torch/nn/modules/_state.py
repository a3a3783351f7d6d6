"""A module's state dictionary."""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..._hooks import RemovableHandle, add_hook
from ..._tensor import Tensor
from ...autograd.grad_mode import no_grad
from ..parameter import Parameter, is_lazy
from ._members import Members

Hook = Callable[..., Any]

EXTRA_STATE = "_extra_state"
STATE_HOOK_TABLES = """
_state_dict_hooks _state_dict_pre_hooks _load_state_dict_pre_hooks _load_state_dict_post_hooks
""".split()  # noqa: SIM905


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not self.missing_keys and not self.unexpected_keys:
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self[0]}, unexpected_keys={self[1]})"


class _LoadHook:
    """A copy of a module hands itself, not the original, to such a hook."""

    def __init__(self, hook: Hook, module: State | None) -> None:
        self.hook, self.leading = hook, [] if module is None else [module]

    def __call__(self, *args: Any) -> Any:
        return self.hook(*self.leading, *args)


class State(Members):
    _version = 1

    def get_extra_state(self) -> Any:
        """Override it, and `set_extra_state`, to save something that is no tensor."""
        raise RuntimeError(f"{self._get_name()} does not define get_extra_state")

    def set_extra_state(self, state: Any) -> None:
        raise RuntimeError(f"{self._get_name()} does not define set_extra_state")

    def _defines(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(State, method)

    def _saved_tensors(self) -> dict[str, Any]:
        both = self._parameters | self._buffers
        unsaved = self._non_persistent_buffers_set
        return {name: x for name, x in both.items() if x is not None and name not in unsaved}

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        for name, x in self._saved_tensors().items():
            destination[prefix + name] = x if keep_vars or is_lazy(x) else x.detach()
        if self._defines("get_extra_state"):
            destination[prefix + EXTRA_STATE] = self.get_extra_state()

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> Any:
        """The parameters and persistent buffers by their dotted names. They are not copies."""
        if destination is None:
            destination = OrderedDict()
            destination._metadata = OrderedDict()
        metadata = {"version": self._version}
        getattr(destination, "_metadata", {})[prefix[:-1]] = metadata
        for hook in self._state_dict_pre_hooks.values():
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._modules.items():
            if child is not None:
                child.state_dict(
                    destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars
                )
        for hook in self._state_dict_hooks.values():
            replaced = hook(self, destination, prefix, metadata)
            destination = destination if replaced is None else replaced
        return destination

    def _load_tensor(self, name: str, own: Any, given: Any, assigns: bool) -> str | None:
        """Returns what is wrong with `given`, if anything, with braces for its key."""
        if not isinstance(given, Tensor):
            return f"{{}} must be a tensor, not a {type(given).__name__}"
        if own.ndim == 0 and given.shape == (1,):  # As PyTorch before 0.4 saved a number.
            given = given[0]
        if given.shape != own.shape:
            return (
                f"size mismatch for {{}}: the checkpoint has {given.shape}, the model {own.shape}"
            )
        if not assigns:
            if own.is_meta and not given.is_meta:
                warnings.warn(f"{name} stays on the meta device; pass assign=True", stacklevel=2)
            own.copy_(given)
        elif isinstance(own, Parameter):
            parameter = given if isinstance(given, Parameter) else Parameter(given, False)
            parameter.requires_grad = own.requires_grad
            setattr(self, name, parameter)
        else:
            setattr(self, name, given)
        return None

    def _load_from_state_dict(
        self,
        state_dict: Any,
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        for hook in list(self._load_state_dict_pre_hooks.values()):
            hook(
                state_dict,
                prefix,
                local_metadata,
                strict,
                missing_keys,
                unexpected_keys,
                error_msgs,
            )
        tensors = self._saved_tensors()
        expected = [*tensors, EXTRA_STATE] if self._defines("set_extra_state") else [*tensors]
        assigns = local_metadata.get("assign_to_params_buffers", False)
        for name in expected:
            if (key := prefix + name) not in state_dict:
                missing_keys.extend([key] if strict else [])
            elif name not in tensors:
                self.set_extra_state(state_dict[key])
            elif not is_lazy(tensors[name]):
                with no_grad():
                    fault = self._load_tensor(name, tensors[name], state_dict[key], assigns)
                error_msgs.extend([fault.format(key)] if fault else [])
        for key in state_dict if strict else ():
            name, dot, _ = key.removeprefix(prefix).partition(".")
            if key.startswith(prefix) and name not in (self._modules if dot else expected):
                unexpected_keys.append(key)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> IncompatibleKeys:
        """Copies the entries into the module's tensors or, with `assign`, replaces those."""
        if not isinstance(state_dict, Mapping):
            raise TypeError(
                f"load_state_dict: expected a dictionary, not {type(state_dict).__name__}"
            )
        metadata = getattr(state_dict, "_metadata", {})
        unmatched, errors = IncompatibleKeys([], []), list[str]()

        def load(module: Any, entries: dict[str, Any], prefix: str) -> None:
            local = dict(metadata.get(prefix[:-1], {}), assign_to_params_buffers=assign)
            module._load_from_state_dict(entries, prefix, local, True, *unmatched, errors)
            for name, child in module._modules.items():
                if child is not None:
                    inner = f"{prefix}{name}."
                    load(child, {k: x for k, x in entries.items() if k.startswith(inner)}, inner)
            for hook in module._load_state_dict_post_hooks.values():
                hook(module, unmatched)

        load(self, OrderedDict(state_dict), "")
        for kind, keys in (("Unexpected", unmatched[1]), ("Missing", unmatched[0])):
            if strict and keys:
                listed = ", ".join(f'"{key}"' for key in keys)
                errors.insert(0, f"{kind} key(s) in state_dict: {listed}.")
        if errors:
            title = f"Error(s) in loading state_dict for {self._get_name()}:"
            raise RuntimeError("\n\t".join([title, *errors]))
        return unmatched

    def register_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """`hook(module, prefix, keep_vars)` runs before the module's entries are made."""
        return add_hook(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """`hook(module, state_dict, prefix, local_metadata)` may then change them."""
        return add_hook(self._state_dict_hooks, hook)

    _register_state_dict_hook = register_state_dict_post_hook

    def _register_load_state_dict_pre_hook(self, hook: Hook, with_module: bool = False) -> Any:
        return add_hook(
            self._load_state_dict_pre_hooks, _LoadHook(hook, self if with_module else None)
        )

    def register_load_state_dict_pre_hook(self, hook: Hook) -> Any:
        """`hook` gets the module and the arguments of `_load_from_state_dict`, before that runs."""
        return self._register_load_state_dict_pre_hook(hook, with_module=True)

    def register_load_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """`hook(module, incompatible_keys)` runs once the module's children are loaded."""
        return add_hook(self._load_state_dict_post_hooks, hook)
