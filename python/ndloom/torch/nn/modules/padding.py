"""Layers that pad."""

from typing import Any

from .. import functional as F
from ._bases import REQUIRED, Applying
from .utils import _ntuple

__all__ = """
CircularPad1d CircularPad2d CircularPad3d ConstantPad1d ConstantPad2d ConstantPad3d ReflectionPad1d
ReflectionPad2d ReflectionPad3d ReplicationPad1d ReplicationPad2d ReplicationPad3d ZeroPad1d
ZeroPad2d ZeroPad3d
""".split()  # noqa: SIM905


class _PadNd(Applying, shown="=padding", padding=REQUIRED):
    dims: int
    _mode = "constant"

    def _settle(self, settings: dict[str, Any]) -> None:
        settings["padding"] = _ntuple(2 * self.dims)(settings["padding"])

    def forward(self, input: Any) -> Any:
        return F.pad(input, self.padding, self._mode, vars(self).get("value"))


class _ZeroPad(Applying, shown="=padding"):
    def __init__(self, padding: Any) -> None:
        super().__init__(padding, 0.0)


class _ConstantPadNd(_PadNd, shown="padding value", padding=REQUIRED, value=REQUIRED): ...


class _ReflectionPadNd(_PadNd):
    _mode = "reflect"


class _ReplicationPadNd(_PadNd):
    _mode = "replicate"


class _CircularPadNd(_PadNd):
    _mode = "circular"


class ConstantPad1d(_ConstantPadNd):
    dims = 1


class ConstantPad2d(_ConstantPadNd):
    dims = 2


class ConstantPad3d(_ConstantPadNd):
    dims = 3


class ReflectionPad1d(_ReflectionPadNd):
    dims = 1


class ReflectionPad2d(_ReflectionPadNd):
    dims = 2


class ReflectionPad3d(_ReflectionPadNd):
    dims = 3


class ReplicationPad1d(_ReplicationPadNd):
    dims = 1


class ReplicationPad2d(_ReplicationPadNd):
    dims = 2


class ReplicationPad3d(_ReplicationPadNd):
    dims = 3


class CircularPad1d(_CircularPadNd):
    dims = 1


class CircularPad2d(_CircularPadNd):
    dims = 2


class CircularPad3d(_CircularPadNd):
    dims = 3


class ZeroPad1d(_ZeroPad, ConstantPad1d): ...


class ZeroPad2d(_ZeroPad, ConstantPad2d): ...


class ZeroPad3d(_ZeroPad, ConstantPad3d): ...
