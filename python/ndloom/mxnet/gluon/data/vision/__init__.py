"""Data sets of images, and their transforms."""

from . import transforms as transforms
from .datasets import *  # noqa: F403
