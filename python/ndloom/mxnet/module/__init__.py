"""Symbols with their parameters and an optimizer: `mx.mod`."""

from ..._dialect.importer import finish_dialect as _finish_dialect
from .base_module import BaseModule
from .bucketing_module import BucketingModule
from .module import Module

__all__ = ["BaseModule", "BucketingModule", "Module"]

_finish_dialect(__name__)
