"""Tensors, parameters, dtypes and seeds."""

from . import api as api
from . import dtype as dtype
from . import initializer as initializer
from . import parameter as parameter
from . import seed as seed
from . import tensor as tensor
from .api import *  # noqa: F403
from .dtype import *  # noqa: F403
from .parameter import Parameter as Parameter
from .parameter import ParameterTuple as ParameterTuple
from .seed import get_seed as get_seed
from .seed import set_seed as set_seed
from .tensor import Tensor as Tensor
