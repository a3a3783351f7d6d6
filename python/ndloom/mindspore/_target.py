"""The one device on which every tensor of this dialect lives."""

from .._foundation.device import Device, cpu

_current = cpu


def device() -> Device:
    """The device that `device_target` and `device_id` chose."""
    return _current


def choose(chosen: Device) -> None:
    """Makes new tensors live on `chosen`."""
    global _current
    _current = chosen


def name_of(place: Device) -> str:
    """MindSpore's name for the kind of a device."""
    return place.kind.upper()


def check_named(operation: str, name: str | None) -> None:
    """Refuses a `device` argument that names anything but the target."""
    if name not in (None, name_of(_current), f"{name_of(_current)}:{_current.index}"):
        raise ValueError(
            f"{operation}: device {name!r} is not the device_target, {name_of(_current)!r}, "
            "where every tensor lives; change that with set_context"
        )
