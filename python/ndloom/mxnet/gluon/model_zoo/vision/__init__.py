"""Image classifiers, whose parameters have the names in MXNet's published files.

Each function takes `classes`, and `pretrained` to load its file from the folder `root` onto `ctx`.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ....base import data_dir
from ...block import HybridBlock
from ._branched import DenseNet, Inception3, SqueezeNet
from ._plain import VGG, AlexNet, MobileNet, MobileNetV2
from .resnet import *  # noqa: F403
from .resnet import RESNETS as _RESNETS
from .resnet import ResNetV1, ResNetV2

_VGGS = {11: [1, 1, 2, 2, 2], 13: [2, 2, 2, 2, 2], 16: [2, 2, 3, 3, 3], 19: [2, 2, 4, 4, 4]}
_DENSENETS = {
    121: (64, 32, [6, 12, 24, 16]),
    161: (96, 48, [6, 12, 36, 24]),
    169: (64, 32, [6, 12, 32, 32]),
    201: (64, 32, [6, 12, 48, 32]),
}
_WIDTHS = (1.0, 0.75, 0.5, 0.25)
_with = functools.partial
_BUILDERS: dict[str, Callable[..., HybridBlock]] = {
    "alexnet": AlexNet,
    "inceptionv3": Inception3,
    **{f"squeezenet{version}": _with(SqueezeNet, version) for version in ("1.0", "1.1")},
    **{f"densenet{depth}": _with(DenseNet, *sizes) for depth, sizes in _DENSENETS.items()},
    **{f"mobilenet{width}": _with(MobileNet, width) for width in _WIDTHS},
    **{f"mobilenetv2_{width}": _with(MobileNetV2, width) for width in _WIDTHS},
    **{
        f"vgg{depth}{'_bn' * norm}": _with(VGG, counts, [64, 128, 256, 512, 512], batch_norm=norm)
        for depth, counts in _VGGS.items()
        for norm in (False, True)
    },
    **{
        f"resnet{depth}_v{version + 1}": _with(kind, blocks[version], *sizes)
        for depth, (blocks, *sizes) in _RESNETS.items()
        for version, kind in enumerate((ResNetV1, ResNetV2))
    },
}


def get_model(
    name: str, pretrained: bool = False, ctx: Any = None, root: Any = None, **kwargs: Any
) -> HybridBlock:
    """The network of this name.

    Its file, such as `alexnet-44335d1f.params`, is never downloaded.
    """
    if (name := name.lower()) not in _BUILDERS:
        raise ValueError(f"the model {name} is none of {', '.join(_BUILDERS)}")
    network = _BUILDERS[name](**kwargs)
    if pretrained:
        folder = Path(root or Path(data_dir(), "models")).expanduser()
        files = [*folder.glob(f"{name}-*.params"), *folder.glob(f"{name}.params")]
        if len(files) != 1:
            raise FileNotFoundError(f"{folder} must hold one {name}-*.params, not {len(files)}")
        network.load_parameters(files[0], ctx)
    return network


def _function_name(name: str) -> str:
    return name.replace(".", "_").replace("netv2", "net_v2").replace("nv3", "n_v3")


globals().update({_function_name(name): _with(get_model, name) for name in _BUILDERS})


def get_resnet(version: int, num_layers: int, *args: Any, **kwargs: Any) -> HybridBlock:
    return get_model(f"resnet{num_layers}_v{version}", *args, **kwargs)


def get_vgg(num_layers: int, *args: Any, batch_norm: bool = False, **kwargs: Any) -> HybridBlock:
    return get_model(f"vgg{num_layers}{'_bn' * batch_norm}", *args, **kwargs)
