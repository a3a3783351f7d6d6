"""MindSpore 2's API: `import ndloom.mindspore as ms`."""

from .._dialect.importer import finish_dialect as _finish_dialect
from .._dialect.importer import import_on_first_use as _import_on_first_use
from . import _overloads as _overloads
from . import common as common
from . import context as context
from . import nn as nn
from . import numpy as numpy
from . import ops as ops
from . import train as train
from .common import dtype as dtype
from .common.api import *  # noqa: F403
from .common.dtype import *  # noqa: F403
from .common.parameter import *  # noqa: F403
from .common.seed import *  # noqa: F403
from .common.tensor import *  # noqa: F403
from .common.tensor import Tensor
from .context import *  # noqa: F403
from .ops.function.create_func import is_tensor as is_tensor
from .ops.function.grad_func import *  # noqa: F403
from .ops.function.vmap_func import vmap as vmap
from .train import Model as Model
from .train.callback import *  # noqa: F403
from .train.serialization import *  # noqa: F403

from_numpy = Tensor.from_numpy
from_dlpack = Tensor.from_dlpack

__version__ = "2.10.0"

_import_on_first_use(__name__, "dataset")
_finish_dialect(__name__)
