"""Arrays and the operators on them: `mx.nd`."""

from . import _internal as _internal
from . import contrib as contrib
from . import image as image
from . import linalg as linalg
from . import op as op
from . import random as random
from . import utils as utils
from ._creation import *  # noqa: F403
from ._exchange import *  # noqa: F403
from ._files import *  # noqa: F403
from ._mixed import *  # noqa: F403
from .ndarray import NDArray as NDArray
from .op import *  # noqa: F403
