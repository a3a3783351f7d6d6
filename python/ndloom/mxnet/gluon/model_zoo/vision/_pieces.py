"""What the classifiers share."""

from typing import Any

from ... import nn


class Classifier(nn.HybridBlock):
    """`features`, and then `output`."""

    features: Any
    output: Any

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self.output(self.features(x))


def row(*blocks: Any, prefix: str = "") -> Any:
    joined = nn.HybridSequential(prefix)
    joined.add(*filter(lambda each: each is not None, blocks))
    return joined


def relu() -> Any:
    return nn.Activation("relu")


def conv(channels: int, size: Any, stride: Any = 1, padding: Any = None, **options: Any) -> Any:
    """Without a bias, and by default padded so that the size stays."""
    same = [n // 2 for n in size] if isinstance(size, tuple) else size // 2
    padding = same if padding is None else padding
    return nn.Conv2D(channels, size, stride, padding, **{"use_bias": False, **options})
