"""The built-in networks."""

import itertools
from collections.abc import Callable

from torch import nn

from .images import DataInfo, Shape
from .layout import KERNEL_PX, RESNETS, dense_inputs
from .params import ModelParams

Factory = Callable[[Shape, int], nn.Module]


def builtin(params: ModelParams, info: DataInfo) -> nn.Module:
    """The model that `params.name` names, drawn from torch's current random state."""
    if params.name in RESNETS:
        return _resnet(params.name, info)
    layers: list[nn.Module] = []
    if params.name == "cnn":
        for inputs, outputs in itertools.pairwise((info.shape[0], *params.channels)):
            # Pooling and ReLU commute, and this order leaves ReLU a quarter of the work.
            layers += [nn.Conv2d(inputs, outputs, KERNEL_PX), nn.MaxPool2d(2), nn.ReLU()]
    layers.append(nn.Flatten())
    widths = (dense_inputs(params, info), *params.dense_widths, info.classes)
    for inputs, outputs in itertools.pairwise(widths):
        layers += [_glorot(nn.Linear(inputs, outputs)), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def _glorot(layer: nn.Linear) -> nn.Linear:
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _resnet(name: str, info: DataInfo) -> nn.Module:
    from torchvision.models import get_model

    model = get_model(name, num_classes=info.classes)
    if info.shape[0] != 3:
        model.conv1 = nn.Conv2d(info.shape[0], 64, 7, stride=2, padding=3, bias=False)
    return model
