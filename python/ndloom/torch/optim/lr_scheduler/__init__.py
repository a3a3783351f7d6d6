"""What sets an optimizer's learning rates as training goes on.

Attributes have PyTorch's names, since they are the state dictionary.
"""

# ruff: noqa: F401
from ...._dialect.importer import offer_module
from ._base import ChainedScheduler, LambdaLR, LRScheduler, MultiplicativeLR, SequentialLR
from ._cycles import CosineAnnealingWarmRestarts, CyclicLR, OneCycleLR
from ._decays import (
    ConstantLR,
    CosineAnnealingLR,
    ExponentialLR,
    LinearLR,
    MultiStepLR,
    PolynomialLR,
    StepLR,
)
from ._plateau import ReduceLROnPlateau

_LRScheduler = LRScheduler

offer_module(__name__, *(x for x in list(globals().values()) if isinstance(x, type)))
