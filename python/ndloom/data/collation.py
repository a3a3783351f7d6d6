"""Samples, joined into a batch."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from typing import Any

from .. import _core, _functions
from .._api.tensor import Tensor
from .._api.trees import sequence_like
from .._foundation.dtypes import DTypeLike, float32

_NUMBERS = frozenset((bool, int, float, complex))


class Collator:
    """Joins samples of one structure into a batch of that structure.

    Tensors, arrays and numbers become a `tensor_class` with a new first axis; Python's floats take
    `float_dtype`. Strings, and fields that are always None, become lists. `tuples_as_lists` gives
    lists for plain tuples, as PyTorch and Gluon do. `mismatch` is raised where sizes differ.
    """

    def __init__(
        self,
        tensor_class: type[_core.TensorBase] = Tensor,
        *,
        float_dtype: DTypeLike = float32,
        tuples_as_lists: bool = False,
        mismatch: type[Exception] = ValueError,
    ) -> None:
        self.mismatch = mismatch
        self.tensor_class = tensor_class
        self.float_dtype = float_dtype
        self.tuples_as_lists = tuples_as_lists

    def __call__(self, samples: Sequence[Any]) -> Any:
        if len(samples) == 0:
            raise ValueError("collate: a batch needs at least one sample")
        return self._join(samples, "sample")

    def from_columns(self, columns: Iterable[Tensor]) -> Any:
        """The batch for tuples of tensors that are stacked already."""
        return self._sequence_like((), map(self._finish, columns))

    def _finish(self, x: Tensor) -> Any:
        return _core.TensorBase.__new__(self.tensor_class, x)

    def _sequence_like(self, model: list[Any] | tuple[Any, ...], items: Iterable[Any]) -> Any:
        return sequence_like([] if self.tuples_as_lists and type(model) is tuple else model, items)

    def _join(self, values: Sequence[Any], place: str) -> Any:
        first = values[0]
        if isinstance(first, str | bytes) or all(value is None for value in values):
            return list(values)
        if isinstance(first, Mapping):
            return self._join_mappings(values, place)
        if not isinstance(first, list | tuple):
            return self._finish(self._stack(values, place))
        for value in values:
            if not isinstance(value, list | tuple):
                raise TypeError(f"collate: {place} is both a sequence and a {type(value).__name__}")
            if len(value) != len(first):
                raise self.mismatch(f"collate: {place} has lengths {len(first)} and {len(value)}")
        fields = enumerate(zip(*values, strict=True))
        return self._sequence_like(first, [self._join(x, f"{place}[{i}]") for i, x in fields])

    def _join_mappings(self, values: Sequence[Any], place: str) -> Any:
        first = values[0]
        keys = first.keys()
        for value in values:
            if not isinstance(value, Mapping):
                raise TypeError(f"collate: {place} is both a mapping and a {type(value).__name__}")
            if value.keys() != keys:
                raise ValueError(f"collate: {place} has the keys {list(first)} and {list(value)}")
        joined = {key: self._join([x[key] for x in values], f"{place}[{key!r}]") for key in keys}
        # A copy keeps the class. Only one that defines how it is copied leaves the sample alone.
        if isinstance(first, dict) or (
            isinstance(first, MutableMapping) and hasattr(first, "__copy__")
        ):
            batch = copy.copy(first)
            batch.update(joined)
            return batch
        return joined

    def _stack(self, values: Sequence[Any], place: str) -> Tensor:
        kinds = set(map(type, values))
        if kinds <= _NUMBERS:
            dtype = self.float_dtype if float in kinds and complex not in kinds else None
            return _core.asarray(Tensor, values, dtype, None, None)
        try:
            rows = [_core.asarray(Tensor, value, None, None, None) for value in values]
        except TypeError as error:
            names = " and ".join(sorted(kind.__name__ for kind in kinds))
            raise TypeError(f"collate: cannot join {place}, of {names}: {error}") from None
        if len(shapes := dict.fromkeys(row.shape for row in rows)) > 1:
            one, other, *_ = shapes
            raise self.mismatch(f"collate: {place} has shapes {one} and {other}")
        return _functions.stack(rows)
