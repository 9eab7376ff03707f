"""A model of your own: name this function in a scenario, as eurosat.toml does."""

import torch
from torch import Tensor, nn


class RandomTurn(nn.Module):
    """Seen from above, land has no up or left, so training may turn and mirror it."""

    def forward(self, images: Tensor) -> Tensor:
        if not self.training:
            return images
        turns, mirrored = divmod(int(torch.randint(8, ())), 2)
        return (images.flip(3) if mirrored else images).rot90(turns, (2, 3))


def block(inputs: int, outputs: int, stride: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def build(shape: tuple[int, int, int], classes: int) -> nn.Module:
    return nn.Sequential(
        RandomTurn(),
        block(shape[0], 16, 2),
        nn.MaxPool2d(2),
        block(16, 32, 1),
        nn.MaxPool2d(2),
        block(32, 64, 1),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(64, classes),
    )
