"""The release of PyTorch that the dialect follows."""

from __future__ import annotations

import re
from typing import Any

from .._foundation.dialect_names import TORCH_VERSION


def _numbers(version: Any) -> tuple[int, ...]:
    parts = version if isinstance(version, tuple) else re.findall(r"\d+", str(version))[:3]
    return (*map(int, parts), 0, 0, 0)[:3]


class TorchVersion(str):
    """A version that orders by its numbers, so that "2.10" comes after "2.9"."""

    def __lt__(self, other: Any) -> bool:
        return _numbers(self) < _numbers(other)

    def __le__(self, other: Any) -> bool:
        return _numbers(self) <= _numbers(other)

    def __gt__(self, other: Any) -> bool:
        return _numbers(self) > _numbers(other)

    def __ge__(self, other: Any) -> bool:
        return _numbers(self) >= _numbers(other)


__version__ = TorchVersion(TORCH_VERSION)
