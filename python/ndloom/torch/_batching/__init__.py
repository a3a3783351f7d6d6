"""`vmap` in one call of its function, on tensors that stand for all slices at once."""

from .mapping import map_at_once
from .rules import Batched
from .slices import Unbatchable, state, whole_of

__all__ = ["Batched", "Unbatchable", "map_at_once", "state", "whole_of"]
