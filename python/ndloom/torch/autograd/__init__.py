"""Gradients of what is computed from tensors that require one."""

from . import function as function
from . import functional as functional
from . import grad_mode as grad_mode
from ._gradcheck import gradcheck as gradcheck
from ._passes import backward as backward
from ._passes import grad as grad
from .function import Function as Function
from .grad_mode import *  # noqa: F403
from .variable import Variable as Variable
