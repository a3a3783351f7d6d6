"""Data sets, and their loader."""

from . import vision as vision
from .dataloader import *  # noqa: F403
from .dataset import *  # noqa: F403
from .sampler import *  # noqa: F403
