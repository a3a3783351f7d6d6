"""Pipelines of rows, whose columns are NumPy arrays."""

from ..._dialect.importer import finish_dialect as _finish_dialect
from . import config as config
from . import transforms as transforms
from . import vision as vision
from ._pipeline import Dataset as Dataset
from ._pipeline import zipped as zip  # noqa: F401
from ._samplers import *  # noqa: F403
from ._sources import *  # noqa: F403

_finish_dialect(__name__)
