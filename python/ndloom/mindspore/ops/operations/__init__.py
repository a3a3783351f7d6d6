"""The operator classes."""

from .array_ops import *  # noqa: F403
from .math_ops import *  # noqa: F403
from .nn_ops import *  # noqa: F403
from .random_ops import *  # noqa: F403
