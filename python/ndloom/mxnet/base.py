"""The exception type, and the groups of Python types that operators accept."""

import os

import numpy

__all__ = """
MXNetError NotImplementedForSymbol data_dir integer_types mx_real_t numeric_types string_types
""".split()  # noqa: SIM905

integer_types = (int, numpy.int32, numpy.int64)
numeric_types = (float, int, numpy.generic)
string_types = (str,)
mx_real_t = numpy.float32


class MXNetError(RuntimeError):
    """An operator was given arguments that it cannot work on."""


class NotImplementedForSymbol(MXNetError):  # noqa: N818
    """A symbol was asked for what only an array has."""


def data_dir() -> str:
    """Where data sets and models are kept: `MXNET_HOME`, or else `~/.mxnet`."""
    return os.environ.get("MXNET_HOME", os.path.expanduser("~/.mxnet"))
