"""SqueezeNet (Iandola et al. 2016), DenseNet (Huang et al. 2016) and Inception v3 (Szegedy et al.
2015), which join branches along the channels."""

from collections.abc import Callable, Sequence
from typing import Any

from ... import nn
from ...contrib.nn import HybridConcurrent, Identity
from ._pieces import Classifier, conv, relu, row


def _beside(*branches: Any, prefix: str = "") -> Any:
    joined = HybridConcurrent(1, prefix)
    joined.add(*branches)
    return joined


def _fire(width: int) -> Any:
    def unit(channels: int, size: int) -> Any:
        return row(conv(channels, size, use_bias=True), relu())

    return row(unit(width, 1), _beside(unit(4 * width, 1), unit(4 * width, 3)))


class SqueezeNet(Classifier):
    def __init__(self, version: str, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        stem, stages = {
            "1.0": ((96, 7), [[16, 16, 32], [32, 48, 48, 64], [64]]),
            "1.1": ((64, 3), [[16, 16], [32, 32], [48, 48, 64, 64]]),
        }[version]
        with self.name_scope():
            self.features = row(nn.Conv2D(*stem, 2), relu())
            for widths in stages:
                self.features.add(nn.MaxPool2D(3, 2, ceil_mode=True), *map(_fire, widths))
            self.features.add(nn.Dropout(0.5))
            self.output = row(nn.Conv2D(classes, 1), relu(), nn.AvgPool2D(13), nn.Flatten())


class DenseNet(Classifier):
    def __init__(
        self,
        num_init_features: int,
        growth_rate: int,
        block_config: Sequence[int],
        bn_size: int = 4,
        dropout: float = 0,
        classes: int = 1000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)

        def unit(channels: int, size: int) -> list[Any]:
            return [nn.BatchNorm(), relu(), conv(channels, size)]

        def layer() -> Any:
            new = row(
                *unit(bn_size * growth_rate, 1),
                *unit(growth_rate, 3),
                nn.Dropout(dropout) if dropout else None,
            )
            return _beside(Identity(), new)

        width = num_init_features
        with self.name_scope():
            self.features = features = row(
                conv(width, 7, 2), nn.BatchNorm(), relu(), nn.MaxPool2D(3, 2, 1)
            )
            for number, count in enumerate(block_config, 1):
                features.add(stage := row(prefix=f"stage{number}_"))
                with stage.name_scope():
                    stage.add(*(layer() for _ in range(count)))
                if number < len(block_config):
                    width = (width + count * growth_rate) // 2
                    features.add(row(*unit(width, 1), nn.AvgPool2D()))
            features.add(nn.BatchNorm(), relu(), nn.AvgPool2D(7), nn.Flatten())
            self.output = nn.Dense(classes)


_WIDE, _TALL = (1, 7), (7, 1)


def _unit(*sizes: Any) -> Any:
    return row(conv(*sizes), nn.BatchNorm(epsilon=1e-3), relu())


def _path(*units: tuple[Any, ...]) -> Any:
    return row(*(_unit(*sizes) for sizes in units))


def _averaged(channels: int) -> Any:
    return row(nn.AvgPool2D(3, 1, 1), _unit(channels, 1))


def _halving(channels: int) -> tuple[int, ...]:
    return channels, 3, 2, 0


def _of_35(pooled: int) -> list[Any]:
    return [
        _path((64, 1)),
        _path((48, 1), (64, 5)),
        _path((64, 1), (96, 3), (96, 3)),
        _averaged(pooled),
    ]


def _to_17() -> list[Any]:
    return [_path(_halving(384)), _path((64, 1), (96, 3), _halving(96)), row(nn.MaxPool2D(3, 2))]


def _of_17(n: int) -> list[Any]:
    return [
        _path((192, 1)),
        _path((n, 1), (n, _WIDE), (192, _TALL)),
        _path((n, 1), (n, _TALL), (n, _WIDE), (n, _TALL), (192, _WIDE)),
        _averaged(192),
    ]


def _to_8() -> list[Any]:
    return [
        _path((192, 1), _halving(320)),
        _path((192, 1), (192, _WIDE), (192, _TALL), _halving(192)),
        row(nn.MaxPool2D(3, 2)),
    ]


def _of_8() -> list[Any]:
    def forked(*units: tuple[int, int]) -> Any:
        return row(_path(*units), _beside(_path((384, (1, 3))), _path((384, (3, 1)))))

    return [_path((320, 1)), forked((384, 1)), forked((448, 1), (384, 3)), _averaged(192)]


class Inception3(Classifier):
    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)

        def add(prefix: str, branches: Callable[..., list[Any]], *sizes: int) -> None:
            self.features.add(module := _beside(prefix=prefix))
            with module.name_scope():
                module.add(*branches(*sizes))

        with self.name_scope():
            self.features = row(
                _unit(*_halving(32)), _unit(32, 3, 1, 0), _unit(64, 3), nn.MaxPool2D(3, 2)
            )
            self.features.add(_unit(80, 1), _unit(192, 3, 1, 0), nn.MaxPool2D(3, 2))
            for number, pooled in enumerate((32, 64, 64), 1):
                add(f"A{number}_", _of_35, pooled)
            add("B_", _to_17)
            for number, width in enumerate((128, 160, 160, 192), 1):
                add(f"C{number}_", _of_17, width)
            add("D_", _to_8)
            add("E1_", _of_8)
            add("E2_", _of_8)
            self.features.add(nn.AvgPool2D(8), nn.Dropout(0.5))
            self.output = nn.Dense(classes)
