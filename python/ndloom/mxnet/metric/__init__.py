"""Measures of a model, summed over batches."""

from ..._dialect.importer import finish_dialect as _finish_dialect
from ._base import *  # noqa: F403
from ._classes import *  # noqa: F403
from ._errors import *  # noqa: F403

_finish_dialect(__name__)
