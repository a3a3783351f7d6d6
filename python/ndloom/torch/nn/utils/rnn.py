"""Sequences of different lengths, padded or packed."""

from .._packing import *  # noqa: F403
