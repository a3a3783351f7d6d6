"""MindSpore's tensors, operators and gradients: `import ndloom.mindspore as ms`."""

from . import common as common
from .common import dtype as dtype
from .common.api import *  # noqa: F403
from .common.dtype import *  # noqa: F403
from .common.parameter import *  # noqa: F403
from .common.seed import *  # noqa: F403
from .common.tensor import *  # noqa: F403

__version__ = "2.10.0"
