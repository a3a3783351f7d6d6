"""One parameter, with a copy on each of its contexts."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy

from ... import _core
from .. import autograd, initializer
from .. import ndarray as nd
from .. import symbol as sym
from ..base import MXNetError
from ..context import Context, cpu, current_context
from ..ndarray import NDArray
from ..ndarray._operator import as_tuple
from ..ndarray.ndarray import require_dense

Contexts = Context | Sequence[Context] | None


class DeferredInitializationError(MXNetError):
    """A parameter is waiting for the first input to show its shape."""


def listed_contexts(ctx: Contexts) -> list[Context]:
    return list(ctx) if isinstance(ctx, Sequence) else [ctx or current_context()]


def merged_shape(known: Sequence[int] | None, new: Sequence[int], name: str) -> tuple[int, ...]:
    """A length below one is unknown."""
    pairs = list(zip(known or new, new, strict=False))
    if len(known or new) != len(new) or any(a != b and min(a, b) > 0 for a, b in pairs):
        raise AssertionError(f"Parameter '{name}' has the shape {known}, not {tuple(new)}")
    return tuple(map(max, pairs))


class Parameter:
    """A named array and its gradient, which exist once it is initialized and its shape is known."""

    def __init__(
        self,
        name: str,
        grad_req: str = "write",
        shape: Any = None,
        dtype: Any = numpy.float32,
        lr_mult: float = 1.0,
        wd_mult: float = 1.0,
        init: Any = None,
        allow_deferred_init: bool = False,
        differentiable: bool = True,
        stype: str = "default",
        grad_stype: str = "default",
    ) -> None:
        for each in (stype, grad_stype):
            require_dense(each, f"Parameter '{name}'")
        self.name, self.init, self.lr_mult, self.wd_mult = name, init, lr_mult, wd_mult
        self._shape, self._dtype = None if shape is None else as_tuple(shape), dtype
        self._allow_deferred_init, self._differentiable = allow_deferred_init, differentiable
        self._data: list[NDArray] | None = None
        self._ctx_list: list[Context] = []
        # What will fill it: an initializer, and the one for the whole network.
        self._deferred_init: tuple[Any, ...] = ()
        self._var: sym.Symbol | None = None
        self._grad_req = ""
        self.grad_req = grad_req

    def __repr__(self) -> str:
        return f"Parameter {self.name} (shape={self.shape}, dtype={self.dtype})"

    @property
    def grad_req(self) -> str:
        """What `backward` does to the gradient: "write", "add", or "null" for none."""
        return self._grad_req

    @grad_req.setter
    def grad_req(self, req: str) -> None:
        if req not in ("write", "add", "null"):
            raise AssertionError(f"grad_req must be 'write', 'add' or 'null', not {req!r}")
        earlier, self._grad_req = self._grad_req, req if self._differentiable else "null"
        if earlier != self._grad_req:
            self._start_gradients()

    @property
    def shape(self) -> Any:
        return self._shape

    @shape.setter
    def shape(self, new: Sequence[int]) -> None:
        self._shape, self._var = merged_shape(self._shape, new, self.name), None

    @property
    def dtype(self) -> Any:
        return self._dtype

    @dtype.setter
    def dtype(self, dtype: Any) -> None:
        self.cast(dtype)

    def _start_gradients(self) -> None:
        for array in self._data or ():
            array.attach_grad(self._grad_req)
        self._mark_gradients_used()

    def _gradient_versions(self) -> list[int]:
        return [_core.version_of(x.grad) for x in self._data or () if x.grad is not None]

    def _mark_gradients_used(self) -> None:
        self._used_versions = self._gradient_versions()

    def _has_new_gradient(self) -> bool:
        self.list_data()
        return self._gradient_versions() != self._used_versions

    def _place(self, value: NDArray, contexts: list[Context]) -> None:
        self._data = [value.detach().astype(self.dtype, copy=False).copyto(ctx) for ctx in contexts]
        self._ctx_list, self._deferred_init = contexts, ()
        self._start_gradients()

    def initialize(
        self,
        init: Any = None,
        ctx: Contexts = None,
        default_init: Any = None,
        force_reinit: bool = False,
    ) -> None:
        """Fills it by `init`, its own or `default_init`; later if the shape is unknown."""
        if self._data is not None and not force_reinit:
            warnings.warn(
                f"Parameter '{self.name}' is already initialized; see force_reinit", stacklevel=2
            )
            return
        is_known = self.shape is not None and min(self.shape, default=1) > 0
        if not is_known and not self._allow_deferred_init:
            raise ValueError(f"Cannot initialize Parameter '{self.name}' of the shape {self.shape}")
        self._data, self._ctx_list = None, listed_contexts(ctx)
        self._deferred_init = (init or self.init, default_init or initializer.Uniform())
        if is_known:
            self._finish_deferred_init()

    def _finish_deferred_init(self) -> None:
        if not self._deferred_init:
            return
        if self.shape is None or min(self.shape, default=1) < 1:
            raise ValueError(f"Nothing decides the shape {self.shape} of Parameter '{self.name}'")
        own, default = self._deferred_init
        with autograd.pause():
            value = nd.zeros(self.shape, cpu(), self.dtype)
            default = default if callable(default) else initializer.create(default)
            chosen = own or (default if isinstance(default, initializer.Initializer) else None)
            default(initializer.InitDesc(self.name, {"__init__": chosen}), value)
            self._place(value, self._ctx_list)

    def _check_loaded(self, data: NDArray, cast_dtype: bool, dtype_source: str) -> None:
        merged_shape(self.shape, data.shape, self.name)
        if dtype_source not in ("current", "saved"):
            raise AssertionError(f"dtype_source must be 'current' or 'saved', not {dtype_source!r}")
        if not cast_dtype and numpy.dtype(self.dtype) != data.dtype:
            raise AssertionError(
                f"Parameter '{self.name}' is {numpy.dtype(self.dtype)}, but was saved as "
                f"{numpy.dtype(data.dtype)}; see cast_dtype"
            )

    def _load_init(
        self, data: NDArray, ctx: Contexts, cast_dtype: bool = False, dtype_source: str = "current"
    ) -> None:
        self._check_loaded(data, cast_dtype, dtype_source)
        self.shape = data.shape
        if cast_dtype and dtype_source == "saved":
            self.cast(data.dtype)
        contexts = listed_contexts(ctx or self._ctx_list or cpu())
        if self._data is not None and contexts == self._ctx_list:
            self.set_data(data)
        else:
            self._place(data, contexts)

    def set_data(self, data: Any) -> None:
        """Writes every copy."""
        if not self._deferred_init:
            self.list_data()
        self.shape = data.shape
        with autograd.pause():
            if self._deferred_init:
                self._place(nd.array(data, dtype=self.dtype), self._ctx_list)
            for array in self.list_data():
                array[:] = data

    def list_data(self) -> list[NDArray]:
        if self._data is not None:
            return self._data
        if self._deferred_init:
            raise DeferredInitializationError(
                f"Parameter '{self.name}' has not been initialized yet, because its shape is "
                "inferred in the first forward pass"
            )
        raise RuntimeError(f"Parameter '{self.name}' has not been initialized: call initialize()")

    def data(self, ctx: Context | None = None) -> NDArray:
        """The copy on `ctx`."""
        arrays = self.list_data()
        if ctx is None and len(arrays) == 1:
            return arrays[0]
        try:
            return arrays[self._ctx_list.index(ctx or current_context())]
        except ValueError:
            raise RuntimeError(
                f"Parameter '{self.name}' was not initialized on context "
                f"{ctx or current_context()}, but on {self._ctx_list}"
            ) from None

    def _gradient_of(self, array: NDArray) -> NDArray:
        if array.grad is None:
            raise RuntimeError(f"Parameter '{self.name}' has no gradient, since grad_req is 'null'")
        return array.grad

    def grad(self, ctx: Context | None = None) -> NDArray:
        return self._gradient_of(self.data(ctx))

    def list_grad(self) -> list[NDArray]:
        return list(map(self._gradient_of, self.list_data()))

    def list_ctx(self) -> list[Context]:
        if not self._deferred_init:
            self.list_data()
        return self._ctx_list

    def _reduce(self) -> NDArray:
        """The mean of the copies, whose running statistics may differ."""
        copies = [array.detach().as_in_context(cpu()) for array in self.list_data()]
        return nd.add_n(*copies) / len(copies) if copies[1:] else copies[0]

    def zero_grad(self) -> None:
        for gradient in self.list_grad() if self._data and self.grad_req != "null" else ():
            gradient.detach()[:] = 0

    def reset_ctx(self, ctx: Contexts) -> None:
        """Moves it."""
        if self._data is None and not self._deferred_init:
            raise ValueError(f"Parameter '{self.name}' cannot move before it is initialized")
        if self._data is not None:
            self._place(self._reduce(), listed_contexts(ctx))
        self._ctx_list = listed_contexts(ctx)

    def cast(self, dtype: Any) -> None:
        self._dtype, self._var = dtype, None
        if self._data is not None:
            self._data = [array.detach().astype(dtype) for array in self._data]
            self._start_gradients()

    def var(self) -> sym.Symbol:
        """The variable that stands for it in graphs."""
        if self._var is None:
            init = None if isinstance(self, Constant) else self.init
            self._var = sym.var(
                self.name, None, self.shape, self.lr_mult, self.wd_mult, self.dtype, init
            )
        return self._var

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_gradients()


class Constant(Parameter):
    """A parameter that starts as `value`, and is not trained."""

    def __init__(self, name: str, value: Any) -> None:
        self.value = value = value if isinstance(value, NDArray) else nd.array(value)
        init = initializer.Constant(value)
        super().__init__(name, "null", value.shape, value.dtype, init=init, differentiable=False)

    def __repr__(self) -> str:
        return f"Constant {self.name} (shape={self.shape}, dtype={self.dtype})"
