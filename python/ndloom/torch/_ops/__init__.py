"""The functions of the `torch` namespace. Importing them also gives `Tensor` its methods."""

from . import (  # noqa: F401
    arithmetic,
    comparison,
    complex_numbers,
    foreach,
    indexing,
    joining,
    matrices,
    neural,
    ordering,
    patterns,
    pointwise,
    products,
    rearranging,
    reductions,
    scans,
    spectra,
    statistics,
    views,
)
from ._forms import FUNCTIONS

globals().update(FUNCTIONS)
__all__ = sorted(FUNCTIONS)
