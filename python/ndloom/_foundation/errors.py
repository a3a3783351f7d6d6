"""The exceptions that Python has no built-in class for."""


class AxisError(ValueError, IndexError):
    """An axis is out of range or repeated."""


class DeviceError(RuntimeError):
    """A device is missing or has failed, or the operands are on different ones."""


class AutogradError(RuntimeError):
    """A gradient cannot be computed, or a write would make it wrong."""


class LinAlgError(ValueError):
    """A matrix is singular, or otherwise cannot be decomposed."""


class LinAlgWarning(RuntimeWarning):
    """A matrix is singular to working precision."""


class FormatError(ValueError):
    """A file's content cannot be loaded, or a value cannot be saved in the chosen format.

    `cause` is "unrecognized", "truncated", "corrupt", "refused", "unsupported" or "too_large".
    """

    def __init__(self, message: str, cause: str = "unsupported") -> None:
        super().__init__(message)
        self.cause = cause


NATIVE_ERRORS: dict[str, type[Exception]] = {
    "shape": ValueError,
    "axis": AxisError,
    "index": IndexError,
    "dtype": TypeError,
    "value": ValueError,
    "overflow": OverflowError,
    "zero_division": ZeroDivisionError,
    "device": DeviceError,
    "out_of_memory": MemoryError,
    "autograd": AutogradError,
    "linalg": LinAlgError,
}
