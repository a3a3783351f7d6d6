"""Dropout."""

from typing import Any

from .. import functional as F
from ._bases import Applying

__all__ = """
AlphaDropout Dropout Dropout1d Dropout2d Dropout3d FeatureAlphaDropout
""".split()  # noqa: SIM905


class _DropoutNd(Applying, shown="p inplace", p=0.5, inplace=False):
    _passed_too = ("training",)

    def _settle(self, settings: dict[str, Any]) -> None:
        if not 0 <= settings["p"] <= 1:
            raise ValueError(f"{self._get_name()}: p must be from 0 to 1, not {settings['p']}")


class Dropout(_DropoutNd):
    def forward(self, input: Any) -> Any:
        return F.dropout(input, self.p, True, self.inplace) if self.training else input


class Dropout1d(_DropoutNd, function="dropout1d"): ...


class Dropout2d(_DropoutNd, function="dropout2d"): ...


class Dropout3d(_DropoutNd, function="dropout3d"): ...


class AlphaDropout(_DropoutNd, function="alpha_dropout"): ...


class FeatureAlphaDropout(_DropoutNd, function="feature_alpha_dropout"): ...
