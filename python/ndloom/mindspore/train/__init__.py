"""Checkpoints."""

from .serialization import *  # noqa: F403
