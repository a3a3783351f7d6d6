"""For functions that let a subclass of Tensor, or any class, take them over."""

from typing import Any

from ._overrides import handle_torch_function, has_torch_function

__all__ = [
    "handle_torch_function",
    "has_torch_function",
    "has_torch_function_unary",
    "has_torch_function_variadic",
    "is_tensor_like",
]


def has_torch_function_variadic(*values: Any) -> bool:
    """`has_torch_function` of the arguments."""
    return has_torch_function(values)


has_torch_function_unary = has_torch_function_variadic


def is_tensor_like(inp: Any) -> bool:
    """Whether `inp` is a tensor, or has a `__torch_function__`."""
    return hasattr(inp, "__torch_function__")
