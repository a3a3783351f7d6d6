"""The native functions that other modules give defaults, or names for their results."""

from ._core.parts import *  # noqa: F403
