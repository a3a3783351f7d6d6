"""The exception type of the MXNet dialect."""


class MXNetError(RuntimeError):
    """An operator was given arguments that it cannot work on."""
