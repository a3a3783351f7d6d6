"""The two ways in which a layer is made: from a function, or from a shared description."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from ....nn.descriptions.layer import Layer, Slots
from ..._creation import empty
from .. import functional
from ..parameter import Parameter
from .module import Module

REQUIRED = inspect.Parameter.empty


class Shown(Module):
    """`_shown` lists what `repr` has of the attributes.

    A word is a name; with `=` before it for the bare value, `!` after it for a quoted one, or
    `?text` after it to be left out when its value reads so.
    """

    _shown: ClassVar[str] = ""

    def _show(self, word: str) -> str:
        name, is_optional, usual = word.partition("?")
        value = getattr(self, name.strip("=!"))
        if name == "bias" and not isinstance(value, int):
            value = value is not None
        if is_optional and str(value) == usual:
            return ""
        text = repr(value) if name.endswith("!") else str(value)
        return text if name.startswith("=") else f"{name.strip('!')}={text}"

    def extra_repr(self) -> str:
        return ", ".join(filter(None, map(self._show, self._shown.split())))


class Applying(Shown):
    """A layer that calls one of `nn.functional` with its own attributes as keywords.

    The class's keywords are that `function`, what is `shown`, and the constructor's arguments with
    their defaults. Each is inherited if it is left out.
    """

    _function: ClassVar[str]
    _passed: ClassVar[tuple[str, ...]] = ()
    _passed_too: ClassVar[tuple[str, ...]] = ()
    _keyword_only: ClassVar[bool] = False

    def __init_subclass__(
        cls, function: str = "", shown: str | None = None, **defaults: Any
    ) -> None:
        super().__init_subclass__()
        if function:
            cls._function = function
        if shown is not None:
            cls._shown = shown
        if defaults:
            cls._passed = tuple(name for name in defaults if name not in ("size_average", "reduce"))
            setattr(cls, "__init__", _constructor(cls, defaults))  # noqa: B010

    def _settle(self, settings: dict[str, Any]) -> None:
        """Checks the constructor's arguments, and changes them into the attributes."""

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        for name in self._passed + self._passed_too:
            kwargs[name] = getattr(self, name)
        return getattr(functional, self._function)(*args, **kwargs)


def _constructor(cls: type[Applying], defaults: dict[str, Any]) -> Callable[..., None]:
    plain = inspect.Parameter.POSITIONAL_OR_KEYWORD
    kind = inspect.Parameter.KEYWORD_ONLY if cls._keyword_only else plain
    own = [inspect.Parameter(name, kind, default=value) for name, value in defaults.items()]
    signature = inspect.Signature([inspect.Parameter("self", plain), *own])

    def construct(self: Applying, *args: Any, **kwargs: Any) -> None:
        try:
            settings = defaults | signature.bind(self, *args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{cls.__name__}: {error}") from None
        del settings["self"]
        super(Applying, self).__init__()
        self._settle(settings)
        for name, value in settings.items():
            setattr(self, name, value)

    vars(construct)["__signature__"] = signature
    return construct


class Described(Layer, Shown):
    """Holds the tensors that a description in `ndloom.nn` asks for.

    `reset_parameters` fills the trained ones through `nn.init`, which libraries patch to protect
    weights that they have loaded.
    """

    _parts: ClassVar[dict[str, Callable[..., Module]]] = {}

    def _declare(self, slots: Slots, dtype: Any, device: Any) -> None:
        for name, slot in slots.items():
            if slot is None:
                is_buffer = name.startswith(("running_", "num_batches"))
                (self.register_buffer if is_buffer else self.register_parameter)(name, None)
                continue
            x = empty(slot.shape, dtype=int if slot.dtype else dtype, device=device)
            if slot.is_trained:
                self.register_parameter(name, Parameter(x))
            else:
                slot.fill(x)
                self.register_buffer(name, x)

    def _part(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return self._parts[name](*args, **kwargs)

    def _build(self, description: Any, *args: Any, **kwargs: Any) -> None:
        Module.__init__(self)
        description.__init__(self, *args, **kwargs)
