"""Data sets, samplers and the loader."""

from ...._dialect.importer import finish_dialect
from . import dataloader as dataloader
from . import dataset as dataset
from . import distributed as distributed
from . import sampler as sampler
from .dataloader import *  # noqa: F403
from .dataset import *  # noqa: F403
from .distributed import DistributedSampler as DistributedSampler
from .sampler import *  # noqa: F403

finish_dialect(__name__)
