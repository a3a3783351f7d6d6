"""The layers that MXNet called experimental."""

from . import nn as nn
