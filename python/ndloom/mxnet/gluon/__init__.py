"""Networks as blocks with parameters."""

from ..._dialect.importer import finish_dialect as _finish_dialect
from .. import metric as metric
from . import contrib as contrib
from . import data as data
from . import loss as loss
from . import model_zoo as model_zoo
from . import nn as nn
from . import rnn as rnn
from . import utils as utils
from .block import *  # noqa: F403
from .parameter import *  # noqa: F403
from .trainer import Trainer as Trainer

_finish_dialect(__name__)
