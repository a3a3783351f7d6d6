"""Changes of any column. Each takes and gives NumPy arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy

from ... import _functions
from ..._api.tensor import Tensor
from ..common import dtype as mstype
from .config import draws

__all__ = ["Compose", "OneHot", "RandomApply", "TypeCast"]


class Compose:
    """Several, in order."""

    def __init__(self, transforms: Sequence[Callable[..., Any]] | Callable[..., Any]) -> None:
        self.transforms = list(transforms) if isinstance(transforms, Sequence) else [transforms]
        if not all(map(callable, self.transforms)):
            raise TypeError(f"each transform must be callable: {self.transforms}")

    def __call__(self, *values: Any) -> Any:
        for each in self.transforms:
            result = each(*values)
            values = result if isinstance(result, tuple) else (result,)
        return values if values[1:] else values[0]


class RandomApply(Compose):
    """All or, with the probability `1 - prob`, none."""

    def __init__(self, transforms: Sequence[Callable[..., Any]], prob: float = 0.5) -> None:
        super().__init__(transforms)
        self.prob = prob

    def __call__(self, value: Any) -> Any:
        return super().__call__(value) if draws().random() < self.prob else value


class TypeCast:
    """Converts to a dtype of MindSpore or of NumPy."""

    def __init__(self, data_type: Any) -> None:
        self.data_type = (
            mstype.dtype_to_nptype(data_type) if isinstance(data_type, mstype.Type) else data_type
        )

    def __call__(self, value: Any) -> Any:
        return numpy.asarray(value).astype(self.data_type)


class OneHot:
    """A class as a row, in its own dtype; with a `smoothing_rate`, in float64."""

    def __init__(self, num_classes: int, smoothing_rate: float = 0.0) -> None:
        self.num_classes, self.smoothing_rate = num_classes, smoothing_rate

    def __call__(self, value: Any) -> Any:
        classes, share = Tensor(numpy.squeeze(value)), self.smoothing_rate
        rows = _functions.one_hot(
            classes.astype("int64"), self.num_classes, "float64" if share else classes.dtype
        )
        return (rows * (1 - share) + share / self.num_classes if share else rows).numpy()
