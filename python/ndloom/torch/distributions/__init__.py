"""Probability distributions, whose formulas are the core's."""

import re

from ..._dialect.importer import finish_dialect, offer_module
from .._stand_ins import add_stand_ins
from . import _combined, _continuous, _discrete
from . import constraints as constraints
from . import transforms as transforms
from . import utils as utils
from ._combined import *  # noqa: F403
from ._continuous import *  # noqa: F403
from ._discrete import *  # noqa: F403
from .distribution import Distribution as Distribution
from .kl import kl_divergence as kl_divergence
from .kl import register_kl as register_kl
from .transforms import *  # noqa: F403

_HOMES = {"StudentT": "studentT", "RelaxedOneHotCategorical": "relaxed_categorical"}

# Programs also import each from a module of its own.
for _name in (*_combined.__all__, *_continuous.__all__, *_discrete.__all__):
    _home = _HOMES.get(_name) or re.sub("(?<=.)(?=[A-Z])", "_", _name).lower()
    offer_module(f"{__name__}.{_home}", globals()[_name])
add_stand_ins(in_distributions=True)

finish_dialect(__name__)
