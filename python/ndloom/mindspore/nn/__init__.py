"""Cells: layers, losses and optimizers."""

from .activation import *  # noqa: F403
from .attention import *  # noqa: F403
from .basic import *  # noqa: F403
from .cell import Cell as Cell
from .container import *  # noqa: F403
from .conv import *  # noqa: F403
from .loss import *  # noqa: F403
from .metrics import *  # noqa: F403
from .normalization import *  # noqa: F403
from .optim import *  # noqa: F403
from .rnns import *  # noqa: F403
from .schedules import *  # noqa: F403
from .wrappers import *  # noqa: F403
