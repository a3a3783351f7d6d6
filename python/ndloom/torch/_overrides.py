"""How a subclass of Tensor takes over functions through `__torch_function__`."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from .. import _core
from .._api.trees import sequence_like
from . import _autocast, _ops  # noqa: F401  A subclass needs all of the properties.
from ._tensor import Tensor, also_method

_BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()  # noqa: SIM905
_OTHER_OPERATORS = "neg pos abs invert lt le eq ne gt ge getitem setitem bool int float index"
_OPERATORS = [
    f"__{name}__"
    for name in (
        *(form + name for name in _BINARY for form in ("", "r", "i")),
        *_OTHER_OPERATORS.split(),
    )
]
_LEFT_PLAIN = ("as_subclass", "compile", "load", "save", "typename", "vmap")
_TENSOR_PROPERTIES = ("T", "mT", "H", "mH", "data", "real", "imag")


class _State(threading.local):
    is_disabled = False


_state = _State()


class DisableTorchFunctionSubclass:
    """A `with` block in which subclasses behave as plain tensors."""

    def __enter__(self) -> None:
        self._outer, _state.is_disabled = _state.is_disabled, True

    def __exit__(self, *exception: object) -> None:
        _state.is_disabled = self._outer


def disabled_torch_function(
    func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
) -> Any:
    """The `__torch_function__` of a subclass whose operations give plain tensors."""
    with DisableTorchFunctionSubclass():
        return func(*args, **(kwargs or {}))


def _entries(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield from value if isinstance(value, list | tuple) else (value,)


def _overriders(values: Iterable[Any]) -> list[Any]:
    """One value of each class that takes over, with a subclass before its bases."""
    found: list[Any] = []
    for value in () if _state.is_disabled else values:
        cls = type(value)
        is_overrider = getattr(cls, "_overrides_functions", hasattr(cls, "__torch_function__"))
        if is_overrider and cls not in map(type, found):
            bases = (i for i, other in enumerate(found) if isinstance(value, type(other)))
            found.insert(next(bases, len(found)), value)
    return found


def has_torch_function(relevant_args: Iterable[Any]) -> bool:
    """Whether any of the values takes functions over."""
    return bool(_overriders(relevant_args))


def handle_torch_function(
    public_api: Callable[..., Any], relevant_args: Iterable[Any], /, *args: Any, **kwargs: Any
) -> Any:
    """Offers a call to each of `relevant_args` that takes functions over, until one accepts."""
    overriders = _overriders(relevant_args)
    types = tuple(map(type, overriders))
    for overrider in overriders:
        result = overrider.__torch_function__(public_api, types, args, kwargs)
        if result is not NotImplemented:
            return result
    name = getattr(public_api, "__name__", public_api)
    raise TypeError(f"{name}: no __torch_function__ of {[*types]} has an implementation")


def _intercept(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    plain = function.__wrapped__
    if overriders := _overriders(_entries((*args, *kwargs.values()))):
        return handle_torch_function(function, overriders, *args, **kwargs)
    return _autocast.call(plain, args, kwargs) if function.is_watched else plain(*args, **kwargs)


_made: dict[Callable[..., Any], Any] = {}


def overridable(function: Callable[..., Any], home: str | None = None) -> Any:
    """`function`, offered first to subclasses and to `autocast`. Pickles find it in `home`."""
    if function not in _made:
        made = _made[function] = _core.Overridable(function, _intercept)
        functools.update_wrapper(made, function, updated=())
        vars(made)["__module__"] = home or getattr(function, "__module__", None)
        _autocast.consider(made)
    return _made[function]


def open_to_overrides(owner: ModuleType | type) -> None:
    """Makes the public functions of a module, or methods of a class, `overridable`."""
    for name, value in list(vars(owner).items()):
        is_function = isinstance(value, FunctionType | _core.Shortcut | _core.function)
        if is_function and not name.startswith(("_", "is_")) and name not in _LEFT_PLAIN:
            home = owner.__name__ if isinstance(owner, ModuleType) else None
            setattr(owner, name, overridable(value, home))


def _offered(plain: Callable[..., Any]) -> Callable[..., Any]:
    def method(*args: Any) -> Any:
        overriders = _overriders(_entries(args))
        return handle_torch_function(plain, overriders, *args) if overriders else plain(*args)

    return method


def _prepare_subclass(cls: Any, /, **options: Any) -> None:
    """Operators are type slots, which only a subclass's own methods can intercept."""
    super(Tensor, cls).__init_subclass__(**options)
    hook = cls.__torch_function__
    cls._overrides_functions = getattr(hook, "__func__", hook) is not disabled_torch_function
    if not cls._overrides_functions:
        return
    for name in _OPERATORS:
        if getattr(cls, name) is getattr(Tensor, name):
            setattr(cls, name, _offered(getattr(Tensor, name)))
    for name in _TENSOR_PROPERTIES:
        if (plain := getattr(Tensor, name)) is getattr(cls, name):
            setattr(cls, name, property(_offered(plain.__get__), getattr(plain, "fset", None)))


def _as_instances(result: Any, cls: type[Tensor]) -> Any:
    if isinstance(result, Tensor):
        return result if isinstance(result, cls) else as_subclass(result, cls)
    if isinstance(result, list | tuple) and any(isinstance(x, Tensor) for x in result):
        return sequence_like(result, [_as_instances(x, cls) for x in result])
    return result


def _keep_class(
    cls: type[Tensor], func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
) -> Any:
    """Runs `func` as on plain tensors, and gives its results this class."""
    if not all(issubclass(cls, other) for other in types):
        return NotImplemented
    return _as_instances(disabled_torch_function(func, types, args, kwargs), cls)


def as_subclass(self: Tensor, cls: type[Tensor]) -> Tensor:
    """The same elements and place in the graph, as an instance of `cls`."""
    return _core.TensorBase.__new__(cls, _core.TensorBase.__getitem__(self, ...))


def _make_subclass(cls: type[Tensor], data: Tensor, require_grad: bool = False) -> Tensor:
    leaf = _core.TensorBase.__new__(cls, _core.detach(data))
    leaf.requires_grad = require_grad
    return leaf


also_method(as_subclass)
_MEMBERS: dict[str, Any] = {
    "_overrides_functions": False,
    "_make_subclass": staticmethod(_make_subclass),
    "__torch_function__": classmethod(_keep_class),
    "__init_subclass__": classmethod(_prepare_subclass),
}
for _name, _member in _MEMBERS.items():
    setattr(Tensor, _name, _member)
