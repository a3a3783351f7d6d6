"""Layers. Each calls one operator through `F`, so it runs on arrays and exports as a graph."""

from ..block import *  # noqa: F403
from . import basic_layers as basic_layers
from .activations import *  # noqa: F403
from .basic_layers import *  # noqa: F403
from .conv_layers import *  # noqa: F403
