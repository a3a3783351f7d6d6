"""Vocabularies, and the other names of `nd.contrib` and `sym.contrib`."""

from ..._dialect.importer import finish_dialect as _finish_dialect
from .. import symbol as _symbol
from ..ndarray import contrib as ndarray
from . import text as text

nd = ndarray
sym = symbol = vars(_symbol)["contrib"]

_finish_dialect(__name__)
