"""Operators, both as functions and as classes."""

from . import composite as composite
from . import function as function
from . import operations as operations
from . import primitive as primitive
from .composite import *  # noqa: F403
from .function import *  # noqa: F403
from .operations import *  # noqa: F403
from .primitive import Primitive as Primitive

functional = function
