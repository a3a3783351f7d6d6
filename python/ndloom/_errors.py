"""The exceptions that Python has no built-in class for."""


class AxisError(ValueError, IndexError):
    """An axis is out of range or repeated."""


class DeviceError(RuntimeError):
    """A device is missing or has failed, or the operands are on different ones."""


class AutogradError(RuntimeError):
    """A gradient cannot be computed, or a write would make it wrong."""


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
}
