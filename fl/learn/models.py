"""The built-in networks."""

import itertools
from collections.abc import Callable

import torch
from torch import Tensor, nn

from .images import DataInfo, Shape
from .layout import KERNEL_PX, RESNETS, dense_inputs
from .params import ModelParams

Factory = Callable[[Shape, int], nn.Module]

ONEDNN_ROWS = 128  # fewer do not repay the conversion


class Dense(nn.Linear):
    """nn.Linear with a Glorot start. Scoring goes through oneDNN, which is up to twice as fast."""

    def reset_parameters(self) -> None:
        nn.init.xavier_uniform_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, input: Tensor) -> Tensor:
        if self.training or len(input) < ONEDNN_ROWS or not torch.backends.mkldnn.is_available():
            return nn.functional.linear(input, self.weight, self.bias)
        return nn.functional.linear(input.to_mkldnn(), self.weight, self.bias).to_dense()


class Convolution(nn.Conv2d):
    """nn.Conv2d over only the rows and columns that the pooling after it will not drop."""

    def __init__(self, inputs: int, outputs: int, layers_left: int) -> None:
        super().__init__(inputs, outputs, KERNEL_PX)
        self.layers_left = layers_left

    def forward(self, input: Tensor) -> Tensor:
        # Each layer takes a side of 2n + 2 to n, so what is left over is never used.
        stride = 2**self.layers_left
        rim = (KERNEL_PX - 1) * (stride - 1)
        height, width = (side - (side - rim) % stride for side in input.shape[2:])
        return super().forward(input[:, :, :height, :width])


class Pool(nn.Module):
    """nn.MaxPool2d(2), for the even sides that `Convolution` gives.

    Scoring skips most of its cost, noting where each maximum lay.
    """

    def forward(self, input: Tensor) -> Tensor:
        if self.training:
            return nn.functional.max_pool2d(input, 2)
        rows = torch.maximum(input[:, :, ::2], input[:, :, 1::2])
        return torch.maximum(rows[..., ::2], rows[..., 1::2])


def builtin(params: ModelParams, info: DataInfo) -> nn.Module:
    """The model that `params.name` names, drawn from torch's current random state."""
    if params.name in RESNETS:
        return _resnet(params.name, info)
    layers: list[nn.Module] = []
    if params.name == "cnn":
        for depth, widths in enumerate(itertools.pairwise((info.shape[0], *params.channels))):
            # Pooling and ReLU commute, and this order leaves ReLU a quarter of the work.
            layers += [Convolution(*widths, len(params.channels) - depth), Pool(), nn.ReLU()]
    layers.insert(-1, nn.Flatten())  # before the last ReLU, whose gradient then needs no reordering
    widths = (dense_inputs(params, info), *params.dense_widths, info.classes)
    for inputs, outputs in itertools.pairwise(widths):
        layers += [Dense(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


def _resnet(name: str, info: DataInfo) -> nn.Module:
    from torchvision.models import get_model

    model = get_model(name, num_classes=info.classes)
    if info.shape[0] != 3:
        model.conv1 = nn.Conv2d(info.shape[0], 64, 7, stride=2, padding=3, bias=False)
    return model
