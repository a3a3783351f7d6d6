"""What PyTorch's constructors make of data that is not a tensor."""

import warnings
from typing import Any

from .. import _core
from .._foundation.device import Device
from . import _dtypes
from ._tensor import Tensor


def _is_foreign_array(data: Any) -> bool:
    if isinstance(data, _core.TensorBase) or hasattr(data, "__array_struct__"):  # NumPy's have it.
        return False
    return hasattr(data, "__array__") or hasattr(data, "__array_interface__")


def read_data(
    data: Any, dtype: _dtypes.dtype | None, place: Device | None, copy: bool | None
) -> Tensor:
    """Tensors and NumPy arrays may be shared. The rest is copied, and leaves its graph."""
    if isinstance(data, list | tuple):
        result = _core.asarray(Tensor, data, dtype, place, copy, True)
        if not result.requires_grad:
            return result
        warnings.warn(
            "Converting a tensor with requires_grad=True to a scalar loses its gradient; "
            "use torch.stack to keep it, or detach() first",
            UserWarning,
            stacklevel=4,
        )
        return _core.detach(result)
    if _is_foreign_array(data):
        # PyTorch reads such an object only as a sequence of rows.
        name = type(data).__name__
        if not hasattr(data, "__getitem__"):
            raise RuntimeError(f"Could not infer dtype of {name}; pass numpy.array(data)")
        if hasattr(type(data), "columns"):
            raise ValueError(f"could not determine the shape of a {name}; pass data.to_numpy()")
        copy = copy is not False
    return _core.asarray(Tensor, data, dtype, place, copy)
