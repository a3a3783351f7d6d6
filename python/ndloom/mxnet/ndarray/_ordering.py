"""Sorting. Equal elements keep their order, and `axis=None` means all elements as one line."""

from typing import Any

from ... import _functions, _parts
from ._operator import also_method, axis_of, cast_to, filled_like, operator, require_choice
from .ndarray import NDArray, scalar_type

__all__ = ["argsort", "sort", "topk"]


def _lines(data: NDArray, axis: int | None, title: str) -> tuple[NDArray, int]:
    return (_functions.reshape(data, -1), 0) if axis is None else (data, axis_of(data, axis, title))


@also_method
@operator
def sort(data: NDArray, axis: int | None = -1, is_ascend: bool = True) -> NDArray:
    """The elements in order along `axis`."""
    return _functions.sort(*_lines(data, axis, "sort"), descending=not is_ascend)


@also_method
@operator
def argsort(
    data: NDArray, axis: int | None = -1, is_ascend: bool = True, dtype: Any = "float32"
) -> NDArray:
    """The positions that put the elements in order along `axis`; float32 by default."""
    order = _functions.argsort(*_lines(data, axis, "argsort"), descending=not is_ascend)
    return cast_to(order, scalar_type(dtype))


@also_method
@operator
def topk(
    data: NDArray,
    axis: int | None = -1,
    k: int = 1,
    ret_typ: str = "indices",
    is_ascend: bool = False,
    dtype: Any = "float32",
) -> NDArray | list[NDArray]:
    """The `k` largest elements along `axis`, or with `is_ascend` the smallest; all if `k < 1`.

    `ret_typ` asks for their "indices" (in `dtype`), their "value", "both", or a "mask" of ones.
    """
    require_choice(ret_typ, ("indices", "value", "both", "mask"), "topk", "ret_typ")
    lines, axis = _lines(data, axis, "topk")
    values, positions = _parts.topk(lines, k if k > 0 else lines.shape[axis], axis, not is_ascend)
    if ret_typ == "value":
        return values
    if ret_typ == "mask":
        mask = _functions.scatter(filled_like(lines, 0), axis, positions, 1)
        return _functions.reshape(mask, data.shape)
    indices = cast_to(positions, scalar_type(dtype))
    return indices if ret_typ == "indices" else [values, indices]
