"""The native functions that users call as they are."""

from ._core.functions import *  # noqa: F403
