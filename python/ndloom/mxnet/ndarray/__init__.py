"""Arrays and the operators on them: `mx.nd`."""

from . import random
from ._arithmetic import *  # noqa: F403
from ._array import NDArray as NDArray
from ._creation import *  # noqa: F403
from ._reductions import *  # noqa: F403
from ._shapes import *  # noqa: F403

random_normal = random.normal
random_uniform = random.uniform
