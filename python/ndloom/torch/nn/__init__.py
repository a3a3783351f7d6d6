"""What networks are built from: functions, parameters and their initial values."""

from . import functional, init, parameter
from .parameter import Parameter

__all__ = ["Parameter", "functional", "init", "parameter"]
