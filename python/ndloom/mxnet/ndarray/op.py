"""The operators of `nd`, all of which take `out` and `name`."""

from ._activations import *  # noqa: F403
from ._binary import *  # noqa: F403
from ._custom import *  # noqa: F403
from ._densities import *  # noqa: F403
from ._indexing import *  # noqa: F403
from ._joining import *  # noqa: F403
from ._layers import *  # noqa: F403
from ._linalg import *  # noqa: F403
from ._losses import *  # noqa: F403
from ._ordering import *  # noqa: F403
from ._products import *  # noqa: F403
from ._recurrent import *  # noqa: F403
from ._reductions import *  # noqa: F403
from ._sampling import *  # noqa: F403
from ._sequences import *  # noqa: F403
from ._shapes import *  # noqa: F403
from ._slicing import *  # noqa: F403
from ._spatial import *  # noqa: F403
from ._unary import *  # noqa: F403
from ._update_forms import *  # noqa: F403
from ._updates import *  # noqa: F403
from ._windows import *  # noqa: F403
