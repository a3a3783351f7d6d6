"""Residual networks (He et al. 2015), and those that activate first (He et al. 2016)."""

from collections.abc import Sequence
from typing import Any

from ... import nn
from ._pieces import Classifier, conv, relu, row

__all__ = ["BasicBlockV1", "BasicBlockV2", "BottleneckV1", "BottleneckV2", "ResNetV1", "ResNetV2"]


class _Residual(nn.HybridBlock):
    def __init__(
        self,
        channels: int,
        stride: int,
        downsample: bool = False,
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._add_layers(channels, stride)
        self.downsample = (
            self._shortcut(conv(channels, 1, stride, in_channels=in_channels))
            if downsample
            else None
        )

    def _add_layers(self, channels: int, stride: int) -> None:
        raise NotImplementedError

    def _shortcut(self, projection: Any) -> Any:
        return projection


class BasicBlockV1(_Residual):
    def _add_layers(self, channels: int, stride: int) -> None:
        self.body = row(
            conv(channels, 3, stride), nn.BatchNorm(), relu(), conv(channels, 3), nn.BatchNorm()
        )

    def _shortcut(self, projection: Any) -> Any:
        return row(projection, nn.BatchNorm())

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        total = self.body(x) + (x if self.downsample is None else self.downsample(x))
        return F.Activation(total, act_type="relu")


class BottleneckV1(BasicBlockV1):
    def _add_layers(self, channels: int, stride: int) -> None:
        self.body = row(conv(channels // 4, 1, stride, use_bias=True), nn.BatchNorm(), relu())
        self.body.add(conv(channels // 4, 3), nn.BatchNorm(), relu())
        self.body.add(conv(channels, 1, use_bias=True), nn.BatchNorm())


class BasicBlockV2(_Residual):
    def _filters(self, channels: int, stride: int) -> list[tuple[int, int, int]]:
        return [(channels, 3, stride), (channels, 3, 1)]

    def _add_layers(self, channels: int, stride: int) -> None:
        for number, sizes in enumerate(self._filters(channels, stride), 1):
            setattr(self, f"bn{number}", nn.BatchNorm())
            setattr(self, f"conv{number}", conv(*sizes))

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        layers, shortcut = self._children, x
        for number in range(1, len(layers) // 2 + 1):
            x = F.Activation(layers[f"bn{number}"](x), act_type="relu")
            if number == 1 and self.downsample is not None:
                shortcut = self.downsample(x)
            x = layers[f"conv{number}"](x)
        return x + shortcut


class BottleneckV2(BasicBlockV2):
    def _filters(self, channels: int, stride: int) -> list[tuple[int, int, int]]:
        return [(channels // 4, 1, 1), (channels // 4, 3, stride), (channels, 1, 1)]


class ResNetV1(Classifier):
    """`channels` has the stem's, and then each stage's.

    A `thumbnail` stem keeps the image's size.
    """

    _activates_first = False

    def __init__(
        self,
        block: Any,
        layers: Sequence[int],
        channels: Sequence[int],
        classes: int = 1000,
        thumbnail: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = features = row(
                nn.BatchNorm(scale=False, center=False) if self._activates_first else None
            )
            if thumbnail:
                features.add(conv(channels[0], 3))
            else:
                features.add(conv(channels[0], 7, 2), nn.BatchNorm(), relu(), nn.MaxPool2D(3, 2, 1))
            for index, (count, width) in enumerate(zip(layers, channels[1:], strict=True)):
                features.add(stage := row(prefix=f"stage{index + 1}_"))
                with stage.name_scope():
                    stage.add(block(width, 2 if index else 1, width != channels[index], prefix=""))
                    stage.add(*(block(width, 1, prefix="") for _ in range(count - 1)))
            if self._activates_first:
                features.add(nn.BatchNorm(), relu(), nn.GlobalAvgPool2D(), nn.Flatten())
            else:
                features.add(nn.GlobalAvgPool2D())
            self.output = nn.Dense(classes, in_units=channels[-1])


class ResNetV2(ResNetV1):
    _activates_first = True


_BASIC, _NARROW = (BasicBlockV1, BasicBlockV2), [64, 64, 128, 256, 512]
_BOTTLENECK, _WIDE = (BottleneckV1, BottleneckV2), [64, 256, 512, 1024, 2048]
RESNETS: dict[int, Any] = {
    18: (_BASIC, [2, 2, 2, 2], _NARROW),
    34: (_BASIC, [3, 4, 6, 3], _NARROW),
    50: (_BOTTLENECK, [3, 4, 6, 3], _WIDE),
    101: (_BOTTLENECK, [3, 4, 23, 3], _WIDE),
    152: (_BOTTLENECK, [3, 8, 36, 3], _WIDE),
}
