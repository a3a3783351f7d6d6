"""The tensors that a module holds."""

from __future__ import annotations

from typing import Any, Self

from ... import _core, _functions
from .._creation import empty
from .._overrides import disabled_torch_function
from .._tensor import Tensor

__all__ = ["Buffer", "Parameter", "UninitializedBuffer", "UninitializedParameter", "is_lazy"]


class Parameter(Tensor):
    """A leaf over the memory of `data`, which by default requires a gradient.

    Operations on it give plain tensors.
    """

    __torch_function__: Any = staticmethod(disabled_torch_function)

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Self:
        if data is None:
            data = empty(0)
        if not isinstance(data, Tensor):
            raise TypeError(f"Parameter: data must be a Tensor, not {type(data).__name__}")
        result = _core.TensorBase.__new__(cls, _core.detach(data))
        result.requires_grad = requires_grad
        return result

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return type(self)(_functions.positive(_core.detach(self)), self.requires_grad)

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if spec else repr(self)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"


class _BufferType(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and "_is_buffer" in vars(instance)


class Buffer(metaclass=_BufferType):
    """A plain tensor over `data`, marked so that a module takes it as a buffer."""

    persistent: bool

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Any:
        source = empty(0) if data is None else data
        marked = _core.detach(source)
        marked.requires_grad = source.requires_grad
        vars(marked).update(_is_buffer=True, persistent=persistent)
        return marked


_WITHOUT_ELEMENTS = """
to cpu cuda half float double bfloat16 type detach is_floating_point is_complex requires_grad_
__get__
""".split()  # noqa: SIM905


class UninitializedTensorMixin:
    """A tensor whose shape a lazy layer has yet to choose."""

    cls_to_become: type

    def materialize(self: Any, shape: Any, device: Any = None, dtype: Any = None) -> None:
        """Makes this an ordinary tensor of that shape, with arbitrary elements."""
        self.data = empty(shape, device=device or self.device, dtype=dtype or self.dtype)
        self.__class__ = self.cls_to_become

    def _refuse_shape(self) -> Any:
        raise RuntimeError("a lazy tensor has no shape until its layer has been called")

    shape: Any = property(_refuse_shape)

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.__name__ not in _WITHOUT_ELEMENTS:
            raise ValueError(f"{func.__name__}: a lazy tensor is empty until its layer is called")
        if func.__name__ in ("detach", "requires_grad_", "__get__"):
            return disabled_torch_function(func, types, args, kwargs)
        plain = _core.detach(args[0])
        result = func(plain, *args[1:], **(kwargs or {}))
        if isinstance(result, Tensor) and isinstance(args[0], UninitializedBuffer):
            args[0].data, result = result, args[0]
        return result

    def __deepcopy__(self: Any, memo: dict[int, Any]) -> Any:
        return type(self)(self.requires_grad, self.device, self.dtype)

    def __reduce_ex__(self: Any, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.requires_grad,)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class UninitializedParameter(UninitializedTensorMixin, Parameter):
    cls_to_become = Parameter

    def __new__(cls, requires_grad: bool = True, device: Any = None, dtype: Any = None) -> Self:
        return super().__new__(cls, empty(0, device=device, dtype=dtype), requires_grad)


class UninitializedBuffer(UninitializedTensorMixin, Tensor):
    cls_to_become = Tensor

    def __new__(
        cls,
        requires_grad: bool = False,
        device: Any = None,
        dtype: Any = None,
        persistent: bool = True,
    ) -> Self:
        marked = Buffer(empty(0, device=device, dtype=dtype, requires_grad=requires_grad))
        result = _core.TensorBase.__new__(cls, marked)
        vars(result).update(vars(marked), persistent=persistent)
        return result


def is_lazy(param: Any) -> bool:
    """Whether a tensor has yet to get its shape."""
    return isinstance(param, UninitializedTensorMixin)
