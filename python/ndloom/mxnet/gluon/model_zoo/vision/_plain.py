"""AlexNet (Krizhevsky 2014), VGG (Simonyan and Zisserman 2014), and the MobileNets (Howard et al.
2017, Sandler et al. 2018)."""

from collections.abc import Iterator, Sequence
from typing import Any

from ....initializer import Xavier
from ... import nn
from ._pieces import Classifier, conv, relu, row


def _hidden_layers(init: Any = None) -> Iterator[Any]:
    for _ in range(2):
        yield from (nn.Dense(4096, "relu", weight_initializer=init), nn.Dropout(0.5))


class AlexNet(Classifier):
    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        layers = [(64, 11, 4, 2), None, (192, 5), None, (384, 3), (256, 3), (256, 3), None]
        options: Any = {"use_bias": True, "activation": "relu"}
        with self.name_scope():
            self.features = row(*(conv(*x, **options) if x else nn.MaxPool2D(3, 2) for x in layers))
            self.features.add(nn.Flatten(), *_hidden_layers())
            self.output = nn.Dense(classes)


class VGG(Classifier):
    def __init__(
        self,
        layers: Sequence[int],
        filters: Sequence[int],
        classes: int = 1000,
        batch_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = features = row()
            for count, channels in zip(layers, filters, strict=True):
                for _ in range(count):
                    features.add(
                        conv(
                            channels,
                            3,
                            use_bias=True,
                            weight_initializer=Xavier("gaussian", "out", 2),
                        )
                    )
                    features.add(*([nn.BatchNorm()] if batch_norm else []), relu())
                features.add(nn.MaxPool2D())
            features.add(*_hidden_layers("normal"))
            self.output = nn.Dense(classes, weight_initializer="normal")


class MobileNet(Classifier):
    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width = int(32 * multiplier)
        with self.name_scope():
            self.features = features = row(conv(width, 3, 2), nn.BatchNorm(), relu())
            for stage, count in enumerate((1, 2, 2, 6, 2)):
                for index in range(count):
                    stride = 2 if stage and not index else 1
                    features.add(conv(width, 3, stride, groups=width), nn.BatchNorm(), relu())
                    width = int((64 << stage) * multiplier)
                    features.add(conv(width, 1), nn.BatchNorm(), relu())
            features.add(nn.GlobalAvgPool2D(), nn.Flatten())
            self.output = nn.Dense(classes)


class RELU6(nn.HybridBlock):
    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.clip(x, 0, 6, name="relu6")


class LinearBottleneck(nn.HybridBlock):
    def __init__(self, in_channels: int, channels: int, t: int, stride: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.use_shortcut, wide = (stride, in_channels) == (1, channels), in_channels * t
        with self.name_scope():
            self.out = nn.HybridSequential()
            self.out.add(conv(wide, 1), nn.BatchNorm(), RELU6())
            self.out.add(conv(wide, 3, stride, groups=wide), nn.BatchNorm(), RELU6())
            self.out.add(conv(channels, 1), nn.BatchNorm())

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self.out(x) + x if self.use_shortcut else self.out(x)


class MobileNetV2(Classifier):
    # Each stage's channels, blocks and first stride.
    _STAGES = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width = int(32 * multiplier)
        with self.name_scope():
            self.features, self.output = features, output = (
                row(prefix="features_"),
                row(prefix="output_"),
            )
        with features.name_scope():
            features.add(conv(width, 3, 2), nn.BatchNorm(), RELU6())
            for stage, (channels, count, stride) in enumerate(self._STAGES):
                for index in range(count):
                    earlier, width = width, int(channels * multiplier)
                    features.add(
                        LinearBottleneck(earlier, width, 6 if stage else 1, 1 if index else stride)
                    )
            features.add(conv(int(1280 * max(multiplier, 1)), 1), nn.BatchNorm(), RELU6())
            features.add(nn.GlobalAvgPool2D())
        with output.name_scope():
            output.add(conv(classes, 1, prefix="pred_"), nn.Flatten())
