"""Control over the engine."""

import os
import sys

from .. import _core
from .._foundation.errors import LinAlgWarning
from .tensor import Tensor


def synchronize() -> None:
    """Computes every value that is still referenced and waits for it.

    Raises if one of them could not be computed, for lack of memory or of its device.
    """
    _core.synchronize(Tensor)


# NVIDIA's wheels are not on the system's library path.
_core.set_package_roots([str(folder) for folder in sys.path if str(folder).isprintable()])
_core.set_bundled_lapack(os.path.join(os.path.dirname(_core.__file__), "libndloom_openblas.so"))
_core.set_warning_class(LinAlgWarning)
# A mistake in these settings should not wait for the first large operation to show.
_core.get_engine()
_core.get_num_threads()
