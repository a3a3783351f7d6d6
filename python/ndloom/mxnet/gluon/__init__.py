"""Networks as blocks with parameters."""

from ..._dialect.importer import finish_dialect as _finish_dialect
from ..._dialect.importer import offer_module as _offer_module
from .. import metric as metric
from . import block as block
from . import contrib as contrib
from . import data as data
from . import loss as loss
from . import model_zoo as model_zoo
from . import nn as nn
from . import parameter as parameter
from . import rnn as rnn
from . import utils as utils
from .block import *  # noqa: F403
from .parameter import *  # noqa: F403
from .trainer import Trainer as Trainer

# Pickles hold these names, which are MXNet's.
_offer_module(f"{__name__}.block", block.Block)
_offer_module(f"{__name__}.parameter", parameter.Parameter, parameter.Constant)
_offer_module(f"{__name__}.nn.basic_layers", *map(vars(nn).__getitem__, nn.basic_layers.__all__))
_finish_dialect(__name__)
