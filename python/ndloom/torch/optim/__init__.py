"""Optimizers, and schedules of their learning rates."""

from ..._dialect.importer import finish_dialect, offer_module
from . import _algorithms
from . import lr_scheduler as lr_scheduler
from ._algorithms import *  # noqa: F403
from .optimizer import Optimizer as Optimizer

# Pickles and libraries know each by a module of its own.
for _name in _algorithms.__all__:
    offer_module(f"{__name__}.{_name.lower()}", getattr(_algorithms, _name))

finish_dialect(__name__)
