"""The creation functions that MXNet also offers as `mx.nd.utils`."""

from ._creation import array, empty, zeros

__all__ = ["array", "empty", "zeros"]
