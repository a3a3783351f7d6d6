"""Python's `multiprocessing`. A tensor that is sent to another process arrives as a copy."""

from multiprocessing import *  # noqa: F403
