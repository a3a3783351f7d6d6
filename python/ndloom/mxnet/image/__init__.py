"""Reading, changing and iterating over `(height, width, channel)` images."""

from ..._dialect.importer import finish_dialect as _finish_dialect
from ._augmenters import *  # noqa: F403
from ._iterators import ImageIter as ImageIter
from .image import *  # noqa: F403

_finish_dialect(__name__)
