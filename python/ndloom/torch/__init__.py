"""PyTorch's API: `import ndloom.torch as torch`."""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from .._dialect.importer import finish_dialect as _finish_dialect
from .._dialect.importer import import_on_first_use as _import_on_first_use
from . import _assembly, _conversion, _copying, _dtypes, _typed  # noqa: F401
from . import accelerator as accelerator
from . import amp as amp
from . import autograd as autograd
from . import backends as backends
from . import cuda as cuda
from . import fft as fft
from . import func as func
from . import library as library
from . import linalg as linalg
from . import nn as nn
from . import overrides as overrides
from . import random as random
from . import return_types as return_types
from . import special as special
from . import testing as testing
from . import types as types
from . import utils as utils
from ._autocast import *  # noqa: F403
from ._creation import *  # noqa: F403
from ._creation import inclusive_range as range  # noqa: F401
from ._device import device as device
from ._device import get_default_device as get_default_device
from ._device import set_default_device as set_default_device
from ._dtypes import *  # noqa: F403
from ._errors import OutOfMemoryError as OutOfMemoryError
from ._general import *  # noqa: F403
from ._graph import detach_ as detach_
from ._layout import *  # noqa: F403
from ._memory import *  # noqa: F403
from ._ops import *  # noqa: F403
from ._printing import *  # noqa: F403
from ._sampling import *  # noqa: F403
from ._size import Size as Size
from ._tensor import Tensor as Tensor
from ._typed import set_default_tensor_type as set_default_tensor_type
from .amp import GradScaler as GradScaler
from .amp import autocast as autocast
from .autograd.grad_mode import *  # noqa: F403
from .autograd.grad_mode import is_inference_mode_enabled as is_inference_mode_enabled
from .func import vmap as vmap
from .random import *  # noqa: F403
from .serialization import load as load
from .serialization import save as save
from .storage import *  # noqa: F403
from .torch_version import __version__ as __version__
from .utils.dlpack import to_dlpack as to_dlpack

newaxis = None

globals().update(_typed.CPU_TYPES)
globals().update(_dtypes.ALIASES | _dtypes.ABSENT)

_assembly.assemble(__name__)
_import_on_first_use(__name__, "distributions", "hub", "multiprocessing", "optim")
_finish_dialect(__name__)
