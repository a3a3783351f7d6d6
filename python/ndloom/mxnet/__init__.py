"""MXNet 1.9's NDArray and autograd API: `import ndloom.mxnet as mx`."""

from .._dialect.importer import finish_dialect as _finish_dialect
from . import autograd, base, context, ndarray, random, test_utils
from .base import MXNetError
from .context import Context, cpu, cpu_pinned, current_context, gpu

__version__ = "1.9.1"

nd = ndarray
rnd = random

__all__ = [
    "Context",
    "MXNetError",
    "autograd",
    "base",
    "context",
    "cpu",
    "cpu_pinned",
    "current_context",
    "gpu",
    "nd",
    "ndarray",
    "random",
    "rnd",
    "test_utils",
]

_finish_dialect(__name__)
