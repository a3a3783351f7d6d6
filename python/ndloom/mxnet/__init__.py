"""MXNet 1.9's NDArray and autograd API: `import ndloom.mxnet as mx`."""

import sys

from . import autograd, base, context, ndarray, random
from .base import MXNetError
from .context import Context, cpu, current_context, gpu

nd = ndarray
sys.modules[f"{__name__}.nd"] = nd
sys.modules[f"{__name__}.nd.random"] = nd.random

__all__ = [
    "Context",
    "MXNetError",
    "autograd",
    "base",
    "context",
    "cpu",
    "current_context",
    "gpu",
    "nd",
    "ndarray",
    "random",
]
