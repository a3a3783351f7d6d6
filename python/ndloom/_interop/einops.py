"""Makes native tensors known to einops, whichever of the two is imported first."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from .. import _functions
from .._api.creation import arange, tensor
from .._api.tensor import Tensor
from .._api.tuples import einsum

_BACKENDS = "einops._backends"


class _Operations:
    framework_name = "ndloom"

    from_numpy = staticmethod(tensor)
    to_numpy = staticmethod(Tensor.numpy)
    arange = staticmethod(arange)
    transpose = staticmethod(_functions.permute_dims)
    stack_on_zeroth_dimension = staticmethod(_functions.stack)
    add_axis = staticmethod(_functions.expand_dims)
    tile = staticmethod(_functions.tile)
    concat = staticmethod(_functions.concat)
    einsum = staticmethod(einsum)

    def is_appropriate_type(self, value: object) -> bool:
        return isinstance(value, Tensor)

    def is_float_type(self, x: Tensor) -> bool:
        return x.dtype.kind not in "biu"


def _add_backend(module: Any) -> None:
    # einops looks among the subclasses, which something must keep alive.
    module.NdloomBackend = type("NdloomBackend", (_Operations, module.AbstractBackend), {})


class _Watcher:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _BACKENDS else None
        if spec is not None:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_join(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == _BACKENDS:
                    _add_backend(module)

            loader.exec_module = execute_and_join
        return spec


if _BACKENDS in sys.modules:
    _add_backend(sys.modules[_BACKENDS])
else:
    sys.meta_path.insert(0, _Watcher())
