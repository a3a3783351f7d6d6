"""Optimizers, which update one weight at a time."""

from ..._dialect.importer import finish_dialect as _finish_dialect
from ._algorithms import *  # noqa: F403
from .optimizer import Optimizer as Optimizer
from .optimizer import Updater as Updater
from .optimizer import create as create
from .optimizer import get_updater as get_updater
from .optimizer import register as register

_finish_dialect(__name__)
