"""Layers that join or split dimensions."""

from typing import Any

from ._bases import REQUIRED, Applying

__all__ = ["Flatten", "Unflatten"]


class Flatten(Applying, shown="start_dim end_dim", start_dim=1, end_dim=-1):
    def forward(self, input: Any) -> Any:
        return input.flatten(self.start_dim, self.end_dim)


class Unflatten(Applying, shown="dim unflattened_size", dim=REQUIRED, unflattened_size=REQUIRED):
    def forward(self, input: Any) -> Any:
        return input.unflatten(self.dim, self.unflattened_size)
