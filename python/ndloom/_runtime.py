"""Control over the engine."""

from . import _core
from ._tensor import Tensor


def synchronize() -> None:
    """Computes every value that is still referenced and waits for it.

    Raises if one of them could not be computed, for lack of memory or of its device.
    """
    _core.synchronize(Tensor)


# A mistake in these settings should not wait for the first large operation to show.
_core.get_engine()
_core.get_num_threads()
