"""The exception type, and the groups of Python types that operators accept."""

import numpy

__all__ = ["MXNetError", "integer_types", "mx_real_t", "numeric_types", "string_types"]

integer_types = (int, numpy.int32, numpy.int64)
numeric_types = (float, int, numpy.generic)
string_types = (str,)
mx_real_t = numpy.float32


class MXNetError(RuntimeError):
    """An operator was given arguments that it cannot work on."""
