"""MXNet 1.9's API: `import ndloom.mxnet as mx`."""

from .._dialect.importer import finish_dialect as _finish_dialect
from .._dialect.importer import import_on_first_use as _import_on_first_use
from . import autograd, base, context, ndarray, random  # noqa: F401
from .attribute import AttrScope  # noqa: F401
from .base import MXNetError  # noqa: F401
from .context import Context, cpu, cpu_pinned, current_context, gpu  # noqa: F401
from .util import is_np_array, is_np_shape  # noqa: F401

__version__ = "1.9.1"

nd = ndarray
rnd = random

_LATER = """
callback contrib executor gluon image initializer io kvstore lr_scheduler metric model module name
operator optimizer recordio runtime symbol test_utils
""".split()  # noqa: SIM905
_SHORT = {"sym": "symbol", "init": "initializer", "img": "image", "kv": "kvstore", "mod": "module"}

__all__ = [*(name for name in dir() if name[0] != "_"), *_LATER, *_SHORT]

_import_on_first_use(__name__, *_LATER, **_SHORT)
_finish_dialect(__name__)
